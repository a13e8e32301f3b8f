"""XLSX workbooks, read and written."""

import io
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import is_not
from pathlib import Path
from typing import Any

from selfqe.data.formats.columns import Cells, MissingColumn
from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.tables import find_header, is_blank, table_entries
from selfqe.data.lines import read_bytes
from selfqe.errors import InputError

MAX_ROWS = 1_048_576
MAX_CELL = 32_767  # characters
# A workbook spells the characters that XML cannot hold as `_x001B_`.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|FFF[EF]|005F)_")
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-F]{4}_)")

_Rows = dict[int, Cells]  # by number, and only the filled ones


class _Formatted(int):
    """A whole number that its cell shows in a format of its own, such as 007 or 7.00."""


def read_workbook(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    """Every visible sheet that has the columns. Where there are several, each is a document."""
    tables, misses = {}, []
    for title, rows in _load(path).items():
        where = Path(f"{path}, sheet {title!r}")
        if rows is None:
            skipped["hidden sheet"] += 1
        elif rows:
            try:
                tables[title] = find_header([rows.items()], options, where)[1], rows
            except MissingColumn as error:
                misses.append(error)
    if not tables:
        raise misses[0] if misses else InputError(f"{path}: the workbook's visible part is empty")
    skipped.update(["sheet without the columns"] * len(misses))
    for title, (header, rows) in tables.items():
        sheet = title if len(tables) > 1 else None
        below = ((line, rows.get(line, {})) for line in range(header.line + 1, max(rows) + 1))
        for entry in table_entries(header, below, skipped, sheet, title):
            segment = entry.segment
            section = "/".join(filter(None, (sheet, segment.section))) or title
            segment = replace(segment, section=section, document=segment.document or sheet)
            yield entry._replace(segment=segment)


def write_workbook(rows: Iterable[Sequence[Any]], path: Path) -> None:
    """One sheet, whose first row stays in view. Text is typed as text, so it is never a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Segments")
    sheet.freeze_panes = "A2"

    def text_cell(text: str, line: int) -> Any:
        if len(text := cell_text(text)) > MAX_CELL:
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


def cell_text(text: str) -> str:
    """The text with `_x001B_` and the like in place of the characters that XML cannot hold."""
    text = text.encode(errors="backslashreplace").decode()  # a file name may not be UTF-8
    return _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _load(path: Path) -> dict[str, _Rows | None]:
    """The sheets by title, with None for a hidden one."""
    from openpyxl import load_workbook

    raw = read_bytes(path)
    opened = partial(load_workbook, read_only=True, keep_links=False)
    try:
        # Its warnings are about styles and extensions, which are not read here.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(opened(io.BytesIO(raw))) as book,
            closing(opened(io.BytesIO(raw), data_only=True)) as results,
        ):
            return {
                sheet.title: _rows(sheet, computed) if sheet.sheet_state == "visible" else None
                for sheet, computed in zip(book.worksheets, results.worksheets, strict=True)
            }
    except MemoryError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise
        problem = "not a readable XLSX workbook; it may be damaged, protected or an old XLS"
        raise InputError(f"{path}: {problem}") from error


def _rows(sheet: Any, results: Any) -> _Rows:
    """The filled cells of a sheet. `results` is the same sheet with its formulas' values.

    A formula that failed or has no stored value keeps its own text, since it is mostly an ordinary
    text that began with `=`.
    """
    rows: _Rows = defaultdict(dict)
    has_formulas = False
    for cell in _cells(sheet):
        has_formulas |= cell.data_type == "f"
        if cell.value is not None:
            rows[cell.row][cell.column - 1] = _plain(cell)
    for cell in _cells(results) if has_formulas else ():
        if cell.data_type != "e" and (cell.value is not None or cell.data_type == "str"):
            rows[cell.row][cell.column - 1] = _plain(cell)
    return {line: cells for line, cells in rows.items() if not is_blank(cells.values())}


def _cells(sheet: Any) -> Iterator[Any]:
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # some programs state too few rows, which would drop the rest
    return filter(partial(is_not, EMPTY_CELL), chain.from_iterable(sheet.rows))


def _plain(cell: Any) -> Any:
    value = getattr(cell.value, "text", cell.value)  # an array formula has a `text`
    if type(value) in (int, float) and value % 1 == 0:
        return int(value) if cell.number_format in ("General", "0", "@") else _Formatted(value)
    if value is None or isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value or "")
    return value
