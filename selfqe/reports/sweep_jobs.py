"""The jobs of a sweep, grouped by their settings."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, stdev

from selfqe.data.numbers import as_number
from selfqe.errors import InputError, first_few
from selfqe.reports.job_record import ABSENT, SPLITS, JobRecord, Setting, read_job

HEADLINES = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "f1_mult": "F1-mult",
    "mcc": "MCC",
    "span_f1": "Span F1",
    "annotation_f1": "Annotation F1",
    "mqm_direct_pearson": "MQM direct r",
    "mqm_regression_pearson": "MQM regression r",
    "mqm_linear_pearson": "MQM linear r",
}

TITLES = HEADLINES | {
    "auc": "AUC",
    "errors_in_worst_20": "Errors in worst 20%",
    "source_mcc": "Source MCC",
    "words_and_gaps_mcc": "Target MCC",
    "mae": "MAE",
    "rmse": "RMSE",
    "feature_tp": "TP r",
    "feature_sent_std": "Sent-Std r",
}
SWEEP_KEY = "Sweep"  # tells apart the jobs of several sweeps
_SEED_KEYS = {"seed", "trained seed"}


@dataclass(frozen=True, slots=True)
class Sweep:
    jobs: list[JobRecord]
    keys: list[str]  # the overrides that differ between jobs, but for the seed
    figures: Sequence[str] = ()  # those that the user chose
    only_split: str | None = None

    def where(self, wanted: Sequence[tuple[str, str]]) -> "Sweep":
        """The jobs that have, for each key in `wanted`, one of the values given for it."""
        jobs = self.jobs
        for key in dict(wanted):
            values = [value for name, value in wanted if name == key]
            before, jobs = jobs, [job for job in jobs if any(_has(job, key, x) for x in values)]
            if not jobs:
                known = ", ".join(dict.fromkeys(job.value(key) for job in before))
                raise InputError(f"no job has {key}={' or '.join(values)}; they have {known}")
        return replace(self, jobs=jobs, keys=_varying(jobs, self.keys))

    def groups(self, keys: Sequence[str] | None = None) -> dict[Setting, list[JobRecord]]:
        """The jobs by their values for some keys, by default the swept ones, in rising order."""
        groups: dict[Setting, list[JobRecord]] = {}
        for job in self.jobs:
            groups.setdefault(job.setting(self.keys if keys is None else keys), []).append(job)
        return {setting: groups[setting] for setting in sorted(groups, key=_order)}

    def splits(self) -> list[str]:
        wanted = [self.only_split] if self.only_split else SPLITS
        return [split for split in wanted if any(job.figures[split] for job in self.jobs)]

    def metrics(self) -> list[str]:
        figures = (job.figures[split] for job in self.jobs for split in SPLITS)
        return list(dict.fromkeys(metric for by_metric in figures for metric in by_metric))

    def headlines(self) -> dict[str, str]:
        """Titles of the chosen metrics, or of the main ones that were measured, or else of all."""
        metrics = self.metrics()
        if metrics and (unknown := [name for name in self.figures if name not in metrics]):
            raise InputError(f"no job has the figure {unknown[0]}; they have {', '.join(metrics)}")
        shown = self.figures or [name for name in HEADLINES if name in metrics] or metrics
        return {name: TITLES.get(name, name) for name in shown}

    def unfinished_notes(self) -> list[str]:
        return [f"Unfinished: {_name(job)}" for job in self.jobs if not job.finished]

    def code_notes(self) -> list[str]:
        """Says which jobs ran with different versions of selfqe, or of the user's code."""
        versions: dict[str, dict[str, list[str]]] = {}  # job names, by code and its fingerprint
        for job in self.jobs:
            codes = {"selfqe": job.record.get("code"), **(job.record.get("user_code") or {})}
            for name, version in codes.items():
                versions.setdefault(name, {}).setdefault(str(version), []).append(_name(job))
        notes = [
            f"The jobs differ in the code of {name}: "
            + "; ".join(f"{code[:8]} ran {first_few(names, 3)}" for code, names in jobs.items())
            for name, jobs in versions.items()
            if len(jobs) > 1
        ]
        if resumed := [_name(job) for job in self.jobs if job.record.get("earlier_code")]:
            notes.append(f"Resumed under other code: {first_few(resumed, 3)}")
        return notes


def read_sweep(*folders: Path) -> Sweep:
    """The jobs of one or more sweeps. A single job's folder counts as a sweep of one."""
    folders = tuple({folder.resolve(): folder for folder in folders}.values())
    names = [folder.resolve().name for folder in folders]
    jobs = []
    for folder, name in zip(folders, names, strict=True):
        label = {SWEEP_KEY: name if names.count(name) == 1 else str(folder)} if folders[1:] else {}
        jobs += [replace(job, overrides=label | job.overrides) for job in _read_jobs(folder)]
    for key in dict.fromkeys(key for job in jobs for key in job.overrides):
        _fill_in(jobs, key)
    passed_over = _SEED_KEYS | _incidental(jobs)
    keys = dict.fromkeys(key for job in jobs for key in job.overrides if key not in passed_over)
    return Sweep(jobs, _varying(jobs, keys))


def values_of(jobs: Iterable[JobRecord], split: str, metric: str) -> list[float]:
    return [job.figures[split][metric] for job in jobs if metric in job.figures[split]]


def mean_and_deviation(values: Sequence[float]) -> tuple[float, float | None]:
    """The deviation is the sample's, with n - 1, so one value has none."""
    return fmean(values), stdev(values) if len(values) > 1 else None


def _read_jobs(folder: Path) -> list[JobRecord]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    paths = sorted(folder.glob("*/job.json")) or list(folder.glob("job.json"))
    if not paths:
        raise InputError(f"{folder}: not a sweep, since none of its subfolders has a job.json")
    return [read_job(path.parent) for path in paths]


def _fill_in(jobs: Sequence[JobRecord], key: str) -> None:
    """A job without this override takes its config's value, spelt as the other jobs spell it."""
    spellings = {
        repr(job.resolved(key)): job.overrides[key] for job in jobs if key in job.overrides
    }
    for job in jobs:
        if key not in job.overrides and (value := job.resolved(key)) is not ABSENT:
            text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
            job.overrides[key] = spellings.get(repr(value), text)


def _varying(jobs: Sequence[JobRecord], keys: Iterable[str]) -> list[str]:
    return [key for key in keys if len({job.value(key) for job in jobs}) > 1]


def _has(job: JobRecord, key: str, wanted: str) -> bool:
    """`1e-4` picks a job that was run with `0.0001`."""
    value = job.overrides.get(key, job.value(f"+{key}"))
    return value == wanted or (
        as_number(value) is not None and as_number(value) == as_number(wanted)
    )


def _name(job: JobRecord) -> str:
    return "/".join(filter(None, [job.overrides.get(SWEEP_KEY), job.folder.name]))


def _incidental(jobs: Sequence[JobRecord]) -> set[str]:
    """The keys to ignore, such as devices and logger, so that their jobs share a row.

    None is ignored if two jobs would then look the same, since the sweep is over those keys.
    """
    keys = {key for job in jobs for key in job.incidental}
    others = list({key for job in jobs for key in job.overrides} - keys)
    return keys if len({job.setting(others) for job in jobs}) == len(jobs) else set()


def _order(setting: Setting) -> list[tuple[float, str]]:
    """Numbers by size, then names and ranges."""
    numbers = (math.inf if (number := as_number(value)) is None else number for value in setting)
    return list(zip(numbers, setting, strict=True))
