"""Accelerator marks, which give a menu item its key: "&File", "Ö_ffnen", "~Save", "保存(&S)"."""

from typing import Any

import regex

MARKS = "&_~"

# Scripts that are not typed a letter at a time put the key in brackets after the label.
APPENDED = regex.compile(r"[(（][&_~][A-Za-z\d][)）]")
_MARK = regex.compile(
    r"""
    (?<![&_~])
    (?! (?<=\p{Lu}) . \p{Lu} | &\#?[A-Za-z\d]{2,32}+; )  # not R&D or MAX_SIZE, nor an entity
    (?! ~[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}] )   # nor a range, such as 월~금
    (?: [&_~](?=[\p{L}\p{M}]) | (?<!\w)[&_](?=\d) )      # and not x_1 or ~5
    """,
    regex.VERBOSE,
)
_ADDRESS = regex.compile(r"[@=\\]|://|\w\.\w")
# The letters before and after a place. With (?r), a pattern matches backwards from the end.
_LETTERS, _LATIN = (
    (regex.compile(rf"(?r)[{kind}\p{{M}}\d]*"), regex.compile(rf"[{kind}\p{{M}}]*"))
    for kind in (r"\p{L}", r"\p{Latin}")
)


def may_have_mark(text: str) -> bool:
    return "&" in text or "_" in text or "~" in text


def mark_in(chunk: str) -> int | None:
    """Where the mark is, in a text without whitespace. A name such as a_b_c has none."""
    found = _MARK.search(chunk) if may_have_mark(chunk) else None
    if found is None or chunk.count(found[0]) > 1 or _ADDRESS.search(chunk):
        return None
    return found.start()


def name_around(text: str, at: int, letters: tuple[Any, Any] = _LETTERS) -> str:
    """The name that a mark may be part of, such as Drag&Drop or file_name. "Pre_view" is none."""
    before, after = letters[0].match(text, 0, at)[0], letters[1].match(text, at + 1)[0]
    if not before or (before[0].isupper() and after.islower()):
        return ""
    joins = after[:1].isupper() or (text[at] == "_" and min(len(before), len(after)) > 1)
    return before + text[at] + after if joins else ""


def is_shown(text: str, at: int) -> bool:
    """Whether the mark is a visible part of a name. Names are ASCII, so "lö_schen" is none."""
    return bool(name := name_around(text, at, _LATIN)) and name.isascii()


def marks_in(text: str) -> list[int]:
    """The positions of a text's accelerator marks, which its reader does not see."""
    if not may_have_mark(text):
        return []
    found = ((chunk.start(), mark_in(chunk[0])) for chunk in regex.finditer(r"\S+", text))
    places = (start + place for start, place in found if place is not None)
    return [at for at in places if not is_shown(text, at)]


def without_marks(text: str) -> str:
    """The text as the user of the program sees it."""
    if not may_have_mark(text):
        return text
    text = APPENDED.sub("", text)
    places = marks_in(text)
    parts = zip([-1, *places], [*places, len(text)], strict=True)
    return "".join(text[before + 1 : end] for before, end in parts)
