# @package _global_
# A masked LM in minutes, without a GPU.
tables:
  vocabulary: corpus # a masked LM's. With all of mBERT's pieces, training needs over 5 GB.
batch_size: 16
mask_ratio: [0.15, 0.75]
optimizer:
  warmup_steps: 10
trainer:
  max_steps: 300
