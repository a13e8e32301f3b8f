# @package _global_
# Where does the time go? The table is printed, and kept as profile.txt.
trainer:
  profiler: simple
  max_steps: 20
logger:
  wandb: disabled
