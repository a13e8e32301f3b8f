import csv
import gzip
import io
import json
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZipFile

import openpyxl
import pytest

from selfqe.cli.overwriting import OutputGuard
from selfqe.data.custom import Files
from selfqe.data.formats.decisions import decision_fields
from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import read_segments
from selfqe.data.formats.writing import write_annotated
from selfqe.data.lines import read_pairs
from selfqe.segments import Assessment, Issue

ACCEPT = None


def read(path, training=False, **options):
    return list(
        read_segments(Path(path), ReadOptions(**options), training=training, skipped=Counter())
    )


def export(segments, choices, name="d.jsonl"):
    """As the review page does. `choices` has a correction, or ACCEPT, by the segment's place."""
    lines = []
    for place, text in choices.items():
        each = segments[place]
        texts = {"source": each.source, "translation": each.translation}
        texts["post_edit"] = each.translation if text is ACCEPT else text
        texts["decision"] = "accepted" if text is ACCEPT else "corrected"
        lines.append(json.dumps(decision_fields(each) | texts) + "\n")
    Path(name).write_text("".join(lines))
    return name


@pytest.fixture
def apply(selfqe):
    """Gives the new content, or the messages if nothing was written."""

    def apply(name, content, choices, *flags, encoding="utf-8"):
        Path(name).write_bytes(content.encode(encoding))
        out = Path(f"new-{name}")
        out.unlink(missing_ok=True)
        done = selfqe("apply", export(read(name), choices), "-i", name, "-o", out, *flags)
        assert out.exists() == (done.status == 0)
        return out.read_bytes().decode(encoding) if out.exists() else done.err

    return apply


def version_1(*units):
    body = "\r\n".join(f"<trans-unit id='{n}'>{unit}</trans-unit>" for n, unit in enumerate(units))
    return f"<xliff version='1.2'><!-- <a> --><file original='f'><body>{body}</body></file></xliff>"


CODES = version_1(
    "<source>a <g id='1' ctype='bold'>b</g><ph id='2'>&lt;br></ph><x id='3'/></source>"
    "<target state='new'>A <g id='1' ctype='bold'>B</g><ph id='2'>&lt;BR></ph><x id='9'/></target>",
    "<source>c</source><target state='needs-review-translation'>&#xE9;</target>",
    "<source>d</source><target state='new'>D</target>",
)


def test_xliff_keeps_native_codes_and_confirms_only_what_was_decided(apply):
    correction = '<x id="3"/><ph id="2"/>Ä & <g id="1">1 < 2</g>'
    assert apply("a.xlf", CODES, {0: correction, 1: ACCEPT}) == CODES.replace(
        "'new'>A <g id='1' ctype='bold'>B</g><ph id='2'>&lt;BR></ph><x id='9'/>",
        "'translated'><x id='3'/><ph id='2'>&lt;BR></ph>Ä &amp; "
        "<g id='1' ctype='bold'>1 &lt; 2</g>",
    ).replace("needs-review-translation", "translated")


@pytest.mark.parametrize(
    ("correction", "reason"),
    [
        ('A <g id="1">B</g>', '<ph id="2"/> is missing'),
        ('A <g id="1">B</g><ph id="2"/', '<ph id="2"/> is missing'),
        ('A </g>B<g id="1"><ph id="2"/>', "a pair of <g> tags is out of order"),
        ('<g id="1">B</g><ph id="2"/><x id="4"/>', '<x id="4"/>'),
        ('<g id="1">B</g><ph id="2"/><ph id="2"/>', '<ph id="2"/>'),
        ("<g id=\"1\">B</g><ph id='2' />", 'loses <ph id="2"/>'),
        ('<g id="1">B</g><ph id="2"/>\x07', "cannot hold"),
        (" ", "is empty"),
    ],
)
def test_a_correction_that_spoils_a_code_is_refused_by_name(apply, correction, reason):
    message = apply("a.xlf", CODES, {0: correction, 1: "e"})
    assert "Segment 0 " in message and reason in message and "nothing is written" in message
    written = apply("a.xlf", CODES, {0: correction, 1: "e"}, "--skip-refused")
    assert written == CODES.replace("needs-review-translation'>&#xE9;", "translated'>e")


