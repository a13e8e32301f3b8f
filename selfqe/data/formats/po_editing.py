"""Decisions, spliced into a PO file: the corrected strings, and the removal of `fuzzy`."""

from collections import defaultdict
from pathlib import Path
from typing import cast

from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.po import PoOrigin
from selfqe.data.formats.po_document import PoDocument, comment_prefix
from selfqe.data.formats.splicing import Refused
from selfqe.data.lines import read_bytes


class PoEditor:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._file = PoDocument(read_bytes(path), path, options.encoding)
        self._decided: dict[int, set[str]] = defaultdict(set)  # forms, by their message's position

    def decide(self, entry: Entry, translation: str) -> None:
        segment, file = entry.segment, self._file
        form = cast(PoOrigin, segment.origin)
        message = file.messages[form.position]
        if translation != segment.translation:
            ends = [(x[:1] == "\n", x[-1:] == "\n") for x in (segment.source, translation)]
            if ends[0] != ends[1]:
                raise Refused(
                    "gettext needs a line break at its start or end just where the source has one"
                )
            file.check_encodable(translation)
            file.replace_strings(message.strings[form.keyword], translation)
        file.remove_comments(message, comment_prefix(form))
        decided = self._decided[form.position]
        decided.add(form.keyword)
        if decided == set(message.forms):  # they share one flag
            file.remove_fuzzy(message)

    def content(self) -> bytes:
        return self._file.content()
