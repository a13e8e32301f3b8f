"""`translator.name` and `--translator`, from the command line."""

import json
from pathlib import Path

import pytest
from support import SAMPLE

import selfqe as api
from selfqe.data.custom import Files
from selfqe.labelling.features import TranslatorChoice, TranslatorOnDevice
from selfqe.labelling.glass_box import compute_features
from selfqe.labelling.sources import LabelSource
from selfqe.segments import Segment


@pytest.fixture
def translator(tiny_translator, monkeypatch):
    """The folder of a tiny T5 that is long enough for the sample."""
    monkeypatch.setattr("selfqe.metrics.significance.RESAMPLES", 50)
    made = tiny_translator()
    made.tokenizer.model_max_length = 128
    made.tokenizer.save_pretrained(made.name)
    return made.name


@pytest.fixture
def pairs(selfqe):
    verbs, nouns = ("open", "close", "save"), ("the file", "a window", "files now", "the window")
    Path("a.en").write_text("".join(f"{verb} {noun}\n" for verb in verbs for noun in nouns))
    Path("a.de").write_text("\n" + "die datei öffnen\n" * 11)
    Path("a.lp").write_text("-1 -2\n" * 12)
    return ["data=custom", "data.source=a.en", "data.target=a.de"]


def test_synthetic_mt_learns_from_the_translators_output(selfqe, quick, translator, pairs):
    choice = TranslatorChoice(translator)
    [corpus] = Files("a.en", "a.de", log_probs="a.lp").corpora(training=True)
    blank, *segments = LabelSource("mt").label(corpus, choice, "").read()

    outputs = choice.model.translate([each.source for each in (blank, *segments)])
    assert [each.translation for each in segments] == outputs[1:]
    assert {(each.post_edit, each.features) for each in segments} == {("die datei öffnen", None)}
    assert outputs[0] and not blank.translation  # it has no reference to be labelled by
    overrides = [*quick, *pairs, f"translator.name={translator}", "benchmark=sample"]
    result = selfqe("train", "experiment=synthetic_mt", *overrides).json()
    assert result["pairs"] == sum(bool(each.translation) for each in segments)


def test_the_translators_search_settings_are_in_its_key(translator):
    before = TranslatorChoice(translator).recipe
    path = Path(translator, "generation_config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"num_beams": 2}))
    assert TranslatorChoice(translator).recipe != before


def test_a_glass_box_model_trains_evaluates_and_scores_by_a_translator(selfqe, quick, translator):
    names, named = ["tp", "softmax_ent"], f"translator.name={translator}"
    features = ["method.features=[tp,softmax_ent]", "labels.limit=40", named]
    trained = selfqe("train", "experiment=synthetic_mlm", *quick, *features, "hydra.run.dir=job")
    assert list(trained.json()["features"]["test"]) == names

    evaluate = ["evaluate", "model=job", "logger=csv"]
    evaluated = selfqe(*evaluate, named, "behaviour.pairs=2").json()
    assert evaluated["test"]["pearson"] == pytest.approx(trained.json()["test"]["pearson"])
    assert evaluated["behaviour"]["copy"]["pairs"] == 2
    assert "features tp, softmax_ent" in selfqe(*evaluate).refusal()

    paths = SAMPLE / "test.src", SAMPLE / "test.mt"
    score = ["score", "job", "-s", paths[0], "-t", paths[1]]
    lines = selfqe(*score, "--translator", translator).json_lines()
    texts = [path.read_text("utf-8").splitlines() for path in paths]
    values = compute_features(TranslatorChoice(translator).model, list(map(Segment, *texts)), names)
    expected = [each.score for each in api.load("job").score(*texts, features=values)]
    assert [line["score"] for line in lines] == pytest.approx(expected, abs=1e-4)
    assert "--translator" in selfqe(*score).refusal()


def test_the_translator_of_a_command_takes_the_commands_device(translator):
    assert TranslatorOnDevice(translator, device="cpu").model.device.type == "cpu"
    with pytest.raises(api.SelfQEError, match="no device cuda:99"):
        _ = TranslatorOnDevice(translator, device="cuda:99").model
