kind: masked_lm
epochs: 7.5
vocabulary: all # or corpus: train only the pieces that the corpus has, which is faster
