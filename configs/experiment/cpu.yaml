# @package _global_
# A masked LM in minutes, without a GPU.
tables:
  vocabulary: corpus # a masked LM's. All of mBERT's pieces would need more memory.
batch_size: 16
mask_ratio: [0.15, 0.75]
optimizer:
  warmup_steps: 10
trainer:
  max_steps: 300
