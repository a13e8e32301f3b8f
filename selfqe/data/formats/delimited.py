"""TSV and CSV, as programs, spreadsheets and people write them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.tables import Header, NumberedRow, find_header, table_entries
from selfqe.data.lines import read_text
from selfqe.errors import InputError
from selfqe.segments import MAX_CHARACTERS

SEPARATORS = "\t,;|"
FLAGGED_WORDS = "flagged_words"  # a table with this column is one of our outputs
# The start of a text that a spreadsheet would run as a formula, after any apostrophes.
FORMULA = re.compile(r"'*+\s*+[=+\-@]")
_QUOTED_BETWEEN_TABS = re.compile(r'(?<![^\t\r\n])"((?:[^"]|"")*+)"(?![^\t\r\n])')
_BREAK = re.compile(r"\r\n?|\n")

_Split = Iterator[tuple[int, list[str]]]  # a line number, and the cells that begin there


def read_delimited(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    table = open_table(path, options)
    rows = table.quoted_rows() if table.uses_quotes() else table.plain_rows()
    return table_entries(table.header, _filled(table.checked(rows), table.is_our_output), skipped)


def open_table(path: Path, options: ReadOptions) -> "Table":
    """Find the header. The separator is the one that gives a header, whatever the extension."""
    lines = io.StringIO(read_text(path, options.encoding), newline="").readlines()

    def candidates(separator: str) -> _Split:
        """A row from every line on, so that a stray quote in a title cannot hide the header."""
        return ((index + 1, _row_at(lines, index, separator)[0]) for index in range(len(lines)))

    which, header = find_header((_filled(candidates(each)) for each in SEPARATORS), options, path)
    return Table(lines, SEPARATORS[which], header, path)


def _row_at(lines: Sequence[str], index: int, separator: str) -> tuple[list[str], int]:
    """The cells of the row that starts on this line, and the index of the line after it.

    If its quotes do not pair up, the line is read by itself.
    """
    for end, strict in (len(lines), True), (index + 1, False):
        rest = (lines[at] for at in range(index, end))
        rows = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=strict)
        with suppress(csv.Error):
            return next(rows), index + rows.line_num
    return [], index + 1  # a cell is far too long for a name


def _filled(rows: _Split, guarded: bool = False) -> Iterator[NumberedRow]:
    """Keep each row's filled cells. With `guarded`, undo what `guard_formula` did to them."""
    for line, cells in rows:
        if guarded:
            cells = [c[1:] if c[:1] == "'" and FORMULA.match(c) else c for c in cells]
        yield line, {place: cell for place, cell in enumerate(cells) if cell}


