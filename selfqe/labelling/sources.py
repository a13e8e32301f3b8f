"""The sources of an estimator's labels. Each turns a corpus into a labelled one."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from selfqe.data.corpus import Corpus, good_pair, hash_bytes
from selfqe.errors import ConfigError, ModelError
from selfqe.labelling.distilling import teacher_labels, with_faults
from selfqe.labelling.faults.lexicon import MAX_PAIRS
from selfqe.labelling.faults.maker import FaultMaker
from selfqe.labelling.features import TranslatorChoice
from selfqe.labelling.generated import with_generated_faults
from selfqe.labelling.helpers import helper
from selfqe.labelling.human import (
    check_post_edits,
    good_pairs,
    has_post_edits,
    is_labelled,
    with_human_labels,
    with_post_edit_labels,
)
from selfqe.labelling.rewriting import Rates, Rewriter
from selfqe.labelling.shards import WORDS_VERSION, cached_step
from selfqe.models.folders import weights_fingerprint
from selfqe.models.pretrained import locate
from selfqe.scoring.loading import load
from selfqe.scoring.manifest import manifests_in
from selfqe.scoring.masked_lm import MaskedLMScorer
from selfqe.segments import Segment


@dataclass(frozen=True)
class LabelSource:
    source: Literal["human", "teacher", "mt", "mlm", "faults"] = "human"
    teacher: str | list[str] | None = None
    teacher_scoring: str | None = None  # a preset; None is the teacher's own
    rewriter: str | None = None  # the masked LM that proposes words
    rates: Rates = field(default_factory=Rates)
    faults: float = 0.0  # faulty copies for each segment
    limit: int | None = None  # label only a fixed random sample of this size
    backward: float | None = None  # the share of pairs that `faults` turns round; None is half

    def __post_init__(self) -> None:
        if self.backward is not None and not 0 <= self.backward <= 1:
            raise ConfigError(f"backward is a share from 0 to 1, and not {self.backward}")

    @property
    def teachers(self) -> list[Path]:
        names = [self.teacher] if isinstance(self.teacher, str) else self.teacher or []
        return [locate(name) for name in names if self.source == "teacher"]

    def label(
        self,
        corpus: Corpus,
        translator: TranslatorChoice,
        encoder: str,
        guarded: Sequence[Corpus] = (),
    ) -> Corpus:
        if self.source == "faults":
            return self.generated(corpus, encoder, guarded=guarded)
        corpus = _sampled(corpus, self.limit)
        if self.source == "human":
            return with_human_labels(corpus)
        if translator.name is not None and self.source != "mlm":
            corpus = _translated(corpus, translator)
        if self.source == "teacher":
            return self._distilled(corpus)
        if self.source == "mlm":
            corpus = self._rewritten(good_pairs(corpus), every=1)
        elif translator.name is None:
            if not has_post_edits(corpus):
                raise ConfigError("labels.source=mt needs translator.name, or data with post-edits")
            check_post_edits(corpus)
        return with_post_edit_labels(corpus)

    def generated(
        self, corpus: Corpus, encoder: str, weight: float = 1, guarded: Sequence[Corpus] = ()
    ) -> Corpus:
        """Generate faults from all pairs except those whose source is in a `guarded` set.

        Those must be dropped first: once spoilt or turned round, they cannot be recognised.
        """
        backward = 0.5 if self.backward is None else self.backward
        good = good_pairs(_sampled(corpus.without_sources_of(guarded), self.limit))
        return with_generated_faults(good, encoder, weight, backward)

    def _distilled(self, corpus: Corpus) -> Corpus:
        if not (folders := self.teachers):
            raise ConfigError("labels.source=teacher needs labels.teacher, a model folder")
        # Thresholds are left out of the key: calibration changes them, and the labels stay.
        saved = [(asdict(x.scoring), x.blend and x.blend.recipe) for x in manifests_in(folders)]
        recipe = [weights_fingerprint(folders), saved, self.teacher_scoring]
        teacher = partial(
            helper,
            ("teacher", *folders, self.teacher_scoring),  # a mix may have several
            lambda device: load(folders, scoring=self.teacher_scoring, device=device),
        )
        # Good translations alone would teach the student nothing about bad ones.
        inputs = self._rewritten(corpus, 2) if self.rewriter and not is_labelled(corpus) else corpus
        labelled = cached_step(
            inputs,
            "Teaching",
            recipe,
            lambda shard: teacher_labels(teacher(), shard),
            scale="score",
            reading=[inputs.reading, WORDS_VERSION],
        )
        return _with_faults(labelled, corpus, self.faults) if self.faults else labelled

    def _rewritten(self, corpus: Corpus, every: int) -> Corpus:
        if not (name := self.rewriter):
            raise ConfigError("labels.source=mlm needs labels.rewriter, a masked LM")

        def rewriter(device: Any) -> Rewriter:
            scorer = load(name, device=device).scorer
            if not isinstance(scorer, MaskedLMScorer):
                raise ModelError(f"labels.rewriter must be a masked LM, and {name} is not")
            return Rewriter(scorer, self.rates)

        def work(shard: list[Segment]) -> list[Segment]:
            shard[::every] = helper(("rewriter", name, self.rates), rewriter).rewrite(
                shard[::every]
            )
            return shard

        recipe = [weights_fingerprint([locate(name)]), asdict(self.rates), every]
        return cached_step(corpus, "Rewriting", recipe, work)


def _translated(corpus: Corpus, translator: TranslatorChoice) -> Corpus:
    def work(shard: list[Segment]) -> Iterable[Segment]:
        # Without a reference, a right translation would be labelled all wrong: it stays blank.
        outputs = translator.model.translate(
            [segment.source if segment.translation.strip() else "" for segment in shard]
        )
        # The output is raw text, so its reference is split into words as raw text too.
        return (
            replace(
                segment,
                translation=output,
                post_edit=segment.translation,
                pretokenized=False,
                features=None,  # they described another translation
            )
            for segment, output in zip(shard, outputs, strict=True)
        )

    return cached_step(good_pairs(corpus), "Translating", translator.recipe, work)


def _sampled(corpus: Corpus, limit: int | None) -> Corpus:
    def read() -> list[Segment]:
        return heapq.nsmallest(
            limit or 0, corpus.read(), key=lambda s: hash_bytes(s.source.encode(errors="replace"))
        )

    return corpus.derive(["sample", limit], cache(read)) if limit else corpus


def _with_faults(labelled: Corpus, original: Corpus, share: float) -> Corpus:
    @cache
    def maker(language: str | None) -> FaultMaker:
        same = (good_pair(each) or each for each in original.read() if each.language == language)
        return FaultMaker(list(islice(same, MAX_PAIRS)))

    def work(shard: list[Segment]) -> Iterator[Segment]:
        by_language = defaultdict(list)
        for segment in shard:
            by_language[segment.language].append(segment)
        for language, segments in by_language.items():
            yield from with_faults(segments, maker(language), share)

    return cached_step(labelled, "Adding faults", share, work)
