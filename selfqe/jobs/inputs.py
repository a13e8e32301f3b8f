"""What a job reads: its benchmark, and its corpus as tokens."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from selfqe.data.corpus import Corpus, by_reason, join, source_hash
from selfqe.data.named import load_named
from selfqe.data.token_cache import Cleaning, TokenCache
from selfqe.encoding.pieces import PairEncoder
from selfqe.errors import ConfigError
from selfqe.evaluation.splits import Split
from selfqe.jobs.settings import Benchmark, Data, EstimatorMethod, TrainSettings
from selfqe.labelling.features import TranslatorChoice, with_features
from selfqe.labelling.sources import good_pairs, is_judged, with_human_labels
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.pretrained import locate
from selfqe.scoring.manifest import Manifest, manifests_in

log = logging.getLogger(__name__)


def load_benchmark(
    benchmark: Benchmark, features: Sequence[str], translator: TranslatorChoice
) -> dict[str, Split]:
    """Those of `dev` and `test` that there are."""
    splits = {}
    for split in ("dev", "test"):
        parts = [load_named(name, split) for name in benchmark.sets or ()]
        parts += getattr(benchmark, split).corpora(training=False)
        if labelled := [with_human_labels(part) for part in parts if part]:
            splits[split] = Split(with_features(join(labelled), features, translator))
    return splits


def check_documents(sets: Sequence[str], models: Sequence[Manifest], benchmark: Benchmark) -> None:
    """Neither the named `sets`, nor those that `models` were trained on, may hold the test set."""
    earlier = [each.origin["config"]["data"]["sets"] for each in models if "config" in each.origin]
    has_wmt20 = any("wmt20_documents" in each for each in (sets, *earlier))
    if has_wmt20 and "wmt19_documents" in (benchmark.sets or ()):
        raise ConfigError("WMT20's training documents contain WMT19's test set: never mix them")


def corpus_parts(data: Data) -> list[Corpus]:
    named = [corpus for name in data.sets if (corpus := load_named(name, "train"))]
    if not (parts := named + data.files.corpora(training=True)):
        raise ConfigError("no data to train on: set data.source and data.target, or data.path")
    return [part.share(*data.share) for part in parts]


def judged_parts(parts: list[Corpus]) -> list[Corpus]:
    """Those that have human labels. If none has, all, so that each says what it lacks."""
    judged = list(filter(is_judged, parts)) or parts
    for part in parts:
        if part not in judged:
            log.warning("%s has no labels or post-edits, and is left out.", part.name)
    return judged


class Inputs:
    """A training job's inputs. Nothing slow is done until it is asked for."""

    def __init__(self, settings: TrainSettings) -> None:
        self.settings = settings
        method = settings.method
        self.features = method.features if isinstance(method, EstimatorMethod) else []
        check_documents(settings.data.sets, (), settings.benchmark)
        self.parts = corpus_parts(settings.data)
        self.benchmark = load_benchmark(settings.benchmark, self.features, settings.translator)
        self.corpus = self._prepared(self.parts)
        if getattr(method, "linear_fit", None) == "train" and not self.corpus.documents:
            raise ConfigError("method.linear_fit=train needs labelled documents to train on")

    @cached_property
    def earlier(self) -> list[Manifest]:
        """Of the models that this one starts from, or is taught by."""
        return manifests_in([locate(self.settings.encoder), *self.settings.labels.teachers])

    @property
    def leaks_filtered(self) -> bool:
        inherited = (each.origin.get("leaks_filtered", True) for each in self.earlier)
        return self.settings.data.filter_leaks and all(inherited)

    @cached_property
    def encoder(self) -> PairEncoder:
        return load_pair_encoder(self.settings.encoder)

    @cached_property
    def tokens(self) -> TokenCache:
        data = self.settings.data
        check_documents((), self.earlier, self.settings.benchmark)
        for split in self.benchmark.values():  # now, and not after hours of training
            split.check_features(self.features)
        for part in self.parts:
            self.encoder.check_readable(list(islice(part.read(), 1000)))
        guarded = self.benchmark.values() if data.filter_leaks else ()
        cleaning = Cleaning(
            max_tokens=min(data.max_tokens, self.encoder.layout.max_tokens),
            leaks=sorted(
                {source_hash(each.source) for split in guarded for each in split.segments}
            ),
            hold_out="dev" not in self.benchmark,
            labelled=self.settings.method.kind == "estimator",
            features=self.features,
        )
        tokens = TokenCache.of(self.corpus, self.encoder, cleaning)
        dropped = by_reason(tokens.dropped)
        log.info("Training on %s pairs. Left out: %s.", f"{len(tokens):,}", dropped or "none")
        return tokens

    @cached_property
    def dev(self) -> Split:
        """The benchmark's dev set or, without one, a part of the corpus that is held out."""
        if "dev" in self.benchmark:
            return self.benchmark["dev"]
        return Split(self.corpus.derive("held out", self.tokens.held_out, documents=()))

    def _prepared(self, parts: list[Corpus]) -> Corpus:
        settings = self.settings
        if settings.method.kind == "masked_lm":
            return join([good_pairs(part) for part in parts])
        labels = settings.labels
        if labels.source == "human":
            parts = judged_parts(parts)
        if labels.limit:
            labels = replace(labels, limit=-(-labels.limit // len(parts)))
        labelled = join([labels.label(part, settings.translator) for part in parts])
        return with_features(labelled, self.features, settings.translator)
