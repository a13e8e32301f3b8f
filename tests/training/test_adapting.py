import json
import shutil
from pathlib import Path

import pytest
from support import SAMPLE, save_untrained_adapter

from selfqe import load
from selfqe.data.corpus import source_hash
from selfqe.data.lines import read_pairs
from selfqe.evaluation.holding_out import hold_out
from selfqe.files import read_json
from selfqe.recipes import adapt
from selfqe.segments import Segment

GOOD = list(read_pairs(SAMPLE / "train.src", SAMPLE / "train.pe"))
CORPUS = ["-s", SAMPLE / "train.src", "-t", SAMPLE / "train.pe"]
DEV = ["-s", SAMPLE / "dev.src", "-t", SAMPLE / "dev.mt"]


@pytest.fixture
def adapted(selfqe, tiny_bert, ready_made):
    return lambda *more: selfqe("adapt", "-o", "out", "--encoder", tiny_bert, *more)


def kinds(folder):
    return [read_json(x)["kind"] for x in sorted(Path(folder).glob("members/*/selfqe.json"))]


def test_parallel_text_gives_a_blend_that_tags_everything_and_holds_no_sentence(adapted, selfqe):
    done = adapted(*CORPUS)
    assert done.status == 0 and "spoilt on purpose" in done.out, done.err
    assert kinds("out/model") == ["memory", "alignment", "estimator"]
    scoring = selfqe("score", "out", *DEV)
    assert "set without labels" in scoring.err
    first = scoring.json_lines()[0]
    assert all(first[head][0]["tag"] in ("OK", "BAD") for head in ("words", "gaps", "source_words"))
    stored = b"".join(x.read_bytes() for x in Path("out").rglob("*") if x.is_file())
    assert not any(each.translation.encode() in stored for each in GOOD)

    model, sources = load("out"), [each.source for each in GOOD]
    right, wrong = (
        model.score(sources, [each.translation for each in GOOD[shift:] + GOOD[:shift]])
        for shift in (0, 200)
    )
    assert sum(a.score > b.score for a, b in zip(right, wrong, strict=True)) > 0.9 * len(GOOD)

    assert "finished already" in adapted(*CORPUS).err
    assert "other settings (seed)" in adapted(*CORPUS, "--seed", 1).refusal()


def test_a_blend_outlasts_an_upgrade_of_the_ready_made_model(
    adapted, selfqe, ready_made, tiny_bert, monkeypatch
):
    installed = shutil.copytree(ready_made, Path("installed").absolute())
    monkeypatch.setenv("SELFQE_READY_MADE", str(installed))
    adapted(*CORPUS)
    before = selfqe("score", "out", *DEV).json_lines()
    save_untrained_adapter(installed, tiny_bert, seed=1)
    assert selfqe("score", "out", *DEV).json_lines() == before
    assert "finished already" in adapted(*CORPUS).err
    assert "other settings (ready_made)" in adapted(*CORPUS, "--no-ready-made").refusal()


def test_a_stopped_run_keeps_its_masked_lm(adapted, quick, monkeypatch):
    arguments = *CORPUS, "--no-ready-made", "--time", "1h", *quick

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(adapt, "tune_blend", stop)
        assert adapted(*arguments).status != 0
    held_out, rest = hold_out(GOOD)
    trained_on = Path("out/unfinished/corpus-0.jsonl").read_text().splitlines()
    assert [json.loads(line)["source"] for line in trained_on] == [x.source for x in rest]
    assert len(held_out) == 80

    done = adapted(*arguments)
    assert done.status == 0 and "masked_lm is finished already" in done.err, done.err
    assert kinds("out/model") == ["memory", "alignment", "masked_lm"]
    members = [read_json(x) for x in Path("out/model").glob("members/*/selfqe.json")]
    assert not any(each["int8"] for each in members)  # only LaBSE was measured in int8
    memory, masked_lm = (
        next(x.trust for x in load("out").scorer.blend.sums["words"].terms if x.name[0] == index)
        for index in "02"
    )
    assert masked_lm[1] <= memory[1]
    assert not Path("out/unfinished").exists()


