# What training and evaluation share.
seed: 42

# Where words have no labels, the threshold is chosen on generated faults. A number here makes it
# flag that share of the words of good translations instead.
flag_share: null

# A Hugging Face translation model, for glass-box features and for making MT.
translator:
  name: null
  prefix: "" # for T5: "translate English to German: "
  source_language: null # for NLLB, M2M100 and mBART, in their own codes
  target_language: null

sentence_head: null # an estimator's, of your own: +sentence_head._target_=...

# Lightning's own names. Add others with a plus, as in +trainer.deterministic=true.
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto

hydra:
  help:
    header: "Settings are Hydra overrides, such as data=custom or optimizer.lr=5e-5."
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
  sweep:
    dir: outputs/sweep_${now:%Y-%m-%d_%H-%M-%S_%f}
    subdir: ${job_folder:${hydra.overrides.task},${hydra.callbacks.sweep.swept}}
  callbacks:
    sweep:
      _target_: selfqe.jobs.sweep_folders.SweepStart
      swept: [] # filled in when a sweep starts
  output_subdir: null # job.json is written instead, once it is clear whose folder this is
  job:
    chdir: false
