"""The LightningModule, the LightningDataModule, and the callback that keeps the best model."""

from selfqe.training.data import QEDataModule
from selfqe.training.methods import EstimatorMethod, MaskedLMMethod
from selfqe.training.module import QEModule
from selfqe.training.optimizing import Optimizer
from selfqe.training.selection import DevSelection

__all__ = [
    "DevSelection",
    "EstimatorMethod",
    "MaskedLMMethod",
    "Optimizer",
    "QEDataModule",
    "QEModule",
]
