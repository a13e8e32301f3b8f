import weakref
from collections import Counter
from dataclasses import replace
from math import isnan
from random import Random

import numpy as np
import pytest
from support import SAMPLE

from selfqe.data.lines import read_pairs
from selfqe.encoding.words import split_words
from selfqe.labelling import trial
from selfqe.labelling.faults.maker import FaultMaker
from selfqe.labelling.faults.spacing import Spacer
from selfqe.labelling.generated import FLAWLESS, drawn, generate
from selfqe.segments import Labels, Segment

GOOD = [
    replace(each, language="de", source_language="en")
    for each in read_pairs(SAMPLE / "train.src", SAMPLE / "train.pe")
]
FIELDS = [
    "Datei Ordner Verzeichnis Bild",
    "löschen öffnen drucken",
    "PNG TIFF",
    "file folder picture",
    "delete open print",
]
NOUNS = {"file": "Datei", "folder": "Ordner", "picture": "Bild"}
VERBS = {"delete": "löschen", "open": "öffnen", "print": "drucken"}
COMMANDS = [
    Segment(f"{verb} {noun}", f"{NOUNS[noun]} {VERBS[verb]}") for verb in VERBS for noun in NOUNS
]
CORPUS = 4 * COMMANDS + 20 * [Segment(*pair) for pair in (NOUNS | VERBS).items()]


def embed(words):
    """Words of one field point the same way, and the rest any way."""

    def vector(word):
        field = next((x for x in FIELDS if word in x.split()), word)
        own, shared = (
            np.random.default_rng(list(x.encode())).normal(size=64) for x in (word, field)
        )
        return shared + 0.3 * own

    return np.array(list(map(vector, words))).reshape(len(words), 64)


def texts(maker, kind, segment):
    made = (maker.make(kind, segment, Random(seed)) for seed in range(60))
    return {each.translation for each in made if each}


@pytest.fixture(scope="module")
def rows():
    return list(generate(GOOD, embed, 3, 0.5, Random(0)))


def test_every_row_has_a_tag_for_each_word_and_a_score_that_fits_its_kind(rows):
    assert len(rows) == 3 * len(GOOD)
    for kind, row in rows:
        labels, words = row.labels, split_words(row.translation)
        assert len(labels.words) == len(words) == len(labels.gaps) - 1
        assert len(labels.source) == len(split_words(row.source))
        tags = [*labels.words, *labels.gaps, *labels.source]
        if kind in ("good", "free"):
            assert labels.sentence == FLAWLESS and not any(tags)
        else:
            assert 0 < labels.sentence < FLAWLESS - 0.1
            assert any(tag == 1 or isnan(tag) for tag in tags)


def test_rows_go_both_ways_and_repeat_for_a_seed(rows):
    languages = Counter((row.source_language, row.language) for _, row in rows)
    assert languages.keys() == {("en", "de"), ("de", "en")} and min(languages.values()) > 500
    assert len({kind for kind, _ in rows}) > 25
    assert repr(rows) == repr(list(generate(GOOD, embed, 3, 0.5, Random(0))))


def test_a_fault_in_the_source_leaves_the_translation_as_it_was(rows):
    written = {text for each in GOOD for text in (each.source, each.translation)}
    changed = [(kind, row) for kind, row in rows if kind.endswith("in the source")]
    assert all(
        row.translation in written and row.source not in written
        for k, row in changed
        if "near" not in k
    )
    omissions = [row.labels for kind, row in changed if kind.startswith("added")]
    assert omissions and all(1 in x.source and not any(x.words) for x in omissions)
    additions = [row.labels for kind, row in changed if kind.startswith("dropped_clause")]
    assert additions and all(1 in x.words and not any(x.source) for x in additions)


def test_a_neighbour_is_of_the_same_field_and_no_synonym():
    corpus = CORPUS + [Segment("folder", "Verzeichnis")] * 25
    maker, good = FaultMaker(corpus, embed), Segment("delete folder", "Ordner löschen")
    found = texts(maker, "neighbour", good)
    assert {"Datei löschen", "Ordner drucken"} <= found
    assert "Verzeichnis löschen" not in found
    assert texts(maker, "synonym", good) == {"Verzeichnis löschen"}
    assert not texts(FaultMaker(corpus), "neighbour", good)


