import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfqe.review.checks import find_issues
from selfqe.review.glossary import Glossary
from selfqe.review.substrings import occurring
from selfqe.segments import Segment

seeded = settings(derandomize=True, deadline=None, max_examples=300)


def found(source, translation, glossary=None):
    """Each issue as its check, its reason and the text that it points at."""
    return [
        (check, reason, None if start is None else translation[start:end])
        for check, reason, start, end in find_issues(Segment(source, translation), glossary)
    ]


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("", ""),
        ("It weighs 1,000.5 kg", "Es wiegt 1.000,5 kg"),
        ("It weighs 1,000.5 kg", "Il pèse 1 000,5 kg"),
        ("It weighs 1000.5 kg", "Il pèse 1\u202f000,50 kg"),
        ("It costs 1,000,000", "Es kostet 1'000'000"),
        ("It costs 1,000,000", "कीमत 10,00,000 है"),
        ("It costs 25.5", "السعر ٢٥٫٥"),
        ("Page 25", "第２５页"),
        ("Take 5 100 ml bottles", "Nimm 5 Flaschen zu 100 ml"),
        ("Due 12/31/2024", "Fällig am 31.12.2024"),
        ("Due 2024-01-05", "Fällig am 5.1.2024"),
        ("Due January 5, 2024", "Fällig am 05.01.2024"),
        ("Due March 5, 2024", "截止日期为2024年3月5日"),
        ("At 3 pm", "Um 15:00 Uhr"),
        ("At 10:30", "Um 10.30 Uhr"),
        ("At 10:00", "Um 10.00 Uhr"),
        ("In the 1980s", "在20世纪80年代"),
        ("1.5 million users", "150万用户"),
        ("Use two fingers", "Mit 2 Fingern"),
        ("Use 3 fingers", "Mit drei Fingern"),
        ("The 21st race", "第二十一场比赛"),
        ("Use rows 1,2,3", "Zeilen 1, 2 und 3 verwenden"),
        ("Call DEC2HEX", "DEZINHEX aufrufen"),
        ("It&#39;s here", "Es ist hier"),
        ("100% sure", "100 % sicher"),
        ("{0} of {1}", "{1} 中的 {0}"),
        ("%s has %d files", "%2$d Dateien hat %1$s"),
        ("A<br/>line", "Eine<br />Zeile"),
        ('<img src="a.png" alt="Dog"/>', '<img src="a.png" alt="Hund"/>'),
        ("Press <Enter>", "<Eingabe> drücken"),
        ("The %dth time", "Das %d. Mal"),
        ("OK", "OK"),
        ("Microsoft Office for Mac", "Microsoft Office for Mac"),
        ("https://example.org/save/the/file", "https://example.org/save/the/file"),
        ("total = count + offset;", "total = count + offset;"),
        ("<b>{first} {second} {third}</b>", "<b>{first} {second} {third}</b>"),
        ("東京大学", "東京大学"),
    ],
)
def test_a_right_translation_raises_nothing(source, translation):
    assert found(source, translation) == []


@pytest.mark.parametrize(
    ("source", "translation", "reason", "marked"),
    [
        ("Wait 5 minutes", "Minuten warten", "the number 5 is missing", None),
        ("Wait", "😀 15 Minuten warten", "the number 15 was added", "15"),
        ("Wait 15 s", "Warte 50 s", "the number 15 was changed to 50", "50"),
        ("Take 1.5 g", "Nimm 15 g", "the number 1.5 was changed to 15", "15"),
        ("Take 3.5 g", "Nimm 5,3 g", "the number 3.5 was changed to 5,3", "5,3"),
        ("Take 1.05 g", "Nimm 1,5 g", "the number 1.05 was changed to 1,5", "1,5"),
        ("Pay 1,000", "Zahle 10.000", "the number 1,000 was changed to 10.000", "10.000"),
        ("Pay 1,000", "Zahle 1", "the number 1,000 is missing", None),
        ("Use 0.5, not 0 or 5", "Nicht 0 oder 5", "the number 0.5 is missing", None),
        ("Version 1.2.3", "Fassung 1.3.2", "the number 1.2.3 was changed to 1.3.2", "1.3.2"),
        ("Use IPv4", "Nutze IPv6", "the number 4 was changed to 6", "6"),
        ("Set it to -20", "Auf 20 setzen", "the number -20 was changed to 20", "20"),
        ("<b>Save</b>", "<b>Sichern", "the tag </b> is missing", None),
        ("<emph>Save</emph>", "<emph>Sichern", "the tag </emph> is missing", None),
        ("A<br>B", "A<hr>B", "the tag <br> was changed to <hr>", "<hr>"),
        ('A<x id="1"/>', 'B<x id="1"/><x id="2"/>', 'the tag <x id="2"/> was added', '<x id="2"/>'),
        ("Hi {name}", "Hi {Name}", "the placeholder {name} was changed to {Name}", "{Name}"),
        ("%s and %s", "%s und", "the placeholder %s is missing", None),
        ("%1$s, %2$s", "%1$s; %1$s", "the placeholder %2$s was changed to %1$s", "%1$s"),
    ],
)
def test_a_fault_is_named_and_located(source, translation, reason, marked):
    assert found(source, translation) == [(reason.split()[1], reason, marked)]


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("Save the file.", "Save the file."),
        ("Save the <b>file</b> now.", " save the <b>file</b> now ."),
        ("Сохраните этот файл.", "Сохраните этот файл."),
        ("请先保存这个文件。", "请先保存这个文件。"),
    ],
)
def test_a_copied_sentence_is_untranslated(source, translation):
    reason = "the translation is a copy of the source"
    assert found(source, translation)[0] == ("untranslated", reason, None)


