"""Terms that must be translated in set ways, and the search for those that were not."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from selfqe.encoding.accelerators import without_marks
from selfqe.encoding.words import split_words
from selfqe.review.substrings import occurring

_SOURCE_ENDINGS = {
    "s": "", "'s": "", "’s": "", "ies": "y", "ses": "s", "xes": "x", "ches": "ch", "shes": "sh",
}  # fmt: skip
_KATAKANA = re.compile(r"[ァ-ヺー]{2}")
_IGNORED = re.compile(r"[\s\-‐‑'’\u00ad\u0300-\u036f\u064b-\u0652\u200b-\u200f]+")
# What inflection changes at the end of a word, in text without accents. Most languages only add.
_TARGET_ENDING = re.compile(
    r"""
    (?: (?<=\w{4}) (?:[aei]r|[aei]re|e?n|e?s|al|um|us|[оеи][кцн]|[аеия]ть(?:ся)?|[ηοα]σ)
      | (?<=\w{2}[^\Waeiou]) [aeiouy]
      | (?<=\w{3}) (?:[аеиіоуыьэюя]{1,2}|[αηοι]|ة)
      | (?<=[一-鿿ァ-ー]) [ぁ-ゖ\u3099\u309a]+
    )$
    """,
    re.VERBOSE,
)
# German "auswählen" becomes "wählen Sie … aus" and "ausgewählt".
_SEPARABLE_VERB = re.compile(r"\b(ab|an|auf|aus|ein|her|hinzu|mit|um|vor|zurück|zu)(?=\w{4,}n\b)")


@dataclass(slots=True)
class Term:
    """A term, and at the same time a node of a tree whose edges are the next words of terms."""

    text: str = ""  # empty where the words so far only begin a term
    translations: dict[str, None] = field(default_factory=dict)  # as ordered sets
    forbidden: dict[str, None] = field(default_factory=dict)
    longer: dict[str, "Term"] = field(default_factory=dict)


class Glossary:
    """Source terms with their allowed translations. Its size does not slow a search down.

    Both sides err towards silence. A term counts as used only as whole words, or their plural
    in -s; its translation counts as present if each word's stem is, even inside a compound.
    """

    def __init__(
        self, pairs: Iterable[tuple[str, str]], forbidden: Iterable[tuple[str, str]] = ()
    ) -> None:
        self._root = Term()
        for text, translation in pairs:
            self._term(text).translations[translation.strip()] = None
        for text, translation in forbidden:
            term = self._term(text)
            term.translations.pop(translation.strip(), None)
            term.forbidden[translation.strip()] = None

    def __bool__(self) -> bool:
        return bool(self._root.longer)

    def terms_in(self, source: str) -> list[Term]:
        return list({term.text: term for term in self._terms_in(_words(source))}.values())

    def broken_terms(self, source: str, translation: str) -> Iterator[tuple[Term, str | None]]:
        """Yield each term of the source that is not translated as the glossary says.

        With it comes the forbidden translation that was used, if one was.
        """
        used = self.terms_in(source)
        if not used:
            return
        texts = (text for term in used for text in (*term.translations, *term.forbidden))
        stems = occurring({stem for text in texts for stem in _stems(text)}, _fold(translation))
        folded_words = cache(lambda: " ".join(map(_fold, _words(translation))))
        for term in used:
            found = [each for each in term.translations if stems.issuperset(_stems(each))]
            suspects = (each for each in term.forbidden if stems.issuperset(_stems(each)))
            wrong = next((each for each in suspects if _is_used(each, folded_words(), found)), None)
            if wrong or (term.translations and not found):
                yield term, wrong

    def _term(self, text: str) -> Term:
        term = self._root
        for key in map(_key, _words(text)):
            term = term.longer.setdefault(key, Term())
        term.text = term.text or text.strip()
        return term

    def _terms_in(self, words: list[str]) -> Iterator[Term]:
        """Where terms overlap the longest counts: "hard disk" says nothing about "disk"."""
        start = 0
        while start < len(words):
            term, end = self._longest_term(words, start)
            if term and not _splits_katakana(words, start) and not _splits_katakana(words, end):
                yield term
            start = end

    def _longest_term(self, words: list[str], start: int) -> tuple[Term | None, int]:
        found, end, term = None, start + 1, self._root
        for index in range(start, len(words)):
            key = next((form for form in _forms(words[index]) if form in term.longer), None)
            if key is None:
                break
            term = term.longer[key]
            if term.text:
                found, end = term, index + 1
        return found, end


def _words(text: str) -> list[str]:
    return split_words(unicodedata.normalize("NFKC", without_marks(text)))


def _key(word: str) -> str:
    """An acronym keeps its case, so that the term "IT" does not match "it"."""
    return word if len(word) > 1 and word.isupper() else word.casefold()


def _forms(word: str) -> list[str]:
    """The keys that a word of the source may stand for, the closest first."""
    forms = [word, word.casefold()]
    if len(word) > 3 and word.endswith("s"):
        for ending, singular in _SOURCE_ENDINGS.items():
            if word.endswith(ending):
                forms.append(_key(word.removesuffix(ending) + singular))
    return forms


def _splits_katakana(words: list[str], index: int) -> bool:
    """Whether a term that starts or ends at `index` would cut a katakana word in two.

    Each character counts as a word, but ロック (lock) is no part of ブロック (block).
    """
    return 0 < index < len(words) and bool(_KATAKANA.match(words[index - 1] + words[index]))


def _fold(text: str) -> str:
    """Without case, accents, spaces and hyphens, all of which inflection or compounding change."""
    return _IGNORED.sub("", unicodedata.normalize("NFKD", without_marks(text)).casefold())


@lru_cache(maxsize=1 << 16)
def _stems(text: str) -> list[str]:
    words = _SEPARABLE_VERB.sub(r"\1 ", text).split()
    return [_TARGET_ENDING.sub("", _fold(word)) for word in words]


def _is_used(forbidden: str, folded_words: str, allowed: list[str]) -> bool:
    """Whether a forbidden translation occurs as whole words, and not within an allowed one."""
    if any(all(stem in _fold(each) for stem in _stems(forbidden)) for each in allowed):
        return False
    stems = [re.escape(_TARGET_ENDING.sub("", _fold(word))) for word in _words(forbidden)]
    pattern = r"\w{0,3} ".join(stems)  # room for an ending
    return bool(re.search(rf"(?<!\S){pattern}\w{{0,3}}\b", folded_words))
