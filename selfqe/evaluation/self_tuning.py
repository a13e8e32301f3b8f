"""A blend's weights without labels, from a trial of good pairs and generated faults."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from selfqe.encoding.words import split_words
from selfqe.errors import InputError
from selfqe.evaluation.default_thresholds import set_thresholds_from
from selfqe.labelling.trial import Case
from selfqe.scoring.blend import (
    COVERAGE,
    HEADS,
    SENTENCE,
    SHORTNESS,
    Blend,
    BlendScorer,
    Members,
    Sum,
    inputs,
)
from selfqe.scoring.blend_fitting import Example, ask_members, fit_sum, is_judged_by_model
from selfqe.scoring.masked_lm import MaskedLMScorer
from selfqe.scoring.memory import MemoryScorer
from selfqe.scoring.model import Model
from selfqe.segments import Labels, Segment

# Generated faults are only like real ones: a masked LM finds nearly all, and would leave the other
# members no weight. So each is first fitted alone, and the joint fit stays close to that.
_SENTENCE_PENALTY, _TAG_PENALTY, _JOINT_PENALTY = 0.03, 0.003, 0.1
# A member that was trained on such faults seems better still, so its share of the weight is capped.
# That is for sentences. Short strings give the others little to count or align, and it is the best.
_USUAL_WORDS, _MOST_IF_REHEARSED = (6, 12), (1, 1 / 3)
_FAULT_WEIGHT = 0.03  # among words, where one wholly wrong sentence would outvote many slips
_OMISSION_WEIGHT = 2  # beside a masked LM, which finds every other fault and would hide these
# A source that the corpus covers less than all but this share of its own is of another kind of
# text. Its words would be flagged just for being new, so trust fades over this much coverage.
# A masked LM knows the language from before, and so still helps where counts no longer do.
_STRANGE_SHARE = {MemoryScorer: 0.1, MaskedLMScorer: 0.05}
_FADING = 0.1
_UNREADABLE = "too few of the pairs have words that the models can read"


def tune_blend(model: Model, trial: Sequence[Case], rehearsed: int | None = None) -> None:
    """Fit a blend's weights, and then its thresholds.

    `rehearsed` is the place of a member that was trained on the trial's kinds of fault.
    """
    scorer = model.scorer
    assert isinstance(scorer, BlendScorer)
    trial = [case for case in trial if is_judged_by_model(model, case.segment)]
    if not trial:
        raise InputError(_UNREADABLE)
    members = ask_members(model, [case.segment for case in trial])
    fading = _fading(scorer, trial, members)
    has_masked_lm = any(isinstance(each, MaskedLMScorer) for each in scorer.members)
    sums = {}
    for head in HEADS:
        examples = [
            Example(own, _as_score(case.segment), _weight(case, head, has_masked_lm))
            for case, own in zip(trial, members, strict=True)
        ]
        trust = dict.fromkeys(fading, (0.0, 1.0)) if head == SENTENCE else fading
        if fitted := _fit(examples, head, trust, len(scorer.members)):
            sums[head] = (
                fitted if rehearsed is None else _capped(fitted, rehearsed, _cap_for(trial))
            )
    if SENTENCE not in sums:
        raise InputError(_UNREADABLE)
    scorer.blend = model.manifest.blend = Blend(sums=sums)
    model.manifest.origin["weights"] = "fitted to generated faults"
    set_thresholds_from(model, list(zip(trial, map(scorer.combine, members), strict=True)))


def _weight(case: Case, head: str, has_masked_lm: bool) -> float:
    if case.kind != "fault":
        return 1
    if head == "words":
        return _FAULT_WEIGHT
    is_omission = 1 not in (getattr(case.segment.labels, "words", None) or ())
    return _OMISSION_WEIGHT if head == SENTENCE and has_masked_lm and is_omission else 1


def _fading(
    scorer: BlendScorer, trial: Sequence[Case], members: Sequence[Members]
) -> dict[int, tuple[float, float]]:
    """For each member that learned from the corpus, the coverages between which trust fades."""
    coverages = [inputs(own, "words")[COVERAGE][0] for own in members]
    by_character = np.repeat(coverages, [len(case.segment.translation) for case in trial])
    shares = (_STRANGE_SHARE.get(type(member)) for member in scorer.members)
    usual = {at: float(np.quantile(by_character, x)) for at, x in enumerate(shares) if x}
    return {at: (coverage - _FADING, coverage) for at, coverage in usual.items()}


def _fit(
    examples: Sequence[Example], head: str, trust: Mapping[int, tuple[float, float]], members: int
) -> Sum | None:
    penalty = _SENTENCE_PENALTY if head == SENTENCE else _TAG_PENALTY
    fits = (fit_sum(examples, head, penalty, trust=trust, member=x) for x in range(members))
    alone = list(filter(None, fits))
    # The members partly tell the same, so their evidence does not simply add up.
    terms = [replace(x, weight=x.weight / len(alone) ** 0.5) for own in alone for x in own.terms]
    context = [SHORTNESS] if head == "words" else []
    return fit_sum(examples, head, _JOINT_PENALTY, context=context, prior=Sum(0, terms))


def _cap_for(trial: Sequence[Case]) -> float:
    words = [len(split_words(x.source, x.pretokenized)) for x, kind in trial if kind == "good"]
    return float(np.interp(np.median(words or [0]), _USUAL_WORDS, _MOST_IF_REHEARSED))


def _capped(fitted: Sum, member: int, most: float) -> Sum:
    """What the member has above its share goes to the others, in proportion to what they have."""
    evidence = [term for term in fitted.terms if term.name != SHORTNESS]
    own = [term for term in evidence if term.name.startswith(f"{member}.")]
    total = sum(term.weight for term in evidence)
    share = sum(term.weight for term in own) / total if total else 0
    if not most < share < 1:  # at 1, no other member is of any use
        return fitted
    factors = {term.name: (1 - most) / (1 - share) for term in evidence}
    factors |= {term.name: most / share for term in own}
    terms = [replace(x, weight=x.weight * factors.get(x.name, 1)) for x in fitted.terms]
    return replace(fitted, terms=terms)


def _as_score(segment: Segment) -> Labels:
    """The root makes one wrong word in a long sentence matter."""
    labels = segment.labels or Labels()
    return replace(labels, sentence=1 - (labels.sentence or 0) ** 0.5)
