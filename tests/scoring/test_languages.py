import json
import logging
from dataclasses import replace

import pytest
from support import SAMPLE

from selfqe import Segment, load
from selfqe.data.lines import read_pairs
from selfqe.scoring import languages
from selfqe.scoring.languages import LanguageWatch, summarise_languages

TRAIN = list(read_pairs(SAMPLE / "train.src", SAMPLE / "train.pe"))
DEV = list(read_pairs(SAMPLE / "dev.src", SAMPLE / "dev.mt"))
SWAPPED = [Segment(each.translation, each.source) for each in DEV]
FINNISH = [replace(each, translation="Tallenna tiedosto ennen sulkemista.") for each in DEV]


def tagged(segments, source, target):
    return [replace(each, source_language=source, language=target) for each in segments]


@pytest.fixture
def said(monkeypatch):
    messages = []
    monkeypatch.setattr(languages, "log", logging.Logger("languages"))
    monkeypatch.setattr(languages.log, "handle", lambda x: messages.append(x.getMessage()))
    return messages


def test_a_summary_counts_pairs_and_holds_no_text():
    summary = summarise_languages(tagged(TRAIN, "en-US", "de") * 6 + tagged(DEV, "und", "<b>"))
    pairs = [(each["source"], each["target"], each["segments"]) for each in summary]
    assert pairs == [("en", "de", 2400), (None, None, 60)]
    assert "datei" not in json.dumps(summary).lower()


@pytest.mark.parametrize(
    ("trained", "segments", "notice"),
    [
        (("en", "de"), tagged(DEV, "en-GB", "de-AT"), None),
        (("en", "de"), DEV, None),
        ((None, None), tagged(DEV, "en", "de"), None),
        (("en", "de"), tagged(SWAPPED[:1], "de", "en"), "languages swapped"),
        (("en", "de"), DEV * 3 + tagged(FINNISH[:1], None, "fi"), "to fi, a language pair"),
        (("en", "de"), tagged(SWAPPED, "en", "de"), "seem to be swapped"),
        ((None, None), SWAPPED * 3, "seem to be swapped"),
        ((None, None), DEV * 3 + [replace(x, file="b") for x in SWAPPED], "in b, the sources"),
        ((None, None), FINNISH, "another language"),
    ],
)
def test_other_languages_and_swapped_sides_are_noticed_once(said, trained, segments, notice):
    watch = LanguageWatch(summarise_languages(tagged(TRAIN, *trained)))
    for _ in range(2):
        assert list(watch.watching(segments)) == segments
    assert [notice in message for message in said] == ([True] if notice else [])


def test_a_model_speaks_only_of_languages_that_it_recorded(said, tiny_bert, tmp_path):
    model = load(tiny_bert)
    model.score(["Yes"], ["Oui"], language="fr")
    assert not said
    model.manifest.origin["languages"] = summarise_languages(tagged(TRAIN, "en", "de"))
    model.save(tmp_path / "model")
    assert "| languages | en to de |" in (tmp_path / "model/README.md").read_text()
    load([tmp_path / "model"] * 2).score(["Yes"], ["Oui"], language="fr")
    assert "trained on en to de" in said[0]
