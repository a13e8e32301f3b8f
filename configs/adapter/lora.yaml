# @package _global_
# Train and save only a low-rank adapter, and the heads.
adapter:
  rank: 8
  alpha: 16
  dropout: 0.0
  target_modules: null # the ends of the names of linear layers, such as [query, value]; null is all
  first_layer: 0 # the layers below it stay as they are
optimizer:
  lr: 6e-4