class Table:
    """The lines of a file whose header and separator are known."""

    def __init__(self, lines: Sequence[str], separator: str, header: Header, path: Path) -> None:
        self._lines, self.separator, self._path = lines, separator, path
        names, self._first = _row_at(lines, header.line - 1, separator)
        self.header, as_written = header, "".join(lines[header.line - 1 : self._first])
        self.may_quote_all = separator != "\t" or '"' in as_written
        self.is_our_output = any(name.endswith(FLAGGED_WORDS) for name in header.names)
        self._width = len(names)  # with any last columns that have no name
        self._needed = max(header.columns.source, header.columns.translation) + 1
        self.spaced = all(name.startswith(" ") for name in as_written.split(separator)[1:])
        # In prose a space follows a comma or a semicolon.
        in_prose = "" if self.spaced or separator == "\t" else "(?! )"
        self._between_cells = re.compile(re.escape(separator) + in_prose)

    def uses_quotes(self) -> bool:
        """Whether quotation marks enclose cells in this file, or are ordinary text.

        Only a TSV file leaves a doubt. Most programs do not quote it, while a spreadsheet quotes
        just the cells that need it. So a quoted cell with a line break, a tab or a doubled quote
        speaks for quoting, and a needless or unpaired quotation mark speaks against it.
        """
        if self.may_quote_all:
            return True
        text = "".join(self._lines[self._first :])
        if '"' not in text:
            return False
        line, done, reasons = self._first, 0, Counter[str]()
        for match in _QUOTED_BETWEEN_TABS.finditer(text):
            cell = match[1]
            if any(mark in cell for mark in "\t\r\n"):
                line += len(_BREAK.findall(text, done, done := match.start()))
                end = line + len(_BREAK.findall(cell)) + 1
                if self.is_our_output or not self._joins_rows(line, end, [cell]):
                    return True
                cell = ""  # two stray quotes
            reasons['"' if '"' in cell else "," if "," in cell or ";" in cell else ""] += 1
        strays = reasons[""] + _QUOTED_BETWEEN_TABS.sub("", text).count('"')
        return not strays or reasons['"'] > strays

    def plain_rows(self) -> _Split:
        return ((index + 1, self._split(index)) for index in range(self._first, len(self._lines)))

    def quoted_rows(self) -> _Split:
        """The rows of a file whose cells may be quoted, and then hold separators and breaks.

        A line that the csv module refuses is split at its separators, if that gives a full row.
        """
        done, separator = self._first, self.separator
        while done < len(self._lines):
            first = done
            rest = (self._lines[index] for index in range(done, len(self._lines)))
            rows = csv.reader(rest, delimiter=separator, skipinitialspace=self.spaced, strict=True)
            try:
                for cells in rows:
                    start, done = done, first + rows.line_num
                    if done - start > 1 and self._joins_rows(start, done, cells):
                        problem = f"a quote joins this row to line {done}; double it, or use XLSX"
                        raise InputError.at(self._path, start + 1, problem)
                    yield start + 1, cells
            except csv.Error as error:
                cells = self._split(done)
                if not len(cells) == self._cells_on(done) == self._width:
                    raise InputError.at(self._path, done + 1, _csv_problem(error)) from None
                yield (done := done + 1), cells

    def checked(self, rows: _Split) -> _Split:
        """Pass the rows on, and refuse one with too many or too few cells.

        A row may leave off its last cells, unless it lacks a text or looks like half of a row.
        """
        width, previous = self._width, 0
        for line, cells in rows:
            if count := len(cells) if any(map(str.strip, cells)) else 0:
                if count < self._needed or (count < width and previous + count - 1 == width):
                    cause = "a separator is missing, or a line break is not in quotes"
                    raise InputError.at(self._path, line, f"{count} of {width} cells; {cause}")
                if any(map(str.strip, cells[width:])):
                    problem = f"{count} cells under a header of {width}; quote text that has"
                    raise InputError.at(self._path, line, f"{problem} a separator")
                previous = count
            yield line, cells

    def _joins_rows(self, start: int, end: int, cells: Iterable[str]) -> bool:
        """Whether two stray quotes have joined lines that are really separate rows.

        The lines are `start:end`, and `cells` is what they give when read as one quoted row.
        """
        counts = [self._cells_on(at) for at in range(start, end) if self._lines[at].strip()]
        if counts[0] == counts[-1] == self._width:
            return True
        fit = all(self._needed <= count <= self._width for count in counts)
        # Cells often hold commas, but tabs only to indent a line. Our own rows are never short.
        by_tabs = (
            self.separator == "\t" and not self.is_our_output and self._lines[end - 1][0] != "\t"
        )
        likely = by_tabs or counts[0] >= counts[-1]
        return fit and likely and any(map(self._between_cells.search, cells))

    def _cells_on(self, index: int) -> int:
        return len(self._between_cells.findall(self._lines[index])) + 1

    def _split(self, index: int) -> list[str]:
        return self._lines[index].rstrip("\r\n").split(self.separator)


def _csv_problem(error: csv.Error) -> str:
    if "field limit" in str(error):
        return (
            f"a quote is not closed, or a cell is over the limit of {MAX_CHARACTERS:,} characters"
        )
    return "a stray quote; put quotes around the whole cell, and double those inside it"
