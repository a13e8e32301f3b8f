"""A Hydra callback that ends a sweep with its report, so that one command gives a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig


@dataclass
class SweepReport(Callback):
    """Its settings are those of `selfqe report`."""

    figures: Sequence[str] = ()
    columns: str | None = None

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        from selfqe.reports.sweep import write_report
        from selfqe.reports.sweep_jobs import read_sweep

        folder = Path(config.hydra.sweep.dir)
        sweep = read_sweep(folder)
        # The command line may have narrowed the sweep to one value, or changed its heads.
        sweep = replace(sweep, figures=[name for name in self.figures if name in sweep.metrics()])
        columns = self.columns if self.columns in sweep.keys else None
        print(write_report(sweep, folder / "report", across=columns))
