import csv
import io
import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from support import SAMPLE

from selfqe.spans import mqm

PLAIN = ("-s", SAMPLE / "dev.src", "-t", SAMPLE / "dev.mt")
TABLE = """\
doc,source,mt,note
a,Save the file.,Speichern Sie die Datei.,one
b,Wait 5 minutes.,Warten Sie 6 Minuten.,two
a,Open the folder.,Öffnen Sie das Fenster.,three
"""
XLIFF = """\
<xliff version="1.2"><file original="ui" source-language="en" target-language="de"><body>
<trans-unit id="a"><source>Save the file.</source><target>Speichern Sie es.</target></trans-unit>
<trans-unit id="b" translate="no"><source>Logo</source><target>Logo</target></trans-unit>
</body></file></xliff>
"""


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return name


def lines(name):
    return Path(name).read_text("utf-8").splitlines()


def rows(name):
    return list(csv.DictReader(io.StringIO(Path(name).read_text("utf-8-sig"))))


@pytest.fixture
def score(selfqe, masked_lm):
    return lambda *arguments: selfqe("score", masked_lm, *arguments)


@pytest.fixture
def pipe(monkeypatch):
    return lambda text: monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode()))
    )


def test_awkward_text_keeps_a_line_for_each_line(score):
    texts = ["Datei", "", "a\u2028b\rc\x85d", "[MASK] 😀\u200b[SEP]", "保存文件", "Datei " * 300]
    save("s", "File\n" * len(texts))
    save("t", "\ufeff" + "\r\n".join(texts))
    done = score("-s", "s", "-t", "t")
    results = done.json_lines()
    assert [each["id"] for each in results] == [1, 2, 3, 4, 5, 6]
    assert len(done.out.splitlines()) == 6
    assert (results[1]["score"], len(results[5]["words"])) == (0, 300)
    for text, result in zip(texts, results, strict=True):
        assert all(text[word["start"] : word["end"]] == word["text"] for word in result["words"])


def test_standard_input_gives_what_a_file_does(score, pipe):
    pipe(TABLE)
    piped = score("-i", "-", "--format", "csv")
    assert piped.json_lines() == score("-i", save("a.csv", TABLE)).json_lines()
    pipe((SAMPLE / "dev.mt").read_text("utf-8"))
    assert score(*PLAIN[:3], "-").json_lines() == score(*PLAIN).json_lines()


def test_several_outputs_agree(score, selfqe):
    names = [
        f"out/a.{suffix}" for suffix in ("jsonl", "csv", "xlsx", "xlf", "html", "hter", "tags")
    ]
    done = score(*PLAIN, *(f"--output={name}" for name in names))
    assert not done.out and "Segments: 60" in done.err
    assert sorted(Path("out").iterdir()) == sorted(map(Path, names))
    results = list(map(json.loads, lines("out/a.jsonl")))
    scores = pytest.approx([each["score"] for each in results], abs=1e-4)
    assert [float(row["score"]) for row in rows("out/a.csv")] == scores
    assert [1 - float(line) for line in lines("out/a.hter")] == scores
    assert [line.split()[1::2] for line in lines("out/a.tags")] == [
        [word["tag"] for word in each["words"]] for each in results
    ]


def test_the_end_mark_of_2022_is_written_once(score):
    languages = "--source-language=en", "--target-language=de"
    files = "-s", save("s", "File\n"), "-t", save("t", "Datei <EOS>\n")
    score(*files, "--pretokenized", "--wmt-year=2022", *languages, "-o", "a.tags")
    assert [line.split("\t")[:6] for line in lines("a.tags")[2:]] == [
        ["en-de", "selfqe", "MT", "0", "0", "Datei"],
        ["en-de", "selfqe", "MT", "0", "1", "<EOS>"],
    ]


def test_a_model_that_never_learnt_them_gives_no_severity_and_no_mqm(score):
    outputs = [f"b.{kind}" for kind in ("jsonl", "csv", "xlf")]
    done = score("-i", save("a.csv", TABLE), *(f"-o{name}" for name in outputs))
    spans = [span for line in lines("b.jsonl") for span in json.loads(line).get("spans", [])]
    assert {span["severity"] for span in spans} == {None}
    texts = [Path(name).read_text("utf-8") for name in outputs]
    for text in *texts, done.err, score("-i", "a.csv", "--show").out:
        assert "mqm" not in text.lower() and "major" not in text and "IssueSeverity" not in text
    for name in "b.mqm", "b.annotations":
        assert "has not learnt MQM" in score("-i", "a.csv", "-o", name).refusal()


