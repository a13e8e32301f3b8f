"""A PO file that is being changed: edits to its comments, flags and strings."""

import re
import textwrap
from itertools import pairwise
from pathlib import Path
from typing import cast

from selfqe.data.formats.po import OUR_COMMENT, Catalogue, Message, PoOrigin, flags_in
from selfqe.data.formats.splicing import Splicer

_ESCAPES = {code: f"\\{code:03o}" for code in range(32)} | str.maketrans(
    {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"}
)
_WIDTH = 77  # of a string without its quotes, as gettext wraps it
_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n?|\n)?")


def comment_prefix(form: PoOrigin) -> str:
    """How our comments on a segment begin. Those on a plural name the form."""
    return OUR_COMMENT if form.keyword == "msgstr" else f"{OUR_COMMENT}{form.keyword}: "


class PoDocument(Splicer):
    def __init__(self, raw: bytes, path: Path, encoding: str | None) -> None:
        catalogue = Catalogue(raw, path, encoding)
        super().__init__(raw, catalogue.charset, path)
        self._catalogue, self.messages = catalogue, catalogue.messages
        # Some editors put UTF-8's byte-order mark before any charset, where it reads as letters.
        self._offset = len(self.text) - catalogue.length

    def _span(self, start: int, end: int) -> tuple[int, int]:
        start, end = self._catalogue.span(start, end)
        return self._offset + start, self._offset + end

    def add_comment(self, message: Message, comment: str) -> None:
        """Add a translator's comment. gettext puts those before all other kinds."""
        others = (x.start() for x in message.comments if x[0].startswith(("#.", "#:", "#,", "#|")))
        first = next(others, message.start)
        at = self._span(first, first)[0]
        self.insert(self._line_start(at), comment + self.line_end)

    def remove_comments(self, message: Message, prefix: str) -> None:
        for comment in message.comments:
            if comment[0].startswith(prefix):
                self._remove_line(comment)

    def remove_fuzzy(self, message: Message) -> None:
        """Remove the flag, and the `#|` lines that show the source which it was made for."""
        if "fuzzy" not in message.flags:
            return
        self.remove_comments(message, "#|")
        for comment in message.comments:
            flags = flags_in(comment[0])
            if flags == ["fuzzy"]:
                self._remove_line(comment)
            elif "fuzzy" in flags:
                others = ", ".join(flag for flag in flags if flag != "fuzzy")
                end = comment.start() + len(comment[0].rstrip())
                self.edits.append((*self._span(comment.start(), end), f"#, {others}"))

    def replace_strings(self, strings: list[re.Match[str]], text: str) -> None:
        """The new text is wrapped if the old one was."""
        lines = [text.translate(_ESCAPES)]
        if len(strings) > 1:
            wrapper = textwrap.TextWrapper(
                _WIDTH, drop_whitespace=False, break_long_words=False, break_on_hyphens=False
            )
            parts = (part.translate(_ESCAPES) for part in re.split(r"(?<=\n)", text))
            lines = ["", *(line for part in parts for line in wrapper.wrap(part))]
        quoted = self.line_end.join(f'"{line}"' for line in lines)
        self.edits.append((*self._span(*strings[0].span()), quoted))
        for before, string in pairwise(strings):
            has_comment = string.string[before.end() : string.start()].strip()
            start = string.start() if has_comment else before.end()
            self.edits.append((*self._span(start, string.end()), ""))

    def _remove_line(self, comment: re.Match[str]) -> None:
        start, end = self._span(*comment.span())
        self.edits.append((start, cast(re.Match, _REST_OF_LINE.match(self.text, end)).end(), ""))

    def _line_start(self, at: int) -> int:
        """Where the line of `at` starts, or `at` itself if text comes before it on that line."""
        start = at
        while start and self.text[start - 1] in " \t":
            start -= 1
        return start if not start or self.text[start - 1] in "\r\n" else at
