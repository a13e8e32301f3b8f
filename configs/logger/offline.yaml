# Nothing leaves the machine. `wandb sync` can upload the run later.
wandb: offline
project: ${oc.env:WANDB_PROJECT,selfqe}
entity: ${oc.env:WANDB_ENTITY,null}
tags: [] # beside the method and the experiment
examples: 50 # the worst dev segments go into the run, text and all; 0 keeps all text out
git: false # record the commit and the remote of the repository that the command runs in
log_model: false # keep the model as a W&B artifact
_target_: null # one more Lightning logger. Add its arguments with a plus.
