"""The scales on which sentences are labelled, and how each maps to a score in 0..1."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    name: str
    low: float
    high: float
    worst: float  # what an empty translation gets
    best: float
    _to_score: Callable[[float], float]

    @property
    def higher_is_better(self) -> bool:
        return self.best > self.worst

    def clip(self, value: float) -> float:
        return float(min(max(value, self.low), self.high))

    def errors_in(self, labels: Sequence[float]) -> list[bool]:
        """For each label, whether it says that the translation has an error.

        The list is empty for graded labels such as DA, where a lower grade need not mean an error.
        """
        counts_errors = self.name in ("hter", "mqm") or {*labels} <= {self.worst, self.best}
        return [label != self.best for label in labels] if counts_errors else []

    def out_of_range(self, value: float) -> str:
        others = ", ".join(name for name in SCALES if name != self.name)
        return (
            f"{value:g} is out of range for the scale {self.name}, {self.low:g} to {self.high:g}; "
            f"the other scales are {others}"
        )

    def score(self, value: float) -> float:
        return self._to_score(self.clip(value))


# DA labels are z-scores, and this many standard deviations count as the best or the worst. With
# more, one empty translation would decide a correlation.
_FAR = 5.0


def _squash(z: float) -> float:
    """Nearly the logistic function, but it reaches 0 and 1."""
    return min(max((1 + math.tanh(z / 2) / math.tanh(_FAR / 2)) / 2, 0.0), 1.0)


SCALES = {
    scale.name: scale
    for scale in (
        Scale("hter", 0, 1, 1, 0, lambda hter: 1 - hter),
        Scale("da", -math.inf, math.inf, -_FAR, _FAR, _squash),
        Scale("percent", 0, 100, 0, 100, lambda percent: percent / 100),
        Scale("mqm", -math.inf, 100, 0, 100, lambda mqm: max(mqm, 0) / 100),
        Scale("score", 0, 1, 0, 1, lambda score: score),
    )
}
