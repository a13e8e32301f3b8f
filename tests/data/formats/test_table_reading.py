import csv
import gzip
import io
import os
import re
import tarfile
import threading
import zipfile
from collections import Counter
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import read_segments
from selfqe.errors import InputError
from selfqe.segments import MAX_CHARACTERS

CLEAN = 'source,translation\nOpen it.,Öffnen.\n"Size, in “cm”",Größe\n'
EXPECTED = [(1, "Open it.", "Öffnen."), (2, "Size, in “cm”", "Größe")]
TABS = "source\ttranslation\nOpen it.\tÖffnen.\nSize, in “cm”\tGröße\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        TABS,
        TABS.replace("\t", ";"),
        "sep=;\r\n" + TABS.replace("\t", ";").replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        'The "big job, week 3\n\n' + CLEAN.replace("\n", "\n,\n \n"),
        CLEAN.replace("source,translation", "Source Text (en), MT ").replace(",Ö", ", Ö"),
        TABS.replace("Size, in “cm”", '"Size, in “cm”"'),
        '"SRC"\t"Target"\n"Open it."\t"Öffnen."\n"Size, in “cm”"\t"Größe"',
        CLEAN + "source,translation\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(save, texts, content, encoding):
    assert texts(save("a.CSV", content, encoding)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Otevřete nové okno a uložte změny.", "cp1250"),
        ("Usuń plik i zamknij tę stronę. Wystąpił błąd.", "cp1250"),
        ("Dosyayı aç ve değiştir.", "cp1254"),
        ("Ouvrez la fenêtre à côté.", "cp1252"),
        ("Откройте новое окно и сохраните файл.", "cp1251"),
        ("新しいウィンドウでファイルを開きます。", "cp932"),
    ],
)
def test_a_code_page_is_detected_and_announced(save, texts, monkeypatch, text, encoding):
    monkeypatch.setattr("selfqe.data.lines.notify", (said := []).append)
    assert texts(save("a.csv", f"src,mt\nOpen it.,{text}\n", encoding)) == [(1, "Open it.", text)]
    assert text.encode(encoding).decode(re.search(r"read as (\S+);", said[0])[1]) == text


def test_utf_8_is_found_however_late_its_first_accent_comes(save, texts):
    path = save("a.tsv", "src\tmt\n" + f"{'a' * 1000}\tb\n" * 300 + "a\tÜ\n")
    assert texts(path)[-1] == (301, "a", "Ü")


def test_a_named_encoding_is_used(save, texts):
    path = save("a.csv", "src,mt\nx,Ș\n", "iso8859-16")
    assert texts(path, encoding="iso8859-16") == [(1, "x", "Ș")]
    for name, message in ("utf-8", "line 2: not utf-8"), ("hex", "no encoding is called 'hex'"):
        with pytest.raises(InputError, match=message):
            texts(path, encoding=name)


def test_stray_quotes_do_not_join_rows_that_leave_off_their_last_cell(save, texts):
    rows = [('"Stay.', "Bleib.", "opens"), ("Sit.", "Sitz."), ('Eat."', "Iss.", "closes")]
    content = "src\tmt\tnote\n" + "".join("\t".join(row) + "\n" for row in rows)
    assert [row[1:] for row in texts(save("a.tsv", content))] == [row[:2] for row in rows]
    with pytest.raises(InputError, match="line 2: a quote joins this row to line 4"):
        texts(save("a.csv", content.replace("\t", ",")))


def test_stray_quotes_do_not_join_a_short_row_to_a_whole_one(save, texts):
    path = save("a.tsv", 'src\tmt\tnote\nStay.\t"Bleib.\nScreen\tSchirm\tit is 5"\n')
    assert texts(path) == [(1, "Stay.", '"Bleib.'), (2, "Screen", "Schirm")]


def test_a_quoted_cell_may_indent_its_second_line(save, texts):
    path = save("a.tsv", 'src\tmt\tnote\nUsage\t"Aufruf:\n\tstart"\tchecked\n')
    assert texts(path) == [(1, "Usage", "Aufruf:\n\tstart")]


