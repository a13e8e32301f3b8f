"""Hashes of the words and n-grams of many texts at once."""

import unicodedata
import zlib
from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from selfqe.encoding.memo import Memo
from selfqe.encoding.words import chunks, words_in_chunk

NONE = 0  # the hash of an n-gram that would run past the end of its text
# The first letters of a word stand for all its forms. Stored memories depend on these numbers.
WHOLE, LONG_STEM, SHORT_STEM = range(3)
_LETTERS = (None, 6, 4)
_EDGE = array("I", [1, 1, 1]).tobytes()  # stands before and after each text
_PLAIN = str.maketrans("“”„‟«»‘’‚‐‑", '""""""\'\'\'--')
_MIX, _SPREAD = np.uint64(0xD6E8FEB86659FD93), np.uint64(0x9E3779B97F4A7C15)


def hash_words(text: str, pretokenized: bool) -> bytes:
    """For each word and for both edges: three 32-bit hashes, of the word and of its two stems."""
    known = _word_hashes if pretokenized else _chunk_hashes
    return b"".join((_EDGE, *map(known, chunks(text, pretokenized)), _EDGE))


def count_hashed(hashed: bytes) -> int:
    return len(hashed) // len(_EDGE) - 2


class Texts(NamedTuple):
    """B texts end to end, in T places: one for each word, and an edge at both ends of a text."""

    hashes: NDArray  # [T, 3]
    text: NDArray  # [T], indices into B
    ends: NDArray  # [B], one past each closing edge

    @classmethod
    def of(cls, hashed: Iterable[bytes]) -> "Texts":
        hashed = list(hashed)
        sizes = np.fromiter(map(len, hashed), np.int64, len(hashed)) // len(_EDGE)
        hashes = np.frombuffer(b"".join(hashed), np.uint32).reshape(-1, 3)
        return cls(hashes, np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes))

    @property
    def is_word(self) -> NDArray:
        is_word = np.ones(len(self.text), bool)
        is_word[self.ends - 1] = is_word[np.append(0, self.ends[:-1])] = False
        return is_word

    def ngrams(self, form: int, longest: int) -> NDArray:
        """[longest, T]: the hash of the 1-gram, 2-gram, ... that starts at each place."""
        words = self.hashes[:, form].astype(np.uint64)
        room = self.ends[self.text] - np.arange(len(words))
        rows, running = [], np.zeros_like(words)
        for extra in range(longest):
            running = running * _MIX + np.roll(words, -extra)
            hashes = ((running * _SPREAD) >> np.uint64(32)).astype(np.uint32)
            rows.append(np.where(room > extra if extra else self.is_word, hashes, NONE))
        return np.stack(rows)


def find(known: NDArray, hashes: NDArray) -> NDArray:
    """The place of each hash in a sorted array, or -1."""
    places = np.full(hashes.size, -1, np.int32)
    if len(known):
        order = np.argsort(hashes, axis=None)  # searching in order is kind to the caches
        wanted = hashes.ravel()[order]
        at = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        places[order] = np.where(known[at] == wanted, at, -1)
    return places.reshape(hashes.shape)


def _hash_word(word: str) -> bytes:
    word = unicodedata.normalize("NFC", word).lower().translate(_PLAIN)
    forms = (word[:letters].encode(errors="replace") for letters in _LETTERS)
    return array("I", map(zlib.crc32, forms)).tobytes()


_word_hashes = Memo(_hash_word).__getitem__
_chunk_hashes = Memo(lambda chunk: b"".join(map(_word_hashes, words_in_chunk(chunk)))).__getitem__
