"""Holding pairs out before they are tokenised, or before faults are generated from them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from more_itertools import unique_everseen

from selfqe.data.corpus import Corpus, by_reason, shuffle_position, source_hash
from selfqe.encoding.words import split_words
from selfqe.errors import InputError
from selfqe.progress import progress
from selfqe.scoring.memory import UNNAMED, table_names
from selfqe.segments import Segment

log = logging.getLogger(__name__)

HELD_OUT = 600  # pairs
FEWEST_PAIRS = 100
_DEV_SHARE, _DEV_SOURCES = 0.05, 500  # what `split_by_source` holds out: its share, and its limit
_MOST_HELD_OUT = 0.2  # of a language's pairs
_LONGEST_HELD_OUT = 120  # words of a side, so that paragraphs do not make a trial slow


def read_good(corpus: Corpus, guarded: Sequence[Corpus]) -> list[Segment]:
    """The pairs of a corpus, without those whose source is in a `guarded` dev or test set."""
    good, skipped = [], Counter[str]()
    for each in progress(corpus.without_sources_of(guarded).read(), "Reading"):
        if not (each.source.strip() and each.translation.strip()):
            skipped["empty"] += 1
        else:
            good.append(replace(each, origin=None, features=None, document=None))
    left_out = by_reason(corpus.skipped + skipped) or "none"
    log.info("Read %s pairs. Left out: %s.", f"{len(good):,}", left_out)
    return good


def hold_out(good: Sequence[Segment], count: int = HELD_OUT) -> tuple[list[Segment], list[Segment]]:
    """Split the pairs in two: some of every language to try a model on, and the rest.

    Those held out come last in the fixed shuffle that `data.share` slices, so that another model
    can be trained without them. The rest share no source with them.
    """
    names = table_names({each.language or UNNAMED for each in good})
    by_language = defaultdict(list)
    for each in sorted(good, key=lambda each: shuffle_position(each.source), reverse=True):
        by_language[names[each.language or UNNAMED]].append(each)
    # Several languages share up to three times the count, so that each gets a sound threshold.
    wanted = count if len(by_language) < 2 else min(count // 2, -(-3 * count // len(by_language)))
    held_out: list[Segment] = []
    for own in by_language.values():
        distinct = unique_everseen(filter(_suits_a_trial, own), lambda x: source_hash(x.source))
        held_out += islice(distinct, min(wanted, int(_MOST_HELD_OUT * len(own))))
    sources = {source_hash(each.source) for each in held_out}
    rest = [each for each in good if source_hash(each.source) not in sources]
    if len(held_out) < _MOST_HELD_OUT * FEWEST_PAIRS or len(rest) < len(held_out):
        raise InputError(
            f"at least {FEWEST_PAIRS} pairs with different sources are needed, of up to "
            f"{_LONGEST_HELD_OUT} words each, so that some can be held out"
        )
    first = min(shuffle_position(each.source) for each in held_out)
    log.info("Holding out %d pairs, none of which is in data.share=[0,%g].", len(held_out), first)
    return held_out, rest


def split_by_source(parts: Sequence[Corpus]) -> tuple[list[Corpus], list[Corpus]]:
    """A few pairs of each part, and the rest of each, which shares no source with any of them."""
    held_out = [_few_sources(part, -(-_DEV_SOURCES // len(parts))) for part in parts]
    return held_out, [part.without_sources_of(held_out) for part in parts]


def _few_sources(corpus: Corpus, most: int) -> Corpus:
    @cache
    def read() -> list[Segment]:
        sources = sorted({source_hash(each.source) for each in corpus.read()})
        count = min(max(round(_DEV_SHARE * len(sources)), 2), len(sources) // 2, most)
        chosen = set(sources[:count])
        return [each for each in corpus.read() if source_hash(each.source) in chosen]

    return corpus.derive(["few sources", _DEV_SHARE, most], read)


def _suits_a_trial(segment: Segment) -> bool:
    sides = (split_words(x, segment.pretokenized) for x in (segment.source, segment.translation))
    return all(
        len(words) <= _LONGEST_HELD_OUT and any(word[0].isalpha() for word in words)
        for words in sides
    )
