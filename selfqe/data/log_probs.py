"""The glass-box features that need only a translation's token log-probabilities."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from selfqe.data.lines import read_lines
from selfqe.data.numbers import as_number
from selfqe.errors import InputError
from selfqe.segments import MAX_CHARACTERS

# A number written in full is far longer than the token that it belongs to.
_MAX_LINE = 25 * MAX_CHARACTERS
# A system that computes in low precision can print a certain token's as just above 0.
_ROUNDING = 1e-3


def log_prob_features(log_probs: Sequence[float]) -> dict[str, float]:
    """TP, their mean, and Sent-Std, their population standard deviation."""
    mean = fmean(log_probs)
    return {"tp": mean, "sent_std": math.sqrt(fmean((x - mean) ** 2 for x in log_probs))}


def read_log_prob_features(path: Path) -> Iterator[dict[str, float]]:
    """The features of each line, which lists a translation's log-probabilities or is blank."""
    for number, line in enumerate(read_lines(path, _MAX_LINE), 1):
        log_probs = [_parse(field, path, number) for field in line.split()]
        yield log_prob_features(log_probs) if log_probs else {}


def _parse(field: str, path: Path, number: int) -> float:
    value = as_number(field)
    if value is None or not -1e30 < value <= _ROUNDING:  # lower still stands for minus infinity
        problem = f"{field[:30]!r} is not a log-probability, a finite number of at most 0"
        raise InputError.at(path, number, problem)
    return value