@pytest.mark.parametrize(
    ("correction", "is_refused"),
    [
        ("$1: {n, plural, one {Akte} other {Akten}}", False),
        ("{n, plural, one {Akte} other {Akten}}", True),
        ("$1: {n, plural, one {Akte} other {Akten}", True),
    ],
)
def test_placeholders_are_understood_as_the_exact_checks_do(apply, correction, is_refused):
    old = "$1: {n, plural, one {Datei} other {Dateien}}"
    content = f"src\tmt\n$1: {{n, plural, one {{file}} other {{files}}}}\t{old}\n"
    outcome = apply("a.tsv", content, {0: correction})
    assert ("in the correction" if is_refused else f"\t{correction}\n") in outcome


def test_a_correction_may_mend_half_of_a_fault(apply):
    for correction in (
        '<g id="1">B</g><ph id="2"/>',
        '<g id="1">B</g><ph id="2"/><x id="9"/><x id="3"/>',
    ):
        assert apply("a.xlf", CODES, {0: correction}).startswith("<xliff")


def test_the_end_of_a_range_may_not_come_before_its_start(apply):
    text = "<bpt id='1'>[</bpt>a<ept id='1'>]</ept>"
    content = version_1(f"<source>{text}</source><target>{text}</target>")
    assert "out of order" in apply("a.xlf", content, {0: '<ept id="1"/>b<bpt id="1"/>'})


def test_comments_and_tracked_changes_stay_beside_their_words(apply):
    target = "eins <mrk mtype='x-sdl-comment'>zwei</mrk> "
    target += "<mrk mtype='x-sdl-deleted'>alt</mrk>drei<!--c-->"
    content = version_1(f"<source>s</source><target state='final'>{target}</target>")
    written = apply("a.xlf", content, {0: "null eins zwo drei"})
    assert written == content.replace("eins", "null eins").replace("zwei", "zwo")


SEGMENTS = (
    '<source>a b</source><seg-source><mrk mtype="seg" mid="1">a</mrk> <mrk mtype="seg" mid="2">b'
    '</mrk></seg-source><target state="new"><mrk mtype="seg" mid="1">A</mrk> <mrk mtype="seg" '
    'mid="2">B</mrk></target>'
)


def test_a_shared_status_changes_only_when_all_its_segments_are_decided(apply):
    content = version_1(SEGMENTS)
    assert apply("a.xlf", content, {1: "C"}) == content.replace(">B<", ">C<")
    assert apply("a.xlf", content, {0: ACCEPT, 1: ACCEPT}) == content.replace("new", "translated")


def test_trados_has_a_status_for_each_segment(apply):
    content = version_1(
        SEGMENTS.replace(' state="new"', "")
        + '<s:seg-defs xmlns:s="http://sdl.com/FileTypes/SdlXliff/1.0"><s:seg id="1"/>'
        '<s:seg id="2" conf="Draft" origin="tm" percent="98"/></s:seg-defs>'
    )
    assert apply("a.sdlxliff", content, {0: ACCEPT}) == content.replace(
        'id="1"/>', 'id="1" conf="Translated"/>'
    )
    assert apply("a.sdlxliff", content, {1: "C"}) == content.replace(">B<", ">C<").replace(
        '"Draft" origin="tm" percent="98"', '"Translated" origin="interactive"'
    )


