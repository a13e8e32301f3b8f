"""Accelerator marks, which give a menu item its key: "&File", "Ö_ffnen", "~Save", "保存(&S)"."""

import regex

MARKS = "&_~"

# Scripts that are not typed a letter at a time put the key in brackets after the label.
APPENDED = regex.compile(r"[(（][&_~][A-Za-z\d][)）]")
_MARK = regex.compile(
    r"""
    (?<![&_~])
    (?! (?<=\p{Lu}) . \p{Lu} | &\#?[A-Za-z\d]{2,32}+; )  # not R&D or MAX_SIZE, nor an entity
    (?: [&_~](?=[\p{L}\p{M}]) | (?<!\w)[&_](?=\d) )      # and not x_1 or ~5
    """,
    regex.VERBOSE,
)
_ADDRESS = regex.compile(r"[@=\\]|://|\w\.\w")


def may_have_mark(text: str) -> bool:
    return "&" in text or "_" in text or "~" in text


def mark_in(chunk: str) -> int | None:
    """Where the mark is, in a text without whitespace. A name such as a_b_c has none."""
    found = _MARK.search(chunk) if may_have_mark(chunk) else None
    if found is None or chunk.count(found[0]) > 1 or _ADDRESS.search(chunk):
        return None
    return found.start()


def marks_in(text: str) -> list[int]:
    """Where the marks are, in any text."""
    if not may_have_mark(text):
        return []
    places = ((chunk.start(), mark_in(chunk[0])) for chunk in regex.finditer(r"\S+", text))
    return [start + place for start, place in places if place is not None]


def without_marks(text: str) -> str:
    """As the user of the program reads it."""
    if not may_have_mark(text):
        return text
    text = APPENDED.sub("", text)
    places = marks_in(text)
    parts = zip([-1, *places], [*places, len(text)], strict=True)
    return "".join(text[before + 1 : end] for before, end in parts)
