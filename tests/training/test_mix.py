import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from support import SAMPLE, save_untrained_adapter

from selfqe import load
from selfqe.data.cache import made_once
from selfqe.data.corpus import Corpus
from selfqe.data.stored import store_segments
from selfqe.errors import ConfigError, InputError
from selfqe.files import fingerprint
from selfqe.jobs.entry import compose_job
from selfqe.jobs.inputs import Inputs, check_documents
from selfqe.labelling.features import TranslatorChoice
from selfqe.labelling.generated import FLAWLESS
from selfqe.labelling.helpers import helpers_on
from selfqe.labelling.mix import Ingredient, Mix, on_one_scale
from selfqe.labelling.sources import LabelSource
from selfqe.scoring.manifest import Manifest
from selfqe.segments import Labels, Segment


def judged(scale, values, flawless):
    segments = [
        Segment("a", "b", labels=Labels(value, [float(index >= flawless)]))
        for index, value in enumerate(values)
    ]
    return Corpus(scale, lambda: segments, (), list(values), scale)


def scores(corpus):
    return np.array([each.labels.sentence for each in corpus.read()])


@pytest.fixture
def post_edits(tmp_path):
    sides = ((SAMPLE / f"dev.{x}").read_text("utf-8").splitlines() for x in ("src", "mt", "pe"))
    rows = ["source\ttranslation\tpost_edit", *map("\t".join, zip(*sides, strict=True))]
    (tmp_path / "edits.tsv").write_text("\n".join(rows), "utf-8")
    return tmp_path / "edits.tsv"


def test_a_flawless_translation_scores_the_same_in_a_good_set_and_in_a_poor_one():
    good = scores(on_one_scale(judged("da", [0.3] * 80 + [-1.2] * 20, flawless=80)))
    poor = scores(on_one_scale(judged("hter", [0] * 20 + [0.7] * 80, flawless=20)))
    assert good[0] == pytest.approx(FLAWLESS) == poor[0]
    assert good[-1] < 0.5 and poor[-1] < 0.5


def test_grades_weigh_more_than_a_sets_own_labels():
    own = judged("hter", [0.0] * 20 + [0.2, 0.8] * 10, flawless=20)
    grades = judged("da", [1.0] * 20 + [-1, 0] * 10, flawless=0)
    mixed = scores(on_one_scale(own, grades))
    assert mixed[20] < mixed[21] < mixed[0]
    assert mixed[21] < scores(on_one_scale(judged("da", scores(grades), flawless=20)))[21]
    with pytest.raises(InputError, match="differ in length"):
        scores(on_one_scale(own, judged("da", [0, 1], flawless=0)))


def test_each_source_brings_rows_by_its_weight(post_edits, tiny_bert):
    ingredients = {
        "edits": Ingredient(data=str(post_edits), weight=2.5),
        "faults": Ingredient("faults", data="sample", weight=0.5),
        "unused": Ingredient(data="no such file.tsv", weight=0),
    }
    corpus = Mix(ingredients, TranslatorChoice(), str(tiny_bert)).training_set()
    assert (corpus.scale, len(scores(corpus))) == ("score", 150 + 200)


def test_the_ready_made_recipe_trains_and_can_be_trained_further(selfqe, quick, post_edits):
    mix = [f"mix.judged.data={post_edits}", "mix.judged.graded_by=null", "mix.post_edits.weight=0"]
    small = ["adapter.first_layer=1", "mix.interface.data=sample", *mix]
    selfqe("train", "experiment=ready_made", *quick, *small, "hydra.run.dir=first").json()
    assert (Path("first/model") / "adapter.safetensors").exists()
    result = load("first/model").score(["Save the file."], ["保存文件 speichern"])[0]
    assert [len(x) for x in (result.words, result.gaps, result.source_words)] == [5, 6, 4]

    data = ["data=custom", f"data.path={post_edits}", "encoder=first/model", small[0]]
    selfqe("train", "experiment=after_ready_made", *quick, *data, "hydra.run.dir=next").json()
    first, later = (json.loads(Path(x, "model/selfqe.json").read_text()) for x in ("first", "next"))
    assert first["estimator"]["running_text"] and first["estimator"]["worst_tags"]
    of_post_edits = {"scale": "hter", "heads": ["sentence", "words", "gaps"]}
    assert later["estimator"] == first["estimator"] | of_post_edits