def test_phrase_and_memoq_get_their_own_statuses_and_codes(apply):
    content = (
        '<xliff xmlns:m="http://www.memsource.com/mxlf/2.0" xmlns:q="MQXliff"><file><body>'
        '<trans-unit id="1" m:confirmed="0"><source>{b&gt;a&lt;b}</source>'
        "<target>{b&gt;A&lt;b}</target></trans-unit>"
        '<trans-unit id="2" q:status="PreTranslated"><source>c</source><target>C</target>'
        "</trans-unit></body></file></xliff>"
    )
    assert apply("a.mxliff", content, {0: 'x <g id="b">y</g>', 1: ACCEPT}) == content.replace(
        '"0"', '"1"'
    ).replace("{b&gt;A", "x {b&gt;y").replace("PreTranslated", "ManuallyConfirmed")


VERSION_2 = (
    '<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0"><x:file id="f">'
    '<x:unit id="u"><x:segment state="initial" subState="a:b"><x:source><x:pc id="1">a</x:pc>'
    "</x:source><x:target>A</x:target></x:segment><x:segment><x:source>b</x:source>"
    "<x:target>B</x:target></x:segment></x:unit></x:file></x:xliff>"
)


def test_xliff_2_takes_a_missing_code_from_the_source(apply):
    assert apply("a.xlf", VERSION_2, {0: '<g id="1">C</g>\x07'}) == VERSION_2.replace(
        ">A<", '><x:pc id="1">C</x:pc><x:cp hex="0007"/><'
    ).replace('"initial" subState="a:b"', '"translated"')


PO = """\
msgid ""
msgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"
"Plural-Forms: nplurals=2; plural=n != 1;\\n"

# für
#, fuzzy, c-format
#| msgid "older"
msgid "Open %s"
msgstr ""
"%s "
"auf"

#, fuzzy
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Datei"
msgstr[1] "%d Datei"

msgid "line\\n"
msgstr "Zei\\
le\\n"

#~ msgid "gone"
#~ msgstr "weg"
"""


@pytest.mark.parametrize("content", [VERSION_2, version_1(SEGMENTS), PO])
def test_our_results_go_from_the_segments_that_are_decided(apply, content):
    name = "a.po" if content == PO else "a.xlf"
    Path(name).write_text(content, "latin-1")
    results = [
        Assessment(x, 0.5, issues=[Issue("tag", f"doubt {n}")]) for n, x in enumerate(read(name))
    ]
    write_annotated(results, scored := Path(f"scored-{name}"), Path(name), ReadOptions())
    content = scored.read_text("latin-1")
    written = apply(name, content, {1: "%d C" if name == "a.po" else "C"}, encoding="latin-1")
    assert "doubt 0" in written and "doubt 1" not in written
    written = apply(name, content, dict.fromkeys(range(len(results))), encoding="latin-1")
    assert "selfqe" not in written and "notes>" not in written


def test_po_loses_its_fuzzy_flag_and_keeps_its_charset_and_wrapping(apply):
    long = 'Öffne "%s" ' + "sehr " * 15 + "bald\nnun"
    written = apply("a.po", PO, {0: long, 1: "Eine Datei", 3: "Reihe\n"}, encoding="latin-1")
    wrapped = '"Öffne \\"%s\\" ' + "sehr " * 12 + 'sehr"\n" sehr sehr bald\\n"\n"nun"'
    assert written == (
        PO.replace('fuzzy, c-format\n#| msgid "older"', "c-format")
        .replace('"%s "\n"auf"', wrapped)
        .replace('[0] "%d Datei"', '[0] "Eine Datei"')
        .replace("Zei\\\nle", "Reihe")
    )
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "new-a.po"], check=True)
    both = apply("a.po", PO, {1: ACCEPT, 2: ACCEPT}, encoding="latin-1")
    assert both == PO.replace("#, fuzzy\n", "")


@pytest.mark.parametrize(
    ("choice", "reason"),
    [({0: "Öffnen"}, "%s is missing"), ({0: "%s €"}, "has no '€'"), ({3: "Reihe"}, "line break")],
)
def test_po_refuses_what_would_not_compile(apply, choice, reason):
    assert reason in apply("a.po", PO, choice, encoding="latin-1")


