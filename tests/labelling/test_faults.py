import math
from importlib.resources import files
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfqe.data.lines import read_lines, read_pairs
from selfqe.encoding.words import split_words
from selfqe.errors import ConfigError
from selfqe.labelling.faults.maker import KINDS, FaultMaker
from selfqe.labelling.faults.slips import SLIPS
from selfqe.segments import Segment

SAMPLE = files("selfqe.data") / "sample"
RAW = list(read_pairs(SAMPLE / "train.src", SAMPLE / "train.pe"))


def tokenised(segment):
    source, translation = (" ".join(split_words(t)) for t in (segment.source, segment.translation))
    return Segment(source, translation, segment.id, pretokenized=True)


CORPUS = RAW + list(map(tokenised, RAW))


@pytest.fixture(scope="module")
def maker():
    return FaultMaker(CORPUS)


def variants(maker, kind, source, translation):
    """The faults that many seeds give, by their text."""
    faults = (maker.make(kind, Segment(source, translation), Random(seed)) for seed in range(60))
    return {fault.translation: fault for fault in faults if fault}


def tagged(text, tags, value=1):
    return [word for word, tag in zip(split_words(text), tags, strict=True) if tag == value]


def assert_well_labelled(fault, good):
    labels = fault.labels
    words = split_words(fault.translation, fault.pretokenized)
    assert words != split_words(good.translation, good.pretokenized)
    assert (fault.source, fault.post_edit, fault.id) == (good.source, good.translation, good.id)
    assert len(labels.words) == len(words) == len(labels.gaps) - 1
    assert len(labels.source) == len(split_words(fault.source, fault.pretokenized))
    assert all(t in (0, 1) or math.isnan(t) for t in [*labels.words, *labels.gaps, *labels.source])
    assert 1 in [*labels.words, *labels.gaps]
    assert 0 < labels.sentence <= 1


@pytest.mark.parametrize("kind", KINDS)
def test_faults_of_the_sample_are_labelled_and_leave_no_trace_in_the_spacing(maker, kind):
    rng = Random(0)
    made = [(fault, good) for good in CORPUS if (fault := maker.make(kind, good, rng))]
    assert {fault.pretokenized for fault, _ in made} == {False, True}
    for fault, good in made:
        assert_well_labelled(fault, good)
        text = fault.translation
        assert text == " ".join(text.split())
        if fault.pretokenized:
            assert text.split() == split_words(text)
        else:
            assert not any(trace in text for trace in (" ,", " )", "( ", ",,", ",."))
            assert not text.endswith(" .")


VISIBLE = """die Datei nicht ist eine wird öffnen und PDF PDF-Datei Linux 10 1,5 cm 5px İ ß
. , : ( ) " - % <b> </b> %s {0} 文 件 。 ， 可以"""
PIECES = [*VISIBLE.split(), "\u200b", "\u0301", "\u00a0", "\n"]
texts = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " "])), max_size=25)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(source=texts, translation=texts, pretokenized=st.booleans(), seed=st.integers(0, 99))
def test_labels_fit_any_text(maker, source, translation, pretokenized, seed):
    source, translation = ("".join(map("".join, text)) for text in (source, translation))
    good = Segment(source, translation, pretokenized=pretokenized)
    for kind in KINDS:
        if fault := maker.make(kind, good, Random(seed)):
            assert_well_labelled(fault, good)


def test_the_seed_decides(maker):
    def run(maker, seed):
        rng = Random(seed)
        return repr([maker.make(kind, good, rng) for good in RAW[:30] for kind in KINDS])

    assert run(maker, 1) == run(FaultMaker(CORPUS), 1) != run(maker, 2)


def test_a_copy_spares_names_numbers_and_code(maker):
    source = "Call getSize in GIMP 2.10 to read PDF files."
    good = "Rufen Sie getSize in GIMP 2,10 auf, um PDF-Dateien zu lesen."
    labels = variants(maker, "copy", source, good)[source].labels
    assert tagged(source, labels.words) == ["Call", "to", "read", "files"]
    assert {"getSize", "GIMP", "2.10", "PDF"} <= set(tagged(source, labels.words, 0))
    assert not variants(maker, "copy", "Adobe Reader 9", "Adobe Reader 9")


def test_a_dropped_sentence_shows_in_the_gap_and_the_source(maker):
    source = "Save the file first. Then close the window."
    good = "Speichern Sie zuerst die Datei. Schließen Sie dann das Fenster."
    faults = variants(maker, "dropped_clause", source, good)
    assert set(faults) == {"Speichern Sie zuerst die Datei.", "Schließen Sie dann das Fenster."}
    labels = faults["Speichern Sie zuerst die Datei."].labels
    assert (labels.words, labels.gaps, labels.sentence) == ([0] * 6, [0] * 6 + [1], 0.5)
    assert {"close", "window"} <= set(tagged(source, labels.source))
    assert {"Save", "file"} <= set(tagged(source, labels.source, 0))


def test_clauses_and_brackets_take_their_punctuation_with_them(maker):
    source = "If the file is open, close the window (or the app)."
    good = "Wenn die Datei geöffnet ist, schließen Sie das Fenster (oder die App)."
    assert set(variants(maker, "dropped_clause", source, good)) == {
        "Schließen Sie das Fenster (oder die App).",
        "Wenn die Datei geöffnet ist.",
        "Wenn die Datei geöffnet ist, schließen Sie das Fenster.",
    }


