defaults:
  - job
  - _self_
  - files@data: empty
  - files@benchmark.dev: empty
  - files@benchmark.test: empty
  - optimizer: adamw
  - scheduler: linear
  - method: masked_lm
  - adapter: null
  - callbacks: null
  - data: sample
  - benchmark: ${data}
  - masking: whole_word
  - scoring: fast
  - logger: offline
  - experiment: null
  - sweep: null
  - debug: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

encoder: google-bert/bert-base-multilingual-cased # a hub name, or a folder
encoder_layers: null # keep only so many of its lowest layers, for a faster model
adapter: null # adapter=lora trains a low-rank adapter in place of the encoder
mask_ratio: [0.15, 0.85] # a number, or a range to draw each pair's from
dropout: null # the encoder's own

batch_size: 128 # the effective batch, over all devices
micro_batch_size: null # what fits in memory

time_budget: null # such as 30m: fit the whole job into this time
validate_every: 1000 # optimizer steps
checkpoint_every: 10m
compile: auto # on CUDA, when the run is long enough to repay it

loader:
  workers: null # processes that build batches: 2 on a GPU, 0 on a CPU

callbacks: {} # add any of Lightning's, or your own, as +callbacks.NAME._target_=...

data:
  sets: []
  filter_leaks: true # leave out pairs whose source is in the dev or test set
  max_tokens: 256
  share: [0, 1] # a slice of a fixed shuffle of the sources

# Where an estimator's labels come from.
labels:
  source: human # human, teacher, mt, mlm or faults
  teacher: null # a model, or a list of them
  teacher_scoring: null # a preset; null is the teacher's own
  rewriter: null # the masked LM that spoils good translations
  rates: { substitute: 0.15, delete: 0.05, insert: 0.05, span: 1.0 }
  faults: 0.0 # faulty copies for each segment that a teacher labels
  limit: null # label only a sample of this size
  backward: null # the share of pairs whose sides `faults` exchanges; null is half

# In place of data and labels: several sources, each with the keys of `labels`, `data` and `weight`.
mix: null

selection:
  metrics: null # keep the model with the best sum of these dev figures
  scoring: null # validate with other settings than `scoring`
  stop: null # a _target_ that is called with each step and sum, and returns true to end the run

trainer:
  max_steps: null # method.epochs over the corpus
  max_epochs: null
  precision: null # bf16-mixed where the hardware has it, 16-mixed on older GPUs, else 32-true
  gradient_clip_val: null
  log_every_n_steps: 10
  fast_dev_run: null
  overfit_batches: null
  profiler: null
  # These are derived, and setting them is refused.
  accumulate_grad_batches: null
  val_check_interval: null
  check_val_every_n_epoch: null
  max_time: null

hydra:
  searchpath: ["pkg://selfqe.configs"] # for the named sets, and conf_sweeps
