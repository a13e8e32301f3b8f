"""What the model did not judge never passes as good, in any output or gate."""

import csv
import json
import shutil
from pathlib import Path
from random import Random

import pytest

GOOD = "Save the file.\tSpeichern Sie die Datei."
UNREADABLE = "Save the file.\tፋይሉን ያስቀምጡ።"


def table(*rows, name="a.tsv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(["source\ttarget", *rows, ""]), "utf-8")
    return name


def catalogue(*pairs):
    entries = (f'msgid "{source}"\nmsgstr "{translation}"\n' for source, translation in pairs)
    Path("a.po").write_text("\n".join(entries), "utf-8")
    return "a.po"


@pytest.fixture
def score(selfqe, masked_lm):
    return lambda *arguments: selfqe("score", masked_lm, "-i", *arguments)


def test_an_unreadable_segment_is_unscored_in_every_output(selfqe, estimator):
    outputs = [f"-oout.{x}" for x in ("jsonl", "csv", "xlf", "html", "hter", "scores", "tags")]
    done = selfqe("score", estimator, "-i", table(UNREADABLE, GOOD), "--no-checks", *outputs)
    assert done.status == 0 and "Not scored: 1 unreadable" in done.err
    text = {x[6:]: Path(x[2:]).read_text("utf-8-sig") for x in outputs}
    first, second = map(json.loads, text["jsonl"].splitlines())
    assert first["score"] is None and "hter" not in first and second["score"] > 0
    assert "cannot read 100% of the words of the translation" in first["issues"][0]["reason"]
    rows = list(csv.DictReader(text["csv"].splitlines()))
    assert [(bool(x["score"]), bool(x["hter"])) for x in rows] == [(False, False), (True, True)]
    assert text["xlf"].count("locQualityRatingScore") == 1 and "cannot read" in text["xlf"]
    assert '"score":null' in text["html"]
    assert [text[x].split()[0] for x in ("hter", "scores")] == ["1", "0"]
    assert text["tags"].splitlines()[0].split()[1::2] == ["BAD"] * 3
    assert "?  [[" in selfqe("score", estimator, "-i", "a.tsv", "--show").out


def test_an_unreadable_segment_reaches_review_and_wins_nothing(selfqe, masked_lm):
    model = Path(shutil.copytree(masked_lm, "model"))
    manifest = json.loads((model / "selfqe.json").read_text())
    manifest["thresholds"]["fast"]["segment"] = 0.0
    (model / "selfqe.json").write_text(json.dumps(manifest))
    table(UNREADABLE, GOOD)
    for flag, kept in {
        "--best=100%": 2,
        "--best-candidate": 2,
        "--min-score=1e-9": 2,
        "--worst=50%": 1,
        "--to-review": 1,
    }.items():
        results = selfqe("score", model, "-i", "a.tsv", flag).json_lines()
        assert [each["id"] for each in results] == [kept], flag


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: table(*[GOOD] * 200, UNREADABLE), "cannot read: 1"),
        (lambda: table("Open the first file.\tOpen the first file."), "untranslated segments: 1"),
        (lambda: catalogue(("Save", "Speichern"), ("Open", "")), "untranslated segments: 1"),
        (lambda: table(), "no segment was scored"),
    ],
)
def test_a_gate_fails_on_what_was_not_judged(score, make, reason):
    done = score(make(), "--fail-below=1e-30")
    assert done.status == 3 and reason in done.err
    assert score(table(GOOD), "--fail-below=1e-30").status == 0


def test_a_document_is_no_better_for_its_empty_or_unreadable_segments(selfqe, document_model):
    model = Path(shutil.copytree(document_model, "model"))
    manifest = json.loads((model / "selfqe.json").read_text())
    manifest["thresholds"]["fast"]["words"] = 0.0  # so that the model flags nothing
    (model / "selfqe.json").write_text(json.dumps(manifest))
    empty = "Save the file.\t"
    files = {"a": [GOOD], "b": [empty] * 2, "c": [GOOD, empty], "d": [UNREADABLE, GOOD]}
    for name, rows in files.items():
        table(*rows, name=f"in/{name}.tsv")
    selfqe("score", model, "-i", "in", "-o", "a.mqm")
    assert list(map(float, Path("a.mqm").read_text().split()[1::2])) == [100, 0, 50, 50]


@pytest.mark.parametrize("seed", range(3))
def test_a_segments_result_is_the_same_first_or_last(score, seed):
    rng = Random(seed)
    words = ["Datei", "Sie", "die", "ፋይሉን", "%s", "<b>", "5", ":", "🙂"]
    rows = [
        "\t".join(" ".join(rng.choices(words, k=rng.randint(1, 4))) for _ in "st")
        for _ in range(150)
    ]
    forward, backward = (
        score(table(*each), "--precision=fp32", "--skip-check=inconsistent").json_lines()
        for each in (rows, rows[::-1])
    )
    assert any(each["score"] is None for each in forward)
    for one, other in zip(forward, backward[::-1], strict=True):
        assert one.get("issues") == other.get("issues")
        assert one["score"] == pytest.approx(other["score"], abs=1e-7)


@pytest.mark.parametrize(
    ("glossary", "reason"),
    [
        ("de,en\nOrdner,folder\n", 'translates "folder" as "Ordner"'),
        ("term,translation,status\nfolder,Mappe,forbidden\n", 'forbids "Mappe" for "folder"'),
        ("en,de,status\nfolder,Ordner,ok\nfolder,Mappe,banned\n", 'forbids "Mappe"'),
    ],
)
def test_a_glossary_holds_in_either_order_and_may_forbid(score, glossary, reason):
    Path("terms.csv").write_text(glossary)
    table("Open the folder.\tÖffnen Sie die Mappen.", "Open the folder.\tÖffnen Sie den Ordner.")
    wrong, right = score("a.tsv", "--glossary=terms.csv").json_lines()
    assert reason in wrong["issues"][0]["reason"] and "issues" not in right


def test_a_glossary_that_checked_nothing_says_so(score):
    Path("terms.csv").write_text("en,fr\nfolder,dossier\n")
    done = score(table(GOOD), "--glossary=terms.csv")
    assert done.status == 0 and "No term of terms.csv occurs" in done.err
    done = score("a.tsv", "--glossary=terms.csv", "--target-language=de")
    assert done.status == 1 and "has no terms in de, so it checked nothing" in done.err


def test_no_message_can_drive_the_terminal(selfqe, document_model):
    escape = "\x1b]0;x\x07\x9b"
    record = {"source": "file", "target": "Datei", "language": f"de{escape}", "id": escape}
    Path("a.jsonl").write_text(json.dumps(record) + '\n{"source": "file", "target": "Datei"}')
    Path("terms.csv").write_text("en,fr\nfile,fichier\n")
    for arguments in ["a.jsonl", "--glossary=terms.csv"], ["a.jsonl", "-oa.mqm"], [escape]:
        done = selfqe("score", document_model, "-i", *arguments)
        assert "\ufffd" in done.err and (done.err + done.out).replace("\n", "").isprintable()
