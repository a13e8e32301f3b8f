import csv
import json
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from support import SAMPLE

from selfqe.cli.options import load_model

PLAIN = ("-s", SAMPLE / "dev.src", "-t", SAMPLE / "dev.mt")
POST_EDITS = ("-p", SAMPLE / "dev.pe")


def sample(suffix):
    return (SAMPLE / f"dev.{suffix}").read_text("utf-8").splitlines()


def thresholds(folder="model"):
    return json.loads(Path(folder, "selfqe.json").read_bytes())["thresholds"]


@pytest.fixture
def calibrate(selfqe, masked_lm):
    shutil.copytree(masked_lm, "model")
    return lambda *arguments: selfqe("calibrate", "model", *arguments)


def test_what_is_kept_for_review_has_the_wanted_share_of_the_errors(calibrate, selfqe):
    done = calibrate(*PLAIN, "--tags", SAMPLE / "dev.tags", "--catch=60%")
    assert "errors caught" in done.out and "need no edit" in done.out
    kept = selfqe("score", "model", *PLAIN, "--to-review", "--no-checks").json_lines()
    errors = [line.count("BAD") for line in sample("tags")]
    caught = [errors[each["id"] - 1] for each in sorted(kept, key=lambda each: each["score"])]
    assert sum(caught[:-1]) < 0.6 * sum(errors) <= sum(caught)
    with_checks = selfqe("score", "model", *PLAIN, "--to-review").json_lines()
    failing = [each for each in selfqe("score", "model", *PLAIN).json_lines() if "issues" in each]
    assert failing and {x["id"] for x in with_checks} == {x["id"] for x in kept + failing}


def test_post_edits_may_be_lines_or_a_column(calibrate):
    with Path("a.csv").open("w", encoding="utf-8", newline="") as file:
        rows = zip(sample("src"), sample("mt"), sample("pe"), strict=True)
        csv.writer(file).writerows([("Source", "MT", "Post-edit"), *rows])
    by_lines = calibrate(*PLAIN, *POST_EDITS)
    assert by_lines.status == 0 and calibrate("-i", "a.csv").out == by_lines.out


def test_post_edits_may_be_decisions_alone_or_beside_their_input(calibrate):
    with Path("d.jsonl").open("w") as file:
        rows = zip(sample("src"), sample("mt"), sample("pe"), strict=True)
        for number, (source, old, new) in enumerate(rows, 1):
            texts = {"source": source, "translation": old, "post_edit": new}
            decision = "accepted" if old == new else "corrected"
            print(
                json.dumps({"id": number, "identity": {}, "decision": decision} | texts), file=file
            )
    by_lines = calibrate(*PLAIN, *POST_EDITS).out
    assert calibrate("-i", "d.jsonl").out == calibrate(*PLAIN, "-p", "d.jsonl").out == by_lines


def test_the_ready_made_model_is_calibrated_only_into_a_copy(selfqe, ready_made):
    for model in [], [ready_made]:
        assert "-o DIR" in selfqe("calibrate", *model, *PLAIN, *POST_EDITS).refusal()
    assert selfqe("calibrate", *PLAIN, *POST_EDITS, "-o", "mine").status == 0
    assert "segment" in thresholds("mine")["one pass"]


def test_post_edits_may_be_the_reviewed_copy_of_a_folder(calibrate):
    for folder, state, order in ("mt", "needs-review-translation", 1), ("pe", "final", -1):
        units = [
            f'<trans-unit id="{n}"><source>{escape(source)}</source>'
            f'<target state="{state}">{escape(target)}</target></trans-unit>'
            for n, (source, target) in enumerate(zip(sample("src"), sample(folder), strict=True))
        ]
        unread = '<trans-unit id="x"><source>a</source><target state="new">b</target></trans-unit>'
        Path(folder).mkdir()
        body = "".join(units[::order]) + unread
        Path(folder, "a.xlf").write_text(
            f"<xliff><file><body>{body}</body></file></xliff>", "utf-8"
        )
    done = calibrate("-i", "mt", "-p", "pe")
    assert "Left out: 1 missing or unconfirmed in pe" in done.err
    assert done.out == calibrate(*PLAIN, *POST_EDITS).out


