"""gettext PO catalogues, in the whole grammar that `msgfmt` accepts."""

import codecs
import gettext
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from more_itertools import consume

from selfqe.data.formats.entries import (
    OUR_NAME,
    Entry,
    ReadOptions,
    as_notes,
    language_tag,
    length_limit,
    unit_entry,
)
from selfqe.data.lines import read_bytes
from selfqe.errors import InputError
from selfqe.segments import NO_DETAILS, Details, Plural, Segment

OUR_COMMENT = f"# {OUR_NAME}: "
# The counts on which plural rules are tried. They miss only the forms for fractions and millions,
# which a message that counts things does not need.
PLURAL_NUMBERS = range(1000)
_FLAGS = re.compile(r"(?:#~\s*)?#[,!](.*)")
_TOKEN = re.compile(
    r"""(?P<comment>\#.*) | "(?P<string>(?:[^"\\\n]++|\\.)*+)"
    | (?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*+\[\s*+\d{1,9}\s*+\])?|domain) | \S""",
    re.VERBOSE,
)
# The message with an empty `msgid`, up to the next one. Its charset is needed before parsing.
_HEADER = re.compile(rb'(?s)msgid(?:\s*+"")++\s*+msgstr.*?(?=[\r\n][ \t]*+msg(?:id|ctxt)|\Z)')
_CHARSET = re.compile(rb"(?m)^(?![ \t]*#).*?charset=(?!CHARSET)([\w.:-]+)")
_OBSOLETE = re.compile(r'#~\s*(?:msgctxt\s*".*"\s*)?msgid\b')
_LAST_KEYWORDS = "msgstr", "domain"
_ESCAPE = re.compile(r'(\\(?:[0-7]{1,3}|x[0-9a-fA-F]+|[ntrabfv"\\]))')


@dataclass(slots=True)
class Message:
    """One message of a catalogue. An obsolete one has no keywords, and so no texts."""

    line: int
    start: int  # of its first keyword
    comments: list[re.Match[str]]  # above it
    strings: dict[str, list[re.Match[str]]] = field(default_factory=dict)  # by keyword, in order
    texts: dict[str, str] = field(default_factory=dict)

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple([flag for each in self.comments for flag in flags_in(each[0])])

    @property
    def forms(self) -> list[str]:
        """Its `msgstr` keywords."""
        return [keyword for keyword in self.texts if keyword.startswith("msgstr")]

    @property
    def is_header(self) -> bool:
        return self.texts.get("msgid") == "" and "msgctxt" not in self.texts


class Catalogue:
    """A parsed file, for reading its segments and for writing into it."""

    def __init__(self, raw: bytes, path: Path, encoding: str | None) -> None:
        self.raw = raw
        body = raw.removeprefix(codecs.BOM_UTF8)
        stated = _CHARSET.search(found[0]) if (found := _HEADER.search(body)) else None
        self.charset = stated[1].decode() if stated else encoding or "utf-8"
        try:
            text = body.decode(self.charset, "surrogateescape")  # a comment may hold any bytes
        except (LookupError, UnicodeError):
            raise InputError(f"{path}: cannot be read in the charset {self.charset!r}") from None
        self.length = len(text)
        # A backslash joins two lines. Only old Macs end one with CR alone.
        joins = re.finditer(r"\\\n", text)
        self._joins = [join.start() - 2 * before for before, join in enumerate(joins)]
        text = text.replace("\\\n", "") if "\n" in text else text.replace("\r", "\n")
        messages = _parse(text, path)
        for message in messages:
            message.texts = _texts(message, self.charset, path)
        header = next((each.texts.get("msgstr", "") for each in messages if each.is_header), "")
        self.header = dict(re.findall(r"(?m)^([\w-]+): *(.*)", header))
        self.messages = [x for x in messages if not x.is_header and "domain" not in x.texts]

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Turn offsets in the parsed text into offsets in the file.

        The two differ where a backslash joined two lines.
        """
        before, within = bisect_right(self._joins, start), bisect_right(self._joins, end - 1)
        return start + 2 * before, end + 2 * max(before, within)


class PoOrigin(NamedTuple):
    """A segment's origin in a PO file."""

    raw: bytes  # the whole file, which may have come from a pipe
    position: int  # among its catalogue's `messages`
    keyword: str  # "msgstr", or "msgstr[1]"


