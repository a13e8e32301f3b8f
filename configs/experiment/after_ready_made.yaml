# @package _global_
# Goes on training the ready-made model's adapter and heads, on labels of your own.
defaults:
  - override /method: estimator
  - override /adapter: lora

encoder: ready-made
adapter:
  rank: 16
  alpha: 24
  first_layer: 2
method:
  hidden_size: 256
  layers: 0
batch_size: 16
optimizer:
  lr: 3e-4 # at twice this, the model collapses
  head_lr: 1.5e-4