def test_every_segment_carries_its_documents_score(selfqe, document_model):
    score = partial(selfqe, "score", document_model)
    first, second, third = score("-i", save("a.csv", TABLE)).json_lines()
    severities = ["major" for each in (first, third) for _ in each.get("spans", [])]
    expected = mqm(severities, len(first["words"] + third["words"]))
    assert first["document_mqm"] == third["document_mqm"] == expected
    score("-i", "a.csv", "--worst=34%", "-o", "b.csv", "-o", "b.mqm")
    by_document = {"a": expected, "b": second["document_mqm"]}
    assert lines("b.mqm") == [f"{name}\t{value}" for name, value in by_document.items()]
    (row,) = rows("b.csv")
    assert float(row["document_mqm"]) == pytest.approx(by_document[row["doc"]], abs=1e-4)
    assert "MQM" in score("-i", "a.csv", "--show").out
    assert "names no document" in score("-s", "b.mqm", "-t", "b.mqm", "-o", "c.mqm").refusal()


def test_documents_may_come_from_a_file_or_from_wmts_folders(selfqe, document_model):
    score = partial(selfqe, "score", document_model)
    files = save("in/x/source.segments", "File\nSave\n"), save("in/x/mt.segments", "Datei\nSie\n")
    score("-s", files[0], "-t", files[1], "--documents", save("ids", "x\nx\n"), "-o", "a.csv")
    score("-i", "in", "-o", "b.csv", "-o", "b.annotations")
    ours, wmts = ([(x["document"], x["document_mqm"]) for x in rows(n)] for n in ("a.csv", "b.csv"))
    assert ours == wmts and Path("b.annotations").exists()


def test_a_model_without_thresholds_still_scores_the_segments_of_documents(selfqe, document_model):
    arguments = "score", document_model, "--scoring=thorough", "-i", save("a.csv", TABLE)
    done = selfqe(*arguments)
    assert [each.get("document_mqm") for each in done.json_lines()] == [None] * 3
    assert done.err.count("document score needs") == 1
    assert "document score needs" in selfqe(*arguments, "-o", "a.mqm").refusal()


def test_a_folder_is_written_back_file_by_file(score):
    save("in/ui.xlf", XLIFF), save("in/help.csv", TABLE)
    done = score("-i", "in", "-o", "out", "-o", "review.html")
    assert "Not scored: 1 untranslatable" in done.err
    assert Path("out/ui.xlf").read_text("utf-8").count("locQualityRatingScore") == 1
    assert [row["note"] for row in rows("out/help.csv")] == ["one", "two", "three"]
    assert '"document":"help.csv"' in Path("review.html").read_text("utf-8")


def test_the_summary_counts_what_a_reviewer_is_given(selfqe, ready_made):
    done = selfqe("score", *PLAIN, "--to-review")
    kept = done.json_lines()
    _, segments, _, *work = done.err.split(str(PLAIN[-1]))[1].split()[:5]
    words = sum(len(each["words"]) for each in kept)
    assert kept and [segments, *work] == ["60", str(len(kept)), f"{words:,}"]


def test_a_folder_for_each_engine_compares_them_before_any_is_picked(score):
    sides = (SAMPLE / "dev.src").read_text("utf-8"), (SAMPLE / "dev.mt").read_text("utf-8")
    pairs = list(zip(*map(str.splitlines, sides), strict=True))
    for name, length in ("whole", None), ("empty", 0):
        records = (json.dumps({"src": source, "mt": mt[:length]}) for source, mt in pairs)
        save(f"in/{name}/a.jsonl", "\n".join(records))
    done = score("-i", "in", "--target-language=de", "--best-candidate")
    row = done.err.splitlines()[-1].split()
    assert row[:4] == ["de", "whole", "empty", "60"] and row[-2:] == ["0.001", "whole"]


def test_without_a_model_the_ready_made_one_scores(selfqe, ready_made):
    assert selfqe("score", *PLAIN).json_lines() == selfqe("score", ready_made, *PLAIN).json_lines()
    save("a.csv", TABLE), save("b.csv", TABLE)
    for arguments, problem in {
        "a.csv": "or -i FILE",
        "-i a.csv b.csv": "b.csv is a file",
        "-i a.csv out.html": "no model at out.html",
        "--inptu a.csv": "unrecognized arguments: --inptu",
    }.items():
        assert problem in selfqe("score", *arguments.split()).refusal()