def test_a_blank_post_edit_is_refused_rather_than_called_all_wrong(calibrate):
    first, _, *rest = sample("pe")
    Path("pe").write_text("\n".join([first, "", *rest]), "utf-8")
    assert "pe, segment 2: its post-edit is blank" in calibrate(*PLAIN, "-p", "pe").refusal()


def test_a_jobs_folder_stands_for_its_model(selfqe, masked_lm):
    shutil.copytree(masked_lm, "job/model")
    assert selfqe("calibrate", "job", *PLAIN, *POST_EDITS).status == 0
    assert "segment" in thresholds("job/model")["fast"]


def test_sentence_labels_set_only_the_cut_off(calibrate):
    before = thresholds()["fast"]
    calibrate(*PLAIN, "--scores", SAMPLE / "dev.hter")
    after = thresholds()["fast"]
    assert 0 < after.pop("segment") < 1 and after == before


def test_other_scoring_settings_get_thresholds_of_their_own(calibrate, selfqe):
    def tags():
        first, *_ = selfqe("score", "model", *PLAIN, *plan).json_lines()
        return {word["tag"] for word in first["words"]}

    before, plan = thresholds(), ("--passes=2", "--masked=1")
    assert tags() == {None}
    calibrate(*PLAIN, *POST_EDITS, *plan)
    assert None not in tags() and thresholds()["fast"] == before["fast"]


def test_thresholds_that_another_run_saved_meanwhile_are_kept(calibrate, monkeypatch):
    def load_and_be_overtaken(flags):
        monkeypatch.setattr("selfqe.cli.calibrate.load_model", load_model)
        model = load_model(flags)
        assert calibrate(*PLAIN, *POST_EDITS, "--passes=2", "--masked=1").status == 0
        assert calibrate(*PLAIN, *POST_EDITS, "--target-language=de").status == 0
        return model

    monkeypatch.setattr("selfqe.cli.calibrate.load_model", load_and_be_overtaken)
    assert calibrate(*PLAIN, *POST_EDITS, "--target-language=fr").status == 0
    assert {"words:de", "words:fr"} <= thresholds()["fast"].keys()
    assert sum("segment" in each for each in thresholds().values()) == 2


def test_an_ensemble_or_a_plain_model_is_saved_in_a_new_folder(selfqe, masked_lm, tiny_bert):
    for name, models in ("plain", [tiny_bert]), ("both", [masked_lm, tiny_bert]):
        command = "calibrate", *models, *PLAIN, *POST_EDITS
        assert "-o DIR" in selfqe(*command).refusal()
        assert selfqe(*command, "-o", name).status == 0
        assert selfqe("score", name, *PLAIN, "--to-review").json_lines()[0]["words"][0]["tag"]
    assert not (tiny_bert / "selfqe.json").exists()


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ((), "segment 1 has no post-edit or label"),
        (("-p", "gone"), "gone: no such file"),
        (("-p", SAMPLE / "dev.mt"), "no segment has an error"),
        (("-p", SAMPLE / "train.pe"), "train.pe, line 61: unequal length"),
        (("--tags", SAMPLE / "test.tags"), "test.tags, line 1"),
        ((*POST_EDITS, "--word-precision=1"), "no threshold for words has a precision of 100%"),
        (("--scores", SAMPLE / "dev.hter", "--word-precision=0.5"), "needs post-edits or tags"),
        ((*POST_EDITS, "-o", "model"), "exists already"),
    ],
)
def test_a_refusal_leaves_the_model_as_it_was(calibrate, arguments, problem):
    before = thresholds()
    assert problem in calibrate(*PLAIN, *arguments).refusal()
    assert thresholds() == before
