# @package _global_
# Looks for words with no counterpart on the other side. It trains nothing.
method:
  kind: alignment
encoder: sentence-transformers/LaBSE
