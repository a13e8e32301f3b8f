# After the warm-up, the learning rate falls to 0 along half a cosine wave.
_target_: selfqe.training.optimizing.cosine
