"""A trial is a labelled set made without people: good pairs, and copies with known faults."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Literal, NamedTuple

from selfqe.labelling.faults.labels import flawless
from selfqe.labelling.faults.maker import KINDS, FaultMaker
from selfqe.segments import Segment

# A machine translation gets more of its words wrong the longer it is. The share of slips is drawn
# from 0 to a top, which reaches half of _MOST_SLIPS at _HALFWAY words.
_MOST_SLIPS, _HALFWAY = 0.5, 8
_WORD_FAULTS = ("wrong_word", "dropped_word", "untranslated")  # the slips that change the meaning


class Case(NamedTuple):
    segment: Segment  # with labels, of which the sentence's is an HTER
    kind: Literal["good", "slips", "fault"]


def make_trial(
    good: Sequence[Segment], corpus: Iterable[Segment] = (), seed: int = 0, faults: bool = True
) -> list[Case]:
    """For each good pair: itself, a copy with small slips, and one with a serious fault.

    Wrong words are drawn from the good pairs and from `corpus`, in each pair's own language.
    """
    by_language = defaultdict(list)
    for segment in (*corpus, *good):
        by_language[_language(segment)].append(segment)
    rng, kinds, cases = Random(seed), [*KINDS, *_WORD_FAULTS, *_WORD_FAULTS], []
    for segment, maker in _with_makers(good, by_language):
        labels = flawless(segment)
        words = len(labels.words or ())
        cases.append(Case(replace(segment, labels=labels), "good"))
        share = rng.uniform(0, _MOST_SLIPS) * words / (words + _HALFWAY)
        slips = sum(rng.random() < share for _ in range(words))
        if slips and (slipped := maker.slip(segment, rng, slips)):
            cases.append(Case(slipped, "slips"))
        if faults and (faulty := _next_fault(maker, segment, kinds, rng)):
            cases.append(Case(faulty, "fault"))
    return cases


def _with_makers(
    good: Sequence[Segment], by_language: Mapping[str, list[Segment]]
) -> Iterator[tuple[Segment, FaultMaker]]:
    """A maker is large, so each is kept only from its language's first pair to its last."""
    makers: dict[str, FaultMaker] = {}
    last = {_language(segment): place for place, segment in enumerate(good)}
    for place, segment in enumerate(good):
        if (name := _language(segment)) not in makers:
            makers[name] = FaultMaker(by_language[name])
        yield segment, makers.pop(name) if place == last[name] else makers[name]


def _next_fault(maker: FaultMaker, good: Segment, kinds: list[str], rng: Random) -> Segment | None:
    """A fault of the least recently used kind that applies. That kind moves to the list's end."""
    for kind in kinds:
        if faulty := maker.make(kind, good, rng):
            kinds.remove(kind)
            kinds.append(kind)
            return faulty
    return None


def _language(segment: Segment) -> str:
    return (segment.language or "").partition("-")[0]
