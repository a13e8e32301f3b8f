import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import SAMPLE

from selfqe import load
from selfqe.data.lines import read_pairs
from selfqe.errors import InputError, ModelError
from selfqe.models import counts
from selfqe.scoring.memory import COUNTS, MemoryScorer, table_names
from selfqe.scoring.untrained import write_memory
from selfqe.segments import Segment

GOOD = list(read_pairs(SAMPLE / "train.src", SAMPLE / "train.pe"))


def corpus(template, words, language):
    """Each term in several sentences, which differ by a number."""
    return [
        Segment(f"open {term} {number}", template.format(word, number), language=language)
        for term, word in zip(("file", "folder"), words, strict=True)
        for number in range(4)
    ]


GERMAN = corpus("{} {} öffnen", ("Datei", "Ordner"), "de")
CHINESE = corpus("打开{}{}", ("文件", "目录"), "zh")


def words(scorer, source, translation, language=None):
    return scorer.predict([Segment(source, translation, language=language)])[0].tags["words"]


def test_a_words_score_follows_from_the_counts():
    # "Datei" is in all 4 pairs with "file". So is the bigram that it makes with the text's start.
    usual = math.sqrt(4 / (4 + 1.5))
    score = words(MemoryScorer.count(GERMAN), "file", "Datei unbekannt")
    assert score == pytest.approx([usual / 2 + usual / 4, 0], abs=1 / 255)


@pytest.mark.parametrize(
    ("pairs", "right", "wrong"), [(GERMAN, "Datei", "Ordner"), (CHINESE, "文件", "目录")]
)
def test_a_term_is_usual_only_for_its_own_source(pairs, right, wrong):
    scorer = MemoryScorer.count(pairs)
    assert words(scorer, "file", right).min() > words(scorer, "file", wrong).max()


def test_what_one_pair_alone_has_is_not_stored_however_often_it_is_repeated():
    secret = Segment("Project Falcon", "Projekt Falke", language="de")
    assert not words(
        MemoryScorer.count(GERMAN + [secret] * 5), secret.source, "Projekt Falke"
    ).any()


def test_each_language_has_its_own_counts_and_an_unnamed_one_is_recognised():
    both = MemoryScorer.count(GERMAN + CHINESE)
    for pairs, text, language in ((GERMAN, "Datei öffnen", "de-AT"), (CHINESE, "打开文件", "zh")):
        alone = words(MemoryScorer.count(pairs), "open file", text).tolist()
        assert min(alone) > 0
        assert words(both, "open file", text, language).tolist() == alone
        assert words(both, "open file", text).tolist() == alone
    assert not words(both, "open file", "Datei öffnen", "fr").any()


def test_variants_share_a_table_unless_there_are_several():
    assert set(table_names(["de", "de-DE", "und"]).values()) == {"de"}
    assert set(table_names(["pt-BR", "pt-PT", "fr-FR"]).values()) == {"pt-BR", "pt-PT", "fr"}


def test_scores_depend_neither_on_neighbours_nor_on_how_the_work_is_cut(monkeypatch):
    rng = Random(0)
    pieces = [*" ".join(x.translation for x in GOOD[:20]).split(), "<b>", "文", "\ud800", "\u200b"]
    segments = [
        replace(rng.choice(GOOD), translation=" ".join(rng.choices(pieces, k=rng.randrange(9))))
        for _ in range(60)
    ] + [Segment("", ""), Segment("", "Datei"), *GOOD[:20]]
    together = MemoryScorer.count(GOOD).predict(segments)
    monkeypatch.setattr(counts, "_CHUNK", 37)
    monkeypatch.setattr(counts, "_BLOCK", 5)
    scorer = MemoryScorer.count(GOOD)
    for segment, expected in zip(segments, together, strict=True):
        (alone,) = scorer.predict([segment])
        assert alone.tags["words"].tolist() == expected.tags["words"].tolist()
        assert alone.signals["context.coverage"] == expected.signals["context.coverage"]
        assert 0 <= alone.score <= 1


def test_a_saved_memory_scores_the_same_and_says_what_it_reveals(tmp_path):
    write_memory(tmp_path / "memory", GOOD, {})
    (result,) = load(tmp_path / "memory").assess(GOOD[:1])
    expected = MemoryScorer.count(GOOD).predict(GOOD[:1])[0].tags["words"]
    assert [word.score for word in result.words] == expected.tolist()
    assert b"Datei" not in b"".join(x.read_bytes() for x in (tmp_path / "memory").iterdir())
    assert "Hashing is not encryption" in (tmp_path / "memory/README.md").read_text()


@pytest.mark.parametrize("name", ["starts", "columns", "strengths"])
def test_damaged_counts_are_refused(tmp_path, name):
    write_memory(tmp_path / "memory", GERMAN, {})
    arrays = load_file(tmp_path / "memory" / COUNTS)
    old = arrays[f"de/{name}"]
    arrays[f"de/{name}"] = old[1:] if name == "strengths" else np.full_like(old, 10**9)
    save_file(arrays, tmp_path / "memory" / COUNTS)
    with pytest.raises(ModelError, match="damaged"):
        load(tmp_path / "memory").score(["open file"], ["Datei öffnen"])


def test_a_corpus_with_nothing_to_count():
    with pytest.raises(InputError, match="no pair"):
        MemoryScorer.count([Segment("Save", "")])
    assert not words(MemoryScorer.count(GERMAN[:1]), "open file", "Datei").any()
