"""What the jobs of a sweep left behind, grouped by their settings."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

from selfqe.data.numbers import as_number
from selfqe.errors import InputError
from selfqe.files import read_json

SPLITS = ("dev", "test")
HEADLINES = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "f1_mult": "F1-mult",
    "mcc": "MCC",
    "annotation_f1": "Annotation F1",
    "mqm_direct_pearson": "MQM direct r",
    "mqm_regression_pearson": "MQM regression r",
    "mqm_linear_pearson": "MQM linear r",
}

Setting = tuple[str, ...]  # a value for each swept key


@dataclass(frozen=True, slots=True)
class Job:
    folder: Path
    overrides: dict[str, str]
    incidental: list[str]  # the overrides that say how it ran, and not what it computed
    finished: bool
    figures: dict[str, dict[str, float]]  # by split and metric, without the undefined ones

    def setting(self, keys: Sequence[str]) -> Setting:
        return tuple(self.overrides.get(key, "default") for key in keys)

    def history(self) -> dict[str, dict[float, float]]:
        """Values by metric and step. Where a resumed job repeated a step, the later one counts."""
        history: dict[str, dict[float, float]] = {}
        with _reading(self.folder / "history.csv") as path:
            for row in self._rows(path):
                if row["value"]:
                    history.setdefault(row["metric"], {})[float(row["step"])] = float(row["value"])
        return history

    def curve(self, x: str, y: str) -> dict[float, float]:
        """One column of the threshold curve by another: the highest `y` at each `x`."""
        with _reading(self.folder / "curve.csv") as path:
            rows = self._rows(path)
            return dict(sorted((float(row[x]), float(row[y])) for row in rows if row[x] and row[y]))

    def _rows(self, path: Path) -> Iterator[dict[str, str]]:
        text = path.read_text("utf-8") if path.exists() else ""
        if not self.finished:  # it may be in the middle of a line
            text = text.rpartition("\n")[0]
        return csv.DictReader(text.splitlines())


@dataclass(frozen=True, slots=True)
class Sweep:
    jobs: list[Job]
    keys: list[str]  # the overrides that differ between jobs, but for the seed

    def groups(self, keys: Sequence[str] | None = None) -> dict[Setting, list[Job]]:
        """The jobs by their values for some keys, by default the swept ones, in rising order."""
        groups: dict[Setting, list[Job]] = {}
        for job in self.jobs:
            groups.setdefault(job.setting(self.keys if keys is None else keys), []).append(job)
        return {setting: groups[setting] for setting in sorted(groups, key=_order)}

    def splits(self) -> list[str]:
        return [split for split in SPLITS if any(job.figures[split] for job in self.jobs)]

    def metrics(self) -> list[str]:
        figures = (job.figures[split] for job in self.jobs for split in SPLITS)
        return list(dict.fromkeys(metric for by_metric in figures for metric in by_metric))

    def headlines(self) -> dict[str, str]:
        """Titles of the main metrics that were measured or, if none was, of all that were."""
        metrics = self.metrics()
        main = {metric: title for metric, title in HEADLINES.items() if metric in metrics}
        return main or {metric: metric for metric in metrics}


def read_sweep(folder: Path) -> Sweep:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    jobs = [_read_job(path.parent) for path in sorted(folder.glob("*/job.json"))]
    if not jobs:
        raise InputError(f"{folder}: not a sweep, since none of its subfolders has a job.json")
    passed_over = {"seed", *_incidental(jobs)}
    keys = dict.fromkeys(key for job in jobs for key in job.overrides if key not in passed_over)
    return Sweep(jobs, [key for key in keys if len({job.setting([key]) for job in jobs}) > 1])


def values_of(jobs: Iterable[Job], split: str, metric: str) -> list[float]:
    return [job.figures[split][metric] for job in jobs if metric in job.figures[split]]


def mean_and_deviation(values: Sequence[float]) -> tuple[float, float | None]:
    """The deviation is the sample's, with n - 1, so one value has none."""
    return fmean(values), stdev(values) if len(values) > 1 else None


def _incidental(jobs: Sequence[Job]) -> set[str]:
    """What may change at a resume is no setting, unless nothing else tells jobs apart."""
    keys = {key for job in jobs for key in job.incidental}
    others = list({key for job in jobs for key in job.overrides} - keys)
    return keys if len({job.setting(others) for job in jobs}) == len(jobs) else set()


def _order(setting: Setting) -> list[tuple[float, str]]:
    """Numbers by size, then names and ranges."""
    numbers = (math.inf if (number := as_number(value)) is None else number for value in setting)
    return list(zip(numbers, setting, strict=True))


def _read_job(folder: Path) -> Job:
    with _reading(folder / "job.json") as path:
        record = read_json(path)
        overrides = {key: str(value) for key, value in record["overrides"].items()}
    with _reading(folder / "metrics.json") as path:
        finished = path.exists()
        content = read_json(path) if finished else {}
        figures = {
            split: {
                metric: float(value)
                for metric, value in (content.get(split) or {}).items()
                if value is not None and math.isfinite(value)
            }
            for split in SPLITS
        }
    return Job(folder, overrides, record.get("incidental", []), finished, figures)


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except KeyError as error:
        raise InputError(f"{path}: it lacks {error}") from None
    except (AttributeError, TypeError, ValueError, csv.Error) as error:
        raise InputError(f"{path}: damaged ({error})") from None
