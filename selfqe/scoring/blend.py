"""Several scorers of any kind as one: their plain mean, or a weighted sum of their evidence."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from selfqe.errors import ModelError
from selfqe.scales import SCALES
from selfqe.scoring.scorer import Prediction, Scorer
from selfqe.segments import Segment

SENTENCE = "sentence"
HEADS = ("words", "gaps", "source", SENTENCE)
SHORTNESS, COVERAGE = "shortness", "coverage"  # inputs that describe the segment, not its quality
_SHORT = 8  # words, at which shortness is a half
_FARTHEST = 1e-5, 0.999  # probabilities beyond these say nothing more

Members = Sequence[Prediction]  # of one segment


@dataclass(frozen=True)
class WeightedInput:
    """One input, standardised with figures that were stored when the blend was fitted."""

    name: str  # as `inputs` gives it
    weight: float
    centre: float
    spread: float
    # What was learned from a corpus counts only as far as that corpus covers the source: not at
    # all up to the first of these coverages, and fully from the second.
    trust: tuple[float, float] | None = None

    def standardised(self, inputs: Mapping[str, NDArray]) -> NDArray:
        value = (inputs[self.name] - self.centre) / self.spread
        return value * np.interp(inputs[COVERAGE], self.trust, (0, 1)) if self.trust else value


@dataclass(frozen=True)
class Sum:
    """A logistic regression: the score is the probability of OK."""

    intercept: float
    terms: Sequence[WeightedInput]

    def scores(self, inputs: Mapping[str, NDArray]) -> NDArray:
        total = self.intercept + sum(term.weight * term.standardised(inputs) for term in self.terms)
        return (1 + np.tanh(total / 2)) / 2


@dataclass(frozen=True)
class Blend:
    """How members are combined. Whatever it leaves open is their mean."""

    # A sentence value on a scale, as a weighted sum of the members' own. LASSO fits these.
    scale: str | None = None
    weights: Sequence[float] = ()
    intercept: float = 0.0
    sums: dict[str, Sum] = field(default_factory=dict)  # by head

    @property
    def recipe(self) -> dict[str, Any]:
        """For fingerprints, which stored jobs have of blends without sums."""
        return {name: value for name, value in asdict(self).items() if name != "sums" or value}

    def value(self, members: Members, scale: str) -> float:
        values = [value_of(member, scale) for member in members]
        return SCALES[scale].clip(self.intercept + float(np.dot(self.weights, values)))


def value_of(prediction: Prediction, scale: str) -> float:
    return prediction.values.get(scale, prediction.score)


def inputs(members: Members, head: str) -> dict[str, NDArray]:
    """Each is [items of the head], or [1] if it holds for the whole segment.

    A member's are named like `0.score`. Its signals for a head, if any, stand in for its scores.
    """
    found: dict[str, NDArray] = {}
    prefix = f"{head}."
    for index, member in enumerate(members):
        own = {k.removeprefix(prefix): x for k, x in member.signals.items() if k.startswith(prefix)}
        if not own and head == SENTENCE:
            own = {"score": np.array([member.score])}
        elif not own and head in member.tags:
            scores = member.tags[head].astype(np.float64).clip(*_FARTHEST)
            own = {"score": np.log(scores / (1 - scores))}
        found |= {f"{index}.{name}": values for name, values in own.items()}
    words = max(len(member.tags.get("words", ())) for member in members)
    coverages = (member.signals.get("context.coverage") for member in members)
    return found | {
        SHORTNESS: np.array([_SHORT / (_SHORT + words)]),
        COVERAGE: max((each for each in coverages if each is not None), default=np.ones(1)),
    }


class BlendScorer:
    def __init__(self, members: Sequence[Scorer], blend: Blend | None = None) -> None:
        self.members = members
        self.blend = blend or Blend()
        self.key = ", ".join(member.key for member in members)
        self.features = list(dict.fromkeys(name for each in members for name in each.features))
        # A memory stays on the CPU, whatever the others use.
        self.device = min((each.device for each in members), key=lambda x: x.type == "cpu")
        self.encoders = list(dict.fromkeys(x for member in members for x in member.encoders))

    def predict(self, segments: Sequence[Segment]) -> list[Prediction]:
        return list(map(self.combine, self.ask_members(segments)))

    def ask_members(self, segments: Sequence[Segment]) -> list[Members]:
        return list(zip(*(member.predict(segments) for member in self.members), strict=True))

    def combine(self, members: Members) -> Prediction:
        """A head without weights is averaged over the members that have it."""
        blend = self.blend
        tags = _means(member.tags for member in members)
        try:
            tags |= {head: each.scores(inputs(members, head)) for head, each in blend.sums.items()}
        except KeyError as error:
            raise ModelError(f"the blend needs the input {error}, which no member gives") from None
        if SENTENCE in tags:
            return Prediction(float(tags.pop(SENTENCE)[0]), tags)
        if blend.scale:
            values = {blend.scale: blend.value(members, blend.scale)}
        elif all(member.values.keys() == members[0].values.keys() for member in members):
            values = _means(member.values for member in members)
        else:
            values = {}
        score = sum(member.score for member in members) / len(members)
        for scale, value in values.items():
            score = SCALES[scale].score(value)
        values.pop("score", None)
        return Prediction(score, tags, values)


def _means(mappings: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    gathered = defaultdict(list)
    for mapping in mappings:
        for name, value in mapping.items():
            gathered[name].append(value)
    return {name: sum(values) / len(values) for name, values in gathered.items()}
