defaults:
  - job
  - _self_
  - files@benchmark.dev: empty
  - files@benchmark.test: empty
  - benchmark: saved
  - scoring: saved
  - logger: offline
  - sweep: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

model: ready-made # or a folder or a hub name; a list makes an ensemble, and a sweep's folder a sweep
precision: auto # auto, fp32, bf16 or int8
lasso: false # weight an ensemble's members by LASSO on dev
save: null # write <job>/model with the tuned thresholds; null does so for an ensemble
inherit: false # carry on the seed and the overrides of the job `model`; a sweep's folder sets it

behaviour:
  pairs: 0 # for each kind of fault, made from the dev set's post-edits
  file: null # a table with the columns source, good and faulty

hydra:
  searchpath: ["pkg://selfqe.configs"] # for the named sets, and conf_sweeps
