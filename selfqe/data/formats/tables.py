"""From the rows of a table, whatever its format, to segments."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from selfqe.data.formats.columns import Cells, Columns, MissingColumn
from selfqe.data.formats.entries import Entry, ReadOptions

HEADER_WITHIN = 50  # rows

NumberedRow = tuple[int, Cells]  # a line number, and the cells that begin there


class Header(NamedTuple):
    names: tuple[str, ...]
    columns: Columns
    line: int
    rows_above: int


class Row(NamedTuple):
    """A segment's origin in a table. The rows of one table share one tuple of names."""

    names: tuple[str, ...]
    cells: Cells
    texts: tuple[int, int]  # the places of the source and the translation
    sheet: str | None  # where its workbook has several tables
    title: str  # of its sheet, in any workbook


def is_blank(cells: Iterable[Any]) -> bool:
    for cell in cells:
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return False
    return True


def find_header(
    readings: Iterable[Iterable[NumberedRow]], options: ReadOptions, path: Path
) -> tuple[int, Header]:
    """Find the first row that names a source and a translation.

    Each reading is the file split by another separator. The index of the one with the header is
    returned too. If none has it, the error is about the row that looks most like a header.
    """
    likeliest, most_names = MissingColumn(f"{path}: the table is empty"), 0
    for which, rows in enumerate(readings):
        filled = ((line, cells) for line, cells in rows if not is_blank(cells.values()))
        for above, (line, cells) in enumerate(islice(filled, HEADER_WITHIN)):
            names = tuple(str(cells.get(place, "")).strip() for place in range(max(cells) + 1))
            try:
                return which, Header(names, Columns(names, options, path, line), line, above)
            except MissingColumn as error:
                # a row of one cell is a title, so two or more are likelier
                count = min(len(cells), 2)
                if count > most_names:
                    likeliest, most_names = error, count
    raise likeliest


def table_entries(
    header: Header,
    rows: Iterable[NumberedRow],
    skipped: Counter[str],
    sheet: str | None = None,
    title: str = "",
) -> Iterator[Entry]:
    """The segments in the rows below a header. Blank rows do not count as rows."""
    skipped.update(["row above the header"] * header.rows_above)
    columns, number, blanks = header.columns, 0, 0
    texts = columns.source, columns.translation
    names = {place: name for place, name in enumerate(header.names) if name}
    for line, cells in rows:
        if is_blank(cells.values()):
            blanks += 1
        elif cells == names:  # as where two exports were joined
            skipped["repeated header"] += 1
        elif is_blank(map(cells.get, texts)):
            skipped["row without text"] += 1  # a cleared row, or one of totals
            number, blanks = number + 1, blanks + 1
        else:
            number += 1
            row = Row(header.names, cells, texts, sheet, title)
            # What a spreadsheet shows for 0.15 or for a date depends on the reader's settings.
            is_text = all(type(cells.get(at, "")) in (str, int) for at in columns.all_texts)
            reason = None if is_text else "number or date in place of text"
            yield Entry(columns.segment(cells, number, line, row, blanks), line, reason, reason)
            blanks = 0