def test_an_empty_translation_is_one_issue():
    assert found("Save <b>5</b>", " ") == [("untranslated", "the translation is empty", None)]


@pytest.mark.parametrize(
    ("term", "allowed", "source", "right", "wrong"),
    [
        ("file", "Datei", "Open the Files", "Bilddateien öffnen", "Daten öffnen"),
        ("book", "Buch", "Two books", "Zwei Bücher", "Zwei Hefte"),
        ("library", "Bibliothek", "Two libraries", "Zwei Bibliotheken", "Zwei Büchereien"),
        ("save", "speichern", "Save it", "Es wird gespeichert", "Es wird gesichert"),
        ("select", "auswählen", "Select it", "Wählen Sie es aus", "Markieren Sie es"),
        ("hard disk", "жёсткий диск", "On the hard disk", "На жестком диске", "На диске"),
        ("folder", "папка", "In the folder", "В папке", "В каталоге"),
        ("file", "文件", "Save the file", "保存文件", "保存档案"),
        ("open", "開く", "Open it", "それを開きます", "それを見ます"),
        ("文件", "file", "请保存文件。", "Save the files.", "Save the papers."),
        ("C++", "C++", "Learn C++.", "Lerne C++.", "Lerne C."),
    ],
)
def test_a_term_may_be_inflected_but_not_replaced(term, allowed, source, right, wrong):
    glossary = Glossary([(term, allowed)])
    assert found(source, right, glossary) == []
    reason = f'the glossary translates "{term}" as "{allowed}"'
    assert found(source, wrong, glossary) == [("glossary", reason, None)]


@pytest.mark.parametrize(
    ("term", "source"),
    [
        ("file", "A profile"),
        ("IT", "Save it"),
        ("name", "{name}"),
        ("ロック", "ブロック"),
        ("", "A"),
    ],
)
def test_what_only_resembles_a_term_is_not_one(term, source):
    glossary = Glossary([(term, "Begriff")])
    assert [issue for issue in found(source, "x", glossary) if issue[0] == "glossary"] == []


def test_any_allowed_translation_will_do_and_a_kept_term_is_marked():
    glossary = Glossary([("folder", "Ordner"), ("Folder", "Verzeichnis"), ("folder", "Ordner")])
    assert found("A folder", "Ein Verzeichnis", glossary) == []
    assert found("A folder, a folder", "Ein folder", glossary) == [
        ("glossary", 'the glossary translates "folder" as "Ordner" or "Verzeichnis"', "folder")
    ]


def test_the_longest_term_counts():
    glossary = Glossary([("disk", "Diskette"), ("hard disk", "Festplatte"), ("hard", "hart")])
    assert found("The hard disk", "Die Festplatte", glossary) == []
    assert len(found("The hard disk or disk", "Die Festplatte", glossary)) == 1


@seeded
@given(st.integers(0, 10**12), st.integers(1, 99), st.sampled_from([".", " ", "’", ""]))
def test_a_number_is_the_same_in_every_style_and_unlike_its_neighbour(whole, cents, grouping):
    def local(value):
        return f"{value:,}".replace(",", grouping) + f",{cents:02}"

    source = f"Pay {whole:,}.{cents:02}"
    assert found(source, f"Zahle {local(whole)}") == []
    assert [issue[2] for issue in found(source, f"Zahle {local(whole + 1)}")] == [local(whole + 1)]


PIECES = [
    *"01٣.,:- 😀万<>ß\n",
    "000",
    "<b>",
    "</b>",
    "%s",
    "%1$s",
    "{a}",
    "pm",
    "s",
    "file",
    "&#9;",
]
DESCRIBED = ("spaces", "punctuation")  # their reasons name a thing, and do not quote it
texts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=14).map("".join)


@seeded
@given(texts, texts)
def test_offsets_point_at_what_the_reason_names(source, translation):
    for check, reason, marked in found(source, translation, Glossary([("file", "Datei")])):
        assert marked is None or (marked and (marked in reason or check in DESCRIBED))
    assert {issue[0] for issue in found(source, source)} <= {"untranslated"}


def test_a_number_of_any_length_is_compared():
    assert [issue[0] for issue in found("9" * 9000 + " pm", "8" * 9000 + "万")] == ["number"]


@pytest.mark.parametrize(
    ("translation", "is_reported"),
    [("Die Tore", True), ("Der Monitor", False), ("Die Toranlage", False), ("Das Tornado", False)],
)
def test_a_forbidden_translation_counts_only_as_a_word(translation, is_reported):
    glossary = Glossary([], forbidden=[("gate", "Tor")])
    assert bool(found("The gate", translation, glossary)) == is_reported


def test_a_forbidden_translation_is_reported_beside_an_allowed_one_but_not_inside_it():
    glossary = Glossary([("key", "Taste"), ("key", "runder Knopf")], forbidden=[("key", "Knopf")])
    assert [marked for *_, marked in found("A key", "Taste oder Knopf", glossary)] == ["Knopf"]
    assert found("A key", "Ein runder Knopf", glossary) == []


def test_many_substrings_are_found_as_few_are():
    text, wanted = "".join(map(str, range(0, 900, 7))), {"", *map(str, range(2000))}
    assert occurring(wanted, text) == {each for each in wanted if each in text}
