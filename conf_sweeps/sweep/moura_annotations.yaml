# @package _global_
# python train.py sweep=moura_annotations
# Moura et al.'s document systems, each selected for its error spans.
selection:
  metrics: ${tables.${method.heads.1}}
tables: # by the head that tags words
  words: [mcc]
  iob: [tagging_f1]

hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/moura_annotations
  sweeper:
    params:
      experiment: kiwi_doc,kiwi_doc_iob
      data: wmt20_documents
  callbacks:
    report:
      _target_: selfqe.jobs.sweep_report.SweepReport
      figures: [annotation_f1]
