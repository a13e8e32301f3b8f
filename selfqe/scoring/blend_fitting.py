"""Fitting a blend's few weights to labels, whether people gave them or they were generated."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from selfqe.progress import progress
from selfqe.scales import SCALES
from selfqe.scoring.assessing import at_its_worst, settle_wordless
from selfqe.scoring.blend import (
    COVERAGE,
    HEADS,
    SENTENCE,
    SHORTNESS,
    Blend,
    BlendScorer,
    Members,
    Sum,
    WeightedInput,
    inputs,
)
from selfqe.scoring.model import Model
from selfqe.scoring.thresholds import Scored
from selfqe.scoring.wordless import wordless_score
from selfqe.segments import Labels, Segment

_FOLDS = 5
_CHUNK = 128
# In a refit, the old weights count as much as this many labelled segments.
_SEGMENTS_OF_PRIOR = 50
_CURVATURE = 0.1  # of the loss for one standardised input, roughly


class Example(NamedTuple):
    members: Members
    labels: Labels  # the sentence's is a score: 0..1, and higher is better
    weight: float = 1.0


def ask_members(model: Model, segments: Sequence[Segment]) -> list[Members]:
    assert isinstance(model.scorer, BlendScorer)
    chunks = chunked(progress(segments, "Scoring with each member"), _CHUNK)
    return [members for chunk in chunks for members in model.scorer.ask_members(chunk)]


def is_judged_by_model(model: Model, segment: Segment) -> bool:
    """Not so a segment without words, or one that cannot be read. Rules decide on those."""
    return wordless_score(segment) is None and not model.why_unreadable(segment)


def fit_sum(
    examples: Sequence[Example],
    head: str,
    penalty: float,
    *,
    context: Collection[str] = (),
    trust: Mapping[int, tuple[float, float]] | None = None,
    prior: Sum | None = None,
    member: int | None = None,
) -> Sum | None:
    """None unless a member has the head, and the labels differ.

    The members' inputs get weights of 0 or more, and those of `context` any. `penalty` pulls the
    weights towards those of `prior`, or else towards 0. `trust` is by member, as in
    `WeightedInput`. With `member`, only that one's inputs are used.
    """
    table, good, weights = _table(examples, head)
    names = [name for name in table if name not in (SHORTNESS, COVERAGE)]
    names = [name for name in names if member is None or name.startswith(f"{member}.")]
    if not names or not np.ptp(good):
        return None
    known = {term.name: term for term in prior.terms} if prior else {}
    terms = [
        known.get(name) or _new_term(name, table, good, trust or {}) for name in (*names, *context)
    ]
    columns = np.stack([np.ones(len(good)), *(term.standardised(table) for term in terms)], 1)
    start = np.array([0, *(term.weight for term in terms)])
    # A member with many inputs gets no more say than one with few.
    owners = [term.name.partition(".")[0] for term in terms]
    pull = penalty * np.array([0, *map(owners.count, owners)])
    weights = weights / weights.sum()

    def loss(fitted: NDArray) -> tuple[float, NDArray]:
        logits, moved = columns @ fitted, fitted - start
        value = weights @ (np.logaddexp(0, logits) - good * logits) + pull @ moved**2 / 2
        return value, (weights * (expit(logits) - good)) @ columns + pull * moved

    bounds = [(None, None), *[(0, None)] * len(names), *[(None, None)] * len(context)]
    intercept, *fitted = minimize(loss, start, jac=True, bounds=bounds).x.tolist()
    return Sum(intercept, [replace(x, weight=w) for x, w in zip(terms, fitted, strict=True)])


def can_refit(model: Model) -> bool:
    return isinstance(model.scorer, BlendScorer) and bool(model.scorer.blend.sums)


def refit(model: Model, segments: Sequence[Segment], scale: str) -> Scored:
    """Move a blend's weights towards what people's labels say. Its thresholds are dropped.

    Each prediction returned comes from weights that were fitted without that segment.
    """
    scorer = model.scorer
    assert isinstance(scorer, BlendScorer)
    members, prior = ask_members(model, segments), scorer.blend
    examples = {
        row: Example(members[row], _as_score(segment.labels, scale))
        for row, segment in enumerate(segments)
        if segment.labels and is_judged_by_model(model, segment)
    }
    predictions = {}
    for fold in range(_FOLDS):
        scorer.blend = _refitted(prior, [x for row, x in examples.items() if row % _FOLDS != fold])
        for row in range(fold, len(segments), _FOLDS):
            prediction = settle_wordless(segments[row], scorer.combine(members[row]))
            unreadable = model.why_unreadable(segments[row])
            predictions[row] = at_its_worst(prediction) if unreadable else prediction
    scorer.blend = model.manifest.blend = _refitted(prior, list(examples.values()))
    # Only the thresholds of the heads whose scores have not moved still hold.
    moved = {head for head, new in scorer.blend.sums.items() if new != prior.sums.get(head)}
    moved |= {"segment"} if SENTENCE in moved else set()
    kept = {key: x for key, x in model.thresholds.items() if key.partition(":")[0] not in moved}
    model.manifest.thresholds = {scorer.key: kept}
    model.manifest.origin["weights"] = f"refitted to {len(examples)} labelled segments"
    return [(segment, predictions[row]) for row, segment in enumerate(segments)]


def _refitted(prior: Blend, examples: Sequence[Example]) -> Blend:
    penalty = _CURVATURE * _SEGMENTS_OF_PRIOR / max(len(examples), 1)
    sums = dict(prior.sums)
    for head in HEADS:
        # One segment has many words, so they outweigh the old weights sooner.
        own = penalty if head == SENTENCE else penalty / 5
        context = SHORTNESS, COVERAGE
        if fitted := fit_sum(examples, head, own, context=context, prior=sums.get(head)):
            sums[head] = fitted
    return replace(prior, sums=sums)


def _as_score(labels: Labels, scale: str) -> Labels:
    if labels.sentence is None:
        return labels
    return replace(labels, sentence=SCALES[scale].score(labels.sentence))


def _table(examples: Sequence[Example], head: str) -> tuple[dict[str, NDArray], NDArray, NDArray]:
    """For the N items that have a label: the inputs, the probability of OK, and a weight."""
    rows, goods, weights = [], [], []
    for members, labels, weight in examples:
        if (label := getattr(labels, head)) is not None:
            good = np.array([label]) if head == SENTENCE else 1 - np.asarray(label, float)
            known = ~np.isnan(good)
            own = inputs(members, head).items()
            rows.append({name: np.broadcast_to(x, good.shape)[known] for name, x in own})
            goods.append(good[known])
            weights.append(np.full(known.sum(), weight))
    if not any(map(len, goods)):
        return {}, np.empty(0), np.empty(0)
    table = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    return table, np.concatenate(goods), np.concatenate(weights)


def _new_term(
    name: str, table: Mapping[str, NDArray], good: NDArray, trust: Mapping[int, tuple[float, float]]
) -> WeightedInput:
    """Centred on what is good, so that where coverage is 0 an input says "as usual"."""
    centre = float(np.median(table[name][good == good.max()]))
    own = next((each for index, each in trust.items() if name.startswith(f"{index}.")), None)
    term = WeightedInput(name, 0, centre, 1, own)
    spread = float(term.standardised(table).std())
    return replace(term, spread=spread if spread > 1e-6 else 1.0)
