"""A sweep's report: its table in four forms, and its plots."""

import csv
import io
import logging
import re
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from tabulate import LATEX_ESCAPE_RULES, tabulate

from selfqe.errors import printable
from selfqe.extras import missing_extra
from selfqe.files import whole_file
from selfqe.reports.sweep_jobs import Sweep, mean_and_deviation, values_of
from selfqe.reports.table import Baseline, Cell, baseline_setting, table_of

log = logging.getLogger(__name__)

Rows = list[list[Cell]]

_MARKDOWN_SYNTAX = re.compile(r"[\\|*`<\[$~]|(?<![^\W_])_|_(?![^\W_])")
_LATEX_ESCAPES = str.maketrans(LATEX_ESCAPE_RULES | {"±": r"$\pm$", "|": r"\textbar{}"})


def write_report(
    sweep: Sweep, folder: Path, baselines: Sequence[Baseline] = (), across: str | None = None
) -> str:
    """Write the tables and plots into `folder`, and return the table for a terminal."""
    rows = table_of(sweep, baselines, across)
    files = {
        "table.md": _markdown(rows, _notes(sweep, rows, "in bold")),
        "table.csv": _csv(sweep, baselines),
        "table.tex": _latex(rows, _notes(sweep, rows, "in bold")),
    }
    for name, text in files.items():
        with whole_file(folder / name) as draft:
            draft.write_text(text, "utf-8", "backslashreplace", newline="")
    if find_spec("matplotlib"):
        from selfqe.reports.sweep_plots import write_plots

        write_plots(sweep, folder)
    else:
        log.warning("No plots were drawn: %s", missing_extra("matplotlib"))
    table = _table(_texts(rows, str, "{}*"), "simple")
    return "\n".join([table, "", *_notes(sweep, rows, "starred")]).lstrip("\n")


def _notes(sweep: Sweep, rows: Rows, marked: str) -> list[str]:
    total, unfinished = len(sweep.jobs), sweep.unfinished_notes()
    meaning = "Mean ± standard deviation over seeds." if sweep.splits() else "No figures to show."
    if any(cell.best for row in rows for cell in row):
        meaning += f" The best on each set is {marked}."
    count = f"{total - len(unfinished)} of {total} {'job' if total == 1 else 'jobs'} finished."
    return list(map(printable, [f"{count} {meaning}", *unfinished, *sweep.code_notes()]))


def _texts(rows: Rows, escape: Callable[[str], str], best: str) -> list[list[str]]:
    return [
        [(best if cell.best else "{}").format(escape(printable(cell.text))) for cell in row]
        for row in rows
    ]


def _table(rows: list[list[str]], style: str) -> str:
    # Parsing numbers would turn a setting of 1e-4 into 0.0001, and a figure of 0.500 into 0.5.
    return tabulate(rows[1:], rows[0], style, disable_numparse=True) if rows[1:] else ""


def _markdown(rows: Rows, notes: list[str]) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)

    table = _table(_texts(rows, escape, "**{}**"), "pipe")
    return "\n\n".join([table, *map(escape, notes)]).lstrip("\n") + "\n"


def _latex(rows: Rows, notes: list[str]) -> str:
    """With a rule above each split."""
    lines = [f"% {note}" for note in [*notes, r"Needs \usepackage{booktabs}."]]
    texts = _texts(rows, lambda text: text.translate(_LATEX_ESCAPES), r"\textbf{{{}}}")
    lines += [rf"\begin{{tabular}}{{{'l' * len(texts[0])}}}", r"\toprule"]
    for row, above in zip(texts, [texts[0], *texts], strict=False):
        lines += [r"\midrule"] * (row[0] != above[0]) + [" & ".join(row) + r" \\"]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _csv(sweep: Sweep, baselines: Sequence[Baseline]) -> str:
    """Every metric, unrounded: a row for each setting, split and metric."""
    splits, metrics = sweep.splits(), sweep.metrics()
    rows: list[list[object]] = [["system", *sweep.keys, "split", "metric", "mean", "std", "seeds"]]
    rows += [
        ["selfqe", *setting, split, metric, *mean_and_deviation(values), len(values)]
        for setting, jobs in sweep.groups().items()
        for split in splits
        for metric in metrics
        if (values := values_of(jobs, split, metric))
    ]
    rows += [
        [each.name, *baseline_setting(sweep, each).values(), split, metric, value, None, None]
        for each in baselines
        for split in splits
        for metric, value in each.figures.get(split, {}).items()
    ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row if baselines else row[1:] for row in rows)
    return text.getvalue()