def test_a_wrong_sense_is_another_translation_that_is_nothing_like_the_right_one():
    senses = [Segment("file", "Feile"), Segment("file", "Datei")] * 20
    maker = FaultMaker(CORPUS + senses, embed)
    assert texts(maker, "sense", Segment("open file", "Datei öffnen")) == {"Feile öffnen"}


def test_a_near_duplicate_lends_its_translation():
    maker = FaultMaker(CORPUS)
    assert texts(maker, "near_duplicate", COMMANDS[0]) == {
        *("Ordner löschen", "Bild löschen", "Datei öffnen", "Datei drucken", "Datei", "löschen")
    }


def test_roles_are_swapped_and_the_items_of_a_list_are_not():
    maker = FaultMaker(GOOD, embed)
    converts = Segment("Convert PNG to TIFF", "PNG in TIFF umwandeln")
    assert texts(maker, "roles", converts) == {"TIFF in PNG umwandeln"}
    assert not texts(maker, "roles", Segment("Open PNG and TIFF", "PNG und TIFF öffnen"))


def test_a_copy_is_good_only_where_the_corpus_keeps_its_words():
    same = [Segment("open file", "open file"), Segment("TIFF", "TIFF")]
    made = generate(CORPUS + same, embed, 10, 0, Random(0))
    copies = {row.source for kind, row in made if kind == "good" and row.source == row.translation}
    assert copies == {"TIFF"}


def test_a_script_without_spaces_is_cut_into_words_and_joined_again():
    rng, words = Random(0), ["ファイル", "フォルダ", "パスワード", "メニュー", "ウィンドウ", "タブ"]
    corpus = [Segment("x", "".join(rng.sample(words, 3))) for _ in range(1200)]
    spacer = Spacer(corpus)
    spaced = spacer.spaced(Segment("A menu.", "タブ2ファイル"))
    assert (spaced.source, spaced.translation) == ("A menu .", "タブ 2 ファイル")
    labels = Labels(0.5, [1, 0], [0, 1, 0], [0, 1, 0])
    joined = spacer.unspaced(replace(spaced, translation="タブ ファイル", labels=labels))
    assert (joined.translation, joined.pretokenized) == ("タブファイル", False)
    assert joined.labels == Labels(0.5, [1, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0], [0, 1, 0])
    assert Spacer(GOOD).spaced(GOOD[0]) is GOOD[0]


@pytest.mark.parametrize(("weight", "counts"), [(0.3, {1}), (1, {1}), (2.5, {2, 3})])
def test_nothing_is_drawn_again_before_all_has_been(weight, counts):
    some = drawn(range(10), weight, Random(0))
    assert len(some) == 10 * weight and set(Counter(some).values()) == counts


def test_the_words_of_a_very_long_pair_are_not_compared_each_with_each():
    asked = []
    maker = FaultMaker(GOOD, lambda words: asked.append(len(words)) or embed(words))
    asked.clear()
    maker.make("roles", Segment("PNG to TIFF " * 200, "PNG in TIFF oder " * 200), Random(0))
    assert max(asked, default=0) <= 150


def test_odd_pairs_get_a_tag_for_each_word():
    rng, words = Random(0), ["ファイル", "フォルダ", "保存", "ไฟล์", "タブ"]
    odd = ["", " ", "a", "{0}", "<b>", "&", "$1 $2", "\ud800", "Ö_ffnen", "タ\u200dブ", "1", "ß İ"]
    unspaced = [Segment("x", "。".join(rng.sample(words, 5))) for _ in range(200)]
    pairs = [Segment(source, translation) for source in odd for translation in odd]
    for corpus in (CORPUS, unspaced):
        for _, row in generate(corpus + pairs, embed, 2, 0.5, rng):
            assert len(row.labels.words) == len(split_words(row.translation))
            assert len(row.labels.gaps) == len(row.labels.words) + 1
            assert len(row.labels.source) == len(split_words(row.source))


def test_a_trial_does_not_hold_the_makers_of_all_languages_at_once(monkeypatch):
    alive, counts = weakref.WeakSet(), []

    def counted(corpus):
        alive.add(maker := FaultMaker(corpus))
        counts.append(len(alive))
        return maker

    monkeypatch.setattr(trial, "FaultMaker", counted)
    good = [replace(each, language=x) for x in ("de", "fr", "it", "nl") for each in COMMANDS]
    assert sum(case.kind == "good" for case in trial.make_trial(good)) == len(good)
    assert len(counts) == 4 and max(counts) <= 2
