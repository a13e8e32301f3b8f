# @package _global_
# python train.py sweep=moura_documents
# Moura et al.'s three ways to a document's MQM score.
hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/moura_documents
  sweeper:
    params:
      experiment: kiwi_doc,kiwi_doc_iob
      data: wmt20_documents
  callbacks:
    report:
      _target_: selfqe.jobs.sweep_report.SweepReport
      figures: [mqm_regression_pearson, mqm_direct_pearson, mqm_linear_pearson]
