"""Several sources of labels in one training set: each with a weight, and all on one scale."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from numpy.typing import NDArray

from selfqe.data.corpus import Corpus, join, source_hash
from selfqe.data.custom import Files
from selfqe.data.named import GROUPS, NAMED_SETS, load_named
from selfqe.errors import ConfigError, InputError
from selfqe.labelling.features import TranslatorChoice
from selfqe.labelling.generated import FLAWLESS, drawn
from selfqe.labelling.sources import LabelSource
from selfqe.scales import SCALES
from selfqe.segments import Labels, Segment

_DEVIATION = 0.22  # of score, for a standard deviation of any set's own labels
_OF_GRADES = 0.75  # their weight, beside that of the labels that a set has itself
_FEWEST_FLAWLESS, _TOP = 20, 0.95
_DEV_ROWS = 50  # of each set


@dataclass(frozen=True)
class Ingredient(LabelSource):
    data: str = ""  # a named set, a group of them, or a file
    graded_by: str | None = None  # sets of the same translations, with other sentence labels
    weight: float = 1.0  # rows in the mix for each of its segments

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.data or not 0 <= self.weight < math.inf:
            raise ConfigError("each part of a mix needs data, and a weight of 0 or more")
        if self.graded_by and (self.source != "human" or self.limit):
            raise ConfigError("graded_by goes row by row, so it needs source: human, and no limit")


@dataclass(frozen=True)
class Mix:
    ingredients: Mapping[str, Ingredient]
    translator: TranslatorChoice
    encoder: str
    share: tuple[float, float] = (0, 1)  # of the training set
    guarded: Sequence[Corpus] = ()  # dev and test sets, from whose sources nothing is generated

    def texts(self) -> list[Corpus]:
        """What its training set is made from."""
        return [corpus for each in self._used() for corpus in _corpora(each.data, "train")]

    def training_set(self) -> Corpus:
        # A spoilt row no longer shows which share it is of, so such a mix takes its share first.
        first = any(each.source == "faults" for each in self._used())
        if not (corpus := (self if first else replace(self, share=(0, 1))).corpus("train")):
            raise ConfigError("no part of the mix has a training set and a weight above 0")
        return corpus if first else corpus.share(*self.share)

    def corpus(self, split: str) -> Corpus | None:
        """For dev it is small, and made from those of the named sets that have a dev set."""
        parts = [part for each in self._used() for part in self._parts(each, split)]
        return replace(join(parts), name=" + ".join(self.ingredients)) if parts else None

    def _used(self) -> list[Ingredient]:
        return [each for each in self.ingredients.values() if each.weight]

    def _parts(self, own: Ingredient, split: str) -> list[Corpus]:
        corpora = _corpora(own.data, split)
        grades = _corpora(own.graded_by, split) if own.graded_by else []
        if own.graded_by and len(grades) != len(corpora):
            raise ConfigError(f"{own.graded_by} does not have one set for each of {own.data}")
        guarded, share = (self.guarded, self.share) if split == "train" else ((), (0, 1))
        parts = []
        for index, corpus in enumerate(corpora):
            weight = own.weight if split == "train" else _share_for_dev(corpus)
            if own.source == "faults":
                parts.append(own.generated(corpus.share(*share), self.encoder, weight, guarded))
            else:
                labelled = own.label(corpus, self.translator, self.encoder)
                scaled = on_one_scale(labelled, *grades[index : index + 1])
                parts.append(_weighted(scaled, weight).share(*share))
        return parts


def on_one_scale(corpus: Corpus, grades: Corpus | None = None) -> Corpus:
    """Scores on which a flawless translation gets the same, whatever its language and labels.

    A z-score only compares translations of one language pair: the average is nearly flawless in
    one, and nearly useless in another. So each set is anchored at its translations without errors.
    """
    if corpus.scale is None:
        return corpus

    def read() -> list[Segment]:
        segments = list(corpus.read())
        values = _standardised(corpus, segments)
        if grades:
            graded = list(grades.read())
            if difference := _difference(segments, graded):
                raise InputError(f"{grades.name} and {corpus.name} differ in {difference}")
            values = _OF_GRADES * _standardised(grades, graded) + (1 - _OF_GRADES) * values
            values /= values.std() or 1
        flawless = values[list(map(_has_no_error, segments))]
        anchor = flawless.mean() if len(flawless) >= _FEWEST_FLAWLESS else np.quantile(values, _TOP)
        scores = (FLAWLESS + _DEVIATION * (values - anchor)).clip(0, 1).tolist()
        return [
            replace(each, labels=replace(each.labels or Labels(), sentence=score))
            for each, score in zip(segments, scores, strict=True)
        ]

    step = ["one scale", _DEVIATION, _OF_GRADES, grades and grades.fingerprint]
    return corpus.derive(step, read, scale="score", documents=())


def _difference(segments: Sequence[Segment], graded: Sequence[Segment]) -> str | None:
    if len(segments) != len(graded):
        return "length"
    pairs = zip(segments, graded, strict=True)
    same = sum(source_hash(one.source) == source_hash(other.source) for one, other in pairs)
    # A few may differ, since one set may be tokenised and the other not.
    return "their sources, or in their order" if same < len(segments) / 2 else None


def _standardised(corpus: Corpus, segments: Sequence[Segment]) -> NDArray:
    """Turned so that higher is better."""
    values = np.array([(each.labels or Labels()).sentence for each in segments], float)
    if corpus.scale is None or np.isnan(values).any():
        raise InputError(f"{corpus.name}: in a mix, all of a set's segments need a score, or none")
    sign = 1 if SCALES[corpus.scale].higher_is_better else -1
    return sign * (values - values.mean()) / (values.std() or 1)


def _has_no_error(segment: Segment) -> bool:
    labels = segment.labels or Labels()
    return labels.words is not None and not any([*labels.words, *(labels.gaps or ())])


def _weighted(corpus: Corpus, weight: float) -> Corpus:
    return corpus.derive(["weight", weight], lambda: drawn(list(corpus.read()), weight, Random(0)))


def _share_for_dev(corpus: Corpus) -> float:
    return min(1.0, _DEV_ROWS / max(sum(1 for _ in corpus.read()), 1))


def _corpora(name: str, split: str) -> list[Corpus]:
    if name in GROUPS or name in NAMED_SETS:
        return [x for each in GROUPS.get(name, [name]) if (x := load_named(each, split))]
    return Files(path=name).corpora(training=True) if split == "train" else []
