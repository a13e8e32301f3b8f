early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: dev/pearson # without a labelled dev set, use dev/loss with mode min
  mode: max
  patience: 3 # validations
