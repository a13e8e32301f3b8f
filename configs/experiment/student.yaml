# @package _global_
# An estimator that learns a teacher's scores, and faults that the teacher misses.
# Set labels.teacher; `selfqe distil` trains one first.
defaults:
  - override /method: estimator
encoder: ${labels.teacher}
labels:
  source: teacher
  rewriter: google-bert/bert-base-multilingual-cased
  rates:
    delete: 0.0 # a teacher cannot see an omission, and would teach that it is fine
  faults: 0.5
method:
  epochs: 4
  bad_weight: 1.0
optimizer:
  lr: 5e-5
