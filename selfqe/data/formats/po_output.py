"""Results and decisions, spliced into a PO file."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import cast

from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.po import OUR_COMMENT, Catalogue, Form, Message, flags_in
from selfqe.data.formats.remarks import remarks
from selfqe.data.formats.splicing import Refused, Splicer
from selfqe.data.lines import read_bytes
from selfqe.errors import printable
from selfqe.segments import Assessment

_ESCAPES = {code: f"\\{code:03o}" for code in range(32)} | str.maketrans(
    {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"}
)
_PLAIN_QUOTES = str.maketrans("“”", '""')
_WIDTH = 77  # of a string without its quotes, as gettext wraps it
_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n?|\n)?")


def annotate_po(
    raw: bytes, assessments: Iterable[Assessment], path: Path, encoding: str | None
) -> bytes:
    """The file with each assessment in comments, in place of those of an earlier run."""
    file = _File(raw, path, encoding)
    for message in file.messages:
        file.remove_comments(message, OUR_COMMENT)
    quotes = {} if file.encoding == "utf-8" else _PLAIN_QUOTES  # which Latin-1 and others lack
    for each in assessments:
        form = cast(Form, each.segment.origin)
        score = [] if each.score is None else [f"score {each.score:.2f}"]
        for text in (*score, *remarks(each)):
            text = text.translate(quotes)
            file.add_comment(file.messages[form.position], _lead(form) + _on_one_line(text))
    return file.content("replace")


class PoEditor:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._file = _File(read_bytes(path), path, options.encoding)
        self._decided: dict[int, set[str]] = defaultdict(set)  # forms, by their message's position

    def decide(self, entry: Entry, translation: str) -> None:
        segment, file = entry.segment, self._file
        form = cast(Form, segment.origin)
        message = file.messages[form.position]
        if translation != segment.translation:
            ends = [(x[:1] == "\n", x[-1:] == "\n") for x in (segment.source, translation)]
            if ends[0] != ends[1]:
                raise Refused(
                    "gettext needs a line break at its start or end just where the source has one"
                )
            file.check_encodable(translation)
            file.replace_strings(message.strings[form.keyword], translation)
        file.remove_comments(message, _lead(form))
        decided = self._decided[form.position]
        decided.add(form.keyword)
        if decided == set(message.forms):  # they share one flag
            file.remove_fuzzy(message)

    def content(self) -> bytes:
        return self._file.content()


def _lead(form: Form) -> str:
    """How our comments on a segment begin. Those on a plural name the form."""
    return OUR_COMMENT if form.keyword == "msgstr" else f"{OUR_COMMENT}{form.keyword}: "


def _on_one_line(text: str) -> str:
    text = printable(" ".join(text.split()))
    return f"{text}." if text.endswith("\\") else text  # which would join the next line to it


class _File(Splicer):
    def __init__(self, raw: bytes, path: Path, encoding: str | None) -> None:
        catalogue = Catalogue(raw, path, encoding)
        super().__init__(raw, catalogue.charset, path)
        self._catalogue, self.messages = catalogue, catalogue.messages
        # Some editors put UTF-8's byte-order mark before any charset, where it reads as letters.
        self._lead = len(self.text) - catalogue.length

    def _span(self, start: int, end: int) -> tuple[int, int]:
        start, end = self._catalogue.span(start, end)
        return self._lead + start, self._lead + end

    def add_comment(self, message: Message, comment: str) -> None:
        """A translator's comments come before all other kinds."""
        others = (x.start() for x in message.comments if x[0].startswith(("#.", "#:", "#,", "#|")))
        first = next(others, message.start)
        at = self._span(first, first)[0]
        self.insert(self._line_start(at), comment + self.line_end)

    def remove_comments(self, message: Message, lead: str) -> None:
        for comment in message.comments:
            if comment[0].startswith(lead):
                self._remove_line(comment)

    def remove_fuzzy(self, message: Message) -> None:
        """The `#|` lines go too, since they show what a fuzzy translation was made for."""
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
        """`at` itself, if more than spaces comes before it on its line."""
        start = at
        while start and self.text[start - 1] in " \t":
            start -= 1
        return start if not start or self.text[start - 1] in "\r\n" else at