def test_generated_faults_are_a_label_source_by_themselves(selfqe, quick):
    overrides = ["method=estimator", "labels.source=faults", "hydra.run.dir=job"]
    selfqe("train", *quick, *overrides).json()
    manifest = load("job/model").manifest
    assert manifest.estimator.heads == ["sentence", "words", "gaps", "source"]
    forth, back = manifest.origin["languages"]
    assert (forth["source"], back["source"], back["target"]) == ("en", "de", "en")
    assert back["source_words"] == forth["target_words"] != forth["source_words"]


def test_a_mix_and_other_data_are_refused_together(selfqe, quick):
    result = selfqe("train", "experiment=ready_made", *quick, "data=sample", "hydra.run.dir=job")
    assert result.status and "a mix names its own data" in result.err


def test_grades_of_other_rows_are_refused():
    rows = [Segment(f"source {x}", "b", labels=Labels(x / 10)) for x in range(10)]
    own, grades = (Corpus("set", x.copy, (), scale="hter") for x in (rows, rows[::-1]))
    with pytest.raises(InputError, match="in their order"):
        scores(on_one_scale(own, grades))


@pytest.mark.parametrize(
    "keys",
    [
        {"graded_by": "wmt20_da", "limit": 10**6},  # a sample is in another order, however large
        {"graded_by": "wmt20_da", "source": "faults"},
        {"backward": 25},
        {"weight": float("nan")},
    ],
)
def test_a_source_that_cannot_be_what_was_meant_is_refused(keys):
    with pytest.raises(ConfigError):
        Ingredient(data="wmt20", **keys)


def test_each_teacher_labels_its_own_part(tiny_bert, tmp_path):
    corpus = Corpus("", [Segment("Save it.", "Speichern Sie sie.")].copy, (), str(tmp_path))
    teachers = [str(save_untrained_adapter(tmp_path / str(x), tiny_bert, x)) for x in (1, 2)]
    with helpers_on(torch.device("cpu")):
        sources = (LabelSource("teacher", each) for each in teachers)
        labels = [scores(x.label(corpus, TranslatorChoice(), ""))[0] for x in sources]
    own = [next(load(x, device="cpu").predict(corpus.read()))[1].score for x in teachers]
    assert labels == own and own[0] != own[1]


def test_tags_that_were_cached_when_a_mark_split_its_word_are_made_again(ready_made, tmp_path):
    segment = Segment("Open", "Ö_ffnen")
    corpus = Corpus("", [segment].copy, (), str(tmp_path))
    labelled = LabelSource("teacher", str(ready_made)).label(corpus, TranslatorChoice(), "")
    stale = [replace(segment, labels=Labels(0.5, [0.0] * 3))]
    key = f"{fingerprint([labelled.fingerprint, corpus.reading])}-0"
    made_once("labels", key, lambda folder: store_segments(folder / "segments.jsonl", stale))
    assert [len(each.labels.words) for each in labelled.read()] == [1]


@pytest.mark.parametrize("in_a_mix", [False, True])
def test_nothing_is_generated_from_a_source_of_the_benchmark(in_a_mix, quick, post_edits, tmp_path):
    """The file holds the sample's dev set, and one pair more."""
    post_edits.write_text(post_edits.read_text("utf-8") + "\nA zebra\tZebra\tEin Zebra", "utf-8")
    alone = ["labels.source=faults", f"data.path={post_edits}"]
    mixed = [f"+mix.own={{data: '{post_edits}', source: faults}}"]
    overrides = ["method=estimator", "data=custom", "benchmark=sample", *quick]
    job = compose_job("train", [*overrides, *(mixed if in_a_mix else alone)], tmp_path)
    [row] = Inputs(job.settings).set.corpus.read()
    assert "ebra" in row.source + row.translation


def test_a_mix_of_wmt20s_documents_is_not_evaluated_on_wmt19s(tmp_path):
    config = {"data": {"sets": []}, "mix": {"own": {"data": "wmt20_documents"}}}
    benchmark = compose_job("evaluate", ["benchmark=wmt19_documents"], tmp_path).settings.benchmark
    with pytest.raises(ConfigError, match="never mix"):
        check_documents((), [Manifest(origin={"config": config})], benchmark)
