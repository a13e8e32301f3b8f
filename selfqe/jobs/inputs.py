"""What a job reads: its benchmark, and its corpus as tokens."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from selfqe.data.cache import made_once
from selfqe.data.corpus import Corpus, join
from selfqe.data.named import load_named
from selfqe.errors import ConfigError
from selfqe.evaluation.holding_out import split_by_source
from selfqe.evaluation.splits import Split
from selfqe.evaluation.training_set import TrainingSet
from selfqe.files import read_json, write_json
from selfqe.jobs.settings import Benchmark, Data, TrainSettings
from selfqe.labelling.features import TranslatorChoice, with_features
from selfqe.labelling.human import good_pairs, is_labelled, with_human_labels
from selfqe.labelling.mix import Mix
from selfqe.models.pretrained import locate
from selfqe.scoring.languages import summarise_languages, the_other_way
from selfqe.scoring.manifest import Manifest, manifests_in
from selfqe.training.methods import reads_running_text

log = logging.getLogger(__name__)


def load_benchmark(
    benchmark: Benchmark, features: Sequence[str], translator: TranslatorChoice
) -> dict[str, Split]:
    """The `dev` and `test` sets, by name. Either may be missing."""
    splits = {}
    for split in ("dev", "test"):
        parts = [load_named(name, split) for name in benchmark.sets or ()]
        parts += getattr(benchmark, split).corpora(training=False)
        if labelled := [with_human_labels(part) for part in parts if part]:
            splits[split] = Split(with_features(join(labelled), features, translator))
    return splits


def check_documents(sets: Sequence[str], models: Sequence[Manifest], benchmark: Benchmark) -> None:
    """Neither the named `sets`, nor those that `models` were trained on, may hold the test set."""
    earlier = [
        x for each in models if "config" in each.origin for x in _sets(each.origin["config"])
    ]
    if "wmt20_documents" in (*sets, *earlier) and "wmt19_documents" in (benchmark.sets or ()):
        raise ConfigError("WMT20's training documents contain WMT19's test set: never mix them")


def _sets(config: Mapping[str, Any]) -> list[str]:
    mix = (config.get("mix") or {}).values()
    return [*config["data"]["sets"], *(each["data"] for each in mix if each.get("weight", 1))]


def corpus_parts(data: Data) -> list[Corpus]:
    named = [corpus for name in data.sets if (corpus := load_named(name, "train"))]
    if not (parts := named + data.files.corpora(training=True)):
        raise ConfigError("no data to train on: set data.source and data.target, or data.path")
    return [part.share(*data.share) for part in parts]


def labelled_parts(parts: list[Corpus]) -> list[Corpus]:
    """The parts with labels or post-edits. If there are none, all, so that the error names one."""
    judged = list(filter(is_labelled, parts)) or parts
    for part in parts:
        if part not in judged:
            log.warning("%s has no labels or post-edits, and is left out.", part.name)
    return judged


def _languages(corpus: Corpus) -> list[dict[str, Any]]:
    def summarise(folder: Path) -> None:
        write_json(folder / "languages.json", summarise_languages(islice(corpus.read(), 100_000)))

    return read_json(made_once("languages", corpus.cache_key, summarise) / "languages.json")


class Inputs:
    """A training job's inputs. Nothing slow is done until it is asked for."""

    def __init__(self, settings: TrainSettings) -> None:
        self.settings = settings
        method, data = settings.method, settings.data
        check_documents(settings.data.sets, (), settings.benchmark)
        mix = self._mix()
        parts = mix.texts() if mix else corpus_parts(data)
        benchmark = load_benchmark(settings.benchmark, method.features, settings.translator)
        guarded = [split.corpus for split in benchmark.values() if data.filter_leaks]
        if mix and "dev" not in benchmark and (dev := mix.corpus("dev")):
            benchmark["dev"] = Split(self._with_features(dev))

        def without(sets: Sequence[Corpus]) -> Corpus:
            if mix:
                return self._with_features(replace(mix, guarded=sets).training_set())
            return self._prepared(parts, sets)

        if "dev" not in benchmark and self._generates_faults:
            # Hold sources out first: a row that is spoilt or turned round no longer shows its own.
            held_out, rest = split_by_source(
                [x.share(*data.share) for x in parts] if mix else parts
            )
            benchmark["dev"] = Split(without([*guarded, *rest]).without_sources_of(rest))
            corpus = without([*guarded, *held_out]).without_sources_of(held_out)
        else:
            corpus = without(guarded)
        self.set = TrainingSet(
            corpus,
            parts,
            benchmark,
            settings.encoder,
            labelled=method.kind == "estimator",
            features=method.features,
            filter_leaks=data.filter_leaks,
            max_tokens=data.max_tokens,
            running_text=reads_running_text(method, settings.encoder),
        )
        if getattr(method, "linear_fit", None) == "train" and not self.set.corpus.documents:
            raise ConfigError("method.linear_fit=train needs labelled documents to train on")

    @cached_property
    def earlier(self) -> list[Manifest]:
        """The manifests of the models that this one starts from, or is taught by."""
        teachers = [folder for each in self.settings.label_sources for folder in each.teachers]
        return manifests_in([locate(self.settings.encoder), *teachers])

    @property
    def languages(self) -> list[dict[str, Any]]:
        """The language pairs that this model learns, and those that the earlier ones knew."""
        inherited = [each for model in self.earlier for each in model.origin.get("languages", ())]
        own = [each for part in self.set.parts for each in _languages(part)]
        turns = any(x.source == "faults" and x.backward != 0 for x in self.settings.label_sources)
        return inherited + own + [the_other_way(each) for each in own if turns]

    @property
    def leaks_filtered(self) -> bool:
        inherited = (each.origin.get("leaks_filtered", True) for each in self.earlier)
        return self.settings.data.filter_leaks and all(inherited)

    @property
    def _generates_faults(self) -> bool:
        is_estimator = self.settings.method.kind == "estimator"
        return is_estimator and any(x.source == "faults" for x in self.settings.label_sources)

    def _mix(self) -> Mix | None:
        settings, data = self.settings, self.settings.data
        if not settings.mix:
            return None
        if data.sets or data.files.corpora(training=True):
            raise ConfigError("a mix names its own data: set data=custom, and no files")
        check_documents([each.data for each in settings.mix.values()], (), settings.benchmark)
        return Mix(settings.mix, settings.translator, settings.encoder, data.share)

    def _with_features(self, corpus: Corpus) -> Corpus:
        return with_features(corpus, self.settings.method.features, self.settings.translator)

    def _prepared(self, parts: list[Corpus], guarded: Sequence[Corpus]) -> Corpus:
        settings = self.settings
        if settings.method.kind != "estimator":
            return join([good_pairs(part) for part in parts])
        labels = settings.labels
        if labels.source == "human":
            parts = labelled_parts(parts)
        if labels.limit:
            labels = replace(labels, limit=-(-labels.limit // len(parts)))
        labelled = [labels.label(x, settings.translator, settings.encoder, guarded) for x in parts]
        return self._with_features(join(labelled))