def test_several_inputs_languages_and_members(adapted, estimator):
    rows = [{"source": x.source, "translation": x.translation, "language": "de"} for x in GOOD]
    mirrored = [x | {"translation": x["translation"][::-1], "language": "nl"} for x in rows]
    leak = {"source": (SAMPLE / "dev.src").read_text().splitlines()[0].upper()}
    for name, own in (("a", [*rows, rows[0] | leak]), ("b", mirrored)):
        Path(f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in own))
    Path("own.src").write_text(f"{GOOD[5].source}\n")
    guards = "--benchmark", "sample", "--without", "own.src"
    members = "--member", estimator, "--member", "ready-made"
    done = adapted("-i", "a.jsonl", "-i", "b.jsonl", *guards, *members)
    assert "Read 798 pairs. Left out: 3 source in dev or test" in done.err
    assert kinds("out/model") == ["memory", "alignment", "estimator", "estimator"]
    assert {"words:de", "words:nl"} <= load("out").thresholds.keys()


def test_no_held_out_source_stays_in_the_corpus_in_any_language():
    both = [Segment(x.source, x.translation, language=name) for x in GOOD for name in ("de", "fr")]
    held_out, rest = hold_out([*both, *(Segment(x.source.upper(), "so") for x in GOOD[:4])])
    assert {x.language for x in held_out} == {"de", "fr"}
    assert not {source_hash(x.source) for x in held_out} & {source_hash(x.source) for x in rest}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the good translations"),
        (DEV, "at least 100 pairs"),
        (DEV[:2], "as many -s"),
        ([*CORPUS, "b.tmx"], "after its own -i"),
        ([*CORPUS, "--time", "30"], "expected a time"),
        ([*CORPUS, "--time", "30m", "optimiser.lr=1"], "optimiser"),
        ([*CORPUS, "--member", "nowhere"], "no model at nowhere"),
    ],
)
def test_refusals_leave_the_folder_free(adapted, arguments, message):
    assert message in adapted(*arguments).refusal()
    assert not list(Path("out").glob("[!.]*"))


def test_calibrating_refits_the_weights_unless_told_not_to(adapted, selfqe):
    adapted(*CORPUS)
    before, labelled = load("out").manifest, (*DEV, "-p", SAMPLE / "dev.pe")
    assert selfqe("calibrate", "out", *labelled, "--keep-weights", "-o", "kept").status == 0
    assert load("kept").manifest.blend == before.blend
    assert selfqe("calibrate", "out", *labelled).status == 0
    after = load("out")
    sums, old = after.manifest.blend.sums, before.blend.sums
    assert sums["words"] != old["words"] and sums["sentence"] != old["sentence"]
    # Post-edits say nothing of source words, so their weights and their threshold stay.
    assert sums["source"] == old["source"]
    assert after.thresholds["source"] == before.thresholds[after.scorer.key]["source"]
    assert "segment" in after.thresholds and "threshold" not in after.manifest.origin


@pytest.mark.parametrize("flags", [[], ["--no-ready-made"]])
def test_a_blend_teaches_a_student(adapted, selfqe, quick, tiny_bert, flags):
    adapted(*CORPUS, *flags)
    selfqe("distil", "-o", "taught", "--teacher", "out", *quick).json()
    start = Path(read_json(Path("taught/student/job.json"))["config"]["encoder"])
    assert start == (tiny_bert if flags else Path("out/model/members/2"))


def test_the_untrained_methods_are_swept_and_evaluated_like_the_others(selfqe, tiny_bert):
    common = f"encoder={tiny_bert}", "logger=csv"
    swept = selfqe("train", "-m", "method=memory,alignment", *common, "hydra.sweep.dir=sweep")
    assert swept.status == 0, swept.err
    results = {
        read_json(x.parent / "model/selfqe.json")["kind"]: (x.parent, read_json(x))
        for x in Path("sweep").glob("*/metrics.json")
    }
    assert results["alignment"][1]["thresholds"].keys() == {"words", "gaps", "source"}
    folder, memory = results["memory"]
    assert memory["pairs"] == 400 and memory["dev"]["pearson"] > 0.1
    again = selfqe("evaluate", f"model={folder}", "logger=csv", "hydra.run.dir=again").json()
    assert again["test"] == memory["test"]


@pytest.mark.parametrize("method", ["memory", "masked_lm"])
def test_without_labels_the_threshold_comes_from_generated_faults(selfqe, quick, method):
    selfqe("train", f"method={method}", *quick, "benchmark=none", "hydra.run.dir=job").json()
    model = load("job")
    assert "spoilt on purpose" in model.manifest.origin["threshold"]
    assert "words" in model.thresholds
    labelled = "benchmark=sample", "save=true", "logger=csv", "hydra.run.dir=tuned"
    selfqe("evaluate", "model=job", *labelled).json()
    assert "threshold" not in load("tuned").manifest.origin
