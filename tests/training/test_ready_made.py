from dataclasses import replace

import numpy as np
import pytest
from support import SAMPLE, save_untrained_adapter

from selfqe import load
from selfqe.data.lines import read_pairs
from selfqe.models.pretrained import ready_made_folder
from selfqe.recipes.ready_made import allowance_for, finish
from selfqe.scoring.manifest import Manifest


def test_the_allowance_undoes_a_bias_against_short_pairs():
    rng = np.random.default_rng(0)
    lengths = rng.uniform(0.1, 0.7, 500)
    scores = 0.9 - 0.3 * lengths + rng.normal(0, 0.01, 500)
    assert allowance_for(lengths, scores) == pytest.approx(0.3, abs=0.02)


def test_the_finished_folder_flags_the_shares_that_its_card_states(tiny_bert, tmp_path):
    job = save_untrained_adapter(tmp_path / "job", tiny_bert)
    replace(Manifest.read(job), origin={"languages": []}).write(job)
    good = list(read_pairs(SAMPLE / "train.src", SAMPLE / "train.pe"))
    finish(job, tmp_path / "finished", good, int8=False)

    model = load(tmp_path / "finished")
    results = list(model.assess(good))
    assert model.manifest.estimator.length_allowance != 0
    to_review = np.mean([each.score <= model.thresholds["segment"] for each in results])
    flagged = np.mean([word.tag == "BAD" for each in results for word in each.words])
    assert (to_review, flagged) == pytest.approx((0.2, 0.07), abs=0.015)
    assert "flag 7% of the words" in (tmp_path / "finished/README.md").read_text("utf-8")


def test_the_shipped_folder_is_small_and_ready_to_use(monkeypatch):
    monkeypatch.delenv("SELFQE_READY_MADE")
    folder = ready_made_folder()
    manifest = Manifest.read(folder)
    assert sum(file.stat().st_size for file in folder.iterdir()) < 10_000_000
    assert manifest.thresholds["one pass"].keys() == {"words", "gaps", "source", "segment"}
    assert "languages" not in manifest.origin


@pytest.mark.weights
@pytest.mark.parametrize(
    ("source", "good", "wrong", "word"),
    [
        ("Save the file.", "Speichern Sie die Datei.", "Löschen Sie die Datei.", "Löschen"),
        ("The shop opens in May.", "Obchod otevírá v květnu.", "Obchod otevírá v lednu.", "lednu"),
    ],
)
def test_the_shipped_model_finds_a_wrong_word(source, good, wrong, word):
    right, faulty = load().score([source] * 2, [good, wrong])
    assert right.score > faulty.score + 0.1
    assert min(faulty.words, key=lambda each: each.score).text == word
