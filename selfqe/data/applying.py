"""Writing a reviewer's decisions back into the file that was reviewed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from selfqe.data.formats.corrections import check_codes
from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.po_output import PoEditor
from selfqe.data.formats.reading import XLIFF_FORMATS, format_of, read_entries
from selfqe.data.formats.splicing import Editor, Refused
from selfqe.data.formats.table_editing import DelimitedEditor, JsonLinesEditor, TextEditor
from selfqe.data.formats.workbook_editing import WorkbookEditor
from selfqe.data.formats.xliff_editing import XliffEditor
from selfqe.data.lines import detect_encoding, read_bytes, read_pairs
from selfqe.data.pairing import place_decisions
from selfqe.errors import InputError
from selfqe.segments import MAX_CHARACTERS, Segment

_EDITORS: dict[str, Callable[[Path, ReadOptions], Editor]] = {
    **dict.fromkeys(XLIFF_FORMATS, XliffEditor),
    "po": PoEditor,
    **dict.fromkeys(("tsv", "csv", "txt"), DelimitedEditor),
    "xlsx": WorkbookEditor,
    **dict.fromkeys(("jsonl", "ndjson"), JsonLinesEditor),
    "lines": TextEditor,
}


class Applied(NamedTuple):
    content: bytes
    accepted: int
    corrected: int
    refused: list[tuple[Segment, str]]  # each decision with the reason
    unconfirmed: list[Segment]  # written, but their status is shared with undecided segments


def apply_decisions(
    decisions: Sequence[Segment], path: Path, options: ReadOptions, sources: Path | None = None
) -> Applied:
    """The file's new content. It holds a translation on each line if `sources` is given."""
    kind = "lines" if sources else format_of(path, options)
    if kind not in _EDITORS:
        reason = f"a {kind.upper()} file is not written back"
        return Applied(read_bytes(path), 0, 0, [(each, reason) for each in decisions], [])
    if _EDITORS[kind] is DelimitedEditor and not options.encoding:
        options = replace(options, encoding=detect_encoding(read_bytes(path), path))

    def read(file: Path) -> list[Entry]:
        if sources:
            pairs = read_pairs(sources, file, options)
            return [Entry(segment, line) for line, segment in enumerate(pairs, 1)]
        return list(read_entries(file, replace(options, format=kind), Counter()))

    entries = read(path)
    placed, refused = place_decisions([entry.segment for entry in entries], decisions)
    while True:
        editor = _EDITORS[kind](path, options)
        for place, decision in list(placed.items()):
            try:
                _decide(editor, entries[place], decision.post_edit or "")
            except Refused as reason:
                refused.append((placed.pop(place), str(reason)))
        content = editor.content()
        # Nothing is handed out that does not read as the reviewer meant it.
        written = _read_back(content, read, path)
        wanted = [(x.segment.source, x.segment.translation) for x in entries]
        for place, decision in placed.items():
            wanted[place] = decision.source, decision.post_edit or ""
        found = [(x.segment.source, x.segment.translation) for x in written]
        if found == wanted:
            break
        wrong = [at for at in placed if found[at : at + 1] != [wanted[at]]]
        if len(found) != len(wanted) or not wrong:
            raise InputError(f"{path}: the corrections would change how other segments are read")
        reason_for_all = "the file cannot hold the correction so that it reads back the same"
        refused += [(placed.pop(place), reason_for_all) for place in wrong]
    corrected = sum(each.post_edit != each.translation for each in placed.values())
    drafts = [placed[at] for at in placed if not written[at].segment.details.confirmed]
    return Applied(content, len(placed) - corrected, corrected, refused, drafts)


def _decide(editor: Editor, entry: Entry, translation: str) -> None:
    if entry.not_for_scoring:
        raise Refused(f"the file marks it as {entry.not_for_scoring}")
    if len(translation) > MAX_CHARACTERS:
        raise Refused(f"the correction is over the limit of {MAX_CHARACTERS:,} characters")
    if translation != entry.segment.translation:
        check_codes(entry.segment, translation)
    editor.decide(entry, translation)


def _read_back(content: bytes, read: Callable[[Path], list[Entry]], path: Path) -> list[Entry]:
    with TemporaryDirectory() as folder:
        (copy := Path(folder, "corrected")).write_bytes(content)
        try:
            return read(copy)
        except InputError as error:
            cause = str(error).removeprefix(str(copy)).lstrip(",: ")
            raise InputError(
                f"{path}: the corrections would make it unreadable ({cause})"
            ) from None
