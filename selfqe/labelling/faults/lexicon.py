"""What a corpus of good pairs shows about its two languages."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from selfqe.encoding.words import split_words
from selfqe.labelling.faults.alignment import Links, learn_links
from selfqe.labelling.faults.good_pair import GoodPair, capitalised, is_text
from selfqe.labelling.faults.languages import LANGUAGES, Language, recognise
from selfqe.labelling.faults.near_duplicates import NearDuplicates
from selfqe.labelling.faults.neighbours import Embed, Neighbours
from selfqe.segments import Segment

# Together they bound the time and memory of learning, whatever the size of the corpus.
MAX_PAIRS = 30_000
_MAX_COOCCURRENCES = 5_000_000  # of a source word with a word of its translation
_MAX_WORDS = 150

_FUNCTION_WORDS = 50  # so many of the most frequent words
_NAME_LENGTHS = range(3, 26)  # anything longer is likelier a key or a hash
_SURE_LINK = 0.3
_SHARED_LINK = 0.08
_OWN_MEANING = 0.45  # a frequent word with a link this strong is a term, such as "file"
_STEM = 4  # words that share so many first letters count as related

K = TypeVar("K")
V = TypeVar("V")


class Lexicon:
    """Words are in lower case, except for names and terms, which are spelt as in the corpus."""

    def __init__(self, corpus: Sequence[Segment], embed: Embed | None = None) -> None:
        pairs = _sample(corpus)
        self._segments = [pair.segment for pair in pairs]  # far smaller than their words
        self.of_source, self.of_target = learn_links(pairs)
        self._counts = counts = Counter(key for pair in pairs for key in pair.keys)
        self._source_counts = Counter(key for pair in pairs for key in pair.source_keys)
        self.bigrams = Counter(bigram for pair in pairs for bigram in pairwise(pair.keys))
        self.function_words = {word for word, _ in counts.most_common(_FUNCTION_WORDS)}
        self._spellings = Counter(word for pair in pairs for word in pair.words)
        self._source_spellings = Counter(word for pair in pairs for word in pair.source_words)
        self.particles = _particles(counts, self.of_target)
        self.source_particles = _particles(self._source_counts, self.of_source)
        self.neighbours = Neighbours(self._spellings, embed) if embed and pairs else None

        source_language = recognise(self._source_counts)
        self.language = recognise(counts)
        self.foreign: list[Language] = [
            other for other in LANGUAGES if other not in (source_language, self.language)
        ]
        self.donors = _grouped(
            ((pair.segment.pretokenized, len(pair.words) // 4), pair.segment) for pair in pairs
        )
        names = dict.fromkeys(name for pair in pairs for name in self.names_in(pair))
        self.names = _grouped((shape(name), name) for name in names)
        self.meanings = self._meanings()
        self.terms = self._terms_by_context(pairs)
        self.inflections = self._inflections()
        self.followers = _grouped(  # with repeats, so that a common word is drawn more often
            (before, key)
            for pair in pairs
            for before, key in pairwise(["", *pair.keys])
            if key.isalpha() or (is_text(key) and not key.isascii())
        )

    @cached_property
    def near_duplicates(self) -> NearDuplicates:
        return NearDuplicates(map(GoodPair, self._segments))

    def meaning_in(self, pair: GoodPair, position: int) -> str | None:
        """The word of this source that a word of the translation most likely stands for."""
        partners = self.of_target.get(pair.keys[position], {})
        present = [key for key in pair.source_keys if key in partners and is_text(key)]
        return max(present, key=partners.__getitem__, default=None)

    def are_synonyms(self, one: str, other: str, *, of_source: bool = False) -> bool:
        """Forms of one word, or two words that the corpus translates alike."""
        links = self.of_source if of_source else self.of_target
        theirs = links.get(other, {})
        return same_stem(one, other) or any(
            min(strength, theirs.get(partner, 0)) >= _SHARED_LINK
            for partner, strength in links.get(one, {}).items()
        )

    def is_mostly_translated(self, key: str) -> bool:
        return self._source_counts[key] > 2 * self._counts[key] + 2

    def spelt(self, key: str) -> str:
        """With a capital if it mostly has one, as German nouns do."""
        return max(key, capitalised(key), key=self._spellings.__getitem__)

    def donors_like(self, pair: GoodPair) -> list[Segment]:
        """Segments that are spaced like this one, and as near to its length as there are any."""
        sizes = [size for spaced, size in self.donors if spaced == pair.segment.pretokenized]
        size = min(sizes, key=lambda size: abs(size - len(pair.words) // 4), default=0)
        return self.donors.get((pair.segment.pretokenized, size), [])

    def names_in(self, pair: GoodPair) -> list[str]:
        """Words with a capital that the translation takes over, and that seldom lack it."""
        taken_over = parts_of(pair.words)
        return [
            part
            for word in pair.source_words
            if not word.islower()
            for part in word.split("-")
            if part in taken_over and self._is_name(part)
        ]

    def _is_name(self, word: str) -> bool:
        is_spelt_like_one = word.lower() != word and word.isalnum() and word[0].isalpha()
        if not is_spelt_like_one or len(word) not in _NAME_LENGTHS:
            return False
        plain = self._source_spellings[word.lower()] + self._spellings[word.lower()]
        usually_translated = self._source_spellings[word] > 2 * self._spellings[word] + 2
        if word.istitle() and usually_translated:
            return False
        return 10 * plain <= self._source_spellings[word] + self._spellings[word]

    def _meanings(self) -> dict[str, str]:
        """The source word that each term surely stands for. Short and frequent words are none."""
        meanings = {}
        for key, partners in self.of_target.items():
            best = max(partners, key=partners.__getitem__)
            short = key.isascii() and len(key) < 4
            is_term = key.isalpha() and not short and key not in self.function_words
            if is_term and partners[best] >= _SURE_LINK:
                meanings[key] = best
        return meanings

    def _terms_by_context(self, pairs: list[GoodPair]) -> dict[tuple[str, str], list[str]]:
        """Terms, under the two words that they were seen between."""
        seen = (
            (pair.context(position), word)
            for pair in pairs
            for position, word in enumerate(pair.words)
            if pair.keys[position] in self.meanings
        )
        return _grouped(dict.fromkeys(seen))

    def _inflections(self) -> dict[str, list[str]]:
        """Words that translate the same source word and differ only in their endings."""
        related: dict[tuple[str, str], None] = {}
        for partners in self.of_source.values():
            forms = [
                key
                for key, strength in partners.items()
                # Leaves out names and German nouns, whose variants are often both right.
                if strength >= _SHARED_LINK and key.isalpha() and self._spellings[key] > 1
            ]
            related |= {(a, b): None for a in forms for b in forms if _differ_in_ending(a, b)}
        return _grouped(related)


def parts_of(words: Iterable[str]) -> set[str]:
    """The words, and the parts of those with hyphens: a name often becomes part of a compound."""
    whole = set(words)
    return whole.union(*(word.split("-") for word in whole if "-" in word and is_text(word)))


def stem(word: str) -> str:
    return word[:_STEM]


def same_stem(one: str, other: str) -> bool:
    return one.startswith(stem(other)) or other.startswith(stem(one))


def _particles(counts: Counter[str], links: Links) -> set[str]:
    """Frequent words with no one translation: articles, prepositions, pronouns and the like."""
    frequent = (key for key, _ in counts.most_common(_FUNCTION_WORDS))
    return {key for key in frequent if max(links.get(key, {}).values(), default=0) < _OWN_MEANING}


def shape(name: str) -> tuple[bool, bool, bool]:
    """Tells acronyms, plain names and the two kinds of camel case apart."""
    return name.isupper(), name.istitle(), name[0].isupper()


def _differ_in_ending(a: str, b: str) -> bool:
    kept = max(1, len(a) - 2, len(b) - 2)
    # In a script without spaces each character is a word, and another "ending" another word.
    return a != b and a[:kept] == b[:kept] and len(split_words(a + b)) == 1


def _sample(corpus: Sequence[Segment]) -> list[GoodPair]:
    """Pairs from all over the corpus, which may be several files one after another."""
    pairs = [
        pair
        for pair in map(GoodPair, _spread(corpus, MAX_PAIRS))
        if 0 < len(pair.words) <= _MAX_WORDS and 0 < len(pair.source_words) <= _MAX_WORDS
    ]
    cooccurrences = sum(len(pair.words) * len(pair.source_words) for pair in pairs)
    return _spread(pairs, len(pairs) * _MAX_COOCCURRENCES // max(cooccurrences, 1))


def _spread(items: Sequence[V], most: int) -> list[V]:
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def _grouped(items: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups = defaultdict(list)
    for key, value in items:
        groups[key].append(value)
    return dict(groups)
