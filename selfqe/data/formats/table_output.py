"""Results as a table: the user's own columns, then ours."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from more_itertools import takewhile_inclusive

from selfqe.data.formats.tables import Row
from selfqe.segments import Assessment, Segment

_Column = tuple[str, int]  # a name, and which of the columns of that name
_TEXTS = ("flagged_words", "issues")
_FORMULA = re.compile(r"\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"\s*[-+][0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?\s*")


def table_rows(
    assessments: Iterable[Assessment], sample: Segment | None, *, from_folder: bool
) -> Iterator[Sequence[Any]]:
    """A header, then a row for each assessment. `sample` is any segment of the same input."""
    results = ((assessment.segment, _our_cells(assessment)) for assessment in assessments)
    # Files and sheets may differ in their columns, so there the header waits for every row.
    waits = from_folder or (sample and isinstance(sample.origin, Row))
    # Otherwise it waits for the first score, which shows what the model predicts.
    first = list(takewhile_inclusive(lambda row: waits or row[1]["score"] is None, results))
    segments = [segment for segment, _ in first] or [sample or Segment("", "")]
    headers = {each.origin.names if isinstance(each.origin, Row) else None for each in segments}
    own_cells = partial(_own_cells, from_folder=from_folder, mixed=from_folder and len(headers) > 1)
    own = list(dict.fromkeys(chain.from_iterable(map(own_cells, segments))))
    numbers = dict.fromkeys(name for _, cells in first for name in cells if name not in _TEXTS)
    ours = [*(numbers or ["score"]), *_TEXTS]

    names = [name for name, _ in own]
    yield [*names, *_unlike(names, ours)]
    for segment, cells in chain(first, results):
        yield [*map(own_cells(segment).get, own), *map(cells.get, ours)]


def write_delimited(rows: Iterable[Sequence[Any]], path: Path, separator: str) -> None:
    # Excel takes a CSV file for UTF-8 only if it has a byte-order mark.
    encoding = "utf-8-sig" if separator == "," else "utf-8"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows(map(_inert, row) for row in rows)


def _our_cells(assessment: Assessment) -> dict[str, Any]:
    numbers = {"score": assessment.score, **assessment.predictions}
    if assessment.document_mqm is not None:
        numbers["document_mqm"] = assessment.document_mqm
    return {
        **{name: number and round(number, 4) for name, number in numbers.items()},
        "flagged_words": " | ".join(word.text for word in assessment.words if word.tag == "BAD"),
        "issues": " | ".join(issue.reason for issue in assessment.issues),
    }


def _own_cells(segment: Segment, from_folder: bool, mixed: bool) -> dict[_Column, Any]:
    """The texts of `mixed` files share two columns, whatever each file calls them."""
    row = segment.origin if isinstance(segment.origin, Row) else None
    pairs: list[tuple[str, Any]] = []
    if from_folder:
        pairs.append(("file", segment.document))
    elif row and row.sheet:
        pairs.append(("sheet", row.sheet))
    if mixed or row is None:
        pairs += (
            ("id", segment.id),
            ("source", segment.source),
            ("translation", segment.translation),
        )
    if row is None:
        document = None if from_folder else segment.document
        known = ("language", segment.language), ("document", document)
        pairs += [(name, value) for name, value in known if value]
    else:
        own = enumerate(zip(row.names, row.cells, strict=True))
        pairs += [pair for place, pair in own if not (mixed and place in row.texts)]
    seen: Counter[str] = Counter()
    cells = {}
    for name, cell in pairs:
        cells[name, seen[name]] = cell
        seen[name] += 1
    return cells


def _unlike(taken: Iterable[str], names: Iterable[str]) -> Iterator[str]:
    """Our names, prefixed where the user has a column of the same name."""
    lowered = {name.lower() for name in taken}
    for name in names:
        while name in lowered:
            name = f"selfqe_{name}"
        yield name


def _inert(cell: Any) -> Any:
    """An apostrophe in front keeps a spreadsheet from running a text as a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
