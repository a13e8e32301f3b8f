"""`history.csv`: a job's figures by optimizer step, whichever other loggers it has."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pytorch_lightning.loggers import Logger
from pytorch_lightning.utilities import rank_zero_only

from selfqe.files import reading_back, whole_file

_FILE = "history.csv"


class History(Logger):
    """Lightning's CSVLogger starts afresh at a resume. This goes on, with a row for each figure."""

    name, version = "history", ""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    @rank_zero_only
    def rewind(self, step: int) -> None:
        """Start the history, less what a killed run logged after its last checkpoint."""
        kept = [row for row in _rows(self.folder) if row[0] <= step]
        write_table(self.folder / _FILE, ("step", "metric", "value"), kept)

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        with (self.folder / _FILE).open("a", encoding="utf-8", newline="") as file:
            rows = ((step or 0, name, value) for name, value in metrics.items())
            csv.writer(file, lineterminator="\n").writerows(rows)

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        """They are in `job.json`."""


def last_step(folder: Path) -> int:
    return max((row[0] for row in _rows(folder)), default=0)


def write_table(path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def _rows(folder: Path) -> list[tuple[int, str, str]]:
    with reading_back(folder / _FILE, "delete it, and run the job again") as path:
        lines = path.read_text("utf-8").split("\n")[1:-1] if path.exists() else []
        return [(int(step), name, value) for step, name, value in csv.reader(lines)]
