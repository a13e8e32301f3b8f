"""Corrections, spliced into files that have no statuses: TSV, CSV, JSON Lines and plain text."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from selfqe.data.formats.columns import Columns
from selfqe.data.formats.delimited import FORMULA, open_table
from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.splicing import Edit, Refused, Splicer
from selfqe.data.formats.table_output import guard_formula
from selfqe.data.formats.tables import Row
from selfqe.data.lines import read_bytes


class _LineEditor:
    def __init__(self, path: Path, encoding: str | None, line_end: str = "\n") -> None:
        self._file = Splicer(read_bytes(path), encoding or "utf-8", path)
        self._starts = [0, *(found.end() for found in re.finditer(line_end, self._file.text))]

    def decide(self, entry: Entry, translation: str) -> None:
        if translation != entry.segment.translation:
            self._file.check_encodable(translation)
            self._file.edits.append(self._edit(entry, translation, self._starts[entry.line - 1]))

    def content(self) -> bytes:
        return self._file.content()

    def _edit(self, entry: Entry, translation: str, start: int) -> Edit:
        """The edit that puts the translation in. `start` is where the entry's line begins."""
        raise NotImplementedError


class TextEditor(_LineEditor):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options.encoding)

    def _edit(self, entry: Entry, translation: str, start: int) -> Edit:
        if "\n" in translation:
            raise Refused("a line of plain text cannot hold a line break")
        start += self._file.text.startswith("\ufeff", start)  # where two files were joined
        return start, start + len(entry.segment.translation), translation


class JsonLinesEditor(_LineEditor):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, None)
        self._path, self._options = path, options

    def _edit(self, entry: Entry, translation: str, start: int) -> Edit:
        text = self._file.text
        values = dict(_json_values(text, text.index("{", start)))
        place = Columns(tuple(values), self._options, self._path, entry.line).translation
        start, end = [*values.values()][place]
        had_escapes = text[start:end].isascii() and "\\u" in text[start:end]
        return start, end, json.dumps(translation, ensure_ascii=had_escapes)


def _json_values(text: str, at: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each key of the object that begins here, and where its value lies."""
    decode = json.JSONDecoder().raw_decode

    def skip(pattern: str, at: int) -> int:
        return cast(re.Match, re.compile(pattern).match(text, at)).end()

    while text[at := skip(r"\s*[{,]?\s*", at)] != "}":
        key, at = decode(text, at)
        _, at = decode(text, start := skip(r"\s*:\s*", at))
        yield key, (start, at)


class DelimitedEditor(_LineEditor):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options.encoding, r"\r\n?|\n")
        self._table = table = open_table(path, options)
        self._uses_quotes = table.uses_quotes()
        spaces, plain = " *" if table.spaced else "", f"[^{table.separator}\r\n]*"
        self._plain_cell = re.compile(f"({plain})")
        self._cell = re.compile(rf'{spaces}("(?:[^"]|"")*+"|{plain})')

    def _edit(self, entry: Entry, translation: str, start: int) -> Edit:
        segment, table = entry.segment, self._table
        old = segment.translation
        if table.is_our_output:
            translation = guard_formula(translation)
        elif guard_formula(translation) != translation and not any(
            map(FORMULA.match, (segment.source, old))
        ):
            raise Refused("a spreadsheet would take the correction for a formula")
        place = cast(Row, segment.origin).texts[1]
        cell = self._find(self._cell, start, place) if self._uses_quotes else None
        if cell is None or _unquoted(cell[1]) not in (old, f"'{old}"):  # a row with a stray quote
            cell = cast(re.Match, self._find(self._plain_cell, start, place))
            if re.search(f"[{table.separator}\r\n]", translation):
                raise Refused("a cell without quotes cannot hold a line break or a separator")
            return *cell.span(1), translation
        return *cell.span(1), self._quoted(translation, was_quoted=cell[1].startswith('"'))

    def _find(self, pattern: re.Pattern[str], at: int, place: int) -> re.Match[str] | None:
        """Match the cell in column `place` of the row that starts at `at`."""
        text = self._file.text
        for _ in range(place):
            at = cast(re.Match, pattern.match(text, at)).end() + 1
            if text[at - 1 : at] != self._table.separator:
                return None
        return pattern.match(text, at)

    def _quoted(self, text: str, was_quoted: bool) -> str:
        """Spell a cell, with quotes if it needs them or if the old cell had them.

        In a TSV file with an unquoted header, needless quotes would be read back as text.
        """
        table = self._table
        needs = re.search(f'["{table.separator}\r\n]', text) or (table.spaced and text[0] == " ")
        if needs or (was_quoted and (table.may_quote_all or re.search("[,;]", text))):
            return '"' + text.replace('"', '""') + '"'
        return text


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell
