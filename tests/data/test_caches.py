import unicodedata
from dataclasses import replace

import pytest

from selfqe.data.cache import made_once
from selfqe.data.corpus import Corpus, join, source_hash
from selfqe.data.custom import Files
from selfqe.data.formats.entries import ReadOptions
from selfqe.data.named import load_named
from selfqe.segments import Segment

TABLE = "source\ttarget\nSave\tSpeichern\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "deep/rows").write_text("one\n"),
        lambda folder: (folder / "deep/rows").unlink(),
        lambda folder: (folder / ".sizes.json").write_text("{"),
        lambda folder: (folder / ".sizes.json").unlink(),
    ],
)
def test_a_damaged_folder_is_made_again_and_a_whole_one_is_not(tmp_path, damage):
    made = []

    def make(folder):
        made.append(1)
        (folder / "deep").mkdir()
        (folder / "deep/rows").write_text("one\ntwo\n")

    folder = made_once("tests", tmp_path.name, make)
    assert made_once("tests", tmp_path.name, make) == folder and len(made) == 1
    damage(folder)
    assert (made_once("tests", tmp_path.name, make) / "deep/rows").read_text() == "one\ntwo\n"
    assert len(made) == 2


def corpus_of(path, training=True, **options):
    return Files(path=str(path), read=ReadOptions(**options)).corpora(training=training)[0]


def keys(corpus):
    derived = join([corpus, load_named("sample", "train")]).share(0, 0.5)
    return derived.fingerprint, derived.cache_key, derived.version_1_fingerprint


def test_a_folder_counts_by_the_files_that_are_read(tmp_path):
    (tmp_path / "a.tsv").write_text(TABLE)
    (tmp_path / "b.tsv").write_text(TABLE.replace("Save", "Open"))
    both = keys(corpus_of(tmp_path))
    assert both[0] == both[2] == "61c03f5ec2d94ee1"
    (tmp_path / "notes.md").write_text("Not a corpus.")
    assert keys(corpus_of(tmp_path)) == (*both[:2], "364c473efdee7c92")
    (tmp_path / "b.tsv").rename(tmp_path / "c.tsv")  # its segments get other ids
    renamed = keys(corpus_of(tmp_path))
    assert renamed[0] == both[0] and renamed[1] != both[1]
    (tmp_path / "c.tsv").rename(tmp_path / "c.tsv.bak")
    assert {*keys(corpus_of(tmp_path))[:2]}.isdisjoint([*both, *renamed])


def test_the_caches_tell_apart_the_ways_of_reading_the_same_bytes(tmp_path):
    for name in ("a.tsv", "a.csv"):
        (tmp_path / name).write_text(TABLE)
    table = tmp_path / "a.tsv"
    ways = [corpus_of(table), corpus_of(table, False), corpus_of(tmp_path / "a.csv")]
    ways.append(corpus_of(table, encoding="cp1250"))
    assert len({each.cache_key for each in ways}) == 4


def test_fingerprints_stay_as_job_folders_have_recorded_them(tmp_path):
    (tmp_path / "a.tsv").write_text(TABLE)
    assert corpus_of(tmp_path / "a.tsv").fingerprint == "9c66b3c217752414"
    found = [load_named("sample", split).fingerprint for split in ("train", "dev", "test")]
    assert found == ["b9cded328955da4b", "4c8be143168cec50", "79b6588283079f4e"]


@pytest.mark.data
def test_the_published_sets_keep_their_fingerprints(data_dir):
    recorded = {
        "wmt19_en_de": "6b9dfd758c511597",
        "wmt20_en_de": "d9e62d95297bb402",
        "wmt20_da_ro_en": "1ce6987ea15c3061",
        "wmt19_documents": "0d1fc75d47473467",
    }
    assert {name: load_named(name, "dev").fingerprint for name in recorded} == recorded


@pytest.mark.parametrize("sources", [("कम", "काम", "कीम"), ("ไม", "ไม่", "ไม้"), ("は", "ば", "ぱ")])
def test_sources_that_differ_in_their_marks_are_no_leaks(sources):
    assert len(set(map(source_hash, sources))) == 3


def test_a_leak_does_not_hide_behind_another_spelling_of_the_same_text():
    spellings = "Café ✔", unicodedata.normalize("NFD", "CAFÉ!"), "café ✔\ufe0f"
    assert len(set(map(source_hash, spellings))) == 1


def test_a_share_holds_the_sources_that_it_always_did():
    segments = [replace(Segment(f"काम é {n}", "b"), id=n) for n in range(12)]
    share = Corpus("made", lambda: segments, ()).share(0, 0.5)
    assert [each.id for each in share.read()] == [1, 5, 7, 9]
