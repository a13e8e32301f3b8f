import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support import SAMPLE

import selfqe as api
from selfqe.configs import shipped
from selfqe.jobs.entry import compose_job

FILES = ["data=custom", f"data.source={SAMPLE}/dev.src", f"data.target={SAMPLE}/dev.mt"]
EXPERIMENTS = sorted(path.stem for path in (shipped("configs") / "experiment").glob("*.yaml"))


def manifest(job="job"):
    return json.loads(Path(job, "model", "selfqe.json").read_text())


@pytest.fixture
def train(selfqe, quick):
    def run(*overrides, job="job"):
        return selfqe("train", "method=estimator", *quick, *overrides, f"hydra.run.dir={job}")

    return run


@pytest.mark.parametrize(
    ("labels", "heads"),
    [
        (f"data.scores={SAMPLE}/dev.hter", ["sentence"]),
        (f"data.tags={SAMPLE}/dev.tags", ["words", "gaps"]),
        (f"data.post_edit={SAMPLE}/dev.pe", ["sentence", "words", "gaps"]),
        (
            f"data.scores={SAMPLE}/dev.hter|data.post_edit={SAMPLE}/dev.pe",
            ["sentence", "words", "gaps"],
        ),
    ],
)
def test_the_labels_decide_the_heads(train, labels, heads):
    train(*FILES, *labels.split("|")).json()
    assert manifest()["estimator"]["heads"] == heads
    assert set(manifest()["thresholds"]["one pass"]) <= set(heads)


def test_an_estimator_learns_its_training_set(train):
    overrides = ["benchmark=sample", "data.filter_leaks=false", "optimizer.lr=1e-2", "dropout=0"]
    result = train(
        *FILES, f"data.post_edit={SAMPLE}/dev.pe", *overrides, "trainer.max_steps=120"
    ).json()
    assert result["dev"]["pearson"] > 0.8
    assert result["dev"]["mcc"] > 0.8
    assert "leaks:unfiltered" in result["signature"]


def test_a_job_can_keep_fewer_layers(train):
    train(*FILES, f"data.tags={SAMPLE}/dev.tags", "encoder_layers=1").json()
    assert json.loads(Path("job/model/config.json").read_text())["num_hidden_layers"] == 1
    assert not any(".layer.1." in name for name in load_file("job/model/model.safetensors"))
    assert 0 <= api.load("job").score(["Save it."], ["Speichern."])[0].score <= 1


def test_a_frozen_encoder_stays_as_it_was(train, tiny_bert):
    train(*FILES, f"data.tags={SAMPLE}/dev.tags", "optimizer.freeze_steps=4").json()
    before, after = (
        load_file(tiny_bert / "model.safetensors"),
        load_file("job/model/model.safetensors"),
    )
    assert all(torch.equal(weights, before[f"bert.{name}"]) for name, weights in after.items())


def test_an_estimators_weights_do_not_depend_on_the_split(train):
    exact = [
        *FILES,
        f"data.post_edit={SAMPLE}/dev.pe",
        "dropout=0",
        "method.dropout=0",
        "trainer.precision=32",
    ]
    for size in (8, 3):
        train(*exact, f"micro_batch_size={size}", job=size).json()
    torch.testing.assert_close(*(load_file(f"{size}/model/heads.safetensors") for size in (8, 3)))


def test_a_later_stage_starts_from_the_earlier_ones_heads(train, estimator):
    still = ["optimizer.lr=1e-12", "optimizer.head_lr=null", f"encoder={estimator}"]
    train(*FILES, f"data.tags={SAMPLE}/dev.tags", *still).json()
    before, after = (load_file(Path(x, "heads.safetensors")) for x in (estimator, "job/model"))
    torch.testing.assert_close(after["taggers.words.weight"], before["taggers.words.weight"])


def test_glass_box_features_are_standardised_used_and_needed(train, selfqe):
    rng = np.random.default_rng(0)
    hints = rng.normal(50, 10, 400)
    sides = [(SAMPLE / name).read_text("utf-8").splitlines() for name in ("train.src", "train.pe")]
    rows = [
        json.dumps({"source": source, "mt": mt, "hint": hint, "z": (hint - 50) / 10})
        for source, mt, hint in zip(*sides, hints, strict=True)
    ]
    Path("table.jsonl").write_text("\n".join(rows))
    table = ["data=custom", "data.path=table.jsonl", "data.scale=da", "data.read.label_column=z"]
    features = ["data.read.feature_columns=[hint]", "method.features=[hint]"]
    result = train(
        *table, *features, "optimizer.head_lr=1e-2", "method.hidden_size=8", "trainer.max_steps=40"
    ).json()

    assert result["dev"]["pearson"] > 0.9
    assert result["features"]["dev"]["hint"] == pytest.approx(1)
    assert load_file("job/model/heads.safetensors")["features.mean"].item() == pytest.approx(
        50, abs=2
    )
    assert "da" in selfqe("score", "job", "-i", "table.jsonl").json_lines()[0]
    with pytest.raises(api.SelfQEError, match="features hint"):
        api.load("job").score(["a"], ["b"])


