# @package _global_
method:
  kind: estimator
  epochs: 3
  heads: null # of sentence, words, gaps, source and iob; null is those that the data has labels for
  features: [] # glass-box features, by name
  train_embeddings: false # the vocabulary is most of the weights, and labels touch little of it
  bad_weight: 3.0 # the class weight of BAD
  sentence_weight: 0.2 # of the sentence head's loss, beside 1 for each tag head's
  hidden_size: 768
  layers: 1 # after the one of hidden_size, each half as wide as the one before
  bottleneck_size: null
  dropout: 0.1
  linear_fit: dev # the linear document score: cross-validated on dev, or fitted on train
  # For these four, null is as in the estimator that this one starts from, and otherwise false.
  running_text: null # let a piece span several characters of Japanese, Thai and the like
  worst_tags: null # show the sentence head the worst tags, beside the shares of bad ones
  compares_sides: null # show the heads how like its counterpart on the other side each word is
  checks_language: null # lower the score of a translation that is not in its stated language

batch_size: 32
optimizer:
  lr: 2e-5
  head_lr: 3e-4
