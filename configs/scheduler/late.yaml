# The learning rate stays at its top, and falls to 0 in the last 30% of the run.
_target_: selfqe.training.optimizing.late
