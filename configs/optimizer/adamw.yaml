# Any torch optimizer will do as the _target_. Add its other arguments with a plus.
_target_: torch.optim.AdamW
lr: 1e-4
head_lr: null # of an estimator's heads, or of a new masked-LM head; null is lr, or 5e-4 for the latter
warmup_steps: null # a thirtieth of the steps, at most 100
freeze_steps: 0 # at the start, in which only the heads learn
weight_decay: 0.01 # of all weights but biases and norms
