"""What a request to the server holds, and what its answer does."""

from collections.abc import Iterable
from typing import Annotated

import msgspec

from selfqe.data.formats.entries import ReadOptions, language_tag
from selfqe.data.jsonl_output import json_line
from selfqe.errors import InputError
from selfqe.segments import MAX_CHARACTERS, Assessment, Details, Segment

_Language = Annotated[str, msgspec.Meta(max_length=64)]


class TooLarge(InputError):
    """A request that is past a limit."""


class _Segment(msgspec.Struct, forbid_unknown_fields=True):
    source: str
    translation: str
    id: int | str | None = None
    language: _Language | None = None
    source_language: _Language | None = None
    document: str | None = None
    context: str = ""
    max_length: Annotated[int, msgspec.Meta(ge=1)] | None = None
    features: dict[str, float] | None = None


class _Body(msgspec.Struct, forbid_unknown_fields=True):
    segments: list[_Segment]
    pretokenized: bool = False


def read_request(body: bytes, defaults: ReadOptions, most_segments: int) -> list[Segment]:
    """`defaults` has the languages of segments that name none."""
    try:
        request = msgspec.json.decode(body.decode("utf-8-sig"), type=_Body)
    except UnicodeDecodeError:
        raise InputError("the body is not UTF-8") from None
    except msgspec.DecodeError as error:
        shape = '{"segments": [{"source": ..., "translation": ...}]}'
        raise InputError(f"{str(error)[:200]}; send JSON of the form {shape}") from None
    if len(request.segments) > most_segments:
        raise TooLarge(f"the request is over the limit of {most_segments:,} segments")
    for number, each in enumerate(request.segments, 1):
        if max(len(each.source), len(each.translation)) > MAX_CHARACTERS:
            raise TooLarge(f"segment {number} is over the limit of {MAX_CHARACTERS:,} characters")
    return [
        Segment(
            each.source,
            each.translation,
            number if each.id is None else each.id,
            request.pretokenized,
            language_tag(each.language or defaults.target_language),
            each.document or None,
            each.features,
            source_language=language_tag(each.source_language or defaults.source_language),
            section=each.document or "",
            context=each.context,
            details=Details(each.context, max_length=each.max_length),
        )
        for number, each in enumerate(request.segments, 1)
    ]


def write_answer(assessments: Iterable[Assessment]) -> bytes:
    return ('{"results":[' + ",".join(map(json_line, assessments)) + "]}").encode()
