"""How often each phrase of a translation goes with each phrase of a source, in one language.

Phrases are hashed n-grams. The cues are a source's 1- to 3-grams of stems, and the answers are a
translation's words and bigrams, whole and as stems.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from selfqe.encoding.ngrams import LONG_STEM, NONE, SHORT_STEM, WHOLE, Texts, find
from selfqe.errors import ModelError
from selfqe.progress import progress

_LEVELS = 255  # a number in 0..1 is kept in a byte
_CHUNK = 1 << 15  # pairs whose n-grams are made together
_BLOCK = 200_000  # occurrences of cues that are counted together
_LEAST_PROBABILITY = 0.05
_DOUBT = 1.5  # unseen pairs, so that 2 of 2 is less sure than 20 of 20
_COMMON = 0.05  # a cue in a larger share of all pairs says too little to be worth counting
_ALWAYS_COUNTED = 100  # pairs, below which no cue counts as common
_LARGE = 50_000  # pairs, from which two meetings are mostly chance


class Counts(NamedTuple):
    """The rows of a sparse table are C cues, and its columns A answers."""

    cues: NDArray  # [C] uint32, sorted
    familiarity: NDArray  # [C] uint8, from half for a cue seen twice up to full
    answers: NDArray  # [A] uint32, sorted
    shares: NDArray  # [A] uint8, the root of the share of all pairs that have the answer
    starts: NDArray  # [C + 1], of each row's entries
    columns: NDArray  # [entries] int32
    strengths: NDArray  # [entries] uint8, the root of the answer's probability given the cue

    def check(self) -> None:
        """SciPy trusts these, and a damaged file must not crash it."""
        sizes = len(self.familiarity), len(self.shares), len(self.starts) - 1, len(self.strengths)
        expected = len(self.cues), len(self.answers), len(self.cues), len(self.columns)
        in_order = sizes == expected and self.starts[0] == 0 and (np.diff(self.starts) >= 0).all()
        if not in_order or self.starts[-1] != len(self.columns):
            raise ValueError("its counts are damaged")

    def known_words(self, translations: Texts) -> NDArray:
        """[B]: how many words of each translation are among the answers."""
        known = find(self.answers, translations.ngrams(WHOLE, 1)[0]) >= 0
        return np.bincount(translations.text, known, len(translations.ends))

    def judge(self, sources: Texts, translations: Texts) -> tuple[NDArray, NDArray]:
        """How usual each word of the translations is, [words], and each source, [B]. In 0..1."""
        hashes = _cues(sources)
        cues, answers = find(self.cues, hashes), find(self.answers, _answers(translations))
        found = cues >= 0
        text_of_cue = sources.text[found.nonzero()[1]]
        familiar = np.bincount(text_of_cue, self.familiarity[cues[found]], len(sources.ends))
        coverage = familiar / _LEVELS / np.bincount(sources.text, (hashes != NONE).sum(axis=0))

        support = np.zeros(answers.shape)  # [4, T]
        known = answers >= 0
        asked = translations.text[known.nonzero()[1]] * len(self.answers) + answers[known]
        if len(asked):
            support[known] = self._support(cues[found], text_of_cue, asked, len(sources.ends))
        words, bigrams = support[::2].mean(axis=0), support[1::2].mean(axis=0)
        # A word lies in two bigrams: the one that it starts, and the one before.
        usual = words / 2 + (bigrams + np.roll(bigrams, 1)) / 4
        return usual[translations.is_word], coverage

    def _support(self, cues: NDArray, text_of_cue: NDArray, asked: NDArray, texts: int) -> NDArray:
        """For each answer asked about, the best strength that a cue of its own source gives it."""
        width = len(self.answers)
        distinct, places = np.unique(asked, return_inverse=True)
        text, answer = np.divmod(distinct, width)
        # A long text repeats its cues, and each would bring a copy of the text's answers.
        text_of_cue, cues = np.divmod(np.unique(text_of_cue << 32 | cues), 1 << 32)
        present = sparse.csr_array((np.ones(len(text), np.uint8), (text, answer)), (texts, width))
        table = sparse.csr_array(
            (self.strengths, self.columns, self.starts), (len(self.cues), width)
        )
        best = self.shares[answer]
        for rows in _blocks(np.diff(present.indptr)[text_of_cue], 20 * _BLOCK):
            own = table[cues[rows]]
            if not 0 <= own.indices.min(initial=0) <= own.indices.max(initial=0) < width:
                raise ModelError("the memory's counts are damaged")  # or SciPy would crash
            met = own.multiply(present[text_of_cue[rows]]).tocoo()
            at = np.searchsorted(distinct, text_of_cue[rows][met.row] * width + met.col)
            np.maximum.at(best, at, met.data)
        return best[places] / _LEVELS


def count(sources: Sequence[bytes], translations: Sequence[bytes]) -> Counts:
    """From the hashed words of distinct pairs. What only one pair has is not kept."""
    pairs = len(sources)
    cues, cue_counts = _repeated(sources, _cues)
    answers, answer_counts = _repeated(translations, _answers)
    useful = _useful(sources, cues, cue_counts)
    useful &= cue_counts <= max(_COMMON * pairs, _ALWAYS_COUNTED)
    with_cue = _occurrences(sources, _cues, cues, useful).T.tocsr()  # [C, pairs]
    has_answer = _occurrences(translations, _answers, answers, None)  # [pairs, A]

    sizes, columns, strengths = [np.zeros(1, np.int64)], [np.empty(0, np.int32)], [_bytes([])]
    for rows in progress(list(_blocks(np.diff(with_cue.indptr), _BLOCK)), "Counting", unit="block"):
        together = with_cue[rows] @ has_answer
        seen = np.repeat(cue_counts[rows], np.diff(together.indptr))
        least = np.maximum(_LEAST_PROBABILITY * seen, 3 if pairs >= _LARGE else 2)
        probability = np.where(together.data >= least, together.data / (seen + _DOUBT), 0)
        together.data = _bytes(np.sqrt(probability))
        together.eliminate_zeros()
        together.sort_indices()
        sizes.append(np.diff(together.indptr))
        columns.append(together.indices.astype(np.int32))
        strengths.append(together.data.copy())
    starts = np.cumsum(np.concatenate(sizes))
    return Counts(
        cues,
        _bytes(cue_counts / (cue_counts + 2)),
        answers,
        _bytes(np.sqrt(answer_counts / pairs)),
        # SciPy would copy the columns to give them the type of the starts.
        starts.astype(np.int32 if starts[-1] < 2**31 else np.int64),
        np.concatenate(columns),
        np.concatenate(strengths),
    )


def _cues(sources: Texts) -> NDArray:
    return sources.ngrams(LONG_STEM, 3)  # [3, T]


def _answers(translations: Texts) -> NDArray:
    return np.concatenate([translations.ngrams(form, 2) for form in (WHOLE, SHORT_STEM)])  # [4, T]


def _bytes(fractions: NDArray | list[float]) -> NDArray:
    return np.rint(np.multiply(fractions, _LEVELS)).astype(np.uint8)


def _blocks(sizes: NDArray, budget: int) -> Iterator[slice]:
    """Runs of items whose sizes add up to about `budget`."""
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes, dtype=np.int64) // budget)) + 1
    return (slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(sizes)]))


def _chunks(hashed: Sequence[bytes]) -> Iterator[Texts]:
    return (Texts.of(hashed[start : start + _CHUNK]) for start in range(0, len(hashed), _CHUNK))


def _distinct(texts: Texts, hashes: NDArray) -> tuple[NDArray, NDArray]:
    """Each text's hashes once, in order of text: the texts, and the hashes."""
    keys = np.sort((texts.text << 32 | hashes)[hashes != NONE])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys >> 32, keys.astype(np.uint32)