def test_segments_are_kept_by_score_or_share(score):
    results = score(*PLAIN).json_lines()
    ranked = sorted(results, key=lambda each: each["score"])
    for flag, kept in [
        ("--worst=20%", ranked[:12]),
        ("--best=0.8", ranked[12:]),
        (f"--max-score={ranked[4]['score']}", ranked[:5]),
        (f"--min-score={ranked[4]['score']}", ranked[4:]),
    ]:
        assert score(*PLAIN, flag).json_lines() == [each for each in results if each in kept]


def test_only_the_best_candidate_can_fail_a_build(score):
    save("a.csv", "source,mt\nWait 5 s,\nWait 5 s,Warte 5 s\nWait 5 s,Warte 6 s\n")
    done = score("-i", "a.csv", "--fail-below=1e-9", "-o", "b.csv")
    assert done.status == 3 and "1 of 3 segments" in done.err and len(rows("b.csv")) == 3
    (best,) = score("-i", "a.csv", "--fail-below=1e-9", "--best-candidate").json_lines()
    assert best["id"] == 2


def test_a_glossary_holds_for_its_own_language(score):
    save("a.csv", "source,mt,language\nfile,Datei,de-DE\nfile,Datei,fr\nfile 5,fil,sv\n")
    done = score("-i", "a.csv", "--glossary", save("terms.csv", "en,de,fr\nfile,Datei,fichier\n"))
    found = [(x["language"], [y["check"] for y in x.get("issues", [])]) for x in done.json_lines()]
    assert found == [("de-DE", []), ("fr", ["glossary"]), ("sv", ["number"])]
    assert "no terms in sv" in done.err
    assert "issues" not in score("-i", "a.csv", "--no-checks").out


def test_a_memory_and_the_checks_across_segments_reach_the_output(score):
    save("a.csv", "source,mt\nOpen the folder.,Den Ordner öffnen.\nOpen the folder.,Ordner auf.\n")
    arguments = "-i", "a.csv", "--memory", save("b.csv", "source,mt\nOpen the folder.,Ordner auf.")
    first, second = score(*arguments).json_lines()
    assert first["match"]["translation"] == "Ordner auf."
    assert [x["check"] for x in first["issues"]] == ["memory"] and "issues" not in second
    first, second = score(*arguments, "--skip-check=memory").json_lines()
    assert [x["check"] for x in second["issues"]] == ["inconsistent"] and "issues" not in first
    assert "issues" not in score(*arguments, "--skip-check=memory,inconsistent").out
    assert "must not be an input" in score(*arguments, "-o", "b.csv").refusal()


def test_text_for_people_cannot_drive_the_terminal(score):
    save(
        "a.jsonl", json.dumps({"src": "5 \x1b[2J", "mt": "a\u202e\n", "id": "\x07", "doc": "\x1b"})
    )
    out = score("-i", "a.jsonl", "--show").out
    assert out.replace("\n", "").isprintable()
    assert "! the number 5 is missing" in out


