"""Changing parts of a user's file, and leaving every other byte as it was."""

import codecs
import re
from operator import itemgetter
from pathlib import Path
from typing import Protocol

from selfqe.data.formats.entries import Entry
from selfqe.errors import InputError

Edit = tuple[int, int, str]  # the text that takes the place of `start:end`

_LINE_END = re.compile(r"\r\n?|\n")


class Refused(Exception):
    """Why one decision cannot be written. It completes the sentence "segment 3: ..."."""


class Editor(Protocol):
    """Writes decisions into one file. It is made from the file's path and the `ReadOptions`."""

    def decide(self, entry: Entry, translation: str) -> None:
        """Confirm the segment with this translation, or raise `Refused` and change nothing."""

    def content(self) -> bytes:
        """The file with the decisions."""


class Splicer:
    """A file's text without its byte-order mark, and the edits to make to it."""

    def __init__(self, raw: bytes, encoding: str, path: Path) -> None:
        self._raw = raw
        self._failure = InputError(
            f"{path}: cannot be written back in {encoding}; save it as UTF-8"
        )
        try:
            self.encoding = _with_byte_order(encoding, raw)
            self._whole = raw.decode(self.encoding, "surrogateescape")
        except (LookupError, UnicodeError):
            raise self._failure from None
        self.text = self._whole.removeprefix("\ufeff")
        self.line_end = found[0] if (found := _LINE_END.search(self.text)) else "\n"
        self.edits: list[Edit] = []  # those at one place are made in this order

    def insert(self, at: int, text: str) -> None:
        self.edits.append((at, at, text))

    def check_encodable(self, text: str) -> None:
        try:
            text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise Refused(
                f"the file is in {self.encoding}, which has no {text[error.start]!r}; "
                "save the file as UTF-8"
            ) from None

    def content(self, errors: str = "strict") -> bytes:
        """The file with the edits made.

        Unchanged parts are copied as bytes, since some encodings have two spellings of one
        character.
        """
        pieces, done = [], 0
        at = self._size(self._whole[: len(self._whole) - len(self.text)])
        pieces.append(self._raw[:at])
        for start, end, text in sorted(self.edits, key=itemgetter(0, 1)):
            kept = at + self._size(self.text[done:start])
            pieces += self._raw[at:kept], text.encode(self.encoding, errors)
            at, done = kept + self._size(self.text[start:end]), end
        if self.edits and at + self._size(self.text[done:]) != len(self._raw):
            raise self._failure  # an encoding with shifts, such as ISO-2022-JP
        return b"".join([*pieces, self._raw[at:]])

    def _size(self, text: str) -> int:
        return len(text.encode(self.encoding, "surrogateescape"))


def _with_byte_order(encoding: str, raw: bytes) -> str:
    """A name for the encoding under which Python neither removes nor adds a byte-order mark."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name not in ("utf-16", "utf-32"):
        return name
    return f"{name}-be" if raw.startswith((codecs.BOM_UTF16_BE, b"\0")) else f"{name}-le"