@pytest.mark.parametrize(
    ("name", "content", "correction", "old", "new"),
    [
        ("a.csv", 'Title\r\nsrc;mt;n\r\n"a\r\nb";X;007\r\nc;d', "1; 2", "X", '"1; 2"'),
        ("a.csv", '\ufeff"src","mt"\n"a","X"\n', 'a "b"', '"X"', '"a ""b"""'),
        ("a.csv", 'src,mt\r\na,"X\r\nY"\r\n', "V\r\nW", "X\r\nY", "V\r\nW"),
        ("a.csv", "src, mt\na, X\n", "Y", "X", "Y"),
        ("a.csv", "src,mt,flagged_words\na,'-X,\n", "=Y", "'-X", "'=Y"),
        ("a.tsv", 'src\tmt\n5" disk\tX\n', '5" Platte', "X", '5" Platte'),
        ("a.tsv", 'src\tmt\na\t"X ""Y"""\n', "Z", '"X ""Y"""', "Z"),
        ("a.jsonl", '{ "n":1.50, "o": {"mt": 1},"src":"a" , "mt" :"X" }\n', "é\n", "X", "é\\n"),
    ],
)
def test_only_the_cell_changes(apply, name, content, correction, old, new):
    assert apply(name, content, {0: correction}) == content.replace(old, new)


@pytest.mark.parametrize(
    ("correction", "reason"), [("a\tb", "cannot hold"), ('"a, b"', "reads back"), ("=1", "formula")]
)
def test_a_table_refuses_what_it_would_read_differently(apply, correction, reason):
    assert reason in apply("a.tsv", "src\tmt\na\tb\n", {0: correction})


def test_a_correction_that_would_upset_other_rows_is_refused_alone(apply):
    content, choices = "src,mt\na,A\nb,B\nc,C\n", {0: "X", 1: "1\n2,5", 2: "Z"}
    assert "Segment 2 ('b'): the file cannot hold" in apply("a.csv", content, choices)
    assert apply("a.csv", content, choices, "--skip-refused") == "src,mt\na,X\nb,B\nc,Z\n"


def test_a_workbook_changes_in_one_part_and_shared_text_stays(selfqe):
    book = openpyxl.Workbook()
    for sheet in book.active, book.create_sheet("Help"):
        for row in ["src", "mt", "n"], ["a", "same", "=1+1"], ["b", None, 3], ["c", "same"]:
            sheet.append(row)
    sheet["B2"].font = openpyxl.styles.Font(bold=True)
    book.save("a.xlsx")
    decisions = export(read("a.xlsx"), {0: ACCEPT, 3: "=not a formula", 4: " new\n"})
    assert selfqe("apply", decisions, "-i", "a.xlsx", "-o", "b.xlsx").status == 0
    sheet = openpyxl.load_workbook("b.xlsx")["Help"]
    assert [*sheet.values][1:] == [
        ("a", "=not a formula", "=1+1"),
        ("b", " new\n", 3),
        ("c", "same", None),
    ]
    assert sheet["B2"].font.bold and sheet["B2"].data_type == "s"
    old, new = ZipFile("a.xlsx"), ZipFile("b.xlsx")
    assert [x for x in old.namelist() if old.read(x) != new.read(x)] == ["xl/worksheets/sheet2.xml"]


def test_line_files_are_written_back(selfqe):
    Path("s").write_text("a\nb\n")
    Path("t").write_bytes(b"\xef\xbb\xbfA\r\nB")
    decisions = export(list(read_pairs(Path("s"), Path("t"))), {0: "C", 1: "D"})
    assert selfqe("apply", decisions, "-s", "s", "-t", "t", "-o", "new").status == 0
    assert Path("new").read_bytes() == b"\xef\xbb\xbfC\r\nD"


