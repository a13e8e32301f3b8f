# @package _global_
# python train.py sweep=moura_da
# Moura et al.'s systems on the direct assessments of each language pair.
hydra:
  mode: MULTIRUN
  sweep:
    dir: outputs/moura_da
  sweeper:
    params:
      experiment: openkiwi_base,kiwi_large,kiwi_glass_box
      data: wmt20_da_en_de,wmt20_da_en_zh,wmt20_da_ro_en,wmt20_da_et_en,wmt20_da_ne_en,wmt20_da_si_en,wmt20_da_ru_en
  callbacks:
    report:
      _target_: selfqe.jobs.sweep_report.SweepReport
      figures: [pearson]
      columns: data
