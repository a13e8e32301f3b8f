import gzip

import pytest

from selfqe.data.formats.terms import read_terms
from selfqe.errors import InputError


def terms(path, language=None):
    concepts = read_terms(path, language)
    return [(term.text, x.text, x.language) for term, *others in concepts for x in others]


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("source,target,note", None),
        ("Term,Translation,Note", None),
        ("Source term;Target term;Note", None),
        ("en,de,note", "de"),
        ("en_US,DE-de,id", "de-DE"),
        ("term,de,note", "de"),
    ],
)
def test_a_glossary_may_have_any_usual_header(save, header, language):
    rows = "file,Datei,1\nfolder,,2\n".replace(",", ";" if ";" in header else ",")
    assert terms(save("a.csv", f"Our terms\n{header}\n{rows}")) == [("file", "Datei", language)]


def test_each_column_of_a_language_is_read(save):
    path = save("a.csv", "id,de,en,fr\n1,Datei,file,fichier\n")
    assert terms(path, "en-US") == [("file", "Datei", "de"), ("file", "fichier", "fr")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "term,translation,status\nkey,Taste,approved\nkey,Knopf,Do not use\n"),
        ("a.csv", "en,de,usage\nkey,Taste,\nkey,Knopf,deprecatedTerm-admn-sts\n"),
        ("a.csv", "source,target,forbidden\nkey,Taste,FALSE\nkey,Knopf,TRUE\n"),
        ("a.csv", "source,target,allowed\nkey,Taste,yes\nkey,Knopf,no\n"),
        ("a.csv", "term,translation,Forbidden terms\nkey,Taste,Knopf\n"),
        ("a.csv", "en,de,fr,de status,fr status\nkey,Knopf,touche,forbidden,approved\n"),
        ("a.csv", "en,status,de,status,fr,status\nkey,banned,Knopf,banned,touche,ok\n"),
        ("a.csv", "en,de,fr,Forbidden (de)\nkey,Taste,touche,Knopf\n"),
        ("a.jsonl", '{"term": "key", "translation": "Knopf", "forbidden": true}\n'),
    ],
)
def test_a_forbidden_translation_is_known_however_it_is_marked(save, name, content):
    wordings = [each for concept in read_terms(save(name, content)) for each in concept]
    assert [each.text for each in wordings if each.forbidden] == ["Knopf"]


@pytest.mark.parametrize("in_folder", [False, True])
def test_json_lines_keep_their_statuses_when_packed_or_in_a_folder(save, in_folder):
    line = b'{"term": "key", "translation": "Knopf", "status": "forbidden"}\n'
    path = (
        save("all/a.jsonl", line).parent if in_folder else save("a.jsonl.gz", gzip.compress(line))
    )
    [[_, translation]] = read_terms(path)
    assert (translation.text, translation.forbidden) == ("Knopf", True)


def test_a_status_of_unknown_meaning_is_refused(save):
    with pytest.raises(InputError, match="status 'purple' may allow a term or forbid it"):
        read_terms(save("a.csv", "term,translation,status\nkey,Taste,purple\n"))


@pytest.mark.parametrize(
    ("content", "problem"),
    [("file,Datei\n", "head a glossary's columns"), ("term,translation\n", "has no term")],
)
def test_a_glossary_that_would_check_nothing_is_refused(save, content, problem):
    with pytest.raises(InputError, match=problem):
        read_terms(save("a.csv", content))


@pytest.mark.parametrize("language", ["fil", "no", "id"])
def test_any_source_language_that_the_user_names_can_head_a_column(save, language):
    path = save("a.csv", f"{language},translation\nfil,Datei\n")
    assert terms(path, language) == [("fil", "Datei", None)]