@pytest.mark.parametrize(
    ("now", "outcome"),
    [
        ("z,Z\nb,B\na,A\na,A\n", "z,Z\nb,new\na,A\na,A\n"),
        ("a,A\na,A\nb,new\n", "a,A\na,A\nb,new\n"),
        ("a,A\na,A\nb,other\n", "Segment 3 ('b'): its translation has changed"),
        ("a,A\na,A\nc,B\n", "Segment 3 ('b'): the input has no such segment"),
        ("b,B\nb,B\na,A\n", "Segment 3 ('b'): several segments"),
    ],
)
def test_a_decision_follows_its_segment_unless_that_has_changed(selfqe, now, outcome):
    Path("a.csv").write_text("src,mt\na,A\na,A\nb,B\n")
    decisions = export(read("a.csv"), {2: "new"})
    Path("a.csv").write_text(f"src,mt\n{now}")
    done = selfqe("apply", decisions, "-i", "a.csv", "-o", "b.csv")
    assert outcome in (done.err if done.status else Path("b.csv").read_text())


def test_a_decision_never_goes_to_the_twin_of_its_row(apply, selfqe):
    assert apply("a.csv", "src,mt\na,A\na,A\n", {0: "B"}) == "src,mt\na,B\na,A\n"
    selfqe("apply", "d.jsonl", "-i", "new-a.csv", "-o", "again.csv")
    assert Path("again.csv").read_text() == "src,mt\na,B\na,A\n"
    other = export(read("a.csv"), {0: "C"}, "other.jsonl")
    assert (
        "an earlier decision" in selfqe("apply", "d.jsonl", other, "-i", "a.csv", "-o", "c.csv").err
    )


def test_a_folder_is_written_whole_or_one_file_of_it(selfqe):
    Path("job/ui").mkdir(parents=True)
    Path("job/ui/a.csv.gz").write_bytes(gzip.compress(b"src,mt\na,A\n"))
    Path("job/z.csv.gz").write_bytes(gzip.compress(b"src,mt\na,A\n"))
    decisions = export(read("job"), {0: "B"})
    assert selfqe("apply", decisions, "-i", "job", "-o", "new").status == 0
    assert [each.translation for each in read("new")] == ["B", "A"]
    assert Path("new/z.csv.gz").read_bytes() == Path("job/z.csv.gz").read_bytes()
    assert selfqe("apply", decisions, "-i", "job/ui/a.csv.gz", "-o", "a.csv").status == 0
    assert Path("a.csv").read_text() == "src,mt\na,B\n"
    assert "not in the input" in selfqe("apply", decisions, "-i", "job/z.csv.gz", "-o", "z.csv").err


def test_nobodys_work_is_overwritten(apply, selfqe):
    written = apply("a.csv", "src,mt\na,A\n", {0: "B"})
    for out, reason in ("a.csv", "must not be an input"), ("a.xlf", "format of the input"):
        assert reason in selfqe("apply", "d.jsonl", "-i", "a.csv", "-o", out).err
    with OutputGuard([]).writing(Path("new-a.csv")) as draft:  # as `selfqe score` does
        draft.write_text("scores")
    assert Path("new-a.kept-1.csv").read_text() == written
    Path("scores.jsonl").write_text('{"id": 1, "score": 0.5}')
    assert "not a decision" in selfqe("apply", "scores.jsonl", "-i", "a.csv", "-o", "b.csv").err


def test_training_reads_decisions_as_post_edits(selfqe):
    Path("a.csv").write_text("src,mt\na,A\na,B\nc,C\n")
    decisions = export(read("a.csv"), {1: "D", 2: ACCEPT})
    for files in Files(path=decisions), Files(path="a.csv", post_edit=decisions):
        (corpus,) = files.corpora(training=True)
        assert [(x.translation, x.post_edit) for x in corpus.read()] == [("B", "D"), ("C", "C")]


def random_text(rng):
    pieces = [*"abé漢😀 \"';\t\n\\&<#", ", ", "]]>", "\r\n", "word ", "very long word " * 3]
    return "x" + "".join(rng.choices(pieces, k=rng.randrange(12))) + "y"


