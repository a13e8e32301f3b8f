"""Labelled data as users have it, and what one model hands on to the next."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support import SAMPLE

from selfqe.data.custom import Files
from selfqe.data.named import load_named
from selfqe.errors import ConfigError, InputError
from selfqe.jobs.entry import compose_job
from selfqe.jobs.inputs import Inputs
from selfqe.labelling.behaviour import check_behaviour, make_contrasts
from selfqe.labelling.features import TranslatorChoice
from selfqe.labelling.human import good_pairs, with_human_labels
from selfqe.labelling.sources import LabelSource
from selfqe.recipes.distilling import Distillation
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.settings import ScoringChoice


def files(key, split="dev", **more):
    names = {"source": "src", "target": "mt", **more}
    return [f"{key}.{name}={SAMPLE}/{split}.{suffix}" for name, suffix in names.items()]


def inputs(*overrides):
    return Inputs(compose_job("train", overrides, Path("job")).settings)


def copy_with(model, folder, **changes):
    shutil.copytree(model, folder, dirs_exist_ok=True)
    replace(Manifest.read(model), **changes).write(folder)
    return folder


@pytest.fixture(params=["table", "text"])
def partly_edited(request, tmp_path):
    """The first and the last of three translations have no post-edit."""
    columns = {"source": "One\nTwo\nThree", "target": "Ein\nZwo\nDrie", "post_edit": "\nZwei\n"}
    for name, text in columns.items():
        (tmp_path / name).write_text(text + "\n")
    if request.param == "text":
        return Files(**{name: str(tmp_path / name) for name in columns})
    (tmp_path / "t.csv").write_text("source,mt,pe\nOne,Ein,\nTwo,Zwo,Zwei\nThree,Drie,\n")
    return Files(path=str(tmp_path / "t.csv"))


def test_mt_without_a_post_edit_is_not_taken_for_a_good_translation(partly_edited):
    corpus = good_pairs(*partly_edited.corpora(training=True))
    assert [each.translation for each in corpus.read()] == ["Zwei"]
    assert corpus.skipped == {"without a post-edit": 2}


def test_a_blank_post_edit_is_a_missing_label(partly_edited):
    [corpus] = partly_edited.corpora(training=True)
    with pytest.raises(InputError, match=rf"{corpus.name}, segment \d: its post-edit is blank"):
        with_human_labels(corpus)


def test_a_teachers_saved_scoring_is_in_the_key_of_its_labels(masked_lm, tmp_path):
    def key(**changes):
        teacher = str(copy_with(masked_lm, tmp_path / "teacher", **changes))
        corpus = load_named("sample", "dev")
        return LabelSource("teacher", teacher).label(corpus, TranslatorChoice(), "").fingerprint

    assert key() == key(thresholds={}) != key(scoring=ScoringChoice("thorough"))


def test_a_benchmark_without_the_features_is_refused_before_training(quick):
    with pytest.raises(InputError, match="sample, segment 1, lacks the glass-box features tp"):
        _ = inputs("experiment=synthetic_mlm", *quick, "method.features=[tp]").set.tokens


def test_unfiltered_leaks_are_handed_on(quick, masked_lm, tmp_path):
    leaky = copy_with(masked_lm, tmp_path / "leaky", origin={"leaks_filtered": False})
    student = ["experiment=student", *quick, "labels.rewriter=null"]
    assert inputs(*student, f"labels.teacher={masked_lm}").leaks_filtered
    assert not inputs(*student, f"labels.teacher={leaky}").leaks_filtered
    assert not inputs(f"encoder={leaky}").leaks_filtered


def test_a_model_of_wmt20s_documents_is_not_evaluated_on_wmt19s(selfqe, estimator, tmp_path):
    origin = {"config": {"data": {"sets": ["wmt20_documents"]}}}
    model = copy_with(estimator, tmp_path / "model", origin=origin)
    assert (
        "never mix" in selfqe("evaluate", f"model={model}", "benchmark=wmt19_documents").refusal()
    )


def test_an_evaluation_is_not_reused_for_other_saved_settings(selfqe, masked_lm, tmp_path):
    command = ["evaluate", "model=model", "logger=csv", "hydra.run.dir=job"]
    copy_with(masked_lm, tmp_path / "model")
    selfqe(*command).json()
    copy_with(masked_lm, tmp_path / "model", scoring=ScoringChoice("thorough"))
    assert "other model" in selfqe(*command).refusal()


def test_without_a_dev_figure_the_latest_model_is_kept(selfqe, quick):
    data = ["data=custom", *files("data", "test", scores="hter")]
    dev = files("benchmark.dev", tags="tags")
    result = selfqe("train", "method=estimator", *quick, *data, *dev, "validate_every=2")
    assert result.json()["step"] == 4
    assert "no figure to select on" in result.err


def test_a_linear_fit_on_train_needs_documents(quick):
    with pytest.raises(ConfigError, match="needs labelled documents"):
        inputs("experiment=synthetic_mlm", *quick, "method.linear_fit=train")


def stages(*overrides):
    return {job.folder.name: job.settings for job in Distillation(Path("out"), overrides)._jobs()}


def test_the_human_stage_takes_the_parts_that_have_labels(quick, tiny_bert):
    human = stages(*quick, *files("data", post_edit="pe"))["human"]  # beside the sample's 400
    human = human.model_copy(update={"encoder": tiny_bert})  # no student has been trained
    assert len(list(Inputs(human).set.corpus.read())) == 60


def test_teacher_and_student_divide_the_users_share(quick):
    shares = [each.data.share for each in stages(*quick, "data.share=[0,0.5]").values()]
    assert shares == [(0, 0.4), (0.4, 0.5)]


def test_a_teachers_own_data_says_nothing_of_the_students(quick):
    settings = stages(*quick, "teacher.data=custom", *files("teacher.data", post_edit="pe"))
    assert list(settings) == ["teacher", "student"]
    assert settings["student"].labels.rewriter
    assert settings["student"].labels.rates.delete == 0  # its teacher would call omissions fine
    assert settings["student"].data.share == (0, 1)


def test_the_students_own_mt_is_not_translated_again(quick):
    student = stages(*quick, "translator.name=some/model", *files("student.data"))["student"]
    assert student.translator.name is None


def test_another_experiment_cannot_put_the_student_on_human_labels(quick):
    with pytest.raises(ConfigError, match="needs its teacher"):
        stages(*quick, "student.experiment=estimator_cpu")


def test_the_behaviour_check_gives_the_known_answers_of_simple_scorers():
    contrasts = make_contrasts(list(load_named("sample", "train").read()), 10)
    good = {(one.source, one.translation) for pairs in contrasts.values() for one, _ in pairs}

    def caught(score):
        results = check_behaviour(contrasts, lambda segments: list(map(score, segments)))
        return {kind: each["caught"] for kind, each in results.items()}

    assert set(caught(lambda x: (x.source, x.translation) in good).values()) == {1}
    assert set(caught(lambda x: 0.5).values()) == {0}  # a tie is a miss
    by_length = caught(lambda x: len(x.translation))
    assert [by_length[kind] for kind in ("halved", "added", "repeated")] == [1, 0, 0]


def test_a_behaviour_file_needs_its_good_translations(selfqe, masked_lm):
    Path("f.jsonl").write_text(json.dumps({"source": "One", "good": "", "faulty": "Zwei"}))
    result = selfqe("evaluate", f"model={masked_lm}", "logger=csv", "behaviour.file=f.jsonl")
    assert "the good translation is blank" in result.refusal()
