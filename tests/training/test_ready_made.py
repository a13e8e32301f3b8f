from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from support import SAMPLE, save_untrained_adapter

from selfqe import load
from selfqe.data.lines import read_pairs
from selfqe.jobs.upgrading import encoder_fingerprint
from selfqe.models.pretrained import ready_made_folder
from selfqe.recipes.difficulty import fit_difficulty, linear_fit
from selfqe.recipes.ready_made import allowance_for, finish
from selfqe.scoring.manifest import Manifest
from selfqe.segments import Labels, Segment


def test_the_allowance_undoes_a_bias_against_short_pairs():
    rng = np.random.default_rng(0)
    lengths = rng.uniform(0.1, 0.7, 500)
    scores = 0.9 - 0.3 * lengths + rng.normal(0, 0.01, 500)
    assert allowance_for(lengths, scores) == pytest.approx(0.3, abs=0.02)


def hard_if_it_has(word, segments):
    return [replace(x, labels=Labels(-4.0 * (word in x.source.split()))) for x in segments]


def test_the_difficulty_is_what_varies_within_a_language_and_not_between_them():
    rng = np.random.default_rng(0)
    shifts = np.array([[0, 0, 0], [0, 30, 0], [0, -30, 0]])
    first, second, unjudged = rng.normal(size=(3, 500, 3)) + shifts[:, None]
    scores = [own[:, 0] + own[:, 1] for own in (first, second)]
    weight, bias = linear_fit([first, second], scores, [unjudged])
    assert weight[0] > 0.2 and abs(weight[2]) < 0.05
    assert abs((unjudged @ weight + bias).mean()) < 1  # by the scores alone it would be 15


def test_the_difficulty_moves_only_the_scores_of_long_pairs(tiny_bert, tmp_path):
    job = save_untrained_adapter(tmp_path / "job", tiny_bert)
    good = list(read_pairs(SAMPLE / "train.src", SAMPLE / "train.pe"))
    judged, short = hard_if_it_has("the", good), Segment("the", "die")
    model = load(job, precision="fp32")
    before = [each for _, each in model.predict([short, *good])]
    fit_difficulty(model.scorer, [judged], good)
    after = [each for _, each in model.predict([short, *good])]

    moved = [new.score - old.score for old, new in zip(before, after, strict=True)]
    assert moved[0] == 0
    assert np.corrcoef(moved[1:], [each.labels.sentence for each in judged])[0, 1] > 0.2
    assert np.array_equal(before[1].tags["words"], after[1].tags["words"])
    ((_, alone),) = model.predict([good[5]])
    assert alone.score == pytest.approx(after[6].score, abs=1e-5)


def test_the_finished_folder_flags_the_shares_that_its_card_states(tiny_bert, tmp_path):
    job = save_untrained_adapter(tmp_path / "job", tiny_bert)
    replace(Manifest.read(job), origin={"languages": []}).write(job)
    good = list(read_pairs(SAMPLE / "train.src", SAMPLE / "train.pe"))
    finish(job, tmp_path / "finished", good, [hard_if_it_has("the", good)], int8=False)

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


def test_jobs_that_began_from_it_before_it_had_a_difficulty_layer_go_on(monkeypatch):
    monkeypatch.delenv("SELFQE_READY_MADE")
    assert encoder_fingerprint("ready-made") == "b1d92a021194e810"


def test_threads_do_not_see_each_others_middle_layer(tiny_bert, tmp_path):
    model = load(save_untrained_adapter(tmp_path, tiny_bert), precision="fp32")
    good = list(read_pairs(SAMPLE / "dev.src", SAMPLE / "dev.pe"))
    fit_difficulty(model.scorer, [hard_if_it_has("the", good)], good)

    def score(segment):
        return model.scorer.predict([segment])[0].score

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(score, good)) == pytest.approx(list(map(score, good)), abs=1e-5)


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
