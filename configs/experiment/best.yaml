# @package _global_
# The masked LM that learns most in minutes on a CPU: LaBSE, with a new head, training only the
# pieces that the corpus has. `selfqe adapt --time` blends it with the memory and the alignment.
defaults:
  - override /scheduler: late

encoder: sentence-transformers/LaBSE
method:
  vocabulary: corpus
batch_size: 16
mask_ratio: [0.15, 0.75]
validate_every: 5000
optimizer:
  warmup_steps: 10
