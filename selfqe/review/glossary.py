"""Terms that must be translated in set ways, and the search for those that were not."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from selfqe.encoding.words import split_words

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
    text: str
    translations: list[str] = field(default_factory=list)


class Glossary:
    """Source terms with their allowed translations. Its size does not slow a search down.

    Both sides err towards silence. A term counts as used only as whole words, or their plural
    in -s; its translation counts as present if each word's stem is, even inside a compound.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._terms: dict[tuple[str, ...], Term] = {}
        self._beginnings: set[tuple[str, ...]] = set()
        for text, translation in pairs:
            key = tuple(map(_key, _words(text)))
            if not key or not translation.strip():
                continue
            self._beginnings.update(key[:length] for length in range(1, len(key) + 1))
            allowed = self._terms.setdefault(key, Term(text.strip())).translations
            if translation.strip() not in allowed:
                allowed.append(translation.strip())

    def broken_terms(self, source: str, translation: str) -> list[Term]:
        """The terms of the source that have none of their translations in `translation`."""
        used = {term.text: term for term in self._terms_in(_words(source))}
        folded = _fold(translation) if used else ""
        return [
            term
            for term in used.values()
            if not any(_occurs(allowed, folded) for allowed in term.translations)
        ]

    def _terms_in(self, words: list[str]) -> Iterator[Term]:
        """Where terms overlap the longest counts: "hard disk" says nothing about "disk"."""
        start = 0
        while start < len(words):
            term, end = self._longest_term(words, start)
            if term and not _splits_katakana(words, start) and not _splits_katakana(words, end):
                yield term
            start = end

    def _longest_term(self, words: list[str], start: int) -> tuple[Term | None, int]:
        found, end = None, start + 1
        key: tuple[str, ...] = ()
        for index in range(start, len(words)):
            longer = ((*key, form) for form in _forms(words[index]))
            key = next((candidate for candidate in longer if candidate in self._beginnings), ())
            if not key:
                break
            if key in self._terms:
                found, end = self._terms[key], index + 1
        return found, end


def _words(text: str) -> list[str]:
    return split_words(unicodedata.normalize("NFKC", text))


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
    """Each character is a word here, but ロック (lock) is no part of ブロック (block)."""
    return 0 < index < len(words) and bool(_KATAKANA.match(words[index - 1] + words[index]))


def _fold(text: str) -> str:
    """Without case, accents, spaces and hyphens, all of which inflection or compounding change."""
    return _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())


def _occurs(allowed: str, folded: str) -> bool:
    words = _SEPARABLE_VERB.sub(r"\1 ", allowed).split()
    return all(_TARGET_ENDING.sub("", _fold(word)) in folded for word in words)
