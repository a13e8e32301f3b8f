"""A run replaces its own untouched outputs, and destroys nothing else."""

from pathlib import Path
from random import Random

import pytest

TABLE = "source\ttarget\nSave the file.\tSpeichern Sie die Datei.\n"
CATALOGUE = 'msgid "Open"\nmsgstr "Öffnen"\n'


def save(name, text=TABLE):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return Path(name)


def files(folder="."):
    paths = sorted(Path(folder).rglob("*"))
    return {x.relative_to(folder).as_posix(): x.read_bytes() for x in paths if x.is_file()}


@pytest.fixture
def score(selfqe, masked_lm):
    return lambda *arguments: selfqe("score", masked_lm, "-i", *arguments)


@pytest.mark.parametrize("out", ["b.xlsx", "b.tsv", "b.xlf", "b.html", "out"])
def test_an_untouched_output_is_replaced_and_an_edited_one_is_not(score, out):
    source = "in" if out == "out" else "in/a.tsv"
    written = Path("out/a.tsv" if out == "out" else out)
    for text in TABLE, TABLE + "Open\tÖffnen\n", TABLE:
        save("in/a.tsv", text)
        assert score(source, "-o", out).status == 0
    assert set(files()) == {"in/a.tsv", written.as_posix()}
    written.write_bytes(written.read_bytes() + b"a reviewer's note")
    before = files()
    assert "was changed after selfqe wrote it" in score(source, "-o", out).refusal()
    assert files() == before


def test_a_file_of_unknown_origin_is_kept_unless_it_is_the_same(score, monkeypatch, tmp_path):
    save("work/b.tsv", "somebody's work")
    assert "kept as b.kept-1.tsv" in score(save("a.tsv"), "-o", "work/b.tsv").err
    before = files("work")
    assert before["b.kept-1.tsv"] == b"somebody's work" and b"Speichern" in before["b.tsv"]
    monkeypatch.setenv("SELFQE_CACHE_DIR", str(tmp_path / "a.tsv" / "no cache can be here"))
    assert score("a.tsv", "-o", "work/b.tsv").status == 0 and files("work") == before


def test_inputs_that_would_share_a_name_get_one_each(score):
    save("in/ui.jsonl", '{"src": "Open", "mt": "Öffnen"}'), save("in/ui.jsonl.tsv")
    score("in", "-o", "out")
    written = files("out")
    assert b"Speichern" in written["ui.jsonl.tsv"] and b"Open" in written["ui.jsonl.2.tsv"]


def test_only_a_po_file_is_written_back_as_po(score):
    score(save("in/ui.po", CATALOGUE), "-o", "ui.po", "-o", "ui.html"), score("in", "-o", "out")
    assert (
        files()["ui.po"].startswith(b"# selfqe: score") and files()["out/ui.po"] == files()["ui.po"]
    )
    assert "only a PO file" in score(save("a.tsv"), "-o", "a.po").refusal()


def test_stale_results_are_removed_and_other_files_are_named(score):
    for name in ("in/a.tsv", "in/gone.tsv", "in/edited.tsv", "other/c.tsv"):
        save(name)
    score("in", "-o", "out"), score("other", "-o", "out")
    save("out/edited.tsv", "notes")
    Path("in/gone.tsv").unlink(), Path("in/edited.tsv").unlink()
    done = score("in", "-o", "out", "-o", "out/review.html")
    assert set(files("out")) == {"a.tsv", "c.tsv", "edited.tsv", "review.html"}
    assert "earlier run: gone.tsv." in done.err and "this run: c.tsv, edited.tsv." in done.err
    score("in", "-o", "out", "--min-score=1")
    assert "a.tsv" not in files("out")


@pytest.mark.parametrize("seed", range(12))
def test_no_link_or_name_lets_an_output_change_an_input(score, selfqe, masked_lm, seed):
    rng = Random(seed)
    inputs = [save("in/a.tsv"), save("in/deep/b.tsv"), save("terms.tsv", "en\tde\nfile\tDatei\n")]
    before = files("in"), inputs[2].read_bytes()
    victim = rng.choice(inputs).resolve()
    link, out = rng.choice([("out/a.tsv", "out"), ("out/deep/b.tsv", "out"), ("x.tsv", "x.tsv")])
    Path(link).parent.mkdir(parents=True, exist_ok=True)
    if link == "out/deep/b.tsv" and rng.random() < 0.5:
        Path("out/deep").rmdir()
        Path("out/deep").symlink_to(Path("in").resolve())
    else:
        rng.choice([Path(link).symlink_to, Path(link).hardlink_to])(victim)
    assert "must not be an input" in score("in", "--glossary=terms.tsv", "-o", out).refusal()
    assert selfqe("calibrate", masked_lm, "-i", "in", "-p", "in", "-o", link).refusal()
    assert (files("in"), inputs[2].read_bytes()) == before
