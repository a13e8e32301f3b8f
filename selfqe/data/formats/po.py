"""gettext PO catalogues, in the whole grammar that `msgfmt` accepts."""

import gettext
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from selfqe.data.formats.entries import Entry, ReadOptions, language_tag, unit_entry
from selfqe.data.lines import read_bytes
from selfqe.errors import InputError
from selfqe.segments import Segment

_TOKEN = re.compile(
    r"""(?P<comment>\#.*) | "(?P<string>(?:[^"\\\n]++|\\.)*+)"
    | (?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*+\[\s*+\d{1,9}\s*+\])?|domain) | \S""",
    re.VERBOSE,
)
_CHARSET = re.compile(rb"(?m)^(?![ \t]*#).*?charset=(?!CHARSET)([\w.:-]+)")
_FUZZY = re.compile(r"(?:#~\s*)?#[,!](?:.*[\s,])?fuzzy(?![^\s,])")
_OBSOLETE = re.compile(r'#~\s*(?:msgctxt\s*".*"\s*)?msgid\b')
_LAST_KEYWORDS = "msgstr", "domain"
_ESCAPE = re.compile(r'(\\(?:[0-7]{1,3}|x[0-9a-fA-F]+|[ntrabfv"\\]))')

_Texts = dict[str, str]  # by keyword, in order; an obsolete message has none


def read_po(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    """A segment for each message, and for each form of a plural. Ids count the messages."""
    raw = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    stated = _CHARSET.search(raw)
    charset = stated[1].decode() if stated else options.encoding or "utf-8"
    try:
        text = raw.decode(charset, "surrogateescape")  # a comment may hold any bytes
    except (LookupError, UnicodeError):
        raise InputError(f"{path}: cannot be read in the charset {charset!r}") from None
    messages = [(at, fuzzy, _texts(x, charset, path, at)) for at, fuzzy, x in _parse(text, path)]
    headers = (texts for *_, texts in messages if _is_header(texts))
    header = dict(re.findall(r"(?m)^([\w-]+): *(.*)", next(headers, {}).get("msgstr", "")))
    language = language_tag(header.get("Language") or options.target_language)
    source_language = language_tag(header.get("X-Source-Language") or options.source_language)
    singular = f"[{_singular_form(header.get('Plural-Forms', ''))}]"
    entries = (each for each in messages if not _is_header(each[2]) and "domain" not in each[2])
    for number, (line, fuzzy, texts) in enumerate(entries, 1):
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
            yield unit_entry(segment, line, options, "fuzzy" if fuzzy else None)


def _parse(text: str, path: Path) -> list[tuple[int, bool, dict[str, list[str]]]]:
    """Each message's line, whether it is fuzzy, and the strings after each of its keywords."""
    # A backslash joins two lines. Only old Macs end one with CR alone.
    text = text.replace("\\\n", "") if "\n" in text else text.replace("\r", "\n")
    messages: list[tuple[int, bool, dict[str, list[str]]]] = []
    line, done, fuzzy, last = 1, 0, False, ""
    for token in _TOKEN.finditer(text):
        line += text.count("\n", done, done := token.start())
        keyword, comment = "".join((token["keyword"] or "").split()), token["comment"] or ""
        fuzzy |= bool(_FUZZY.match(comment))
        follows_one = not last or (last.startswith(_LAST_KEYWORDS) and "[" not in keyword)
        if (keyword and follows_one) or _OBSOLETE.match(comment):
            messages.append((line, fuzzy, {}))
            fuzzy, last = False, ""
        if keyword and keyword not in messages[-1][2]:
            messages[-1][2][last := keyword] = []
        elif token["string"] is not None and last:
            messages[-1][2][last].append(token["string"])
        elif token[0] == '"':
            raise InputError.at(path, line, "a string lacks its closing quote")
        elif not comment:
            raise InputError.at(path, line, "not valid PO syntax")
    return messages


def _texts(strings: dict[str, list[str]], charset: str, path: Path, line: int) -> _Texts:
    has_ends = {"msgid", "domain"} & {*strings} and [*strings][-1].startswith(_LAST_KEYWORDS)
    if strings and not (has_ends and all(strings.values())):
        raise InputError.at(path, line, "not valid PO syntax: a part of the message is missing")
    try:
        return {keyword: _unescaped(pieces, charset) for keyword, pieces in strings.items()}
    except UnicodeError:
        raise InputError.at(path, line, f"not {charset} text; save it as its header says") from None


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


def _is_header(texts: _Texts) -> bool:
    return texts.get("msgid") == "" and "msgctxt" not in texts


def _singular_form(rule: str) -> int:
    """The form that serves n = 1, and so translates `msgid`. In Arabic it is not the first."""
    expression = re.search(r"\bplural\s*=([^;]+)", rule)
    try:
        return gettext.c2py(expression[1].strip())(1) if expression else 0
    except (ValueError, ZeroDivisionError):  # such as a template's `plural=EXPRESSION`
        return 0
