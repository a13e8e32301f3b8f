"""Keeping assessments on disk until the last one is in, since their words would fill memory."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from itertools import starmap
from operator import attrgetter
from tempfile import TemporaryFile
from typing import Any

from msgspec.structs import astuple

from selfqe.data.jsonl_output import Rendered
from selfqe.segments import Assessment, Segment, Word


@contextmanager
def spooled(assessments: Iterable[Assessment]) -> Iterator[Callable[[], Iterator[Assessment]]]:
    """Use up the assessments, and yield a function that gives them again, as often as wanted."""
    origins: list[object] = []  # not stored, since many may share one large object
    names = [each.name for each in fields(Segment)]
    fields_of, place = attrgetter(*names), names.index("origin")

    def replay() -> Iterator[Assessment]:
        file.seek(0)
        for origin in origins:
            values, parts = pickle.load(file)  # from a file without a name, so only we wrote to it
            values[place] = origin
            yield unpacked(Segment(*values), parts)

    with TemporaryFile() as file:
        for each in assessments:
            values = list(fields_of(each.segment))
            origins.append(values[place])
            values[place] = None
            pickle.dump((values, packed(each)), file)
        yield replay


def packed(each: Assessment) -> tuple[Any, ...]:
    """An assessment without its segment, as tuples, which are several times quicker to pickle."""
    if isinstance(each, Rendered):
        return each.line, each.score, each.issues, each.match
    words = [list(map(astuple, x)) for x in (each.words, each.gaps, each.source_words)]
    rest = each.predictions, each.spans, each.issues, each.document_mqm, each.match
    return words, each.score, *rest


def unpacked(segment: Segment, parts: tuple[Any, ...]) -> Assessment:
    if isinstance(parts[0], str):
        return Rendered(segment, parts[1], issues=parts[2], match=parts[3], line=parts[0])
    words, gaps, source_words = (list(starmap(Word, each)) for each in parts[0])
    return Assessment(segment, parts[1], words, gaps, source_words, *parts[2:])
