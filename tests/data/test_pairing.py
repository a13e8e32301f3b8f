import json
import random
from collections import Counter
from itertools import product

import openpyxl
import pytest

from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import read_segments
from selfqe.data.pairing import with_reviewed
from selfqe.errors import InputError
from selfqe.segments import Identity

# A unit is a part (a file, sheet, language or the like), a key, a source and a translation.


def by_part(units):
    parts = {}
    for part, *rest in units:
        parts.setdefault(part, []).append(rest)
    return parts.items()


def write_xlsx(path, units):
    book = openpyxl.Workbook()
    for part, rows in by_part(units):
        sheet = book.create_sheet(part)
        for row in [["id", "source", "target"], *rows]:
            sheet.append(row)
    book.save(path)


def write_xlf(path, units):
    unit = '<trans-unit id="{}"><source>{}</source><target>{}</target></trans-unit>'.format
    files = (
        f'<file original="{part}"><body>{"".join(unit(*row) for row in rows)}</body></file>'
        for part, rows in by_part(units)
    )
    path.write_text(f"<xliff>{''.join(files)}</xliff>")


def write_po(path, units):
    message = 'msgctxt "{0}{1}"\nmsgid "{2}"\nmsgid_plural "all"\n'
    message += "".join(f'msgstr[{form}] "{{3}} {form}"\n' for form in range(3))
    path.write_text("\n".join(message.format(*unit) for unit in units))


def write_tmx(path, units):
    unit = (
        '<tu tuid="{1}"><tuv xml:lang="en"><seg>{2}</seg></tuv>'
        '<tuv xml:lang="{0}"><seg>{3}</seg></tuv></tu>'
    )
    body = "".join(unit.format(*each) for each in units)
    path.write_text(f'<tmx><header srclang="en"/><body>{body}</body></tmx>')


def write_folder(path, units):
    path.mkdir()
    for part, rows in by_part(units):
        (path / f"{part}.tsv").write_text("\n".join(map("\t".join, [["id", "src", "mt"], *rows])))


def read(path):
    return list(read_segments(path, ReadOptions(), training=False, skipped=Counter()))


def pairs(mt, reviewed):
    paired = with_reviewed(read(mt), reviewed, ReadOptions(), Counter())
    return [(each.translation, each.post_edit) for each in paired]


@pytest.mark.parametrize("write", [write_xlsx, write_xlf, write_po, write_tmx, write_folder])
@pytest.mark.parametrize("seed", range(8))
def test_shuffling_inserting_or_repeating_units_changes_no_pair(tmp_path, write, seed):
    chance = random.Random(seed)
    names = chance.sample([*product(["de", "fr", "it"], "1234", ["Open", "Back"])], 24)
    ours, inserted = names[:12], names[12 : 12 + seed]
    mt, reviewed = (tmp_path / f"{name}.{write.__name__[6:]}" for name in ("mt", "pe"))
    for path, units, text in (mt, ours, "raw"), (reviewed, ours + inserted, "edited"):
        units = units + chance.choices(units, k=3)
        chance.shuffle(units)
        write(path, [(*unit, " ".join([text, *unit])) for unit in units])
    texts = [each.translation for each in read(mt)]
    assert pairs(mt, reviewed) == [(text, text.replace("raw", "edited")) for text in texts]


@pytest.fixture
def paired(tmp_path):
    def paired(mt, reviewed):
        for name, rows in ("mt.csv", mt), ("pe.csv", reviewed):
            (tmp_path / name).write_text(rows.replace("|", "\n"))
        return pairs(tmp_path / "mt.csv", tmp_path / "pe.csv")

    return paired


@pytest.mark.parametrize(
    ("mt", "reviewed"),
    [
        ("src,mt|a,x|b,y|c,z", "src,mt|a,X|,|c,Z"),
        ("src,mt|a,x|c,z", "id,src,mt|7,new,N|8,c,Z|9,a,X"),
        ("src,mt,lang|a,x,de|c,z,de", "src,mt,lang|a,Q,fr|a,X,de-DE|c,Z,de-DE"),
        ("src,mt|a,x|b,y|c,z", "src,mt,post-edit|a,x,X|b,y,|c,z,Z"),
    ],
)
def test_a_copy_may_gain_or_lose_rows_and_columns(paired, mt, reviewed):
    assert paired(mt, reviewed) == [("x", "X"), ("z", "Z")]


def test_a_copy_in_another_language_pairs_nothing(paired):
    assert paired("src,mt,lang|a,x,de", "src,mt,lang|a,y,fr") == []


@pytest.mark.parametrize(
    ("rows", "post_edits"),
    [
        ("a,eins!|a,zwei!|b,x", ["eins!", "zwei!"]),
        ("b,x|a,zwei!|a,eins!", ["eins!", "zwei!"]),
        ("a,eins|a,eins!|b,x", ["eins", "eins!"]),
        ("b,x|a,eins|a,eins!", None),
        ("a,zwei!|a,eins!|b,x", None),
        ("a,zwei!|b,x", None),
        ("a,drei|a,eins|a,zwei|b,x", None),
    ],
)
def test_a_repeated_source_is_paired_by_order_or_likeness_or_refused(paired, rows, post_edits):
    files = "src,mt|a,eins|a,zwei|b,x", f"src,mt|{rows}"
    if post_edits:
        assert [post_edit for _, post_edit in paired(*files)] == [*post_edits, "x"]
    else:
        with pytest.raises(InputError, match="cannot tell which post-edit belongs to segment 1"):
            paired(*files)


def test_an_identity_survives_json(tmp_path):
    write_po(tmp_path / "a.po", [("menu", "", "Open", "Auf")])
    identity = read(tmp_path)[0].identity
    assert identity == Identity("a.po", "", "menu|Open[0]", "menu|Open[0]", "Open", "")
    assert Identity(*json.loads(json.dumps(identity))) == identity