def test_what_the_data_cannot_teach_is_refused(train):
    assert "no labels" in train(*FILES).refusal()
    assert (
        "source head"
        in train(*FILES, f"data.tags={SAMPLE}/dev.tags", "method.heads=[source]").refusal()
    )


def write_documents(folder, split):
    """Three segments to a document, with a span on each bad word of the sample."""
    from selfqe.data.named import load_named
    from selfqe.encoding.words import word_spans
    from selfqe.spans import mqm

    segments = list(load_named("sample", split).read())
    for start in range(0, len(segments), 3):
        document, own = folder / f"doc{start}", segments[start : start + 3]
        rows = [
            f"{index}\t{begin}\t{end - begin}\tminor"
            for index, each in enumerate(own)
            for (begin, end), bad in zip(
                word_spans(each.translation), each.labels.words, strict=True
            )
            if bad
        ]
        document.mkdir(parents=True)
        for name, lines in {
            "source.segments": [each.source for each in own],
            "mt.segments": [each.translation for each in own],
            "annotations.tsv": rows,
            "total_words": ["30"],
            "document_mqm": [str(mqm(["minor"] * len(rows), 30))],
        }.items():
            (document / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return folder


@pytest.mark.parametrize(("experiment", "fit"), [("kiwi_doc", "train"), ("kiwi_doc_iob", "dev")])
def test_document_systems_report_what_their_files_score(train, selfqe, tmp_path, experiment, fit):
    one, other = (write_documents(tmp_path / split, split) for split in ("dev", "test"))
    data = ["data=custom", f"data.documents={one}", "data.filter_leaks=false"]
    sets = [f"benchmark.dev.documents={one}", f"benchmark.test.documents={other}"]
    learning = ["optimizer.lr=1e-2", "trainer.max_steps=40", f"method.linear_fit={fit}"]
    test = train(f"experiment={experiment}", *data, *sets, *learning).json()["test"]

    assert all(
        test[f"mqm_{name}_pearson"] is not None for name in ("direct", "regression", "linear")
    )
    selfqe("score", "job", "-i", other, "-o", "out.mqm", "-o", "out.annotations")
    files = ["--scores", "out.mqm", "--annotations", "out.annotations"]
    measured = selfqe("metrics", *files, "--gold-documents", other).json()
    assert measured["annotation_f1"] == pytest.approx(test["annotation_f1"], abs=0.02)
    assert measured["pearson"] == pytest.approx(
        test[f"mqm_{manifest()['document_score']}_pearson"], abs=0.02
    )


def test_wmt20_documents_are_never_tested_on_wmt19s(train):
    assert "never mix" in train("data=wmt20_documents", "benchmark=wmt19_documents").refusal()


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_every_experiment_composes(experiment, tmp_path):
    settings = compose_job(
        "train", [f"experiment={experiment}", "labels.teacher=t"], tmp_path
    ).settings
    assert (settings.method.kind == "masked_lm") == (experiment in ("best", "cpu", "demo", "paper"))


@pytest.mark.parametrize("method", ["estimator", "memory"])
def test_experiment_cpu_suits_other_methods_too(method, tmp_path):
    settings = compose_job("train", ["experiment=cpu", f"method={method}"], tmp_path).settings
    assert (settings.method.kind, settings.batch_size) == (method, 16)


def test_kiwi_takes_the_published_settings_of_its_pair(tmp_path):
    settings = compose_job(
        "train", ["experiment=kiwi_glass_box", "data=wmt20_da_et_en"], tmp_path
    ).settings
    assert (settings.method.hidden_size, settings.optimizer.lr) == (500, 7e-6)
    assert (settings.optimizer.warmup_steps, settings.optimizer.freeze_steps) == (655, 3935)
    assert settings.benchmark.sets == ["wmt20_da_et_en"]
    assert settings.method.features == ["tp", "sent_std"]
