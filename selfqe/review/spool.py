"""Assessments that must wait for the last one. They wait on disk, since words fill memory."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryFile

from selfqe.segments import Assessment


@contextmanager
def spooled(assessments: Iterable[Assessment]) -> Iterator[Callable[[], Iterator[Assessment]]]:
    """Use up the assessments, and yield a function that gives them again, as often as wanted."""
    origins: dict[int, object] = {}  # not stored, since many may share one large object
    count = 0

    def replay() -> Iterator[Assessment]:
        file.seek(0)
        for place in range(count):
            each = pickle.load(file)  # from a file that has no name, so only we wrote to it
            if place in origins:
                each.segment = replace(each.segment, origin=origins[place])
            yield each

    with TemporaryFile() as file:
        for each in assessments:
            if each.segment.origin is not None:
                origins[count] = each.segment.origin
                each = replace(each, segment=replace(each.segment, origin=None))
            pickle.dump(each, file)
            count += 1
        yield replay
