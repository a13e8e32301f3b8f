"""docs/extending.md, run as it is written, on a tiny model and the sample."""

import sys
from pathlib import Path

import pytest
from pages import Page
from training.harness import jobs_of, outcome, read

import selfqe as api
from selfqe.data.named import load_named
from selfqe.jobs import inputs

PAGE = Page("extending.md")


@pytest.fixture
def commands(selfqe, tiny_bert, monkeypatch):
    """Runs the page's nth block of commands."""
    PAGE.write_files()
    monkeypatch.syspath_prepend("ideas")

    def labelled(name, split):
        whole = load_named("sample", "test" if split == "train" else "dev")
        return whole.derive(name, whole.read, name=name)

    monkeypatch.setattr(inputs, "load_named", labelled)

    def run(block, *more):
        for program, *arguments in PAGE.commands(block):
            if program == "selfqe":
                small = [f"encoder={tiny_bert}", "trainer.max_steps=2", *more]
                own = {"train": small, "evaluate": ["logger=csv"]}.get(arguments[0], [])
                result = selfqe(*arguments, *own)
                assert result.status == 0, result.err

    yield run
    for name in ("parts", "spans"):
        sys.modules.pop(name, None)


def test_parts_of_ones_own_go_from_a_sweep_to_a_latex_table(commands):
    commands(0)
    jobs = jobs_of("outputs/idea")
    assert len(jobs) == len(jobs_of("outputs/transfer")) == 4
    for job in jobs:
        assert list(job.glob("tensorboard/events.*")) and (job / "model/adapter.json").exists()
        assert set(read(job / "job.json")["user_code"]) == {"parts.SignSGD", "parts.MaxPooling"}
    with pytest.raises(api.SelfQEError, match="sentence_head"):
        api.load(jobs[0])
    table = Path("outputs/paper/table.tex").read_text("utf-8")
    assert "adapter.rank" in table and table.count(r"\pm") >= 4 * 2


def test_a_masking_and_a_plan_of_ones_own(commands):
    commands(1, "batch_size=8", "logger=csv")
    short, long = jobs_of("outputs/spans")
    assert outcome(short)[0] != outcome(long)[0]
    model = api.load(short, plan=sys.modules["spans"].SpanPlan(3))
    assert model.thresholds == read(short / "metrics.json")["thresholds"] != {}


@pytest.mark.filterwarnings("ignore:::pytorch_lightning")
def test_the_python_examples(selfqe, tiny_bert):
    small = f'"experiment=cpu", "encoder={tiny_bert}", "trainer.max_steps=2", "logger=csv"'
    for program in PAGE.code("python"):
        program = program.replace('"experiment=cpu"', small)
        exec(program.replace("google-bert/bert-base-multilingual-cased", str(tiny_bert)), {})
    assert read("slower/job.json")["config"]["optimizer"]["lr"] == 5e-5
    assert api.load("best").score(["Save"], ["Speichern"])[0].words[0].tag
