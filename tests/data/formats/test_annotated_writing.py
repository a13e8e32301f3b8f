import csv
import re

import openpyxl
import pytest
from lxml import etree

from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import XLIFF_FORMATS
from selfqe.data.formats.writing import write_annotated
from selfqe.errors import InputError
from selfqe.segments import Assessment, Issue, Segment, Word

ITS = "{http://www.w3.org/2005/11/its}"
TABLE = "Week 3\nid;Score;src;mt;note\n1;x;a;b;first\n1;y;a;b;second\n2;z;c;d\n"
VERSION_1 = """<?xml version='1.0' encoding='ENCODING'?>\r
<!DOCTYPE xliff SYSTEM "xliff.dtd"><!-- <target>no</target> -->
<xliff  version='1.2' xmlns="urn:oasis:names:tc:xliff:document:1.2" ><file original='é>'><body>\r
 <trans-unit id='1'><source>a</source><target state = 'x/>' >&#xE9;<![CDATA[<é>]]></target >
 </trans-unit><trans-unit id='0'><source>a</source><target/></trans-unit>
 <trans-unit id='1'><source>b c</source>
  <seg-source><mrk mtype="seg" mid="1">b</mrk> <mrk mtype="seg" mid="2">c</mrk></seg-source>
  <target><mrk mtype="seg" mid="1">B<x id="1"/></mrk> <mrk mtype="seg" mid="2">C</mrk></target>
 </trans-unit></body></file></xliff>"""
VERSION_2 = """<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0">
<x:file id="f">
<x:unit id="u"><x:segment><x:source>a</x:source><x:target>b</x:target></x:segment></x:unit>
</x:file></x:xliff>"""


def assessed(segments, score=0.25):
    words = [Word("b\x1b<", 0, 1, 0.1, "BAD"), Word("fine", 2, 3, 0.9, "OK")]
    issues = [Issue("number", 'the number "5" is missing')]
    return (
        Assessment(s, score, words, predictions={"hter": 0.75}, issues=issues) for s in segments
    )


def write(segments, out, original=None, **options):
    write_annotated(assessed(segments), out, original, ReadOptions(**options))
    return out


def rows_of(path):
    if path.suffix == ".xlsx":
        return [list(row) for row in openpyxl.load_workbook(path).active.values]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))


def without_additions(text):
    text = re.sub(r'(?s)<note (from|category)="selfqe".*?</note>', "", text)
    text = text.replace("<notes></notes>", "")
    text = re.sub(r"<its:locQualityIssues xml:id=\"selfqe.*?</its:locQualityIssues>", "", text)
    text = re.sub(r'(?s)<mrk id="selfqe[^>]*>(.*?)</mrk>(?=</target>)', r"\1", text)
    text = re.sub(r' its:annotatorsRef="[^>]*(?=>)', "", text)
    return text.replace(' xmlns:its="http://www.w3.org/2005/11/its" its:version="2.0">', ">")


def ratings(path):
    elements = etree.fromstring(path.read_bytes()).iterfind(f".//*[@{ITS}locQualityRatingScore]")
    return [("".join(e.itertext()), e.get(f"{ITS}locQualityRatingScore")) for e in elements]


@pytest.mark.parametrize("from_pipe", [False, True])
def test_a_table_keeps_the_users_columns_for_the_rows_kept(save, piped, read, tmp_path, from_pipe):
    original = piped(TABLE) if from_pipe else save("in.csv", TABLE)
    out = write(read(original, format="csv")[1:], tmp_path / "out.tsv", original)
    added = ["0.25", "0.75", "b\x1b<", 'the number "5" is missing']
    assert rows_of(out) == [
        ["id", "Score", "src", "mt", "note", "selfqe_score", "hter", "flagged_words", "issues"],
        ["1", "y", "a", "b", "second", *added],
        ["2", "z", "c", "d", "", *added],
    ]


