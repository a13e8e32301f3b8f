import io
import json
import subprocess
import sys

import pytest

import selfqe
from selfqe.cli.main import main
from selfqe.data.formats.entries import ReadOptions
from selfqe.errors import ConfigError, InputError
from selfqe.review.checks import JobChecks
from selfqe.segments import Assessment, Segment


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    """Write the files, run the command, and give its exit status and its lines."""
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        try:
            status = main(["check", *arguments]) or 0
        except SystemExit as stop:
            status = stop.code
        return status, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def names(lines):
    return [[issue["check"] for issue in line["issues"]] for line in lines]


def test_every_segment_gets_a_line_and_a_check_can_be_skipped(check):
    files = {"a.tsv": "source\ttarget\nUndo\tZurück\nQuit?\tEnde\nUndo\tRückgängig\n"}
    status, lines = check(files, "-i", "a.tsv")
    assert (status, names(lines)) == (3, [[], ["punctuation"], ["inconsistent"]])
    assert lines[0] == {"id": 1, "issues": []}
    status, lines = check({}, "-i", "a.tsv", "--skip-check", "punctuation,inconsistent")
    assert (status, names(lines)) == (0, [[], [], []])
    assert check({}, "-i", "a.tsv", "--skip-check", "spelling") == (2, [])


def test_what_is_untranslated_or_empty_does_not_pass(check):
    status, lines = check({"a.po": 'msgid "Undo"\nmsgstr ""\n'}, "-i", "a.po")
    assert (status, names(lines)) == (3, [["untranslated"]])
    assert check({"b.tsv": "source\ttarget\n"}, "-i", "b.tsv") == (3, [])


def test_contexts_languages_and_folders_set_translations_apart(check):
    def po(language, *messages):
        texts = (f'msgctxt "{x}"\nmsgid "Open"\nmsgstr "{text}"\n' for x, text in messages)
        return f'msgid ""\nmsgstr "Language: {language}\\n"\n{"".join(texts)}'

    files = {
        "job/a.po": po("de", ("verb", "Öffnen"), ("state", "Offen")),
        "job/b.po": po("fr", ("verb", "Ouvrir")),
        "job/c.po": po("de", ("verb", "Aufmachen")),
        "job/other/a.po": po("de", ("verb", "Auf")),
    }
    assert names(check(files, "-i", "job")[1]) == [[], [], [], ["inconsistent"], []]


def test_a_file_for_each_engine_raises_no_alarm_but_a_shared_string_does(check):
    def table(*rows):
        return "source\ttarget\n" + "".join(f"{source}\t{target}\n" for source, target in rows)

    files = {
        "job/a.tsv": table(("Cut", "Weg"), ("Undo", "Zurück"), ("Quit", "Ende")),
        "job/b.tsv": table(("Quit", "Aus"), ("Cut", "Ab"), ("Undo", "Her"), ("Cut", "Fort")),
        "job/c.tsv": table(("Print", "Drucken"), ("Quit", "Schluss")),
    }
    lines = check(files, "-i", "job", "--target-language", "de")[1]
    assert [line["id"] for line in lines if line["issues"]] == ["b.tsv:4", "c.tsv:2"]


def test_a_gettext_context_lets_even_a_sentence_differ(check):
    message = 'msgctxt "{}"\nmsgid "You are invited."\nmsgstr "Tu es {}."\n'.format
    assert check({"a.po": message("m", "invité") + message("f", "invitée")}, "-i", "a.po")[0] == 0


def test_a_glossary_term_is_found_with_or_without_a_mark(check):
    files = {
        "terms.csv": "term,translation\nfile_name,имя_файла\nopen,открыть\n",
        "a.tsv": "source\ttarget\nfile_name\tимя_файла\nA file_name\tфайл\nO&pen\t&Пуск\n",
    }
    lines = check(files, "-i", "a.tsv", "--glossary", "terms.csv")[1]
    assert names(lines) == [[], ["glossary"], ["glossary"]]


def test_a_faulty_translation_sets_no_example():
    found = selfqe.check(["Wait 20 s"] * 3, ["Warte 30 s", "Warte 20 s", "20 s warten"])
    assert [[issue.check for issue in each] for each in found] == [["number"], [], ["inconsistent"]]


def test_a_low_score_brings_the_closest_match(tmp_path):
    (path := tmp_path / "old.tsv").write_text("source\ttarget\nClose the tab\tTab zu\n")
    results = [Assessment(Segment("Close the tabs", "Tabs zu"), score) for score in (0.2, 0.9)]
    low, high = JobChecks(ReadOptions(), memory=path).across_segments(results, cut_off=0.5)
    assert low.match.translation == "Tab zu" and high.match is None


def test_only_a_segment_with_an_issue_gets_its_closest_match(check):
    files = {
        "old.tsv": "source\ttarget\nClose the tab?\tTab schließen?\n",
        "new.tsv": "source\ttarget\nClose the tabs?\tTabs zu\nClose the tab!\tTab zu!\n",
    }
    _, (doubtful, right) = check(files, "-i", "new.tsv", "--memory", "old.tsv")
    match = {"source": "Close the tab?", "translation": "Tab schließen?", "similarity": 0.933}
    assert doubtful["match"] == match and "match" not in right


def test_the_python_function_refuses_what_it_cannot_check():
    with pytest.raises(ConfigError, match="no check is called 'spelling'"):
        selfqe.check(["a"], ["b"], skip=["spelling"])
    for texts in ("ab", "cd"), (["a"], []), (["a"], [None]):
        with pytest.raises(InputError):
            selfqe.check(*texts)


def test_neither_the_command_nor_the_function_imports_torch(tmp_path):
    (tmp_path / "a.tsv").write_text("source\ttarget\nUndo\tZurück\n", "utf-8")
    program = (
        "import sys, selfqe, selfqe.cli.main as cli; cli.main(['check', '-i', 'a.tsv']);"
        "assert selfqe.check(['Quit?'], ['Ende'])[0][0].check == 'punctuation';"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.parametrize("command", ["check", "calibrate"])
def test_every_command_prints_utf_8_whatever_the_locale(monkeypatch, command):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "ascii"))
    monkeypatch.setattr(f"selfqe.cli.{command}.run", lambda arguments: print("Größe", end=""))
    main([command])
    assert raw.getvalue() == "Größe".encode()
