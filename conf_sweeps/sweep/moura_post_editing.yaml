# @package _global_
# python train.py sweep=moura_post_editing
# Moura et al.'s systems on post-editing effort: HTER, and the tags of both sides.
hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/moura_post_editing
  sweeper:
    params:
      experiment: openkiwi_base,kiwi_glass_box
      data: wmt20_en_de,wmt20_en_zh
  callbacks:
    report:
      _target_: selfqe.jobs.sweep_report.SweepReport
      figures: [pearson, words_and_gaps_mcc, source_mcc]
