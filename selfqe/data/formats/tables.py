"""From the rows of a table, whatever its format, to segments."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from selfqe.data.formats.columns import Columns, MissingColumn
from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.errors import InputError

HEADER_WITHIN = 50  # rows

NumberedRow = tuple[int, Sequence[Any]]  # a line number, and the cells that begin there


class Header(NamedTuple):
    names: tuple[str, ...]
    columns: Columns
    line: int
    rows_above: int


class Row(NamedTuple):
    """A segment's origin in a table: all of the user's cells, one for each name."""

    names: tuple[str, ...]
    cells: Sequence[Any]
    texts: tuple[int, int]  # the places of the source and the translation
    sheet: str | None  # where its workbook has several tables


def is_blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def find_header(
    readings: Iterable[Iterable[NumberedRow]], options: ReadOptions, path: Path
) -> tuple[int, Header]:
    """The first row that names a source and a translation, and which of the readings has it."""
    likeliest, most_names = MissingColumn(f"{path}: the table is empty"), 0
    for which, rows in enumerate(readings):
        filled = ((line, cells) for line, cells in rows if not is_blank(cells))
        for above, (line, cells) in enumerate(islice(filled, HEADER_WITHIN)):
            names = tuple("" if cell is None else str(cell).strip() for cell in cells)
            try:
                return which, Header(names, Columns(names, options, path, line), line, above)
            except MissingColumn as error:
                count = min(sum(map(bool, names)), 2)  # a title is one cell
                if count > most_names:
                    likeliest, most_names = error, count
    raise likeliest


def table_entries(
    header: Header,
    rows: Iterable[NumberedRow],
    path: Path,
    skipped: Counter[str],
    sheet: str | None = None,
) -> Iterator[Entry]:
    """The segments in the rows below a header. Blank rows do not count as rows."""
    skipped.update(["row above the header"] * header.rows_above)
    width, number = len(header.names), 0
    texts = header.columns.source, header.columns.translation
    for line, cells in rows:
        if is_blank(cells):
            continue
        if len(cells) > width and not is_blank(cells[width:]):
            problem = (
                f"{len(cells)} cells under a header of {width}; quote text that has a separator"
            )
            raise InputError.at(path, line, problem)
        row = Row(header.names, [*cells[:width], *[None] * (width - len(cells))], texts, sheet)
        if tuple(row.cells) == header.names:  # as where two exports were joined
            skipped["repeated header"] += 1
            continue
        number += 1
        if is_blank(row.cells[place] for place in texts):
            skipped["row without text"] += 1  # such as a row of totals
            continue
        yield Entry(header.columns.segment(row.cells, number, line, row), line)
