"""XLSX workbooks, read and written."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from selfqe.data.formats.columns import MissingColumn
from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.tables import NumberedRow, find_header, is_blank, table_entries
from selfqe.data.lines import open_binary
from selfqe.errors import InputError

MAX_ROWS = 1_048_576
MAX_CELL = 32_767  # characters
# A workbook spells the characters that XML cannot hold as `_x001B_`.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|FFF[EF])_")
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")


def read_workbook(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    """Every sheet that has the columns. Where there are several, each is a document."""
    tables, misses = {}, []
    for title, rows in _load(path).items():
        where = Path(f"{path}, sheet {title!r}")
        try:
            _, header = find_header([rows], options, where)
        except MissingColumn as error:
            misses.append(error)
        else:
            tables[title] = header, rows[header.line :], where
    if not tables:
        raise misses[0] if misses else InputError(f"{path}: the workbook is empty")
    skipped.update(["sheet without the columns"] * len(misses))
    for title, table in tables.items():
        sheet = title if len(tables) > 1 else None
        for entry in table_entries(*table, skipped, sheet):
            if sheet and entry.segment.document is None:
                entry = entry._replace(segment=replace(entry.segment, document=sheet))
            yield entry


def write_workbook(rows: Iterable[Sequence[Any]], path: Path) -> None:
    """One sheet, whose first row stays in view. Text is typed as text, so it is never a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Segments")
    sheet.freeze_panes = "A2"

    def text_cell(text: str, line: int) -> Any:
        text = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
        if len(text) > MAX_CELL:
            raise InputError(f"row {line}: an XLSX cell holds {MAX_CELL:,} characters; write TSV")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    try:
        for line, row in enumerate(rows, 1):
            if line > MAX_ROWS:
                raise InputError(f"an XLSX sheet holds {MAX_ROWS:,} rows; write TSV")
            sheet.append([text_cell(cell, line) if isinstance(cell, str) else cell for cell in row])
    except BaseException:
        sheet.close()  # or its half-written XML complains when it is collected
        raise
    book.save(path)


def _load(path: Path) -> dict[str, list[NumberedRow]]:
    """The sheets that hold anything, each with rows of one width."""
    with open_binary(path) as file:
        raw = file.read()
    try:
        sheets = _cells(raw, results=False)
        if any(kind == "f" for rows in sheets.values() for row in rows for _, kind in row):
            _put_results(sheets, _cells(raw, results=True))
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        problem = "not a readable XLSX workbook; it may be damaged, protected or an old XLS"
        raise InputError(f"{path}: {problem}") from error
    loaded: dict[str, list[NumberedRow]] = {}
    for title, rows in sheets.items():
        values = [[_plain(value) for value, _ in row] for row in rows]
        if not all(map(is_blank, values)):
            width = max(map(len, values))
            padded = (row and row + [None] * (width - len(row)) for row in values)
            loaded[title] = list(enumerate(padded, 1))
    return loaded


_Sheets = dict[str, list[list[tuple[Any, str]]]]  # each cell's value and type


def _cells(raw: bytes, *, results: bool) -> _Sheets:
    from openpyxl import load_workbook

    sheets = {}
    # Its warnings are about styles and extensions, which are not read here.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(load_workbook(io.BytesIO(raw), read_only=True, data_only=results)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state too few rows, which would drop the rest
            sheets[sheet.title] = [
                [(cell.value, cell.data_type) for cell in row] for row in sheet.rows
            ]
    return sheets


def _put_results(sheets: _Sheets, results: _Sheets) -> None:
    """A formula with no stored result, or a failed one, is mostly a text that began with `=`."""
    for title, rows in sheets.items():
        for row, computed in zip(rows, results[title], strict=True):
            for place, (value, kind) in enumerate(computed):
                if kind != "e" and (value is not None or kind == "str"):
                    row[place] = value, kind


def _plain(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    value = getattr(value, "text", value)  # an array formula
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value)
    return value
