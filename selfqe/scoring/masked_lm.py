"""Scoring with a masked LM: a word is as good as it is easy to recover."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from selfqe.encoding.masking import Mask, RunsPlan
from selfqe.encoding.packing import hide, pack, to_device
from selfqe.encoding.pieces import Pair, PairEncoder, count_words
from selfqe.encoding.windows import split_into_windows
from selfqe.errors import ConfigError
from selfqe.models.devices import seeded
from selfqe.models.masked_lm import MaskedLM
from selfqe.scoring.budget import TokenBudget, to_host
from selfqe.scoring.scorer import Prediction, split_by
from selfqe.scoring.settings import Scoring
from selfqe.segments import Segment


class _Pass(NamedTuple):
    window: Pair
    hidden: Mask  # [words of the window]
    first_word: int  # among all the words being scored


class MaskedLMScorer:
    features: Sequence[str] = ()

    def __init__(self, model: MaskedLM, encoder: PairEncoder, scoring: Scoring, seed: int) -> None:
        self.model = model.train(scoring.mc_dropout)
        self.encoder = encoder
        self.encoders = [encoder]
        self.scoring = scoring
        self.seed = seed
        self.key = scoring.key
        self.device = model.device
        self.budget = TokenBudget(self.device)
        self._unused_rng = np.random.default_rng(seed)

    @torch.inference_mode()
    def predict(self, segments: Sequence[Segment]) -> list[Prediction]:
        pairs = [self.encoder.encode(segment) for segment in segments]
        counts = [count_words(pair.translation) for pair in pairs]
        dropout = self.scoring.mc_dropout
        with seeded(self.device, self.seed + _checksum(pairs)) if dropout else nullcontext():
            words, surprisals = self._surprisals(list(self._passes(pairs)))
        times_hidden = np.bincount(words, minlength=sum(counts))
        word_scores = np.exp(-np.bincount(words, surprisals, sum(counts)) / times_hidden)
        probabilities = np.bincount(words, np.exp(-surprisals), sum(counts)) / times_hidden
        return [
            Prediction(float(each.sum()) / max(len(each), 1), {"words": scores})
            for each, scores in zip(
                split_by(probabilities, counts), split_by(word_scores, counts), strict=True
            )
        ]

    def _passes(self, pairs: Sequence[Pair]) -> Iterator[_Pass]:
        first_word = 0
        for pair in pairs:
            for window in split_into_windows(pair, self.encoder.layout):
                words = count_words(window.translation)
                plan = np.asarray(self.scoring.plan(words, self._rng_for(window)), bool)
                if plan.shape[1:] != (words,) or not plan.any(axis=0).all():
                    raise ConfigError("a plan must be [passes, words], and hide every word once")
                for hidden in plan[plan.any(axis=1)]:
                    yield _Pass(window, hidden, first_word)
                first_word += words

    def _rng_for(self, window: Pair) -> np.random.Generator:
        """Seeded by the text, so that a plan does not depend on the segment's place."""
        if isinstance(self.scoring.plan, RunsPlan):  # seeding would take longer than the plan
            return self._unused_rng
        return np.random.default_rng([self.seed, _checksum([window])])

    def _surprisals(self, passes: list[_Pass]) -> tuple[NDArray, NDArray]:
        """For each piece that a pass hides: its word, and its negative log-probability."""
        if not passes:
            return np.empty(0, np.int64), np.empty(0)
        lengths = [self.encoder.layout.length(each.window) for each in passes]
        batches = self.budget.run(lengths, lambda indices: self._run([passes[i] for i in indices]))
        words, surprisals = zip(*batches, strict=True)
        on_host = to_host(torch.cat(surprisals), self.model.transformer.dtype)
        return np.concatenate(words), on_host.astype(np.float64)

    def _run(self, passes: list[_Pass]) -> tuple[NDArray, torch.Tensor]:
        """Surprisals stay on the device, so that packing the next batch overlaps with its work."""
        layout = self.encoder.layout
        windows, hidden, first_words = zip(*passes, strict=True)
        packed = pack(windows, layout)
        word_of_piece, counts = packed.translation.words.numpy(), packed.translation.counts
        mask = np.concatenate(hidden)[word_of_piece]
        shifts = np.repeat(first_words - (counts.cumsum(0) - counts).numpy(), counts.numpy())
        words = word_of_piece[mask] + shifts[word_of_piece[mask]]
        return words, self.model(to_device(hide(packed, mask, layout), self.device))


def _checksum(pairs: Sequence[Pair]) -> int:
    return zlib.crc32(b"".join(side.tobytes() for pair in pairs for side in pair))
