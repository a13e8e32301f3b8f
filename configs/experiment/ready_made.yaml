# @package _global_
# The model that comes with selfqe: a small adapter on LaBSE, for any of its languages.
defaults:
  - after_ready_made
  - override /data: custom
  - _self_

encoder: sentence-transformers/LaBSE
mix:
  judged: { data: wmt20, graded_by: wmt20_da, weight: 2 }
  interface: { data: interface, source: faults, backward: 0.25, weight: 0.55 }
  post_edits: { data: wmt20, source: faults, backward: 0.5, weight: 0.7 }
method:
  running_text: true
  worst_tags: true
  checks_language: true
  bad_weight: 2.0
  sentence_weight: 1.0
batch_size: 32
dropout: 0.0 # it sees most rows only once
optimizer:
  lr: 6e-4
  head_lr: 6e-4
trainer:
  max_steps: 5000
  gradient_clip_val: 2.0
