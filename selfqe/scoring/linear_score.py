"""A document's MQM as a regression on its features, and the search for the best of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from selfqe.errors import InputError, ModelError

Features = Mapping[str, float]

_FOLDS = 5
_FEWEST_DOCUMENTS = 3  # one for each level of cross-validation to hold out, and one to fit


@dataclass(frozen=True, slots=True)
class LinearScore:
    """A document's MQM as a weighted sum of its features."""

    features: list[str]
    weights: list[float]
    intercept: float

    def predict(self, features: Features) -> float:
        if missing := [name for name in self.features if name not in features]:
            raise ModelError(f"the linear document score needs {', '.join(missing)}")
        values = [features[name] for name in self.features]
        return float(np.clip(self.intercept + np.dot(self.weights, values), 0, 100))


def fit_linear(
    dev_features: Sequence[Features],
    dev_mqm: Sequence[float],
    *,
    train_features: Sequence[Features] | None = None,
    train_mqm: Sequence[float] | None = None,
    candidates: Sequence[str],
) -> tuple[LinearScore, list[float]]:
    """The regression on the best subset of the candidates, and its predictions for dev.

    Given training documents, it is fitted on them and the subset is chosen on dev, as in the
    paper; a model is too sure of what it was trained on, so that overfits. Without them, both
    are done on dev by cross-validation, and each dev prediction comes from a search and a fit
    that did not see its document. Candidates that some document lacks are passed over.
    """
    rows = [*dev_features, *(train_features or [])]
    names = [name for name in candidates if all(name in row for row in rows)]
    if not names:
        raise ModelError(f"the model gives none of the document features {', '.join(candidates)}")
    dev = _Table.of(dev_features, dev_mqm, names)
    if train_features is None:
        score = _search_by_folds(dev)
        predictions = _out_of_fold(_search_by_folds, dev)
    else:
        train = _Table.of(train_features, train_mqm or [], names)
        score = _search(train, dev, lambda subset: dev.predict(_fit(train, subset)))
        predictions = dev.predict(score)
    return score, predictions.tolist()


class _Table(NamedTuple):
    """Labelled documents."""

    columns: dict[str, np.ndarray]  # by feature, [documents]
    gold: np.ndarray  # [documents]

    @classmethod
    def of(cls, rows: Sequence[Features], gold: Sequence[float], names: list[str]) -> "_Table":
        if len(rows) != len(gold) or len(rows) < _FEWEST_DOCUMENTS:
            raise InputError(
                f"the linear document score needs at least {_FEWEST_DOCUMENTS} documents, each "
                f"with its MQM, not {len(rows)} documents and {len(gold)} scores"
            )
        return cls({name: np.array([row[name] for row in rows]) for name in names}, np.array(gold))

    def take(self, rows: np.ndarray) -> "_Table":
        return _Table(
            {name: column[rows] for name, column in self.columns.items()}, self.gold[rows]
        )

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        return np.column_stack([self.columns[name] for name in names])

    def predict(self, score: LinearScore) -> np.ndarray:
        return np.clip(self.matrix(score.features) @ score.weights + score.intercept, 0, 100)


def _fit(table: _Table, subset: Sequence[str]) -> LinearScore:
    """Least squares. Not scikit-learn's, whose checks would dominate these thousands of fits."""
    values = table.matrix(subset)  # [documents, features]
    centre, mean = values.mean(0), table.gold.mean()
    # A constant column is zeroed outright: what rounding leaves of it would get a huge weight.
    centred = (values - centre) * (np.ptp(values, axis=0) > 1e-9)
    weights = np.linalg.lstsq(centred, table.gold - mean)[0]
    return LinearScore(list(subset), weights.tolist(), float(mean - centre @ weights))


def _search(
    train: _Table, dev: _Table, predict_dev: Callable[[Sequence[str]], np.ndarray]
) -> LinearScore:
    """Fit the subset with the best dev Pearson, and of equal ones the smallest."""
    names = list(train.columns)
    subsets = (subset for size in range(len(names)) for subset in combinations(names, size + 1))
    return _fit(
        train, max(subsets, key=lambda subset: _rounded_pearson(predict_dev(subset), dev.gold))
    )


def _search_by_folds(table: _Table) -> LinearScore:
    return _search(table, table, lambda subset: _out_of_fold(partial(_fit, subset=subset), table))


def _out_of_fold(fit: Callable[[_Table], LinearScore], table: _Table) -> np.ndarray:
    folds = np.arange(len(table.gold)) % _FOLDS
    predictions = np.empty(len(folds))
    for fold in range(folds.max() + 1):
        held = folds == fold
        predictions[held] = table.take(held).predict(fit(table.take(~held)))
    return predictions


def _rounded_pearson(predictions: np.ndarray, gold: np.ndarray) -> float:
    """Pearson's r, rounded so that no feature gets in on rounding error. Undefined is worst."""
    if np.ptp(predictions) == 0 or np.ptp(gold) == 0:
        return -math.inf
    return round(np.corrcoef(predictions, gold)[0, 1], 9)
