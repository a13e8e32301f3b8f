"""The two tutorials, run as they are written, with tiny models."""

import json
import runpy
import sys
from collections import Counter
from itertools import accumulate
from pathlib import Path

import openpyxl
import pytest
from pages import Page
from training.harness import history, jobs_of, read, wandb_records, wandb_values

from selfqe import load
from selfqe.data.formats.decisions import decision_fields
from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import read_segments

pytestmark = pytest.mark.slow

SHORTER = {"trainer.max_steps=60": "trainer.max_steps=3", "validate_every=20": "validate_every=1"}


def test_the_tutorial_for_researchers(selfqe, tiny_bert, monkeypatch):
    page, printed = Page("tutorial-research.md"), {}
    page.write_files()
    for program, *arguments in page.commands():
        if program == "export":
            monkeypatch.syspath_prepend(Path(arguments[0].removeprefix("PYTHONPATH=")).absolute())
            continue
        assert program == "selfqe"
        tiny = [f"encoder={tiny_bert}"] * (arguments[0] == "train")
        printed[arguments[0]] = done = selfqe(*(SHORTER.get(x, x) for x in arguments), *tiny)
        assert done.status == 0, done.err
    del sys.modules["my_callbacks"]

    assert {"pearson", "f1_mult"} <= read("outputs/first/metrics.json")["test"].keys()
    (program,), names = page.code("python"), {}
    exec(program, names)
    assert [word.tag in ("OK", "BAD") for word in names["result"].words] == [True] * 5

    jobs = jobs_of("outputs/ratios")
    groups = [x.run.run_group for job in jobs for x in wandb_records(job) if x.HasField("run")]
    assert len(jobs) == 4 and len(set(groups)) == 1
    assert all(text in printed["report"].out for text in ("±", "length alone", "untrained"))
    written = {path.suffix for path in Path("outputs/ratios/report").iterdir()}
    assert written >= {".md", ".tex", ".csv", ".png"}
    assert printed["compare"].json()["pearson"]["seeds"] == [2, 2]

    pearson, best = (
        [value for _, value in history("outputs/callback", f"dev/{name}")]
        for name in ("pearson", "best_pearson")
    )
    assert len(best) == 3 and best == list(accumulate(pearson, max))
    logged = [wandb_values(x.history.item) for x in wandb_records("outputs/callback")]
    assert sum("dev/best_pearson" in row for row in logged) == 3


def test_the_tutorial_for_localisation(selfqe, tiny_bert, ready_made):
    page, printed = Page("tutorial-localisation.md"), []
    page.write_files()
    for program, command, *arguments in page.commands():
        if program == "python":
            runpy.run_path(command)
            continue
        assert program == "selfqe"
        if command == "apply":
            correct_the_number()
        done = selfqe(command, *arguments, *["--encoder", tiny_bert] * (command == "adapt"))
        assert done.status == (3 if command == "check" else 0), done.err
        printed.append(done)
    worst, checked, adapted, _, _, calibrated, _ = printed

    assert len(worst.out.strip().split("\n\n")) == 6
    assert json.loads(checked.out.splitlines()[54])["issues"][0]["check"] == "number"
    assert "spoilt on purpose" in adapted.out
    assert "Bericht" in Path("review.html").read_text("utf-8")
    old, new = (Path(x).read_text("utf-8").splitlines() for x in ("job.xlf", "reviewed.xlf"))
    (changed,) = set(new) - set(old)
    assert "14 Tage" in changed and 'state="translated"' in changed
    assert "rough" in calibrated.err and "segment" in load("mine").thresholds
    assert 1 < openpyxl.load_workbook("to-review.xlsx").active.max_row <= 60


def correct_the_number():
    """Writes what the review page would export."""
    job = read_segments(Path("job.xlf"), ReadOptions(), training=False, skipped=Counter())
    wrong = list(job)[54]
    decision = decision_fields(wrong) | {
        "source": wrong.source,
        "translation": wrong.translation,
        "post_edit": wrong.translation.replace("41", "14"),
        "decision": "corrected",
    }
    Path("job.decisions.jsonl").write_text(json.dumps(decision) + "\n")