def test_a_terminal_gets_coloured_text(score, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    done = score(*PLAIN)
    assert "\x1b[1;4;31m" in done.out and '"score"' not in done.out


def test_a_glass_box_model_takes_its_features_from_columns_or_log_probs(selfqe, quick):
    save("a.csv", "source,mt,hter,tp\n" + "".join(f"a {n},b {n},0.{n},-{n}\n" for n in range(40)))
    data = "data=custom", "data.path=a.csv", "data.read.label_column=hter"
    features = "method=estimator", "method.features=[tp]", "data.read.feature_columns=[tp]"
    trained = selfqe("train", *quick, *data, *features, "hydra.run.dir=job")
    assert trained.status == 0, trained.err
    by_column = selfqe("score", "job/model", "-i", save("b.csv", "source,mt,tp\na,b,-2\n"))
    plain = "score", "job/model", "-s", save("s", "a\n"), "-t", save("t", "b\n")
    assert (
        selfqe(*plain, "--log-probs", save("p", "-1 -3\n")).json_lines() == by_column.json_lines()
    )
    for arguments in plain, (*plain[:2], "-i", save("c.csv", TABLE)):
        assert "needs the glass-box features tp" in selfqe(*arguments).refusal()


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("-s one", "name the input"),
        ("-s one -t gone", "gone: no such file"),
        ("-s one -t two -o out.jsonl", "one has 1 lines, two has 2 lines"),
        ("-s - -t -", "only one input"),
        ("-i -", "needs --format"),
        ("-s one -t long", "long, line 1: over the limit"),
        ("-s two -t two --documents gap", "gap, line 2: the document id is missing"),
        ("-s one -t one --id-column key", "is for -i FILE"),
        ("-i late.jsonl", "late.jsonl, line 301: not one JSON object"),
        ("-i a.csv --passes 2 --masked 3", "3"),
        ("-i a.csv --best 80", "not within 0..1"),
        ("-i a.csv --to-review", "selfqe calibrate"),
        ("-i a.csv -o out.doc", "must end in"),
        ("-i a.csv -o one/out.csv", "cannot write in"),
        ("-i a.csv -o out.tags --worst 0.1", "no segment can be left out"),
        ("-i a.csv -o out.csv -o out.source_tags", "needs a threshold for source"),
        ("-i a.csv -o out.tags --wmt-year 2021", "need --source-language"),
        ("-s one -t one -o out.csv -o out.mqm", "has not learnt MQM"),
        ("-i a.csv -o in/../a.csv", "must not be an input"),
        ("-s one -t one --glossary a.csv -o a.csv", "must not be an input"),
        ("-i in -o in/out.html", "must not be an input"),
        ("-i in -o .", "must not be an input"),
        ("-i in -o out.xlf", "name a folder"),
        ("-i in -o out -o out/a.xlf.csv -o out/../out/a.xlf.csv", "two outputs"),
        ("-i in -o one", "one is not a folder"),
        ("-i in --documents one", "each file is a document"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(score, arguments, problem):
    files = {
        "one": "a\n",
        "two": "a\nb\n",
        "gap": "a\n\n",
        "long": "a" * 50_001,
    }
    files |= {"a.csv": TABLE, "in/a.xlf": XLIFF, "late.jsonl": '{"src":"a","mt":"b"}\n' * 300 + "{"}
    for name, text in files.items():
        save(name, text)
    done = score(*arguments.split())
    assert problem in done.refusal() and done.err.count("\n") == 1
    found = {
        path.as_posix(): path.read_bytes().decode() for path in Path().rglob("*") if path.is_file()
    }
    assert found == files


def test_a_fault_late_in_a_pipe_leaves_the_earlier_output(score, pipe):
    pipe('{"src": "a", "mt": "b"}\n' * 300 + "{")
    assert "line 301" in score("-i", "-", "--format=jsonl", "-o", save("a.csv", "old")).refusal()
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_output_never_replaces_the_file_on_standard_input(score, monkeypatch):
    with Path(save("a.csv", TABLE)).open() as file:
        monkeypatch.setattr("sys.stdin", file)
        assert "must not be an input" in score("-i", "-", "--format=csv", "-o", "a.csv").refusal()


def test_a_missing_or_damaged_model_is_named(selfqe, masked_lm):
    assert "gone" in selfqe("score", "./gone/away/model", *PLAIN).refusal()
    save(shutil.copytree(masked_lm, "model") + "/selfqe.json", "{")
    assert "is damaged" in selfqe("score", "model", *PLAIN).refusal()


def test_a_memory_of_several_languages_trains_one_model_with_a_threshold_for_each(selfqe, quick):
    def unit(n):
        texts = {"en": f"File {n}", "de-DE": "Datei , " * 10, "fr-FR": "a . " * 10}
        return "".join(f'<tuv xml:lang="{x}"><seg>{texts[x]}</seg></tuv>' for x in texts)

    def memory(size):
        units = "".join(f"<tu>{unit(n)}</tu>" for n in range(size))
        return save("a.tmx", f'<tmx><header srclang="en"/><body>{units}</body></tmx>')

    trained = selfqe(
        "train", *quick, "data=custom", f"data.path={memory(300)}", "hydra.run.dir=job"
    )
    thresholds = trained.json()["thresholds"]
    assert thresholds["words:de"] != thresholds["words:fr"]
    results = selfqe("score", "job/model", "-i", memory(5)).json_lines()
    assert [each["language"] for each in results] == ["de-DE", "fr-FR"] * 5
    for each in results:
        threshold = thresholds[f"words:{each['language'][:2]}"]
        assert all((x["tag"] == "BAD") == (x["score"] <= threshold) for x in each["words"])


@pytest.mark.parametrize("command", [[], ["score"], ["calibrate"], ["check"], ["serve"]])
def test_help_does_not_import_torch(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "selfqe", *command, "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "usage: selfqe" in done.stdout and " torch\n" not in done.stderr
