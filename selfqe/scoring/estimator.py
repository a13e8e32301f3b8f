"""Scoring with an estimator, in one pass."""

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np
import torch
from more_itertools import flatten, split_into
from numpy.typing import NDArray

from selfqe.encoding.groups import to_words
from selfqe.encoding.packing import Packed, pack, to_device
from selfqe.encoding.pieces import Pair, PairEncoder
from selfqe.encoding.running_pieces import RunningEncoder
from selfqe.encoding.windows import split_into_windows
from selfqe.errors import InputError
from selfqe.models.estimator import Estimator
from selfqe.models.heads import TAG_HEADS
from selfqe.scales import SCALES
from selfqe.scoring.budget import TokenBudget, to_host
from selfqe.scoring.scorer import Prediction, split_by
from selfqe.scoring.stated_language import doubt_about_language
from selfqe.segments import Segment

ByHead = dict[str, NDArray]


class EstimatorScorer:
    key = "one pass"

    def __init__(self, model: Estimator, encoder: PairEncoder) -> None:
        self.model = model.eval()
        self.encoder = RunningEncoder.of(encoder) if model.config.running_text else encoder
        self.encoders = [self.encoder]
        self.features = model.config.features
        self.device = model.device
        self.budget = TokenBudget(self.device)

    @torch.inference_mode()
    def predict(self, segments: Sequence[Segment]) -> list[Prediction]:
        features = np.array([self._features_of(segment) for segment in segments], np.float32)
        pairs = list(map(self.encoder.encode, segments))
        windows = [split_into_windows(pair, self.encoder.layout) for pair in pairs]
        counts = list(map(len, windows))
        outputs = self._run(list(flatten(windows)), features.repeat(counts, axis=0))
        return [
            self._prediction(segment, pair, self._by_word(segment, _join(own)))
            for segment, pair, own in zip(segments, pairs, split_into(outputs, counts), strict=True)
        ]

    def _features_of(self, segment: Segment) -> list[float]:
        values = [(segment.features or {}).get(name, math.nan) for name in self.features]
        if not all(isinstance(value, Real) and math.isfinite(value) for value in values):
            raise InputError(
                f"this model needs the glass-box features {', '.join(self.features)} as numbers, "
                f"and segment {segment.id} lacks some of them"
            )
        return values

    def _run(self, windows: list[Pair], features: NDArray) -> list[ByHead]:
        layout = self.encoder.layout

        def run(indices: list[int]) -> tuple[list[int], Packed, dict[str, torch.Tensor]]:
            """Results stay on the device, so that packing the next batch overlaps with its work."""
            packed = pack([windows[index] for index in indices], layout)
            moved = to_device(torch.from_numpy(features[indices]), self.device)
            return indices, packed, self.model.predict(to_device(packed, self.device), moved)

        pending = self.budget.run([layout.length(window) for window in windows], run)
        dtype = self.model.transformer.dtype
        outputs: list[ByHead] = [{} for _ in windows]
        for indices, packed, results in pending:
            words, source = packed.translation.counts, packed.source.counts
            sizes = {"gaps": words + 1, "source": source, "sentence": torch.ones_like(words)}
            for head, values in results.items():
                parts = split_by(to_host(values, dtype), sizes.get(head, words).tolist())
                for index, part in zip(indices, parts, strict=True):
                    outputs[index][head] = part
        return outputs

    def _by_word(self, segment: Segment, outputs: ByHead) -> ByHead:
        for text, heads in ((segment.translation, TAG_HEADS[:2]), (segment.source, TAG_HEADS[2:])):
            if sizes := self.encoder.group_sizes(text, segment.pretokenized):
                outputs |= {x: to_words(x, outputs[x], sizes, 1.0) for x in heads if x in outputs}
        return outputs

    def _prediction(self, segment: Segment, pair: Pair, outputs: ByHead) -> Prediction:
        iob, sentence = outputs.pop("iob", None), outputs.pop("sentence", None)
        doubt = doubt_about_language(segment) if self.model.config.checks_language else 0.0
        if doubt and "words" in outputs:
            outputs["words"] = outputs["words"] * (1 - doubt)
        if sentence is None:
            tags = outputs.get("words", next(iter(outputs.values())))
            return Prediction(float(tags.sum()) / max(len(tags), 1), outputs, iob=iob)
        scale = SCALES[self.model.config.scale or "score"]
        value = scale.clip(
            float(sentence[0]) + self.model.config.length_allowance * shortness(pair)
        )
        value += doubt * (scale.worst - value)
        values = {} if scale.name == "score" else {scale.name: value}
        return Prediction(scale.score(value), outputs, values, iob)


def shortness(pair: Pair) -> float:
    return max(len(pair.translation) + len(pair.source), 1) ** -0.5


def _join(windows: list[ByHead]) -> ByHead:
    """The outputs of a segment from those of its windows, which are about equally long."""
    if len(windows) == 1:
        return windows[0]
    joined = {}
    for head in windows[0]:
        parts = [window[head] for window in windows]
        if head == "sentence":
            joined[head] = np.mean(parts, axis=0)
        elif head == "gaps":
            # Two windows share the gap between them. The cut itself looks like an omission.
            rests = [parts[0], *(part[1:] for part in parts[1:])]
            joined[head] = np.concatenate(rests)
            cuts = np.cumsum([len(rest) for rest in rests[:-1]]) - 1
            np.maximum.at(joined[head], cuts, [part[0] for part in parts[1:]])
        else:
            joined[head] = np.concatenate(parts)
    return joined
