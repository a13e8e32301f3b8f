"""The decisions file, which the review page exports: JSON Lines, one for each decided segment."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from selfqe.data.formats.entries import Entry, ReadOptions, language_tag, same_language
from selfqe.errors import InputError
from selfqe.segments import Segment


class _Identity(msgspec.Struct):
    file: str = ""
    section: str = ""
    key: str = ""
    context: str = ""


class _Decision(msgspec.Struct):
    id: int | str
    identity: _Identity
    source: str
    translation: str  # as the reviewer found it
    post_edit: str
    decision: Literal["accepted", "corrected"]
    language: str | None = None
    source_language: str | None = None
    pretokenized: bool = False


def decision_fields(segment: Segment) -> dict[str, Any]:
    """The fields by which a decision names its segment. The page adds the texts."""
    parts = {name: getattr(segment, name) for name in _Identity.__struct_fields__}
    known = {x: getattr(segment, x) for x in ("language", "source_language", "pretokenized")}
    return {"id": segment.id, "identity": _filled(parts), **_filled(known)}


def is_decision(record: dict[str, Any]) -> bool:
    return "decision" in record and isinstance(record.get("identity"), dict)


def decision_entry(record: dict[str, Any], options: ReadOptions, path: Path, line: int) -> Entry:
    """The segment as it was reviewed. One that was accepted is its own post-edit."""
    try:
        found = msgspec.convert(record, _Decision)
    except msgspec.ValidationError as error:
        raise InputError.at(path, line, f"not a decision of the review page ({error})") from None
    wanted = language_tag(options.target_language)
    segment = Segment(
        found.source,
        found.translation,
        found.id,
        found.pretokenized or options.pretokenized,
        language_tag(found.language) or wanted,
        post_edit=found.translation if found.decision == "accepted" else found.post_edit,
        origin=found,
        source_language=language_tag(found.source_language or options.source_language),
        **msgspec.structs.asdict(found.identity),
    )
    reason = None if (segment.post_edit or "").strip() else "untranslated"
    if wanted and not same_language(segment.language or wanted, wanted):
        reason = "other language"
    return Entry(segment, line, reason, reason)


def is_decided(segment: Segment) -> bool:
    """Whether it was read from a decisions file."""
    return isinstance(segment.origin, _Decision)


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
