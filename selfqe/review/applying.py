"""Writing a reviewer's decisions back into the file that was reviewed."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.po_editing import PoEditor
from selfqe.data.formats.reading import (
    DELIMITED_FORMATS,
    JSON_FORMATS,
    XLIFF_FORMATS,
    format_of,
    read_entries,
)
from selfqe.data.formats.splicing import Editor, Refused
from selfqe.data.formats.table_editing import DelimitedEditor, JsonLinesEditor, TextEditor
from selfqe.data.formats.workbook_editing import WorkbookEditor
from selfqe.data.formats.xliff_editing import XliffEditor
from selfqe.data.lines import detect_encoding, read_bytes, read_pairs
from selfqe.data.pairing import place_decisions
from selfqe.errors import InputError
from selfqe.review.corrections import check_codes
from selfqe.segments import MAX_CHARACTERS, Segment

_EDITORS: dict[str, Callable[[Path, ReadOptions], Editor]] = {
    **dict.fromkeys(XLIFF_FORMATS, XliffEditor),
    "po": PoEditor,
    **dict.fromkeys(DELIMITED_FORMATS, DelimitedEditor),
    "xlsx": WorkbookEditor,
    **dict.fromkeys(JSON_FORMATS, JsonLinesEditor),
    "lines": TextEditor,
}
_MISREAD = "the file cannot hold the correction so that it reads back the same"

_Placed = dict[int, Segment]  # decisions, by the place of their segment


class Applied(NamedTuple):
    content: bytes
    accepted: int
    corrected: int
    refused: list[tuple[Segment, str]]  # each decision with the reason
    unconfirmed: list[Segment]  # written, but their status is shared with undecided segments


def apply_decisions(
    decisions: Sequence[Segment], path: Path, options: ReadOptions, sources: Path | None = None
) -> Applied:
    """Write the decisions into a copy of the file's content.

    If `sources` is given, the file is plain text with a translation on each line.
    """
    kind = "lines" if sources else format_of(path, options)
    if kind not in _EDITORS:
        reason = f"a {kind.upper()} file is not written back"
        return Applied(read_bytes(path), 0, 0, [(each, reason) for each in decisions], [])
    file = _ReviewedFile(path, kind, options, sources)
    placed, refused = place_decisions([entry.segment for entry in file.entries], decisions)
    # Read the result back, and refuse decisions until it says what the reviewer meant.
    while True:
        content, reasons = file.edited(placed)
        refused += [(placed.pop(place), reason) for place, reason in reasons.items()]
        written = file.read_back(content)
        if file.reads_as_decided(written, placed):
            break
        refused += [(placed.pop(place), _MISREAD) for place in file.misread(written, placed)]
    corrected = sum(each.post_edit != each.translation for each in placed.values())
    drafts = [placed[at] for at in placed if not written[at].details.confirmed]
    return Applied(content, len(placed) - corrected, corrected, refused, drafts)


class _ReviewedFile:
    def __init__(self, path: Path, kind: str, options: ReadOptions, sources: Path | None) -> None:
        if _EDITORS[kind] is DelimitedEditor and not options.encoding:
            options = replace(options, encoding=detect_encoding(read_bytes(path), path))
        self._path, self._kind, self._options, self._sources = path, kind, options, sources
        self.entries = self._read(path)

    def edited(self, placed: _Placed) -> tuple[bytes, dict[int, str]]:
        """The new content, and why some of the decisions are not in it."""
        editor, reasons = _EDITORS[self._kind](self._path, self._options), {}
        for place, decision in placed.items():
            try:
                _decide(editor, self.entries[place], decision.post_edit or "")
            except Refused as reason:
                reasons[place] = str(reason)
        return editor.content(), reasons

    def read_back(self, content: bytes) -> list[Segment]:
        """The segments in this content, or none if it cannot be read."""
        with TemporaryDirectory() as folder, suppress(InputError):
            (copy := Path(folder, "corrected")).write_bytes(content)
            return [entry.segment for entry in self._read(copy)]
        return []

    def reads_as_decided(self, written: list[Segment], placed: _Placed) -> bool:
        """Whether the decided segments have their corrections, and all others are unchanged."""
        wanted = [(each.segment.source, each.segment.translation) for each in self.entries]
        for place, decision in placed.items():
            wanted[place] = decision.source, decision.post_edit or ""
        return wanted == [(each.source, each.translation) for each in written]

    def misread(self, written: list[Segment], placed: _Placed) -> list[int]:
        """The places of the decisions that read back wrongly.

        If the damage is to other segments, a binary search finds the first decision that does it.
        """
        if not placed:
            raise InputError(f"{self._path} was changed while it was being read")
        if len(written) == len(self.entries):
            wrong = [at for at in placed if written[at].translation != placed[at].post_edit]
            if wrong:
                return wrong

        def fails(last: int) -> bool:
            some = dict(islice(placed.items(), last + 1))
            return not self.reads_as_decided(self.read_back(self.edited(some)[0]), some)

        return [[*placed][bisect_left(range(len(placed) - 1), True, key=fails)]]

    def _read(self, path: Path) -> list[Entry]:
        if self._sources:
            pairs = read_pairs(self._sources, path, self._options)
            return [Entry(segment, line) for line, segment in enumerate(pairs, 1)]
        return list(read_entries(path, replace(self._options, format=self._kind), Counter()))


def _decide(editor: Editor, entry: Entry, translation: str) -> None:
    if entry.not_for_scoring:
        raise Refused(f"the file marks it as {entry.not_for_scoring}")
    if len(translation) > MAX_CHARACTERS:
        raise Refused(f"the correction is over the limit of {MAX_CHARACTERS:,} characters")
    if translation != entry.segment.translation:
        check_codes(entry.segment, translation)
    editor.decide(entry, translation)
