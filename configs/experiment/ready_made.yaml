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
  compares_sides: true
  checks_language: true
  bad_weight: 2.0
  sentence_weight: 0.6
batch_size: 24
dropout: 0.0 # it sees most rows only once
trainer:
  max_steps: 5350
  gradient_clip_val: 1.0
