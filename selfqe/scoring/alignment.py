"""Scoring by alignment: a word is as good as its closest counterpart on the other side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from more_itertools import constrained_batches
from numpy.typing import NDArray

from selfqe.encoding.packing import pack, to_device
from selfqe.encoding.pieces import Pair, PairEncoder, Pieces
from selfqe.encoding.tokenized_text import TokenizedText, tokenize
from selfqe.encoding.windows import split_into_windows
from selfqe.encoding.words import split_words
from selfqe.models.aligner import Aligner, Vectors
from selfqe.models.pretrained import LABSE
from selfqe.scoring.budget import TokenBudget
from selfqe.scoring.scorer import Prediction
from selfqe.segments import Segment

DEFAULT_ENCODER = LABSE
_BATCHES_HELD = 8  # whose vectors wait in memory to be compared


class _Alignment(NamedTuple):
    """For the pieces of a pair, or of one window of it."""

    words: NDArray  # [translation pieces], cosines
    source: NDArray  # [source pieces], cosines
    partners: NDArray  # [source pieces], the closest piece of the translation
    cosine: float  # of the two sentence vectors


class AlignmentScorer:
    key = "alignment"
    features: Sequence[str] = ()

    def __init__(self, model: Aligner, encoder: PairEncoder) -> None:
        self.model = model
        self.encoder = encoder
        self.encoders = [encoder]
        self.device = model.device
        self._budget = TokenBudget(self.device)
        self._one_side = encoder.layout._replace(middle=np.empty(0, np.int32))

    @torch.inference_mode()
    def predict(self, segments: Sequence[Segment]) -> list[Prediction]:
        tokenizer, layout = self.encoder.tokenizer, self.encoder.layout
        texts = [
            [
                tokenize(tokenizer, text, each.pretokenized)
                for text in (each.translation, each.source)
            ]
            for each in segments
        ]
        # To the windows and the packing, each piece is a word.
        windows = [split_into_windows(Pair(~a.ids, ~b.ids), layout) for a, b in texts]
        groups = constrained_batches(
            (window for each in windows for window in each),
            _BATCHES_HELD * max(self._budget.tokens, layout.max_tokens),
            get_len=layout.length,
        )
        matches = (match for group in groups for match in self._matches(group))
        return [
            _prediction(segment, translation, source, _joined([next(matches) for _ in own]))
            for segment, (translation, source), own in zip(segments, texts, windows, strict=True)
        ]

    def _matches(self, windows: Sequence[Pair]) -> list[_Alignment]:
        """A text that several segments share is encoded once."""
        distinct = {side.tobytes(): side for window in windows for side in window}
        vectors = dict(zip(distinct, self._vectors(list(distinct.values())), strict=True))
        return [_match(*(vectors[side.tobytes()] for side in window)) for window in windows]

    def _vectors(self, texts: list[Pieces]) -> list[Vectors]:
        layout, found = self._one_side, {}

        def encode(indices: list[int]) -> None:
            tokens = pack([Pair(texts[index], layout.middle) for index in indices], layout).tokens
            pieces, sentences = (each.cpu() for each in self.model(to_device(tokens, self.device)))
            starts = (tokens.boundaries[:-1] + len(layout.opening)).tolist()
            for index, start, sentence in zip(indices, starts, sentences, strict=True):
                found[index] = Vectors(pieces[:, start : start + len(texts[index])], sentence)

        self._budget.run([len(text) + layout.overhead for text in texts], encode)
        return [found[index] for index in range(len(texts))]


def _match(translation: Vectors, source: Vectors) -> _Alignment:
    middle, last = (translation.pieces @ source.pieces.mT).numpy()  # each [translation, source]
    cosine = float(translation.sentences @ source.sentences)
    if not middle.size:  # a window of a long text may have nothing of a very short one
        rows, columns = middle.shape
        return _Alignment(np.zeros(rows), np.zeros(columns), np.zeros(columns, int), cosine)
    # A piece of the translation that fits another source piece better covers this one less.
    contested = 2 * last - last.max(axis=1, keepdims=True)
    return _Alignment(
        (middle.max(axis=1) + last.max(axis=1)) / 2,
        (middle.max(axis=0) + contested.max(axis=0)) / 2,
        middle.argmax(axis=0),
        cosine,
    )


def _joined(windows: list[_Alignment]) -> _Alignment:
    words, source, partners, cosines = zip(*windows, strict=True)
    firsts = np.cumsum([0, *map(len, words[:-1])])
    partners = tuple(own + first for own, first in zip(partners, firsts, strict=True))
    return _Alignment._make(
        [*map(np.concatenate, (words, source, partners)), float(np.mean(cosines))]
    )


def _prediction(
    segment: Segment, translation: TokenizedText, source: TokenizedText, match: _Alignment
) -> Prediction:
    texts, source_texts = (
        split_words(text, segment.pretokenized) for text in (segment.translation, segment.source)
    )
    words = translation.by_word(match.words).clip(0, 1)
    covered = source.by_word(match.source).clip(0, 1)
    gap_after = np.searchsorted(translation.starts, match.partners[source.starts], "right")
    tags = {"words": words, "gaps": _gaps(covered, gap_after, len(words)), "source": covered}

    # A copy of the source aligns perfectly. The square spares a few words that rightly stay.
    left = _untranslated(texts, source_texts)
    translated = 1 - min(left.sum() / (sum(map(_needs_translating, source_texts)) + 1), 1) ** 2
    sentence = {"words": _mean(words), "source": _mean(covered), "cosine": match.cosine}
    signals = {f"sentence.{k}": translated * np.clip([x], 0, 1) for k, x in sentence.items()}
    score = _mean(np.concatenate(list(signals.values())))

    # Each language has its own commas and quotation marks, so those need no counterpart.
    words[[not any(map(str.isalnum, text)) for text in texts]] = sentence["words"]
    signals |= {f"{head}.aligned": scores for head, scores in tags.items()}
    signals["words.translated"] = 1.0 - left
    tags["words"] = np.where(left, translated * words, words)
    return Prediction(score, tags, signals=signals)


def _mean(values: NDArray) -> float:
    return float(values.sum()) / max(len(values), 1)


def _gaps(covered: NDArray, gap_after: NDArray, words: int) -> NDArray:
    """A source word is missed after the counterpart of the last well-covered word before it."""
    gaps = np.ones(words + 1)
    if len(covered):
        places = np.where(covered >= np.median(covered), np.arange(len(covered)), -1)
        anchors = np.maximum.accumulate(places)
        gaps *= covered.max()
        np.minimum.at(gaps, np.where(anchors < 0, 0, gap_after[anchors]), covered)
    return gaps


def _untranslated(words: list[str], source_words: list[str]) -> NDArray:
    """[words]: which are plain words of the source."""
    plain = set(filter(_needs_translating, source_words))
    return np.array([word in plain for word in words], bool)


def _needs_translating(word: str) -> bool:
    """False for names, code and numbers. Scripts without case are left to the other evidence."""
    return word.isalpha() and word.islower() and len(word) > 2
