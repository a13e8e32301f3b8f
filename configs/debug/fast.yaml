# @package _global_
# One step, and 16 segments of each set: does everything run?
trainer:
  fast_dev_run: true
logger:
  wandb: disabled
