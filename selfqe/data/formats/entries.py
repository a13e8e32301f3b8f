"""What every reader takes and gives."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from selfqe.segments import Segment

OUR_NAME = "selfqe"  # marks the notes and comments that hold our results
_LIMIT = re.compile(r"\s*([1-9][0-9]{0,8})(?:[.,]00?)?\s*")  # pandas writes 80 as 80.0


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file. What is left open is found in the file."""

    source_column: str | None = None
    translation_column: str | None = None
    id_column: str | None = None
    document_column: str | None = None
    post_edit_column: str | None = None
    label_column: str | None = None
    source_language: str | None = None
    target_language: str | None = None
    format: str | None = None  # an extension, such as "tsv"
    pretokenized: bool = False
    feature_columns: tuple[str, ...] = ()
    encoding: str | None = None  # of a text file that does not state its own
    keep_untranslated: bool = False  # for the exact checks, which report them


class Entry(NamedTuple):
    """A segment, and the reasons that its file gives for leaving it out."""

    segment: Segment
    line: int
    not_for_training: str | None = None
    not_for_scoring: str | None = None


@lru_cache(maxsize=256)
def language_tag(code: str | None) -> str | None:
    """The standard spelling of a language code: `FR-CA` and `fr_ca` both give `fr-CA`."""
    if not code or code.strip() in ("", "und"):  # "und" is the tag for an unknown language
        return None
    language, *rest = code.strip().replace("_", "-").lower().split("-")
    cased = ({2: part.upper(), 4: part.title()}.get(len(part), part) for part in rest)
    return "-".join([language, *cased])


def same_language(one: str, other: str) -> bool:
    """Whether two tags agree: `en` matches `en-US`, but `en-GB` does not."""
    return one == other or one.startswith(f"{other}-") or other.startswith(f"{one}-")


def as_notes(texts: Iterable[str]) -> tuple[str, ...]:
    """The texts without repeats, outer spaces or empty ones."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))


def length_limit(text: str | None) -> int | None:
    """The limit that a file states. None for 0, -1, a word or nothing, which all mean none."""
    return int(found[1]) if (found := _LIMIT.fullmatch(text or "")) else None


def unit_entry(
    segment: Segment,
    line: int,
    options: ReadOptions,
    locked: bool = False,
    draft: str = "unconfirmed",
) -> Entry:
    """The entry for a unit of TMX, XLIFF or PO, whose status may keep it from being used.

    `draft` is the format's own word for a translation that is not confirmed.
    """
    wanted = language_tag(options.target_language)
    if wanted and segment.language and not same_language(segment.language, wanted):
        return Entry(segment, line, "other language", "other language")
    if not segment.translation.strip():
        is_kept = options.keep_untranslated and not locked
        return Entry(segment, line, "untranslated", None if is_kept else "untranslated")
    return Entry(
        segment, line, None if segment.details.confirmed else draft, "locked" if locked else None
    )
