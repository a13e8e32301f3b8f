"""A student's labels: a teacher's scores, and faults that the teacher would miss."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from random import Random

import numpy as np
from rapidfuzz.distance import LCSseq

from selfqe.encoding.words import split_words
from selfqe.labelling.faults.maker import KINDS, FaultMaker
from selfqe.scoring.alignment import AlignmentScorer
from selfqe.scoring.estimator import EstimatorScorer
from selfqe.scoring.memory import MemoryScorer
from selfqe.scoring.model import Model
from selfqe.segments import Labels, Segment

# A masked LM gives most words a tiny probability. This root spreads the scores over 0..1.
_SOFTENING = 1 / 3
# Even one wrong number ruins a translation, so any fault costs at least this share of its score.
_LEAST_DAMAGE = 0.3
_TRIES = 200  # segments looked at for one to which a kind of fault applies


def teacher_labels(teacher: Model, segments: Sequence[Segment]) -> Iterator[Segment]:
    others = {EstimatorScorer.key, MemoryScorer.key, AlignmentScorer.key}  # than a masked LM
    soften = others.isdisjoint(teacher.scorer.key.split(", "))
    for segment, prediction in teacher.predict(segments):
        good = {
            head: scores ** (_SOFTENING if soften else 1)
            for head, scores in prediction.tags.items()
        }
        score = float(good["words"].mean()) if soften and len(good["words"]) else prediction.score
        tags = {head: (1 - scores).round(4).tolist() for head, scores in good.items()}
        yield replace(segment, labels=Labels(score, **tags))


def with_faults(segments: Sequence[Segment], maker: FaultMaker, share: float) -> Iterator[Segment]:
    """The labelled segments, and `share` times as many faulty copies, of each kind in turn.

    A copy keeps its original's labels except at the fault, so that the fault is all that differs.
    """
    rng = Random(segments[0].source)
    segments = list(map(_with_nothing_missing, segments))
    yield from segments
    kinds = cycle(rng.sample(KINDS, len(KINDS)))
    for _ in range(round(share * len(segments))):
        kind = next(kinds)
        for original in (rng.choice(segments) for _ in range(_TRIES)):
            if faulty := maker.make(kind, original, rng):
                yield replace(
                    faulty, labels=_merged(original, faulty), post_edit=original.post_edit
                )
                break


def _with_nothing_missing(segment: Segment) -> Segment:
    """A masked LM says nothing of gaps or source words. Most translations do omit nothing."""
    labels = segment.labels or Labels()
    words, source = (
        split_words(x, segment.pretokenized) for x in (segment.translation, segment.source)
    )
    gaps, source_tags = (
        labels.gaps or [0.0] * (len(words) + 1),
        labels.source or [0.0] * len(source),
    )
    return replace(segment, labels=replace(labels, gaps=gaps, source=source_tags))


def _merged(original: Segment, faulty: Segment) -> Labels:
    before, fault = original.labels or Labels(), faulty.labels or Labels()
    words = list(fault.words or ())
    old, new = (split_words(x.translation, x.pretokenized) for x in (original, faulty))
    for block in LCSseq.editops(old, new).as_matching_blocks() if before.words else ():
        for offset in range(block.size):
            inherited = (before.words or ())[block.a + offset]
            words[block.b + offset] = float(np.fmax(words[block.b + offset], inherited))
    damage = _LEAST_DAMAGE + (1 - _LEAST_DAMAGE) * (fault.sentence or 0)
    return replace(fault, sentence=(before.sentence or 0) * (1 - damage), words=words)