def test_a_workbooks_other_cells_are_kept_without_its_empty_columns(read, tmp_path):
    book = openpyxl.Workbook()
    for row in ["n", "src", "mt"], [7, "a", "b"], [8, "c", "d"]:
        book.active.append(row)
    book.active["A2"].number_format, book.active["XFD3"] = "000", "stray"
    book.save(original := tmp_path / "in.xlsx")
    _, *rows = rows_of(write(read(original), tmp_path / "out.xlsx", original))
    assert [row[:5] for row in rows] == [[7, "a", "b", None, 0.25], [8, "c", "d", "stray", 0.25]]


def test_a_table_with_no_row_kept_has_its_header(save, tmp_path):
    out = write([], tmp_path / "out.csv", save("in.csv", TABLE))
    assert [row[:5] for row in rows_of(out)] == [["id", "Score", "src", "mt", "note"]]


def test_text_never_becomes_a_formula(tmp_path, texts):
    segments = [Segment("=1+1", " @SUM(A1)", "-5"), Segment("-a", "#N/A\x1b\r", "+b")]
    assert [row[:3] for row in rows_of(write(segments, tmp_path / "out.csv"))] == [
        ["id", "source", "translation"],
        ["-5", "'=1+1", "' @SUM(A1)"],
        ["'+b", "'-a", "#N/A\x1b\r"],
    ]
    book = write(segments, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(book).active
    assert {cell.data_type for row in sheet["A:C"] for cell in row} == {"s"}
    assert sheet["D2"].value == 0.25
    assert texts(book) == [(s.id, s.source, s.translation) for s in segments]


@pytest.mark.parametrize("name", ["out.tsv", "out.xlsx", "out.xlf"])
def test_a_failure_leaves_the_earlier_output(save, tmp_path, name):
    def failing():
        yield Segment("a", "b")
        raise InputError("stop")

    out = save(name, "earlier")
    with pytest.raises(InputError, match="stop"):
        write(failing(), out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_our_own_cells_are_cut_short_to_fit_a_workbook(tmp_path):
    result = Assessment(Segment("a", "b"), 0.5, issues=[Issue("tag", "a tag is missing")] * 3000)
    write_annotated([result], tmp_path / "out.xlsx", None, ReadOptions())
    assert rows_of(tmp_path / "out.xlsx")[1][-1].endswith("…")


def test_a_cell_too_long_for_a_workbook_is_refused_rather_than_cut(tmp_path):
    with pytest.raises(InputError, match="row 2: an XLSX cell holds"):
        write([Segment("a" * 40_000, "b")], tmp_path / "out.xlsx")


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_xliff_differs_only_by_what_was_added(save, read, tmp_path, encoding):
    content = VERSION_1.replace("ENCODING", encoding)
    original = save("in.xlf", content, encoding)
    first, _, last = segments = read(original)
    out = write([first, last], tmp_path / "out.xlf", original)
    assert without_additions(out.read_bytes().decode(encoding)) == content
    assert ratings(out) == [("é<é>", "25.00"), ("C", "25.00")]
    assert read(out) == segments
    issues = etree.fromstring(out.read_bytes()).find(".//{*}trans-unit")[-1]
    assert [dict(issue.attrib).get("locQualityIssueType") for issue in issues] == [
        "numbers",
        "uncategorized",
    ]


def test_notes_come_where_the_schema_has_them_and_say_which_segment(save, read, tmp_path):
    own = '<note>mine</note><x:y xmlns:x="x"/></trans-unit></body>'
    content = VERSION_1.replace("ENCODING", "UTF-8").replace("</trans-unit></body>", own)
    out = write(read(original := save("in.xlf", content)), tmp_path / "out.xlf", original)
    unit = etree.fromstring(out.read_bytes()).findall(".//{*}trans-unit")[-1]
    names = [etree.QName(child).localname for child in unit]
    assert names[2:] == ["target", *["note"] * 3, "y", *["locQualityIssues"] * 2]
    assert [note.text[:10] for note in unit.iter("{*}note")] == ["mine", "Segment 1:", "Segment 2:"]
    assert read(out)[-1].details.notes == ("mine",)
    assert b"Severity" not in out.read_bytes()


def test_xliff_2_from_a_pipe_is_marked_as_its_module_says(piped, read, tmp_path):
    original = piped(VERSION_2)
    out = write(read(original, format="xlf"), tmp_path / "out.xlf", original, format="xlf")
    issues, notes, segment = etree.fromstring(out.read_bytes()).find(".//{*}unit")
    assert notes.tag == "{urn:oasis:names:tc:xliff:document:2.0}notes"
    assert notes[0].text.startswith('the number "5" is missing\nProbably wrong')
    (mark,) = segment.find("{*}target")
    assert mark.tag == "{urn:oasis:names:tc:xliff:document:2.0}mrk"
    assert (mark.text, mark.get("type")) == ("b", "its:generic")
    name = issues.get("{http://www.w3.org/XML/1998/namespace}id")
    assert mark.get(f"{ITS}locQualityIssuesRef") == f"#its={name}"


RATED = VERSION_1.replace("ENCODING", "UTF-8").replace(
    "state =", 'xmlns:q="http://www.w3.org/2005/11/its" q:locQualityRatingScore="9" state ='
)


NOTED = VERSION_2.replace("<x:segment>", "<x:notes><x:note>mine</x:note></x:notes><x:segment>")


@pytest.mark.parametrize(
    "content", [VERSION_1.replace("ENCODING", "UTF-8"), VERSION_2, RATED, NOTED]
)
def test_scoring_again_replaces_our_marks_and_keeps_those_of_others(save, read, tmp_path, content):
    original, earlier = save("in.xlf", content), tmp_path / "earlier.xlf"
    write_annotated(assessed(read(original), 0.9), earlier, original, ReadOptions())
    again = write(read(earlier), tmp_path / "again.xlf", earlier)
    assert again.read_bytes() == write(read(original), tmp_path / "once.xlf", original).read_bytes()
    assert (("é<é>", "9") in ratings(again)) == (content == RATED)


def test_po_gets_comments_that_scoring_again_replaces(save, read, tmp_path):
    content = (
        '# mine\r\n#: a.c:1\r\nmsgid "a"\r\nmsgstr "b"\r\n\r\n'
        'msgid "c"\r\nmsgid_plural "d"\r\nmsgstr[0] ""\r\nmsgstr[1] "e"\r\n'
    )
    original, earlier = save("in.po", content), tmp_path / "earlier.po"
    write_annotated(assessed(read(original), 0.9), earlier, original, ReadOptions())
    out = write(read(earlier), tmp_path / "out.po", earlier)
    text = out.read_bytes().decode()
    assert re.sub("# selfqe: .*\r\n", "", text) == content
    assert text.startswith(
        '# mine\r\n# selfqe: score 0.25\r\n# selfqe: the number "5" is missing\r\n'
    )
    assert re.findall("# selfqe: (.*)score (.*)\r", text) == [("", "0.25"), ("msgstr[1]: ", "0.25")]
    assert read(out) == read(original) and read(out)[0].details.notes == ("mine",)
    assert write([], tmp_path / "none.po", out).read_bytes() == original.read_bytes()


def test_xliff_is_written_back_as_it_was_when_it_was_read(save, read, tmp_path):
    segments = read(save("in.xlf", VERSION_2))
    out = write(segments, tmp_path / "out.xlf", save("in.xlf", VERSION_2.replace(">b<", ">c<")))
    assert ratings(out) == [("b", "25.00")]


def test_markup_in_a_doctype_or_an_instruction_shifts_no_mark(save, read, tmp_path):
    prolog = """<!DOCTYPE x [<!-- it's <a> --><!ENTITY e "<b>]>"><?p <c>?>]><?q <d/>?>"""
    original = save("in.xlf", prolog + VERSION_2)
    assert ratings(write(read(original), tmp_path / "out.xlf", original)) == [("b", "25.00")]


def test_a_new_xliff_names_its_languages_and_has_notes(tmp_path, read):
    segments = [Segment("a", "b", language=tag, source_language="en") for tag in ("de", "fr", "de")]
    out = write(segments, tmp_path / "out.xlf")
    files = etree.fromstring(out.read_bytes())
    assert [(f.get("source-language"), f.get("target-language"), len(f[0])) for f in files] == [
        ("en", "de", 2),
        ("en", "fr", 1),
    ]
    assert files.findtext(".//{*}note").startswith('the number "5" is missing')


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.xlsx"])
@pytest.mark.parametrize(
    "text", ["- a", " =b", "'=' c", "''+d", "'-5", "-5", "'e'", '"f"', "g\n\th", "i\tj", "_x000D_"]
)
def test_our_own_tables_give_back_their_texts(tmp_path, texts, name, text):
    out = write([Segment("s", text, 1), Segment("s", "t", 2)], tmp_path / name)
    assert texts(out) == [(1, "s", text), (2, "s", "t")]


def test_an_unscored_segment_has_no_score_and_hides_no_column(tmp_path):
    results = [Assessment(Segment("a", "b"), None), *assessed([Segment("c", "d")])]
    for name in "out.tsv", "out.xlf":
        write_annotated(results, tmp_path / name, None, ReadOptions())
    rows = [row[3:5] for row in rows_of(tmp_path / "out.tsv")]
    assert rows == [["score", "hter"], ["", ""], ["0.25", "0.75"]]
    assert ratings(tmp_path / "out.xlf") == [("d", "25.00")]


def test_other_formats_become_a_new_xliff(tmp_path, read):
    out = write([Segment("<b>%s</b> & a", "%s & b", "k", language="de")], tmp_path / "out.xlf")
    (segment,) = read(out)
    assert segment.source == '<ph id="1"/><ph id="2"/><ph id="3"/> & a'
    assert (segment.translation, segment.language) == ('<ph id="2"/> & b', "de")
    assert ratings(out) == [("%s & b", "25.00")]


def test_a_folder_becomes_one_table(save, read, tmp_path):
    save("in/a.csv", "src,mt,note\na,b,c\n")
    save("in/b.jsonl", '{"src": "d", "mt": "e"}')
    folder = save("in/c.xlf", VERSION_2).parent
    header, *rows = rows_of(write(read(folder), tmp_path / "all.csv", folder))
    assert header[:5] == ["file", "id", "source", "translation", "note"]
    assert [row[2:5] for row in rows[:2]] == [["a", "b", "c"], ["d", "e", ""]]
    assert [row[0] for row in rows] == ["a.csv", "b.jsonl", "c.xlf"]


@pytest.mark.parametrize("in_folder", [False, True])
def test_rows_of_several_sheets_say_which_they_came_from(read, tmp_path, in_folder):
    book = openpyxl.Workbook()
    for title in "Menus", "Help":
        sheet = book.create_sheet(title)
        sheet.append(["doc", "src", "mt"])
        sheet.append(["d", "a", "b"])
    (tmp_path / "in").mkdir()
    book.save(tmp_path / "in/a.xlsx")
    name = "" if in_folder else "a.xlsx"
    write(read(tmp_path / "in" / name), tmp_path / "out/a.xlsx", tmp_path / "in/a.xlsx")
    rows = [row[:2] for row in rows_of(tmp_path / "out/a.xlsx")]
    assert rows == [["sheet", "doc"], ["Menus", "d"], ["Help", "d"]]


@pytest.mark.data
def test_public_files_are_read_and_written_back(data_dir, read, tmp_path):
    counts = {}
    for path in (data_dir / "formats").iterdir():
        segments = read(path)
        counts[path.name] = len(segments)
        if path.suffix[1:] in XLIFF_FORMATS:
            out = write(segments, tmp_path / path.name, path)
            assert without_additions(out.read_bytes().decode()) == path.read_bytes().decode()
            assert len(ratings(out)) == len(segments)
            assert read(out) == segments
    assert counts == {
        "ImportTest2A.tmx": 7,
        "Manual-12-AltTrans.xlf": 2,
        "lqiTest.xlf": 0,
        "plurals.po": 0,
        "sampleTMX2.tmx": 3,
        "segmented.xlf": 3,
        "test.txt_en-US_fr-FR.sdlxliff": 4,
        "xliff2-everything-core.xlf": 2,
        "xliff22-sample1.xlf": 1,
    }


@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".xlsx"])
def test_a_file_name_that_is_not_utf8_is_written_with_escapes(tmp_path, suffix):
    out = write([Segment("a", "b", "men\udcfc.po:1")], tmp_path / f"out{suffix}")
    assert rows_of(out)[1][:3] == [r"men\udcfc.po:1", "a", "b"]
