import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from selfqe.data.corpus import Corpus, join, source_hash
from selfqe.data.custom import Files
from selfqe.data.token_cache import Cleaning, TokenCache
from selfqe.encoding.pieces import piece_ids
from selfqe.errors import InputError
from selfqe.models.encoder import load_pair_encoder
from selfqe.segments import Labels, Segment

PLAIN = Cleaning(max_tokens=40, leaks=[], hold_out=False, labelled=False)


@pytest.fixture(scope="module")
def encoder(tiny_bert):
    return load_pair_encoder(tiny_bert)


@pytest.fixture
def cached(encoder):
    def cached(segments, **cleaning):
        corpus = Corpus("mine", lambda: segments, (), repr(segments))
        return TokenCache.of(corpus, encoder, replace(PLAIN, **cleaning))

    return cached


def pieces(pair):
    return [side.tolist() for side in pair]


def test_what_is_dropped_is_counted(cached, encoder):
    kept = [Segment("Open it", "Öffnen"), Segment("Open it", "Auf")]
    dropped = [kept[0], Segment("a", " "), Segment("a " * 40, "b"), Segment("SAVE  it!", "x")]
    tokens = cached([*kept, *dropped], leaks=[source_hash("Save it.")])
    assert tokens.dropped == {"duplicate": 1, "empty": 1, "too long": 1, "source in dev or test": 1}
    assert [pieces(tokens.pair(row)) for row in tokens.rows] == [
        pieces(encoder.encode(segment)) for segment in kept
    ]


def test_a_corpus_with_nothing_left_says_why(cached):
    with pytest.raises(InputError, match="mine has no pairs to train on; left out: 1 empty"):
        cached([Segment("a", "")])


def test_labelled_duplicates_keep_their_own_labels(cached):
    segments = [Segment("a", "b c", labels=Labels(x, [x, 0])) for x in (0, 1)]
    tokens = cached(segments, labelled=True)
    assert set(tokens.columns) == {"sentence", "words"}
    assert [tokens.columns["words"][row].tolist() for row in tokens.rows] == [[0, 0], [1, 0]]


def test_no_translation_of_a_held_out_source_is_trained_on(cached):
    segments = [Segment(f"a {n}", text) for n in range(100) for text in ("b", "c")]
    tokens = cached(segments, hold_out=True)
    held_out = {segment.source for segment in tokens.held_out()}
    assert len(tokens.held_out()) == tokens.dropped["held out"] == 10
    assert {segments[row].source for row in tokens.rows}.isdisjoint(held_out)
    assert len(tokens) == 190


def test_a_much_repeated_pair_does_not_crowd_the_held_out_part(cached):
    segments = [Segment(f"a {n}", "b") for n in range(100)]
    first = min(segments, key=lambda segment: source_hash(segment.source))
    assert len(cached(segments + [first] * 2500, hold_out=True).held_out()) == 5


def test_parallel_jobs_tokenise_once(encoder):
    readings = []

    def read():
        readings.append(1)
        return [Segment(f"a {n}", "b") for n in range(2000)]

    def job(_):
        return TokenCache.of(Corpus("mine", read, (), "shared"), encoder, PLAIN)

    with ThreadPoolExecutor(3) as pool:
        caches = list(pool.map(job, range(3)))
    assert len(readings) == 1 and list(map(len, caches)) == [2000] * 3
    assert len(pickle.dumps(caches[0])) < 1000  # a worker maps the files


def test_the_cache_follows_content_and_settings_not_names(encoder, tiny_xlmr, tmp_path):
    def folder(name, text, encoder=encoder, cleaning=PLAIN):
        (tmp_path / name).write_text(text)
        (corpus,) = Files(*[str(tmp_path / name)] * 2).corpora(training=True)
        return TokenCache.of(corpus, encoder, cleaning).folder

    first = folder("a", "one\n")
    assert folder("b", "one\n") == first
    assert folder("a", "two\n") != first
    assert folder("a", "one\n", encoder=load_pair_encoder(tiny_xlmr)) != first
    assert folder("a", "one\n", cleaning=replace(PLAIN, max_tokens=39)) != first


def test_reading_joined_parts_again_does_not_count_twice(tmp_path):
    (tmp_path / "a.csv").write_text("A title\nsource,target\na,b\n")
    corpus = join(Files(path=[str(tmp_path / "a.csv")] * 2).corpora(training=True))
    assert len([*corpus.read(), *corpus.read()]) == 4
    assert corpus.skipped == {"row above the header": 2}


def test_pieces_are_counted_over_the_rows_that_are_trained_on(cached, encoder, monkeypatch):
    monkeypatch.setattr("selfqe.data.token_cache._ROWS_AT_ONCE", 1)
    segments = [Segment("a", "b b"), Segment("a", "z b"), Segment("a", "c")]
    ids = np.concatenate([piece_ids(encoder.encode(each).translation) for each in segments])
    counts = cached([*segments, segments[0]]).piece_counts("translation")
    assert counts.tolist() == np.bincount(ids).tolist()


@pytest.mark.parametrize("name", ["source.pieces", "rows.npy", "translation.npy", "dropped.json"])
def test_a_cache_that_was_cut_short_is_made_again(cached, name):
    segments = [Segment(f"a {n}", name) for n in range(9)]
    path = cached(segments).folder / name
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert len(cached(segments)) == 9 and path.read_bytes() == whole
