"""What a worker process of `selfqe score` does to a chunk of segments. It never imports torch.

Plain tuples and bytes go to and fro, since pickling objects would cost as much as it saves.
"""

import os
import pickle
import signal
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from multiprocessing import parent_process
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from selfqe.data.jsonl_output import rendered
from selfqe.encoding.pieces import Pair, PairEncoder
from selfqe.encoding.readable import Readability
from selfqe.review.checks import SegmentChecks
from selfqe.review.spool import packed
from selfqe.scoring.assessing import Assessor
from selfqe.scoring.scorer import Prediction
from selfqe.segments import Segment

# Workers get neither a segment's origin, which may hold a whole file, nor what only models read.
_FIELDS = [x.name for x in fields(Segment) if x.name not in ("origin", "labels", "features")]


@dataclass
class Setup:
    """All that a worker needs to know of the run."""

    encoders: Sequence[PairEncoder]
    thresholds: dict[str, float]
    checks: SegmentChecks
    only_json: bool  # so that the words are needed for nothing but the line of JSON


_setup: Setup
_assessor: Assessor


def start(setup_file: Path) -> None:
    global _setup, _assessor
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _setup = pickle.loads(setup_file.read_bytes())  # which only we can write to
    _assessor = Assessor(_setup.thresholds, Readability(_setup.encoders))


def texts_of(segments: Iterable[Segment]) -> bytes:
    """Pack the segments for a worker. `_segments` unpacks them."""
    return pickle.dumps(list(map(attrgetter(*_FIELDS), segments)))


def encode(texts: bytes) -> list[list[tuple[bytes, bytes]]]:
    """For each encoder, the pieces of each segment."""
    segments = _segments(texts)
    return [
        [(pair.translation.tobytes(), pair.source.tobytes()) for pair in map(each.encode, segments)]
        for each in _setup.encoders
    ]


def pairs_from(pieces: Iterable[tuple[bytes, bytes]]) -> list[Pair]:
    return [Pair(np.frombuffer(a, np.int32), np.frombuffer(b, np.int32)) for a, b in pieces]


def numbers_of(prediction: Prediction) -> tuple[Any, ...]:
    """Pack a prediction for a worker. `finish` unpacks it."""
    tags = [(head, each.tobytes(), each.dtype.char) for head, each in prediction.tags.items()]
    return prediction.score, tags, prediction.values, prediction.iob


def finish(chunk: tuple[bytes, list[tuple[Any, ...]]]) -> list[tuple[Any, ...]]:
    """Assess and check each segment. If the only output is JSON, write its line too."""
    texts, numbers = chunk
    results = []
    for segment, (score, tags, values, iob) in zip(_segments(texts), numbers, strict=True):
        arrays = {head: np.frombuffer(raw, dtype) for head, raw, dtype in tags}
        result = _setup.checks(_assessor(segment, Prediction(score, arrays, values, iob)))
        if _setup.only_json and segment.document is None:  # a document's score comes later
            result = rendered(result)
        results.append(packed(result))
    return results


def _segments(texts: bytes) -> list[Segment]:
    return [Segment(**dict(zip(_FIELDS, row, strict=True))) for row in pickle.loads(texts)]


def _end_with_parent() -> None:
    """Exit when the main process does, since one that is killed cannot stop its workers."""
    if parent := parent_process():
        parent.join()
        os._exit(1)
