"""A sweep's pictures. They are drawn without pyplot, and so need no display."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from selfqe.data.numbers import as_number
from selfqe.files import whole_file
from selfqe.reports.job_record import Setting
from selfqe.reports.sweep_jobs import HEADLINES, Sweep, mean_and_deviation, values_of

Lines = Mapping[Path, Mapping[float, float]]  # by job folder, y by x

_SPLIT_STYLES: dict[str, dict[str, Any]] = {
    "dev": {"marker": "o", "linestyle": "--", "markerfacecolor": "white"},
    "test": {"marker": "s", "linestyle": "-"},
}
_LEARNING_TITLES = {"train/loss": "Training loss", "dev/loss": "Dev loss"} | {
    f"dev/{metric}": f"Dev {title}" for metric, title in HEADLINES.items()
}
_CURVES_NOTE = "Thick: mean over seeds. Thin: each seed."


def write_plots(sweep: Sweep, folder: Path) -> None:
    """Write each plot that there is data for, and remove an earlier one where there is none."""
    sweep = _with_short_paths(sweep)
    for name, draw in [
        ("metrics", plot_metrics),
        ("learning_curves", plot_learning_curves),
        ("precision_recall", plot_precision_recall),
        ("threshold", plot_threshold),
    ]:
        figure = draw(sweep)
        for kind in ("pdf", "png"):
            path = folder / f"{name}.{kind}"
            if not figure:
                path.unlink(missing_ok=True)
                continue
            # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
            with whole_file(path) as draft, rc_context({"pdf.fonttype": 42}):
                figure.savefig(draft, format=kind, dpi=130, bbox_inches="tight", pad_inches=0.15)


def plot_metrics(sweep: Sweep) -> Figure | None:
    """A panel for each main metric, against the swept value or, if there is none, the seed."""
    headlines, splits = sweep.headlines(), sweep.splits()
    if not splits:
        return None
    along, across = _axis_keys(sweep)
    ticks, groups = list(sweep.groups(along)), sweep.groups([*along, *across])
    places, scale = _places(ticks) if sweep.keys else (np.arange(len(ticks)), None)
    labels = [_label(tick) for tick in ticks]
    series = list(product(sweep.groups(across), splits))
    colours = _colours(sweep.groups(across) if across else splits)
    room = 0.06 * max(map(len, labels))  # inches, for labels on a slant
    figure, panels = _panels(headlines.values(), max(4.2, 0.4 * len(ticks)) + room, 3.2 + room)
    legend = {}
    for index, (setting, split) in enumerate(series):
        style = _SPLIT_STYLES[split] | {"color": colours[setting if across else split]}
        shift = 0.0
        if not scale:  # nothing lies between names or seeds, so their points stand unjoined
            style["linestyle"], shift = "none", 0.6 * ((index + 0.5) / len(series) - 0.5)
        legend[_label([*setting, split])] = Line2D([], [], **style)
        for panel, metric in zip(panels, headlines, strict=True):
            values = [values_of(groups.get(tick + setting, []), split, metric) for tick in ticks]
            _draw_means(panel, places + shift, values, style)
    for panel in panels:
        _name_ticks(panel, places, scale, labels)
        panel.set_xlabel(_label(along))
    note = "Mean and standard deviation over seeds. Dots: each seed." if sweep.keys else ""
    return _finish(figure, legend, across, note)


def plot_learning_curves(sweep: Sweep) -> Figure | None:
    histories = {job.folder: job.history() for job in sweep.jobs}
    metrics = [name for name in _LEARNING_TITLES if any(name in h for h in histories.values())]
    if not metrics:
        return None
    figure, panels = _panels(_LEARNING_TITLES[metric] for metric in metrics)
    for panel, metric in zip(panels, metrics, strict=True):
        _draw_curves(panel, sweep, {job: h.get(metric, {}) for job, h in histories.items()})
        panel.set_xlabel("Optimizer step")
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    unfinished = "" if all(job.finished for job in sweep.jobs) else " Dotted: unfinished."
    return _finish_curves(figure, sweep, unfinished)


def plot_precision_recall(sweep: Sweep) -> Figure | None:
    lines = {job.folder: job.curve("recall", "precision") for job in sweep.jobs}
    if not any(lines.values()):
        return None
    figure, [panel] = _panels(["BAD words on dev, over all thresholds"], width=6, height=5)
    _draw_curves(panel, sweep, lines)
    panel.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    return _finish_curves(figure, sweep)


def plot_threshold(sweep: Sweep) -> Figure | None:
    lines = {job.folder: job.curve("threshold", "f1_mult") for job in sweep.jobs}
    peaks = [max(line.items(), key=lambda point: point[1]) for line in lines.values() if line]
    if not peaks:
        return None
    figure, [panel] = _panels(["F1-mult on dev, against the threshold"], width=6, height=4.5)
    _draw_curves(panel, sweep, lines)
    panel.plot(*zip(*peaks, strict=True), "k.", markersize=5, zorder=4)
    panel.set(xlabel="Threshold: a word at or below this score is BAD", ylabel="F1-mult")
    lowest = min(threshold for threshold, _ in peaks)
    if 0 < lowest < 0.05:  # a masked LM's best thresholds would be lost against the edge
        panel.set(xscale="log", xlim=(lowest / 100, 1))
    return _finish_curves(figure, sweep, " Dots: each job's best.")


def _with_short_paths(sweep: Sweep) -> Sweep:
    """Swept models are paths, too long for a label: drop the folders that they share."""
    jobs = sweep.jobs
    for key in sweep.keys:
        values = [job.value(key) for job in jobs]
        paths = [list(PurePath(value).parts) for value in values]
        for end in 0, -1:
            while all(len(path) > 1 and path[end] == paths[0][end] for path in paths):
                for path in paths:
                    path.pop(end)
        short = [str(PurePath(*path)) for path in paths]
        if len(set(short)) == len(set(values)):
            pairs = zip(jobs, short, strict=True)
            jobs = [replace(job, overrides=job.overrides | {key: value}) for job, value in pairs]
    return replace(sweep, jobs=jobs)


def _axis_keys(sweep: Sweep) -> tuple[list[str], list[str]]:
    """The keys along the x axis, and those that get a line for each of their values.

    The axis takes the key with most values, and any that only vary together with it.
    """
    if not sweep.keys:
        return ["seed"], []
    main = max(sweep.keys, key=lambda key: len(sweep.groups([key])))
    size = len(sweep.groups([main]))
    tied = [key for key in sweep.keys if key != main and len(sweep.groups([main, key])) == size]
    return [main, *tied], [key for key in sweep.keys if key != main and key not in tied]


def _places(ticks: Sequence[Setting]) -> tuple[np.ndarray, str | None]:
    """Where the settings lie on the x axis, and its scale, which names and ranges do not have."""
    numbers = [number for tick in ticks if (number := as_number(tick[0])) is not None]
    if len(set(numbers)) < len(ticks):
        return np.arange(len(ticks)), None
    return np.array(numbers), "log" if 0 < 10 * min(numbers) <= max(numbers) else "linear"


def _name_ticks(panel: Axes, places: np.ndarray, scale: str | None, labels: list[str]) -> None:
    if scale:
        panel.set_xscale(scale)
    else:
        panel.set_xlim(-0.5, len(places) - 0.5)
    crowded = len(labels) * max(map(len, labels)) > 48
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    panel.set_xticks(places, labels, **(slant if crowded else {}))
    panel.set_xticks([], minor=True)


def _draw_means(
    panel: Axes, places: np.ndarray, values: Sequence[Sequence[float]], style: dict[str, Any]
) -> None:
    points = []
    for place, seeds in zip(places, values, strict=True):
        mean, deviation = mean_and_deviation(seeds or [math.nan])
        points.append((place, mean, math.nan if deviation is None else deviation))
        panel.plot([place] * len(seeds), seeds, ".", color=style["color"], alpha=0.3)
    panel.errorbar(*np.transpose(points), capsize=3, markersize=5, zorder=3, **style)


def _draw_curves(panel: Axes, sweep: Sweep, lines: Lines) -> None:
    """Each job's line and, where a setting's finished jobs all have points, their mean."""
    groups = sweep.groups()
    for setting, colour in _colours(groups).items():
        finished = []
        for job in groups[setting]:
            if not lines[job.folder]:
                continue
            x, y = np.transpose(sorted(lines[job.folder].items()))
            if job.finished:
                finished.append((x, y))
            style = {"linewidth": 0.7, "alpha": 0.3} if job.finished else {"linestyle": ":"}
            panel.plot(x, y, color=colour, **style, marker="." if len(x) == 1 else "")
        if finished:
            grid = np.unique(np.concatenate([x for x, _ in finished]))
            mean = np.mean([np.interp(grid, x, y, math.nan, math.nan) for x, y in finished], 0)
            marker = "o" if len(grid) < 12 else ""
            panel.plot(grid, mean, color=colour, linewidth=2, marker=marker, ms=4, zorder=3)


def _panels(
    titles: Iterable[str], width: float = 4.2, height: float = 3.4
) -> tuple[Figure, list[Axes]]:
    titles = list(titles)
    columns = 2 if len(titles) == 4 else min(len(titles), 3)
    rows = math.ceil(len(titles) / columns)
    figure = Figure((width * columns, height * rows), layout=ConstrainedLayoutEngine(hspace=0.08))
    for place, title in enumerate(titles, 1):
        panel = figure.add_subplot(rows, columns, place, title=title)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, figure.axes


def _finish_curves(figure: Figure, sweep: Sweep, note: str = "") -> Figure:
    legend = {
        _label(setting): Line2D([], [], color=colour, linewidth=2)
        for setting, colour in _colours(sweep.groups()).items()
        if setting
    }
    return _finish(figure, legend, sweep.keys, _CURVES_NOTE + note)


def _finish(figure: Figure, legend: Mapping[str, Line2D], keys: Sequence[str], note: str) -> Figure:
    """The legend goes beyond the figure's edge, so that a long one never squeezes the panels."""
    if legend:
        figure.legend(
            legend.values(),
            legend.keys(),
            title=_label(keys),
            loc="upper left",
            bbox_to_anchor=(1, 0.96),
            alignment="left",
            ncols=math.ceil(len(legend) / 20),
            frameon=False,
        )
    figure.supxlabel(note, fontsize="small", color="dimgrey")
    return figure


def _colours(names: Iterable[Any]) -> dict[Any, Any]:
    names = list(names)
    if len(names) <= colormaps["tab10"].N:
        return {name: colormaps["tab10"](index) for index, name in enumerate(names)}
    return dict(zip(names, colormaps["turbo"](np.linspace(0.05, 0.95, len(names))), strict=True))


def _label(values: Iterable[str]) -> str:
    return ", ".join(values).replace("$", r"\$")  # or it would start a formula
