# The files of a corpus, or of a dev or test set. Each is a path, or a list with one for each part.
source: null
target: null
path: null # instead of those two: a table, TMX, XLIFF or PO file, or a folder of them
pretokenized: false # words are what whitespace separates

post_edit: null # corrects `target`, which is then a machine translation
scores: null
scale: hter # of the scores: hter, da (z-scores), percent, mqm or score (0..1)
tags: null
source_tags: null
log_probs: null # the MT system's, for the features tp and sent_std
documents: null # a folder of WMT's labelled documents

read: # how to read `path`
  source_column: null
  translation_column: null
  post_edit_column: null
  label_column: null
  feature_columns: []
  id_column: null
  document_column: null
  source_language: null
  target_language: null
  format: null
  encoding: null # of a table or plain text, such as cp1250
