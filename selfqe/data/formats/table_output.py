"""Results as a table: the user's own columns, then ours."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from more_itertools import takewhile_inclusive

from selfqe.data.formats.delimited import FLAGGED_WORDS, FORMULA
from selfqe.data.formats.tables import Row
from selfqe.segments import Assessment, Segment

_Column = tuple[str, int]  # a name, and which of the columns of that name
_TEXTS = (FLAGGED_WORDS, "issues", "memory_match")
_SIGNED_NUMBER = re.compile(r"\s*[-+][0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?\s*")


def table_rows(
    assessments: Iterable[Assessment], sample: Segment | None, *, from_folder: bool, matches: bool
) -> Iterator[Sequence[Any]]:
    """A header, then a row for each assessment. `sample` is any segment of the same input."""
    results = ((assessment.segment, _our_cells(assessment)) for assessment in assessments)
    # Files and sheets may differ in their columns, so there the header waits for every row.
    waits = from_folder or (sample and isinstance(sample.origin, Row))
    # Otherwise it waits for the first score, which shows what the model predicts.
    first = list(takewhile_inclusive(lambda row: waits or row[1]["score"] is None, results))
    segments = [segment for segment, _ in first] or [sample or Segment("", "")]
    own, own_cells = _layout(segments, from_folder)
    numbers = dict.fromkeys(name for _, cells in first for name in cells if name not in _TEXTS)
    ours = [*(numbers or ["score"]), *(_TEXTS if matches else _TEXTS[:-1])]

    names = [name for name, _ in own]
    yield [*names, *_distinct_names(names, ours)]
    for segment, cells in chain(first, results):
        yield [*map(own_cells(segment).get, own), *map(cells.get, ours)]


def write_delimited(rows: Iterable[Sequence[Any]], path: Path, separator: str) -> None:
    # Excel takes a CSV file for UTF-8 only if it has a byte-order mark.
    encoding = "utf-8-sig" if separator == "," else "utf-8"
    # A file name that is not UTF-8 holds lone surrogates, which go out as escapes.
    with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(map(guard_formula, row) for row in rows)


def _our_cells(assessment: Assessment) -> dict[str, Any]:
    numbers = {"score": assessment.score, **assessment.predictions}
    if assessment.document_mqm is not None:
        numbers["document_mqm"] = assessment.document_mqm
    return {
        **{name: number and round(number, 4) for name, number in numbers.items()},
        FLAGGED_WORDS: _listed(word.text for word in assessment.words if word.tag == "BAD"),
        "issues": _listed(issue.reason for issue in assessment.issues),
        "memory_match": _listed([str(assessment.match or "")]),
    }


def _listed(items: Iterable[str]) -> str:
    return text if len(text := " | ".join(items)) <= 4000 else f"{text[:4000]}…"  # to fit a cell


def _layout(
    segments: Sequence[Segment], from_folder: bool
) -> tuple[list[_Column], Callable[[Segment], dict[_Column, Any]]]:
    """The user's columns in all of these segments, and a function that gives one's cells."""
    rows = [each.origin for each in segments if isinstance(each.origin, Row)]
    # Tables are told apart by the `id` of their names, since comparing those is slow.
    tables = {id(row.names): row for row in rows}
    filled: dict[int, set[int]] = defaultdict(set)
    for row in rows:
        filled[id(row.names)].update(row.cells)
    kinds = len({row.names for row in tables.values()}) + (len(rows) < len(segments))
    mixed = from_folder and kinds > 1  # then the texts share two columns, whatever their names
    columns = {key: _columns(row, filled[key], mixed) for key, row in tables.items()}

    def cells_of(segment: Segment) -> dict[_Column, Any]:
        cells = _leading_cells(segment, from_folder, mixed)
        if isinstance(row := segment.origin, Row):
            places = columns[id(row.names)]
            cells.update((places[at], cell) for at, cell in row.cells.items() if at in places)
        return cells

    leading = (column for each in segments for column in _leading_cells(each, from_folder, mixed))
    return [*dict.fromkeys(chain(leading, *map(dict.values, columns.values())))], cells_of


def _columns(row: Row, filled: set[int], without_texts: bool) -> dict[int, _Column]:
    """The columns of a row's table that have a name or a value, by their place in it."""
    places = filled | {place for place, name in enumerate(row.names) if name}
    numbers: dict[str, Iterator[int]] = defaultdict(count)
    names = {at: row.names[at] if at < len(row.names) else "" for at in sorted(places)}
    left_out = row.texts if without_texts else ()
    return {at: (name, next(numbers[name])) for at, name in names.items() if at not in left_out}


def _leading_cells(segment: Segment, from_folder: bool, mixed: bool) -> dict[_Column, Any]:
    """The cells that go before a table's own, and stand in for them if the input is no table."""
    row = segment.origin if isinstance(segment.origin, Row) else None
    cells: dict[str, Any] = {"file": segment.document} if from_folder else {}
    if row and row.sheet:
        cells["sheet"] = row.sheet
    if mixed or row is None:
        cells |= {"id": segment.id, "source": segment.source, "translation": segment.translation}
    if row is None:
        known = {"language": segment.language, "document": not from_folder and segment.document}
        cells |= {name: value for name, value in known.items() if value}
    return {(name, -1): cell for name, cell in cells.items()}


def _distinct_names(taken: Iterable[str], names: Iterable[str]) -> Iterator[str]:
    """The names of our columns, prefixed where the user has a column of the same name."""
    lowered = {name.lower() for name in taken}
    for name in names:
        while name in lowered:
            name = f"selfqe_{name}"
        yield name


def guard_formula(cell: Any) -> Any:
    """An apostrophe in front keeps a spreadsheet from running a text as a formula."""
    if isinstance(cell, str) and FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
