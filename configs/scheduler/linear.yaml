# After the warm-up, the learning rate falls to 0 in a straight line.
_target_: selfqe.training.optimizing.linear