def random_file(kind, rows, rng):
    """The parts of a file, of which each but the first and last is one row."""
    end = rng.choice(["\n", "\r\n"])
    if kind == "po":
        quoted = [[json.dumps(x, ensure_ascii=False) for x in row] for row in rows]
        lead = rng.choice(["", f'""{end}'])
        return [
            "",
            *(f"# c{end}#, fuzzy{end}msgid {a}{end}msgstr {lead}{b}{end}{end}" for a, b in quoted),
            "",
        ]
    if kind == "xlf":
        texts = [[escape(x, {"\r": "&#13;"}) for x in row] for row in rows]
        units = (
            f"<trans-unit><source>{a}</source><target>{b}</target></trans-unit>{end}"
            for a, b in texts
        )
        return ["<xliff><file>", *units, "</file></xliff>"]
    if kind == "jsonl":
        return ["", *(json.dumps({"src": a, "mt": b}) + end for a, b in rows), ""]
    parts, quoting = [], csv.QUOTE_ALL
    for row in ("src", "mt"), *rows:
        csv.writer(line := io.StringIO(), lineterminator=end, quoting=quoting).writerow(row)
        parts.append(line.getvalue())
    return [*parts, ""]


@pytest.mark.parametrize("kind", ["po", "xlf", "jsonl", "csv"])
@pytest.mark.parametrize("seed", range(12))
def test_any_correction_reads_back_and_other_units_keep_their_bytes(apply, kind, seed):
    rng = random.Random(seed)
    rows = [(f"source {n}", random_text(rng)) for n in range(8)]
    parts = random_file(kind, rows, rng)
    encoding = rng.choice(["utf-8", "utf-16"] if kind in ("xlf", "csv") else ["utf-8"])
    name, content = f"a.{kind}", "".join(parts)
    apply(name, content, {}, encoding=encoding)
    assert Path(f"new-{name}").read_bytes() == Path(name).read_bytes()

    choices = {place: "\r" + random_text(rng) for place in rng.sample(range(8), 3)}
    written = apply(name, content, choices, encoding=encoding)
    pattern = (".+" if n in choices else re.escape(part) for n, part in enumerate(parts, -1))
    assert re.fullmatch("".join(pattern), written, re.DOTALL)
    wanted = [choices.get(place, text) for place, (_, text) in enumerate(rows)]
    assert [each.translation for each in read(f"new-{name}")] == wanted


@pytest.mark.data
def test_public_files_are_written_back(data_dir, selfqe):
    for path in sorted((data_dir / "formats").iterdir()):
        segments = read(path)
        assert selfqe("apply", export(segments, {}), "-i", path, "-o", path.name).status == 0
        assert Path(path.name).read_bytes() == path.read_bytes()
        if path.suffix != ".tmx":
            choices = {n: f"é {each.translation} &" for n, each in enumerate(segments)}
            assert (
                selfqe("apply", export(segments, choices), "-i", path, "-o", path.name).status == 0
            )
            assert [each.translation for each in read(path.name)] == [*choices.values()]
            assert all(each.details.confirmed for each in read(path.name))


def test_naming_a_language_drops_no_decision(apply):
    table = "source,target,language\nYes,Jo,de\nYes,Ouais,fr\n"
    written = apply("a.csv", table, {0: "Ja", 1: "Oui"}, "--target-language", "de")
    assert written == "source,target,language\nYes,Ja,de\nYes,Oui,fr\n"
    french = 'msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "Yes"\nmsgstr "Ouais"\n'
    assert "other language" in apply("a.po", french, {0: "Oui"}, "--target-language", "de")


def test_a_correction_finds_its_row_below_a_header_of_two_lines(apply):
    table = '"Source\n(en)",Target\nYes,Jo\nNo,Nee\n'
    assert apply("a.csv", table, {1: "Nein"}) == table.replace("Nee", "Nein")
