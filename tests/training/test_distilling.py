import json
from pathlib import Path

import pytest
from support import SAMPLE

from selfqe.data.corpus import source_hash
from selfqe.data.named import load_named
from selfqe.encoding.words import split_words
from selfqe.labelling import sources
from selfqe.labelling.features import TranslatorChoice
from selfqe.labelling.sources import LabelSource
from selfqe.recipes.distilling import Distillation

POST_EDITED = [
    "data=custom",
    f"data.source={SAMPLE}/dev.src",
    f"data.target={SAMPLE}/dev.mt",
    f"data.post_edit={SAMPLE}/dev.pe",
]


def record(stage):
    return json.loads(Path("out", stage, "job.json").read_text())


def test_parallel_text_alone_gives_a_student_with_every_head(selfqe, quick):
    result = selfqe("distil", "-o", "out", *quick, "benchmark=none", "student.seed=7").json()

    assert Path(result["model"]) == Path("out/student/model").resolve()
    assert [record(stage)["config"]["seed"] for stage in ("teacher", "student")] == [42, 7]
    line = selfqe(
        "score", result["model"], "-s", SAMPLE / "dev.src", "-t", SAMPLE / "dev.mt"
    ).json_lines()[0]
    assert all(line[head][0]["tag"] in ("OK", "BAD") for head in ("words", "gaps", "source_words"))
    again = selfqe("distil", "-o", "out", *quick, "benchmark=none", "student.seed=7")
    assert again.json() == result
    assert again.err.count("finished already") == 2


def test_without_mt_the_teacher_never_sees_the_students_sentences(quick, tmp_path):
    shares = [job.settings.data.share for job in Distillation(tmp_path, quick)._jobs()]
    corpus = load_named("sample", "train")
    teachers, students = (
        {source_hash(x.source) for x in corpus.share(*each).read()} for each in shares
    )
    assert students and not teachers & students
    assert len(teachers | students) == 400


def test_post_edits_give_the_student_mt_and_a_last_stage(selfqe, quick):
    result = selfqe("distil", "-o", "out", *quick, *POST_EDITED).json()
    assert result["model"].endswith(str(Path("human", "model")))
    assert record("student")["config"]["labels"]["rewriter"] is None
    assert Path(record("human")["config"]["encoder"]) == Path("out/student/model").resolve()


def test_unlabelled_mt_and_an_ensemble_teach(selfqe, quick, masked_lm, estimator):
    mt = [f"student.data.source={SAMPLE}/test.src", f"student.data.target={SAMPLE}/test.mt"]
    teachers = ["--teacher", masked_lm, "--teacher", estimator]
    result = selfqe(
        "distil",
        "-o",
        "out",
        *teachers,
        *quick,
        *mt,
        "data.filter_leaks=false",
        "student.data.filter_leaks=false",
    ).json()
    assert 60 < result["pairs"] <= 90  # the translations, and up to half as many faults
    assert not Path("out/teacher").exists()


def test_a_slip_in_a_late_stage_is_refused_before_any_training(selfqe, quick):
    assert "student" not in selfqe("distil", "-o", "out", *quick, "student.nope=1").refusal()
    assert not Path("out").exists()


@pytest.mark.parametrize("source", ["teacher", "mlm"])
def test_labels_fit_their_words_and_are_cached(source, masked_lm, monkeypatch):
    choice = LabelSource(source, str(masked_lm), rewriter=str(masked_lm), faults=1.0, limit=80)

    def labelled():
        return list(choice.label(load_named("sample", "train"), TranslatorChoice(), "").read())

    segments = labelled()
    assert len(segments) >= (120 if source == "teacher" else 80)
    assert sum(each.translation != (each.post_edit or each.translation) for each in segments) > 30
    for each in segments:
        assert (
            len(each.labels.words) + 1
            == len(each.labels.gaps)
            == len(split_words(each.translation)) + 1
        )
        assert 0 <= each.labels.sentence <= 1
    monkeypatch.setattr(sources, "load", None)
    assert [each.translation for each in labelled()] == [each.translation for each in segments]


def test_both_synthetic_baselines_and_their_ensemble(selfqe, quick, estimator):
    selfqe("train", "experiment=synthetic_mt", *quick, *POST_EDITED, "hydra.run.dir=mt").json()
    result = selfqe(
        "evaluate", f"model=[mt/model,{estimator}]", "benchmark=sample", "logger=csv",
        "hydra.run.dir=both", "behaviour.pairs=5", f"behaviour.file={SAMPLE}/faults.tsv",
    ).json()  # fmt: skip
    assert {"pearson", "f1_mult", "gaps_mcc"} <= result["test"].keys()
    assert result["behaviour"]["copy"]["pairs"] == 5
    assert result["behaviour"]["file"]["pairs"] == 50
    assert Path("both/model/members/1/heads.safetensors").exists()


def test_synthetic_mt_names_what_it_lacks(selfqe, quick):
    assert "translator.name" in selfqe("train", "experiment=synthetic_mt", *quick).refusal()
