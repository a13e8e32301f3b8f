"""A sweep's figures over seeds, laid out as a table in which the best are marked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from selfqe.errors import InputError
from selfqe.metrics import LOWER_IS_BETTER
from selfqe.reports.job_record import Setting
from selfqe.reports.sweep_jobs import Sweep, mean_and_deviation, values_of


class Baseline(NamedTuple):
    """A row to compare the jobs with: a floor, or an outside system."""

    name: str
    benchmark: str  # that of the jobs which it stands beside
    figures: Mapping[str, Mapping[str, float | None]]  # by split and metric


class Cell(NamedTuple):
    text: str
    best: bool = False


@dataclass
class _Entry:
    """One setting's figures on one split."""

    system: str
    setting: dict[str, str]
    benchmark: str
    seeds: str
    values: dict[str, list[float]]  # by metric, one for each seed that has it
    finished: int = 1


def table_of(sweep: Sweep, baselines: Sequence[Baseline], across: str | None) -> list[list[Cell]]:
    """A header, then a row for each split and setting. Each value of `across` gets columns."""
    if across and across not in sweep.keys:
        raise InputError(f"the jobs do not differ in {across}, but in {sweep.keys or 'no setting'}")
    keys, titles = [key for key in sweep.keys if key != across], sweep.headlines()
    places = [setting[0] for setting in sweep.groups([across])] if across else [""]
    columns = [(place, metric) for place in places for metric in titles]
    names = [f"{place} {titles[metric]}".strip() for place, metric in columns]
    system = ["System"] if baselines else []
    rows = [list(map(Cell, ["Split", *system, *keys, "Seeds", *names]))]
    for split in sweep.splits():
        entries = list(_entries(sweep, baselines, split))
        by_row: dict[Setting, dict[str, _Entry]] = {}
        for entry in entries:
            label = (*[entry.system] * len(system), *(entry.setting[key] for key in keys))
            for place in _places(sweep, entry, across) if across else places:
                by_row.setdefault(label, {})[place] = entry
        for label, by_place in by_row.items():
            seeds = ", ".join(dict.fromkeys(entry.seeds for entry in by_place.values()))
            cells = [_cell(by_place.get(place), metric, entries) for place, metric in columns]
            rows.append([*map(Cell, [split, *label, seeds]), *cells])
    return rows


def baseline_setting(sweep: Sweep, baseline: Baseline) -> dict[str, str]:
    """The values that tell its benchmark from the others, and blanks for the other keys."""
    finished = [job for job in sweep.jobs if job.finished]
    own = [job for job in finished if job.benchmark == baseline.benchmark]
    values = {key: {job.value(key) for job in own} for key in sweep.keys}
    several = len(own) < len(finished)
    return {key: min(each) if several and len(each) == 1 else "" for key, each in values.items()}


def _entries(sweep: Sweep, baselines: Sequence[Baseline], split: str) -> Iterator[_Entry]:
    for setting, jobs in sweep.groups().items():
        done = [job for job in jobs if job.finished]
        seeds = str(len(done)) if done == jobs else f"{len(done)} of {len(jobs)}"
        values = {metric: values_of(jobs, split, metric) for metric in sweep.headlines()}
        named = dict(zip(sweep.keys, setting, strict=True))
        yield _Entry("selfqe", named, (done or jobs)[0].benchmark, seeds, values, len(done))
    for each in baselines:
        if figures := each.figures.get(split):
            values = {metric: [value] for metric, value in figures.items() if value is not None}
            yield _Entry(each.name, baseline_setting(sweep, each), each.benchmark, "-", values)


def _places(sweep: Sweep, entry: _Entry, across: str) -> list[str]:
    """A baseline has no value of its own, and stands under each that its benchmark's jobs have."""
    if own := entry.setting[across]:
        return [own]
    return [job.value(across) for job in sweep.jobs if job.benchmark == entry.benchmark]


def _cell(entry: _Entry | None, metric: str, entries: Sequence[_Entry]) -> Cell:
    """The mean and deviation. If some seeds lack the figure, it says how many have it."""
    if not entry or not (values := entry.values.get(metric)):
        return Cell("-")
    mean, deviation = mean_and_deviation(values)
    text = f"{mean:.3f}" if deviation is None else f"{mean:.3f} ± {deviation:.3f}"
    # Figures that are printed alike are marked alike, and only one benchmark's are compared.
    rivals = [
        round(mean_and_deviation(each.values[metric])[0], 3)
        for each in entries
        if each.benchmark == entry.benchmark and each.values.get(metric)
    ]
    best = min(rivals) if metric in LOWER_IS_BETTER else max(rivals)
    is_best = len(set(rivals)) > 1 and round(mean, 3) == best
    return Cell(text if len(values) == entry.finished else f"{text} (n={len(values)})", is_best)
