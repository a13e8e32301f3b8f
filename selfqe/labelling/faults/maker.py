"""Turns good pairs into the faults that a localisation team cannot afford to miss."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from selfqe.errors import ConfigError
from selfqe.labelling.faults import passage_faults, subtle_faults, word_faults
from selfqe.labelling.faults.good_pair import GoodPair, is_text
from selfqe.labelling.faults.labels import label_edit, label_replacement, label_slips
from selfqe.labelling.faults.lexicon import Lexicon
from selfqe.labelling.faults.neighbours import Embed
from selfqe.labelling.faults.slips import SLIPS, slip
from selfqe.segments import MAX_CHARACTERS, Labels, Segment

Spoil = Callable[[GoodPair, Lexicon, Random], str | None]
Label = Callable[[GoodPair, str, Lexicon], Labels | None]

# For each kind: what spoils the text, and what labels the result.
_RECIPES: dict[str, tuple[Spoil, Label]] = {
    "copy": (passage_faults.copy, label_replacement),
    "halved": (passage_faults.halved, label_edit),
    "dropped_clause": (passage_faults.dropped_clause, label_edit),
    "added": (passage_faults.added, label_edit),
    "repeated": (passage_faults.repeated, label_edit),
    "unrelated": (passage_faults.unrelated, label_replacement),
    "wrong_language": (passage_faults.wrong_language, label_replacement),
    "number": (word_faults.number, label_edit),
    "unit": (word_faults.unit, label_edit),
    "name": (word_faults.name, label_edit),
    "negation": (word_faults.negation, label_edit),
    "term": (word_faults.term, label_edit),
    "agreement": (word_faults.agreement, label_edit),
}
KINDS = tuple(_RECIPES)  # these are surely errors, so a model can be tried on them
# These are errors most of the time, which is enough to learn from.
_RECIPES |= {
    "neighbour": (subtle_faults.neighbour, label_edit),
    "sense": (subtle_faults.sense, label_edit),
    "roles": (subtle_faults.roles, label_slips),
    "near_duplicate": (subtle_faults.near_duplicate, label_slips),
    "dropped_phrase": (subtle_faults.dropped_phrase, label_edit),
    "added_word": (subtle_faults.added_word, label_edit),
    "half_copied": (subtle_faults.half_copied, label_edit),
    "function_word": (subtle_faults.function_word, label_edit),
    "garbled": (subtle_faults.garbled, label_slips),
    "synonym": (subtle_faults.synonym, label_edit),
    **{kind: (partial(slip, kinds=[kind], count=1), label_slips) for kind in SLIPS},
}


class FaultMaker:
    """Learns from good pairs of one language pair, at most `lexicon.MAX_PAIRS` of them.

    Negation, opposites and units written as words need the translations to be in a language of
    languages.toml. The kinds that choose a word's neighbour need `embed`, an encoder's vectors.
    Everything else comes from the corpus.
    """

    def __init__(self, corpus: Sequence[Segment], embed: Embed | None = None) -> None:
        self._lexicon = Lexicon(corpus, embed)

    def make(self, kind: str, segment: Segment, rng: Random) -> Segment | None:
        """A faulty version of a good pair, or None where the kind does not apply.

        Its sentence label is the share of damage, as in HTER. A tag that is unknown is NaN. The
        good translation becomes its post-edit.
        """
        if kind not in _RECIPES:
            raise ConfigError(f"unknown kind of fault {kind!r}: use one of {', '.join(_RECIPES)}")
        return self._spoilt(segment, rng, *_RECIPES[kind])

    def slip(
        self, segment: Segment, rng: Random, count: int = 1, kinds: Sequence[str] = tuple(SLIPS)
    ) -> Segment | None:
        """Like `make`, with up to `count` small slips, as a machine translation has them."""
        return self._spoilt(segment, rng, partial(slip, kinds=kinds, count=count), label_slips)

    def is_left_untranslated(self, segment: Segment) -> bool:
        """A copy of its source, with a word that the corpus mostly translates."""
        keys = GoodPair(segment).keys if segment.source == segment.translation else ()
        return any(map(self._lexicon.is_mostly_translated, keys))

    def _spoilt(self, segment: Segment, rng: Random, spoil: Spoil, label: Label) -> Segment | None:
        pair = GoodPair(segment)
        if not any(map(is_text, pair.words)) or not any(map(is_text, pair.source_words)):
            return None
        text = spoil(pair, self._lexicon, rng)
        if not text or len(text) > MAX_CHARACTERS:
            return None
        labels = label(pair, text, self._lexicon)
        if labels is None:
            return None
        # Glass-box features describe the translation that they were computed for.
        return replace(segment, translation=text, post_edit=pair.text, features=None, labels=labels)