def test_a_cell_of_our_own_with_tabs_and_lines_is_never_taken_for_rows(save, texts):
    path = save("a.tsv", 'src\tmt\tscore\tflagged_words\nx\t"a\tb\nc"\t0.5\t\n')
    with pytest.raises(InputError, match="line 2: a quote joins this row to line 3"):
        texts(path)


PLAIN_CELLS = st.from_regex(r'"?x[a ,"]{0,3}y"?', fullmatch=True)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(PLAIN_CELLS, min_size=2, max_size=3), max_size=5))
def test_no_quotes_merge_the_rows_of_a_plain_tsv(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "plain.tsv"
    path.write_text(
        "\n".join(map("\t".join, [["id", "src", "mt", "note"], *(["1", *r] for r in rows)]))
    )
    try:
        segments = list(read_segments(path, ReadOptions(), training=True, skipped=Counter()))
    except InputError as error:
        assert "a quote joins this row" in str(error)
    else:
        assert len(segments) == len(rows)


def test_an_apostrophe_in_someone_elses_table_is_text(save, texts):
    assert texts(save("a.tsv", "src\tmt\n'=' wanted\t'-' fehlt\n")) == [
        (1, "'=' wanted", "'-' fehlt")
    ]


@pytest.mark.parametrize(
    "rows",
    [
        [('"Go', "Los"), ("now", "jetzt"), ('then"', "dann")],
        [('"Go', 'Los"')],
        [("Go", '"Los'), ("now", 'jetzt"')],
        [('"Go"', '"Los"')],
        [('"Go," he said', 'ein 5" Schirm'), ('"Yes, go"', '"Ja, los"')],
    ],
)
def test_quotes_are_text_in_a_tsv_that_does_not_quote(save, texts, rows):
    content = "src\tmt\n" + "".join(f"{source}\t{mt}\n" for source, mt in rows)
    assert [row[1:] for row in texts(save("a.tsv", content))] == rows


def test_a_stray_quote_in_a_csv_stays_in_its_row(save, texts):
    path = save("a.csv", 'src,mt\n"Go" he said,Los\n"Open,Auf\nx,5" Schirm\n"a, b",c\n')
    expected = [('"Go" he said', "Los"), ('"Open', "Auf"), ("x", '5" Schirm'), ("a, b", "c")]
    assert [row[1:] for row in texts(path)] == expected


CELLS = st.text(st.sampled_from([*'ab é",;\t\n\r\u2028']), max_size=6).map(lambda text: f"x{text}")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from("\t,;"))
def test_what_a_spreadsheet_quoted_is_read_back_or_refused(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("src", "mt"), *rows])
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    path.write_bytes(text.getvalue().encode())
    try:
        segments = list(read_segments(path, ReadOptions(), training=False, skipped=Counter()))
    except InputError as error:
        assert "a quote joins this row" in str(error)
    else:
        assert [(segment.source, segment.translation) for segment in segments] == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("Report\nEnglish;German\na;b\n", "line 2: no column for the source"),
        ("src,mt,target\na,b,c\n", "'target' and 'mt' could each be the translation"),
        ("src,mt\nYes, please,Ja\n", "line 2: 3 cells under a header of 2"),
        ("src,mt\na,b\nalone\n", "line 3: 1 of 2 cells"),
        ("src,mt,a,b,c\nx,one,\ntwo,1,2\n", "line 3: 3 of 5 cells"),
        ('src,mt\n"Go,Los\nnow",jetzt\n', "line 2: a quote joins this row to line 3"),
        ('src,mt\n"Yes, please\n', "line 2: a stray quote"),
        (f"src,mt\na,b\na,{'x' * (MAX_CHARACTERS + 1)}\n", "line 3: over the limit"),
        (f'src,mt\na,"{"x, " * MAX_CHARACTERS}"\n', "line 2: .* over the limit"),
        (b"PK\3\4\0\0\xff", "a workbook"),
    ],
    ids=lambda value: value[:20],
)
def test_ambiguous_tables_are_refused(save, read, content, message):
    with pytest.raises(InputError, match=message):
        read(save("a.csv", content))


