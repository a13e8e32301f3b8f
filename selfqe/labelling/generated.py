"""Labels from parallel text alone: good pairs, and pairs with a generated fault on either side."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan, nan
from pathlib import Path
from random import Random
from typing import NamedTuple

from selfqe.data.cache import made_once
from selfqe.data.corpus import Corpus
from selfqe.data.stored import store_segments, stored_segments
from selfqe.encoding.accelerators import without_marks
from selfqe.encoding.words import split_words
from selfqe.labelling.faults.good_pair import is_text
from selfqe.labelling.faults.labels import flawless
from selfqe.labelling.faults.maker import FaultMaker
from selfqe.labelling.faults.neighbours import Embed
from selfqe.labelling.faults.spacing import Spacer
from selfqe.labelling.helpers import helper
from selfqe.labelling.shards import VERSION
from selfqe.models.pretrained import Base
from selfqe.models.word_vectors import WordVectors
from selfqe.segments import Labels, Segment

# Scores. A right translation lies under 1, so that a model's scores for such are not cut off.
FLAWLESS, _USELESS = 0.9, 0.05
_GOOD_SHARE, _FREE_SHARE = 0.4, 0.15  # of all rows, and of the good ones
_PLACEHOLDER = re.compile(r"\$[1-9]")


class Use(NamedTuple):
    weight: float  # of its turn to be tried on a pair. Kinds that seldom apply get more.
    damage: float  # the least that it takes off the score
    in_source: float = 0.0  # how often the source is changed, which leaves the translation fluent


_USES = {
    "neighbour": Use(14, 0.35, 0.5),
    "near_duplicate": Use(14, 0.35, 0.25),
    "term": Use(8, 0.35, 0.65),
    "negation": Use(4, 0.4, 0.75),
    "roles": Use(60, 0.35, 0.7),
    "sense": Use(4, 0.25),
    "name": Use(4, 0.35, 0.5),
    "number": Use(8, 0.35, 0.5),
    "unit": Use(20, 0.35, 0.5),
    "dropped_phrase": Use(5, 0.25, 0.45),
    "added_word": Use(3, 0.25, 0.55),
    "dropped_clause": Use(5, 0.3, 0.4),
    "halved": Use(1.5, 0.35, 0.25),
    "added": Use(2, 0.3, 0.5),
    "repeated": Use(0.7, 0.25),
    "untranslated": Use(2.5, 0.25),
    "half_copied": Use(1.2, 0.3),
    "copy": Use(1.5, 0.6),
    "unrelated": Use(0.8, 0.6),
    "wrong_language": Use(0.2, 0.6),
    "wrong_word": Use(1.5, 0.35),
    "agreement": Use(3, 0.2),
    "ending": Use(1.5, 0.15),
    "function_word": Use(3, 0.2),
    "garbled": Use(2, 0.25),
}


def with_generated_faults(good: Corpus, encoder: str, weight: float, backward: float) -> Corpus:
    """`weight` rows for each good pair, of which the share `backward` has its sides exchanged."""

    def store(folder: Path) -> None:
        by_languages = defaultdict(list)
        for each in good.read():
            by_languages[each.source_language, each.language].append(each)
        rng = Random(good.fingerprint)
        embed = helper(("vectors", encoder), lambda _: WordVectors(encoder))
        parts = (generate(x, embed, weight, backward, rng) for x in by_languages.values())
        store_segments(folder / "segments.jsonl", (row for part in parts for _, row in part))

    def read() -> Iterator[Segment]:
        return stored_segments(made_once("labels", result.cache_key, store) / "segments.jsonl")

    base = Base.of(encoder)
    recipe = [VERSION, "generated", base.revision or base.fingerprint, weight, backward, _USES]
    result = good.derive(recipe, read, scale="score")
    return result


def generate(
    good: Sequence[Segment], embed: Embed, weight: float, backward: float, rng: Random
) -> Iterator[tuple[str, Segment]]:
    """Rows of one language pair, each with its kind.

    A pair is drawn first and its kind second, so that length says nothing about the label.
    """
    plain = [
        replace(x, source=without_marks(x.source), translation=without_marks(x.translation))
        for x in good
    ]
    good = _with_placeholders_filled(plain, rng)
    spacer = Spacer(good)
    good = list(map(spacer.spaced, good))
    makers = FaultMaker(good, embed), FaultMaker(list(map(_turned, good)), embed)
    good = [each for each in good if not makers[0].is_left_untranslated(each)]
    for pair in drawn(good, weight, rng):
        is_backward = rng.random() < backward
        own, other = makers[::-1] if is_backward else makers
        pair = _turned(pair) if is_backward else pair
        is_good = rng.random() < _GOOD_SHARE
        found = _good(pair, other, rng) if is_good else _faulty(pair, own, other, rng)
        if found and (row := spacer.unspaced(replace(found[1], post_edit=None))):
            yield found[0], row


def drawn(segments: Sequence[Segment], weight: float, rng: Random) -> list[Segment]:
    """`weight` times as many. None is drawn again before all have been."""
    times, more = divmod(round(weight * len(segments)), max(len(segments), 1))
    return [*segments] * times + rng.sample(segments, more)


def _good(pair: Segment, other: FaultMaker, rng: Random) -> tuple[str, Segment]:
    """A synonym in the source makes a translation freer, and leaves it right."""
    free = rng.random() < _FREE_SHARE and other.make("synonym", _turned(pair), rng)
    pair = _turned(free) if free else pair
    labels = replace(flawless(pair), sentence=FLAWLESS)
    return "free" if free else "good", replace(pair, labels=labels)


def _faulty(
    pair: Segment, own: FaultMaker, other: FaultMaker, rng: Random
) -> tuple[str, Segment] | None:
    for kind in sorted(_USES, key=lambda kind: rng.expovariate(_USES[kind].weight)):
        in_source = rng.random() < _USES[kind].in_source
        faulty = other.make(kind, _turned(pair), rng) if in_source else own.make(kind, pair, rng)
        if faulty and (labels := faulty.labels):
            if in_source:
                faulty = _turned(faulty)
                labels = _seen_from_the_other_side(labels, faulty)
            best = FLAWLESS - _USES[kind].damage
            score = best - (best - _USELESS) * (labels.sentence or 0)
            name = f"{kind} in the source" if in_source else kind
            return name, replace(faulty, labels=replace(labels, sentence=score))
    return None


def _turned(segment: Segment) -> Segment:
    return replace(
        segment,
        source=segment.translation,
        translation=segment.source,
        source_language=segment.language,
        language=segment.source_language,
    )


def _seen_from_the_other_side(labels: Labels, segment: Segment) -> Labels:
    """What was added to the source is missing from the translation, though nobody knows where."""
    words, source = labels.source or [], labels.words or []
    texts = split_words(segment.translation, segment.pretokenized)
    suspects = [at for at, tag in enumerate(words) if isnan(tag) and is_text(texts[at])]
    if 1.0 not in words and len(suspects) == 1:  # all the others have a counterpart
        words = [1.0 if at in suspects else tag for at, tag in enumerate(words)]
    missing = 1.0 in source and 1.0 not in words
    return Labels(labels.sentence, words, [nan if missing else 0.0] * (len(words) + 1), source)


def _with_placeholders_filled(good: Sequence[Segment], rng: Random) -> list[Segment]:
    """In most pairs, `$1` becomes a name or a number, of which software text has few."""
    words = {word for each in good for word in each.source.split()}
    kept = (word for each in good for word in each.source.split() if word in each.translation)
    names = sorted({x for x in kept if x.isalpha() and x.lower() not in words and len(x) > 2})

    def filled(segment: Segment) -> Segment:
        codes = dict.fromkeys(_PLACEHOLDER.findall(segment.source))
        if not codes or rng.random() < 0.6 ** len(codes):
            return segment
        numbers = [str(number) for number in rng.sample(range(5, rng.choice([20, 500])), 9)]
        options = names if len(names) >= len(codes) and rng.random() < 0.7 else numbers
        values = dict(zip(codes, rng.sample(options, len(codes)), strict=True))
        source, translation = (
            _PLACEHOLDER.sub(lambda code: values.get(code[0], code[0]), text)
            for text in (segment.source, segment.translation)
        )
        return replace(segment, source=source, translation=translation)

    return list(map(filled, good))
