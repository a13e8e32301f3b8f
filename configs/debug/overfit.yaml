# @package _global_
# One batch again and again: train/loss should fall to nearly 0.
dropout: 0.0
batch_size: 8
trainer:
  overfit_batches: 1
  max_steps: 50
logger:
  wandb: disabled