def test_usual_and_named_columns(save, read, skipped):
    header = "Job 7\nSegID;Doc_ID;lang;original;mt;post-edit;DA;tp\n"
    path = save("a.csv", header + "007;d;DE_at;a;;c;0,5;-1e-2\n;;;e;f;;2;3\nTotal;;;;;;2,5;\n")
    first, second = read(path, label_column="da", feature_columns=("tp",))
    assert (first.id, first.document, first.language) == ("007", "d", "de-AT")
    assert (first.translation, first.post_edit, first.labels.sentence) == ("", "c", 0.5)
    assert first.features == {"tp": -0.01}
    assert (second.id, second.document, second.post_edit) == (2, None, None)
    assert skipped == {"row above the header": 1, "row without text": 1}


def test_columns_by_language_and_by_elimination(save, texts):
    path = save("a.csv", "key,en-US,de-DE,fr\nok,Yes,Ja,Oui\n")
    assert texts(path, source_language="en", target_language="de") == [("ok", "Yes", "Ja")]
    path = save("b.csv", "src,mt,target\na,b,c\n")
    assert texts(path, post_edit_column="target") == [(1, "a", "b")]


@pytest.mark.parametrize("label", ["", "nan", "inf", "n/a", "1,234", "1_0"])
def test_labels_must_be_numbers(save, read, label):
    with pytest.raises(InputError, match=r"a\.tsv, line 3: .*'da'"):
        read(save("a.tsv", f"src\tmt\tda\na\tb\t1\nc\td\t{label}\n"), label_column="da")


def test_json_lines(save, texts):
    content = '{"id": "k", "Source": "a", "mt": "\\ud83d\\ude00"}\n\n{"mt": null, "src": 5}\n'
    assert texts(save("a.jsonl", content)) == [("k", "a", "😀"), (2, "5", "")]


@pytest.mark.parametrize(
    "line",
    ["[1]", "{", '{"src": "a"}', '{"src": "a", "mt": ["b"]}', '{"src": "a", "mt": "\\ud83d"}'],
)
def test_bad_json_lines_are_named(save, read, line):
    with pytest.raises(InputError, match="line 2"):
        read(save("a.jsonl", f'{{"src": "a", "mt": "b"}}\n{line}\n'))


