kind: masked_lm
epochs: 7.5
# all, unless the experiment says corpus: train only the pieces that the corpus has, which is faster
vocabulary: ${oc.select:tables.vocabulary,all}