def _repeated(
    hashed: Sequence[bytes], ngrams: Callable[[Texts], NDArray]
) -> tuple[NDArray, NDArray]:
    """The n-grams that are in two or more texts, and in how many each is."""
    every = np.concatenate([_distinct(each, ngrams(each))[1] for each in _chunks(hashed)])
    hashes, counts = np.unique(every, return_counts=True)
    return hashes[counts > 1], counts[counts > 1].astype(np.int32)


def _useful(sources: Sequence[bytes], cues: NDArray, counts: NDArray) -> NDArray:
    """Not so a cue that is in most of the pairs with a shorter one inside it, which will do."""
    useful, counts = np.ones(len(cues), bool), np.append(counts, 0)
    for texts in _chunks(sources):
        places = find(cues, _cues(texts))
        seen = counts[places]  # [3, T]
        shorter = np.minimum(seen[:-1], np.roll(seen[:-1], -1, axis=1))
        # A shorter cue that is missing is the edge of a text.
        useful[places[1:][(2 * seen[1:] >= shorter) & (shorter > 0) & (seen[1:] > 0)]] = False
    return useful


def _occurrences(
    hashed: Sequence[bytes],
    ngrams: Callable[[Texts], NDArray],
    known: NDArray,
    wanted: NDArray | None,
) -> sparse.csr_array:
    """[texts, known]: 1 where a text has a wanted n-gram."""
    sizes, columns = [np.zeros(1, np.int64)], []
    wanted = np.append(np.ones(len(known), bool) if wanted is None else wanted, False)
    for texts in _chunks(hashed):
        text, hashes = _distinct(texts, ngrams(texts))
        places = find(known, hashes)
        sizes.append(np.bincount(text[wanted[places]], minlength=len(texts.ends)))
        columns.append(places[wanted[places]])
    starts = np.cumsum(np.concatenate(sizes))
    starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
    parts = np.ones(starts[-1], np.int32), np.concatenate(columns), starts
    return sparse.csr_array(parts, (len(hashed), len(known)))