def test_workbook(tmp_path, read, skipped):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, rows in {
        "UI": [["Title"], [], ["ID", "Source", "Target"], [7.0, "=a+b", 12, "note"], [8, "x"]],
        "Help": [["src", "mt"], ["one_x000D_\ntwo", "eins"]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [(s.document, s.id, s.source, s.translation) for s in read(tmp_path / "a.xlsx")] == [
        ("UI", 7, "=a+b", "12"),
        ("UI", 8, "x", ""),
        ("Help", 1, "one\r\ntwo", "eins"),
    ]
    assert skipped == {"sheet without the columns": 1, "row above the header": 1}


def test_hidden_sheets_and_typed_cells_are_counted_and_left_out(tmp_path, texts, skipped):
    book = openpyxl.Workbook()
    book.active.append(["src", "mt"])
    typed = (0.5, "0%"), (date(2031, 5, 4), "d.m.yy"), (42, "0000"), (True, "General")
    for line, (value, shown) in enumerate([*typed, (42, "General")], 2):
        book.active.append(["a", value])
        book.active.cell(line, 2).number_format = shown
    for state in "hidden", "veryHidden":
        book.copy_worksheet(book.active).sheet_state = state
    book.save(tmp_path / "a.xlsx")
    assert texts(tmp_path / "a.xlsx") == [(5, "a", "42")]
    assert skipped == {"hidden sheet": 2, "number or date in place of text": 4}


@pytest.mark.parametrize("far", ["XFD1", "XFD2"])
def test_a_far_cell_widens_no_other_row(tmp_path, read, far):
    book = openpyxl.Workbook()
    for row in ["src", "mt"], ["a", "b"], ["c", "d"]:
        book.active.append(row)
    book.active[far] = "stray"
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")[1].origin.cells == {0: "c", 1: "d"}


def test_a_formula_gives_its_stored_result_and_a_wrong_size_drops_no_row(tmp_path, texts):
    book = openpyxl.Workbook()
    for row in [["src", "mt"], ["a", "=ONE"], ["b", "=TWO"], ["c", "=THREE"]]:
        book.active.append(row)
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            part = old.read(name).decode().replace('ref="A1:B4"', 'ref="A1:A1"')
            for formula, kind, result in (
                ("ONE", "str", "1"),
                ("TWO", "str", ""),
                ("THREE", "e", "#"),
            ):
                stored = f' t="{kind}"><f>{formula}</f><v>{result}</v></c>'
                part = re.sub(f"><f>{formula}</f>.*?</c>", stored, part)
            new.writestr(name, part)
    assert texts(tmp_path / "a.xlsx") == [(1, "a", "1"), (2, "b", ""), (3, "c", "=THREE")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", CLEAN.encode(), "not a readable XLSX"),
        ("a.docx", b"", "its name gives no format"),
        ("a.csv.gz", CLEAN.encode(), "gzip"),
        ("a.tmx.gz", gzip.compress(b"<tmx><body></body></tmx>", mtime=0)[:-9], "gzip"),
    ],
)
def test_a_file_that_is_not_what_its_name_says(save, read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(save(name, content))


def test_gzip_and_standard_input(save, piped, texts):
    assert texts(save("a.csv.gz", gzip.compress(CLEAN.encode()))) == EXPECTED
    assert texts(piped(CLEAN), format="csv") == EXPECTED


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe(tmp_path, texts):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert texts(pipe, format="csv") == EXPECTED


def test_a_folder(save, tmp_path, read, skipped, monkeypatch):
    monkeypatch.setattr("selfqe.data.formats.reading.notify", (said := []).append)
    save("b/c.jsonl", '{"src": "a", "mt": "b"}')
    save("a.csv", CLEAN)
    for name in ("~$a.xlsx", "._a.csv", "notes.txt"):
        save(name, "junk")
    assert [(s.id, s.document) for s in read(tmp_path)] == [
        ("a.csv:1", "a.csv"),
        ("a.csv:2", "a.csv"),
        ("b/c.jsonl:1", "b/c.jsonl"),
    ]
    assert skipped == {"file of another format": 1}
    assert said[0].endswith("format: notes.txt")


@pytest.mark.data
def test_mlqe_pe_tables_read_with_every_row_as_it_stands(data_dir, save, read):
    archives = sorted((data_dir / "mlqe-pe" / "direct-assessments").glob("*/[a-z]*.tar.gz"))
    assert len(archives) == 21
    for path in archives:
        with tarfile.open(path) as archive:
            member = next(m for m in archive if m.name.endswith(".tsv") and "/._" not in m.name)
            raw = archive.extractfile(member).read()
        rows = [line.split("\t") for line in raw.decode().split("\n")[1:-1]]
        segments = read(save("a.tsv", raw), label_column="z_mean")
        assert [(str(s.id), s.source, s.translation, s.labels.sentence) for s in segments] == [
            (*row[:3], float(row[6])) for row in rows
        ]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "header", ['"Source\n(en)",Target,Note', 'Source,Target,"Max\r\nlength"', '"Source\ntext",mt,x']
)
def test_a_column_name_may_have_a_line_break(save, texts, skipped, header, separator):
    content = f'{header}\r\n a,"b\nc",9\r\nd,e,\r\n'.replace(",", separator)
    assert texts(save("a.csv", content)) == [(1, " a", "b\nc"), (2, "d", "e")]
    assert not skipped