def read_po(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    """A segment for each message, and for each form of a plural. Ids count the messages."""
    catalogue = Catalogue(read_bytes(path), path, options.encoding)
    header = catalogue.header
    language = language_tag(header.get("Language") or options.target_language)
    source_language = language_tag(header.get("X-Source-Language") or options.source_language)
    rule = header.get("Plural-Forms", "")
    # The form that serves n = 1 translates `msgid`. In Arabic it is not the first.
    singular = form_of(1) if (form_of := plural_rule(rule)) else 0
    for number, message in enumerate(catalogue.messages, 1):
        if not (texts := message.texts):
            skipped["obsolete"] += 1
            continue
        details, forms, plurals = _details(message), message.forms, _plurals(message, rule)
        name = f"{texts['msgctxt']}|{texts['msgid']}" if "msgctxt" in texts else texts["msgid"]
        for keyword in forms:
            form, plural = keyword.removeprefix("msgstr"), plurals.get(keyword)
            is_plural = plural and (plural.form != singular or len(forms) == 1)
            key = name + form
            segment = Segment(
                texts["msgid_plural" if is_plural else "msgid"],
                texts[keyword],
                f"{number}{form}" if form else number,
                options.pretokenized,
                language,
                origin=PoOrigin(catalogue.raw, number - 1, keyword),
                source_language=source_language,
                key=key,
                context=key if form or "msgctxt" in texts else "",
                details=details._replace(plural=plural) if plural else details,
            )
            yield unit_entry(segment, message.line, options, draft="fuzzy")


def flags_in(comment: str) -> list[str]:
    return found[1].replace(",", " ").split() if (found := _FLAGS.match(comment)) else []


def plural_rule(header: str) -> Callable[[int], int] | None:
    """The function from a count to its plural form, or None if the header has no valid one."""
    expression = re.search(r"\bplural\s*=([^;]+)", header)
    try:
        rule = gettext.c2py(expression[1].strip() if expression else "")
        consume(map(rule, PLURAL_NUMBERS))
    except (ValueError, ZeroDivisionError):  # such as a template's `plural=EXPRESSION`
        return None
    return rule


def _details(message: Message) -> Details:
    """A message's context, flags and notes. Weblate states a length limit as a flag."""
    flags, context, notes = message.flags, message.texts.get("msgctxt", ""), []
    for comment in message.comments:
        if (text := comment[0])[1:2] not in ",!:|~" and not text.startswith(OUR_COMMENT):
            notes.append(text[1:].removeprefix(".").encode(errors="replace").decode())
    if not (flags or context or notes):
        return NO_DETAILS
    limits = [flag.partition(":")[2] for flag in flags if flag.startswith("max-length:")]
    limit = length_limit(limits[0]) if limits else None
    confirmed = "fuzzy" not in flags
    return Details(context, as_notes(notes), limit, flags, None, confirmed, bool(context))


def _plurals(message: Message, rule: str) -> dict[str, Plural]:
    """The forms of a plural message, by keyword, such as `msgstr[1]`."""
    texts = message.texts
    if "msgid_plural" not in texts:
        return {}
    numbers = {each: int(each[len("msgstr[") : -1]) for each in message.forms if "[" in each}
    translations = {number: texts[each] for each, number in numbers.items()}
    shared = texts["msgid"], texts["msgid_plural"], translations, rule
    return {each: Plural(number, *shared) for each, number in numbers.items()}


def _parse(text: str, path: Path) -> list[Message]:
    messages: list[Message] = []
    comments: list[re.Match[str]] = []
    line, done, last = 1, 0, ""
    for token in _TOKEN.finditer(text):
        line += text.count("\n", done, done := token.start())
        if (kind := token.lastgroup) == "string" and last:
            messages[-1].strings[last].append(token)
        elif kind == "comment":
            comments.append(token)
            if _OBSOLETE.match(token[0]):
                messages.append(Message(line, token.start(), comments))
                comments, last = [], ""
        elif kind == "keyword":
            keyword = "".join(token[0].split())
            if not last or (last.startswith(_LAST_KEYWORDS) and "[" not in keyword):
                messages.append(Message(line, token.start(), comments))
                comments = []
            if keyword in messages[-1].strings:
                raise InputError.at(path, line, "not valid PO syntax")
            messages[-1].strings[last := keyword] = []
        elif token[0] == '"':
            raise InputError.at(path, line, "a string lacks its closing quote")
        else:
            raise InputError.at(path, line, "not valid PO syntax")
    return messages


def _texts(message: Message, charset: str, path: Path) -> dict[str, str]:
    strings, line = message.strings, message.line
    has_ends = {"msgid", "domain"} & {*strings} and [*strings][-1].startswith(_LAST_KEYWORDS)
    if strings and not (has_ends and all(strings.values())):
        raise InputError.at(path, line, "not valid PO syntax: a part of the message is missing")
    try:
        return {keyword: _unescaped(pieces, charset) for keyword, pieces in strings.items()}
    except UnicodeError:
        raise InputError.at(path, line, f"not {charset} text; save it as its header says") from None


def _unescaped(pieces: list[re.Match[str]], charset: str) -> str:
    """Join the quoted strings of one keyword, and resolve their escapes.

    An octal or hexadecimal escape is a byte in the file's charset, so it may be half a character.
    """
    if "\\" not in (text := "".join([piece["string"] for piece in pieces])):
        return text.encode(charset).decode(charset)  # which refuses bytes that are not text
    # Escapes are found in the text, since in Shift JIS a backslash's byte can end a character.
    return b"".join(
        _byte(part) if index % 2 else part.encode(charset)
        for piece in pieces
        for index, part in enumerate(_ESCAPE.split(piece["string"]))
    ).decode(charset)


def _byte(escape: str) -> bytes:
    if escape[1] in "x01234567":
        return bytes([(int(escape[2:], 16) if escape[1] == "x" else int(escape[1:], 8)) % 256])
    return escape.encode().decode("unicode_escape").encode()
