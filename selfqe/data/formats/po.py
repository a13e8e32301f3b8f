"""gettext PO catalogues, in the whole grammar that `msgfmt` accepts."""

import gettext
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from selfqe.data.formats.entries import Entry, ReadOptions, language_tag, why_unusable
from selfqe.data.lines import open_binary
from selfqe.errors import InputError
from selfqe.segments import Segment

_TOKEN = re.compile(
    r"""(?P<comment>\#.*) | "(?P<string>(?:[^"\\\n]++|\\.)*+)"
    | (?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*+\[\s*+\d{1,9}\s*+\])?|domain) | \S""",
    re.VERBOSE,
)
_CHARSET = re.compile(rb"(?m)^[^#\n]*?charset=(?!CHARSET)([\w.:-]+)")
_FUZZY = re.compile(r"(?:#~\s*)?#[,!](?:.*[\s,])?fuzzy(?![^\s,])")
_ESCAPE = re.compile(r'(\\(?:[0-7]{1,3}|x[0-9a-fA-F]+|[ntrabfv"\\]))')


@dataclass
class _Message:
    line: int
    fuzzy: bool
    strings: dict[str, list[str]] = field(default_factory=dict)  # by keyword, in order

    @property
    def has_translation(self) -> bool:
        return next(reversed(self.strings)).startswith(("msgstr", "domain"))


def read_po(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    """A segment for each message, and for each form of a plural. Ids count the messages."""
    with open_binary(path) as file:
        raw = file.read().removeprefix(b"\xef\xbb\xbf")
    stated = _CHARSET.search(raw)
    charset = stated[1].decode() if stated else options.encoding or "utf-8"
    try:
        text = raw.decode(charset, "surrogateescape")  # a comment may hold any bytes
    except (LookupError, UnicodeError):
        raise InputError(f"{path}: cannot be read in the charset {charset!r}") from None
    messages = [(each, _texts(each, charset, path)) for each in _messages(text, path)]
    headers = (texts for _, texts in messages if _is_header(texts))
    header = dict(re.findall(r"(?m)^([\w-]+): *(.*)", next(headers, {}).get("msgstr", "")))
    language = language_tag(header.get("Language") or options.target_language)
    source_language = language_tag(header.get("X-Source-Language") or options.source_language)
    singular = f"[{_singular_form(header.get('Plural-Forms', ''))}]"
    entries = (pair for pair in messages if not _is_header(pair[1]) and "domain" not in pair[1])
    for number, (message, texts) in enumerate(entries, 1):
        if not texts:
            skipped["obsolete"] += 1
        forms = {key[6:]: texts[key] for key in texts if key.startswith("msgstr")}  # "" or "[0]"
        for form, translation in forms.items():
            is_plural = form and "msgid_plural" in texts and (form != singular or len(forms) == 1)
            key = "|".join(texts[name] for name in ("msgctxt", "msgid") if name in texts) + form
            segment = Segment(
                texts["msgid_plural" if is_plural else "msgid"],
                translation,
                f"{number}{form}" if form else number,
                options.pretokenized,
                language,
                source_language=source_language,
                key=key,
                context=key if form or "msgctxt" in texts else "",
            )
            unusable = why_unusable(segment, options)
            fuzzy = "fuzzy" if message.fuzzy else None
            yield Entry(segment, message.line, unusable or fuzzy, unusable)


def _messages(text: str, path: Path) -> list[_Message]:
    """An obsolete message has no strings."""
    # A backslash joins two lines. Only old Macs end one with CR alone.
    text = text.replace("\\\n", "") if "\n" in text else text.replace("\r", "\n")
    messages: list[_Message] = []
    pieces: list[str] | None = None
    line, done, fuzzy = 1, 0, False
    for token in _TOKEN.finditer(text):
        line += text.count("\n", done, done := token.start())
        if comment := token["comment"]:
            fuzzy |= bool(_FUZZY.match(comment))
            if re.match(r'#~\s*(?:msgctxt\s*".*"\s*)?msgid\b', comment):
                messages.append(_Message(line, fuzzy))
                pieces, fuzzy = None, False
        elif token["string"] is not None and pieces is not None:
            pieces.append(token["string"])
        elif keyword := "".join((token["keyword"] or "").split()):
            if pieces is None or (messages[-1].has_translation and "[" not in keyword):
                messages.append(_Message(line, fuzzy))
                fuzzy = False
            if keyword in messages[-1].strings:
                raise InputError.at(path, line, f"not valid PO syntax: a second {keyword}")
            pieces = messages[-1].strings[keyword] = []
        else:
            problem = (
                "a string lacks its closing quote" if token[0] == '"' else "not valid PO syntax"
            )
            raise InputError.at(path, line, problem)
    return messages


def _texts(message: _Message, charset: str, path: Path) -> dict[str, str]:
    strings = message.strings
    is_whole = (
        {"msgid", "domain"} & {*strings} and message.has_translation and all(strings.values())
    )
    if strings and not is_whole:
        raise InputError.at(path, message.line, "not valid PO syntax: a part of it is missing")
    try:
        return {keyword: _unescaped(pieces, charset) for keyword, pieces in strings.items()}
    except UnicodeError:
        problem = f"not {charset} text; save it as its header says"
        raise InputError.at(path, message.line, problem) from None


def _unescaped(pieces: list[str], charset: str) -> str:
    """An octal or hexadecimal escape is a byte in the file's charset, maybe half a character."""
    # Escapes are found in the text, since in Shift JIS a backslash's byte can end a character.
    return b"".join(
        _byte(part) if index % 2 else part.encode(charset)
        for piece in pieces
        for index, part in enumerate(_ESCAPE.split(piece))
    ).decode(charset)


def _byte(escape: str) -> bytes:
    if escape[1] in "x01234567":
        return bytes([(int(escape[2:], 16) if escape[1] == "x" else int(escape[1:], 8)) % 256])
    return escape.encode().decode("unicode_escape").encode()


def _is_header(texts: dict[str, str]) -> bool:
    return texts.get("msgid") == "" and "msgctxt" not in texts


def _singular_form(rule: str) -> int:
    """The form that serves n = 1, and so translates `msgid`. In Arabic it is not the first."""
    expression = re.search(r"\bplural\s*=([^;]+)", rule)
    try:
        return gettext.c2py(expression[1].strip())(1) if expression else 0
    except (ValueError, ZeroDivisionError):  # such as a template's `plural=EXPRESSION`
        return 0
