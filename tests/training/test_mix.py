import json
from pathlib import Path

import numpy as np
import pytest
from support import SAMPLE

from selfqe import load
from selfqe.data.corpus import Corpus
from selfqe.errors import InputError
from selfqe.labelling.features import TranslatorChoice
from selfqe.labelling.generated import FLAWLESS
from selfqe.labelling.mix import Ingredient, Mix, on_one_scale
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
    assert load("job/model").manifest.estimator.heads == ["sentence", "words", "gaps", "source"]


def test_a_mix_and_other_data_are_refused_together(selfqe, quick):
    result = selfqe("train", "experiment=ready_made", *quick, "data=sample", "hydra.run.dir=job")
    assert result.status and "a mix names its own data" in result.err
