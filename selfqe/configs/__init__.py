"""Hydra's configs. Those that need no file of their own are registered here.

`train.yaml` has this package on its search path, so Hydra imports it wherever configs are composed.
"""

from pathlib import Path

from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from selfqe.data.named import GROUPS, NAMED_SETS


def shipped(name: str) -> Path:
    """`configs` and `conf_sweeps` lie in the installed package, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return (package if (package / "conf_sweeps").is_dir() else package.parent) / name


FOLDER = str(shipped("configs"))


def _register() -> None:
    store = ConfigStore.instance()
    for name, sets in ({name: [name] for name in NAMED_SETS} | GROUPS).items():
        store.store(name, {"sets": sets}, "data")
        # OPUS has no labels, so a model of its software text is judged on WMT19's.
        judged = ["wmt19_en_de"] if any(each.startswith("opus_") for each in sets) else sets
        store.store(name, {"sets": judged}, "benchmark")
    for path in shipped("conf_sweeps").glob("sweep/*.yaml"):
        store.store(path.stem, OmegaConf.load(path), "sweep", package="_global_")
    OmegaConf.register_new_resolver("times", lambda one, other: round(one * other), replace=True)


_register()