@pytest.mark.parametrize("kind", ["added", "repeated"])
def test_only_the_extra_words_are_bad(maker, kind):
    good = RAW[0]
    faults = variants(maker, kind, good.source, good.translation)
    assert faults
    for text, fault in faults.items():
        assert tagged(text, fault.labels.words, 0) == split_words(good.translation)
        assert not any(fault.labels.source)


@pytest.mark.parametrize(
    ("kind", "source", "good", "faulty", "bad"),
    [
        ("number", "Wait 15 days.", "Warten Sie 15 Tage.", "Warten Sie 150 Tage.", "150"),
        ("unit", "Free 5 MB.", "5 MB freigeben.", "5 GB freigeben.", "GB"),
        ("unit", "Wait 5 minutes.", "5 Minuten warten.", "5 Stunden warten.", "Stunden"),
        ("negation", "It is open.", "Es ist offen.", "Es ist nicht offen.", "nicht"),
        ("negation", "No file", "Keine Datei", "Eine Datei", "Eine"),
        (
            "term",
            "Open the file.",
            "Öffnen Sie die Datei.",
            "Schließen Sie die Datei.",
            "Schließen",
        ),
        ("agreement", "Open the file.", "Öffnen Sie die Datei.", "Öffnen Sie das Datei.", "das"),
        ("agreement", "It is open.", "Es ist offen.", "Es sind offen.", "sind"),
    ],
)
def test_a_changed_word_is_the_only_bad_one(maker, kind, source, good, faulty, bad):
    labels = variants(maker, kind, source, good)[faulty].labels
    assert tagged(faulty, labels.words) == [bad]
    assert not any(labels.gaps)


def test_a_lost_negation_is_a_gap(maker):
    source = "The file is not open."
    faults = variants(maker, "negation", source, "Die Datei ist nicht geöffnet.")
    assert list(faults) == ["Die Datei ist geöffnet."]
    labels = faults["Die Datei ist geöffnet."].labels
    assert labels.gaps == [0, 0, 0, 1, 0, 0]
    assert tagged(source, labels.source) == ["not"]


def test_a_number_always_changes_its_value(maker):
    faults = variants(maker, "number", "1.50", "1.50")
    assert faults
    assert 1.5 not in map(float, faults)


def test_a_name_is_changed_inside_its_compound():
    corpus = [Segment(f"Open the {name} file.", f"{name}-Datei öffnen.") for name in ("PDF", "SVG")]
    faults = variants(FaultMaker(corpus), "name", corpus[0].source, corpus[0].translation)
    assert list(faults) == ["SVG-Datei öffnen."]


def test_the_wrong_language_is_neither_of_the_pair(maker):
    words = {
        word.lower()
        for text in variants(maker, "wrong_language", RAW[0].source, RAW[0].translation)
        for word in split_words(text)
    }
    assert len(words) > 100
    assert words.isdisjoint({"the", "die", "sie"})


def test_languages_without_lists_or_spaces():
    things = {"file": "ファイル", "image": "画像", "table": "表", "page": "ページ"}
    corpus = [
        Segment(
            f"Open the {a}, then save the {b}.", f"{things[a]}を開き、{things[b]}を保存します。"
        )
        for a in things
        for b in things
    ]
    maker, good = FaultMaker(corpus), corpus[1]
    assert "ファイルを開き。" in variants(maker, "dropped_clause", good.source, good.translation)
    assert " " not in "".join(variants(maker, "repeated", good.source, good.translation))
    assert not variants(maker, "negation", good.source, good.translation)


def test_an_empty_corpus_and_an_unknown_kind():
    maker = FaultMaker([])
    made = {kind for kind in KINDS if maker.make(kind, RAW[0], Random(0))}
    assert "copy" in made
    assert "unrelated" not in made
    with pytest.raises(ConfigError, match="unknown kind of fault 'typo'"):
        maker.make("typo", RAW[0], Random(0))


def test_the_written_faults_cover_every_kind():
    header, *rows = (line.split("\t") for line in read_lines(SAMPLE / "faults.tsv"))
    assert header == ["kind", "source", "good", "faulty"]
    assert len({source for _, source, good, faulty in rows if good != faulty}) == 50
    assert {row[0] for row in rows} == set(KINDS)
    assert {row[1] for row in rows}.isdisjoint(segment.source for segment in RAW)


@pytest.mark.parametrize("kind", SLIPS)
def test_each_kind_of_slip_is_made_and_labelled(maker, kind):
    rng = Random(0)
    made = [(x, good) for good in CORPUS[::4] if (x := maker.slip(good, rng, 2, [kind]))]
    assert len(made) > 20
    for slipped, good in made:
        assert_well_labelled(slipped, good)
        assert slipped.translation == " ".join(slipped.translation.split())
        assert sum(slipped.labels.words) <= (4 if kind == "order" else 2)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(source=texts, translation=texts, pretokenized=st.booleans(), seed=st.integers(0, 99))
def test_slips_fit_any_text_and_spare_its_markup(maker, source, translation, pretokenized, seed):
    source, translation = ("".join(map("".join, text)) for text in (source, translation))
    good = Segment(source, translation, pretokenized=pretokenized)
    if slipped := maker.slip(good, Random(seed), 3):
        assert_well_labelled(slipped, good)
        assert pretokenized or slipped.translation.count("<b>") == translation.count("<b>")
