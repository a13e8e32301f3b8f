# After the warm-up, the learning rate stays as it is.
_target_: selfqe.training.optimizing.constant
