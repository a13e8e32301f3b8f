"""What a word is. Words never contain whitespace, so text is taken a chunk at a time."""

from functools import partial
from itertools import chain
from typing import NamedTuple

import regex

from selfqe.encoding.accelerators import is_shown, mark_in
from selfqe.encoding.markup import blank_markup
from selfqe.encoding.memo import Memo

# Line-breaking class SA is Thai, Lao, Khmer, Burmese and their kin; CJ has the long-vowel mark.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Line_Break=SA}\p{Line_Break=CJ}"
UNSPACED = regex.compile(f"[{_UNSPACED}]", regex.VERSION1)
_RUN = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
# Soft hyphens and joiners belong inside words; a zero-width space separates them.
_INSIDE = r"[-‐‑'’]|[\p{Cf}--\u200b]+|(?<=\d)[.,](?=\d)"
_VISIBLE_CHARACTER = r"(?![\p{Cf}\p{Cc}])\X"
_WORD = regex.compile(rf"{_RUN}(?:(?:{_INSIDE}){_RUN})*|{_VISIBLE_CHARACTER}", regex.VERSION1)


class Located(NamedTuple):
    """Words or gaps, and where each lies in its text."""

    texts: list[str]
    starts: list[int]
    ends: list[int]

    @property
    def spans(self) -> list[tuple[int, int]]:
        return list(zip(self.starts, self.ends, strict=True))

    @property
    def gaps(self) -> "Located":
        """The n + 1 empty places around n words: before the first, then after each."""
        places = [self.starts[0] if self.starts else 0, *self.ends]
        return Located([""] * len(places), places, places)


def chunks(text: str, pretokenized: bool) -> list[str]:
    """The stretches of a text between whitespace and, in raw text, markup."""
    return (text if pretokenized else blank_markup(text)).split()


def _words(chunk: str, as_written: bool) -> tuple[str, ...]:
    """An accelerator mark does not split its word: "Ö_ffnen" as written, and otherwise "Öffnen"."""
    mark = mark_in(chunk)
    if mark is None:
        return tuple(_WORD.findall(chunk))
    as_written = as_written or is_shown(chunk, mark)
    found = _WORD.finditer(chunk[:mark] + chunk[mark + 1 :])
    return tuple(
        chunk[word.start() : word.end() + 1]
        if as_written and word.start() < mark < word.end()
        else word[0]
        for word in found
    )


words_in_chunk = Memo(partial(_words, as_written=False)).__getitem__  # of raw text, for a model
_written_words = Memo(partial(_words, as_written=True)).__getitem__


def split_words(text: str, pretokenized: bool = False) -> list[str]:
    parts = chunks(text, pretokenized)
    return parts if pretokenized else list(chain.from_iterable(map(_written_words, parts)))


def locate_words(text: str, pretokenized: bool = False) -> Located:
    # Only a mark or invisible characters lie between two words, so the next match is the word.
    find = (text if pretokenized else blank_markup(text)).index
    words, starts, ends, end = split_words(text, pretokenized), [], [], 0
    for word in words:
        starts.append(start := find(word, end))
        ends.append(end := start + len(word))
    return Located(words, starts, ends)


def word_spans(text: str, pretokenized: bool = False) -> list[tuple[int, int]]:
    """The start and end of each word in `text`."""
    return locate_words(text, pretokenized).spans
