"""A job's record: one W&B run, and the same figures in a CSV file beside it."""

import csv
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from selfqe.errors import ConfigError
from selfqe.files import whole_file
from selfqe.jobs.job import Job
from selfqe.jobs.settings import Logger
from selfqe.metrics.tags import Curve
from selfqe.process import is_first_process
from selfqe.segments import Assessment

_CURVE_POINTS = 200
# W&B would also record the console, the code and its git remote, the machine and the user's name.
_RETICENT: dict[str, Any] = {
    "console": "off",
    "disable_git": True,
    "host": "selfqe",
    "save_code": False,
    "x_disable_meta": True,
    "x_save_requirements": False,
}


class Tracker:
    """Without a folder, as on every rank but the first, it records nothing."""

    def __init__(self, folder: Path | None = None, run: Any = None) -> None:
        self.folder, self.run = folder, run

    def rewind(self, step: int) -> None:
        """Start the history, less what a killed run logged after its last checkpoint."""
        if self.folder:
            path = self.folder / "history.csv"
            lines = path.read_text("utf-8").split("\n")[1:-1] if path.exists() else []
            kept = [row for row in csv.reader(lines) if int(row[0]) <= step]
            _write_table(path, ("step", "metric", "value"), kept)

    def log(self, step: int, figures: Mapping[str, float | None]) -> None:
        known = {name: value for name, value in figures.items() if value is not None}
        if self.folder:
            with (self.folder / "history.csv").open("a", encoding="utf-8") as file:
                file.writelines(f"{step},{name},{value}\n" for name, value in known.items())
        if self.run:
            self.run.log({"step": step, **known})

    def log_curve(self, curve: Curve) -> None:
        places = np.linspace(0, len(curve.threshold) - 1, _CURVE_POINTS, dtype=int)
        rows = np.column_stack(curve)[np.union1d(places, curve.best)].tolist()
        if self.folder:
            _write_table(self.folder / "curve.csv", curve._fields, rows)
        if self.run:
            import wandb

            table = wandb.Table(list(curve._fields), rows)
            plot = wandb.plot.line(
                table, "recall", "precision", title="Precision and recall of BAD"
            )
            self.run.log({"precision_recall": plot})

    def log_examples(self, assessments: Sequence[Assessment], count: int) -> None:
        if self.run and count:
            import wandb

            rows = [
                [
                    each.score,
                    each.segment.source,
                    each.segment.translation,
                    " ".join(word.text for word in each.words if word.tag == "BAD"),
                ]
                for each in sorted(assessments, key=lambda each: each.score)[:count]
            ]
            self.run.log({"flagged": wandb.Table(["score", "source", "translation", "bad"], rows)})

    def summarise(self, figures: Mapping[str, Any]) -> None:
        if self.run:
            self.run.summary.update(dict(figures))


@contextmanager
def tracking(job: Job) -> Iterator[Tracker]:
    first_rank = is_first_process()
    if not first_rank or job.settings.logger.wandb == "disabled":
        yield Tracker(job.folder if first_rank else None)
        return
    run, status = _start_run(job), 1
    try:
        yield Tracker(job.folder, run)
        status = 0
    finally:
        run.finish(status)  # or the sweep's next job would log into this run


def check_login(logger: Logger) -> None:
    """Without one, W&B would prompt for ever, and only after the corpus had been tokenised."""
    if logger.wandb == "online":
        with _wandb() as wandb:
            logged_in = wandb.login(prompt=False)
        if not logged_in:
            raise ConfigError("logger=wandb needs a login: run `wandb login`, or set WANDB_API_KEY")


@contextmanager
def _wandb() -> Iterator[Any]:
    os.environ["WANDB_ERROR_REPORTING"] = "false"  # it would call home even when offline
    os.environ["WANDB_SILENT"] = "true"
    import wandb

    try:
        yield wandb
    except wandb.Error as error:
        raise ConfigError(f"W&B did not start: {error}") from error


def _start_run(job: Job) -> Any:
    logger = job.settings.logger
    online = logger.wandb == "online"
    from_agent = "WANDB_SWEEP_ID" in os.environ and os.environ.get("WANDB_RUN_ID")
    with _wandb() as wandb:
        run = wandb.init(
            mode=logger.wandb,
            dir=job.folder,
            project=logger.project,
            entity=logger.entity,
            id=from_agent or job.run_id,
            resume="allow" if online else None,
            name=job.name,
            group=job.group,
            job_type=job.kind,
            config=job.config,
            settings=wandb.Settings(**_RETICENT, x_disable_stats=not online),
        )
    run.define_metric("train/*", step_metric="step")
    run.define_metric("dev/*", step_metric="step")
    return run


def _write_table(path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
