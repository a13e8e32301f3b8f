"""The summary of a job, and the comparison of its engines."""

import re
from random import Random

import pytest
from more_itertools import consume

from selfqe.review.engines import Engines
from selfqe.review.summary import Summary
from selfqe.segments import Assessment, Issue, Segment


def cells(report, assessments):
    consume(report.watching(assessments))
    return [re.split(r"\s{2,}", line.strip()) for line in report.table().splitlines()[2:]]


def engine(file, scores, language="de", first=0, words="Die Datei speichern"):
    return [
        Assessment(Segment(f"Save {n}", f"{words} {n}", language=language, file=file), score)
        for n, score in enumerate(scores, first)
    ]


def noisy(mean, count=100, seed=0, noise=0.02):
    """Sources differ far more than engines do, so only a paired test can tell those apart."""
    sources, own = Random(0), Random(seed + 1)
    return [mean + sources.uniform(-0.3, 0.3) + own.gauss(0, noise) for _ in range(count)]


def test_each_file_and_language_has_its_work_counted():
    job = [
        *engine("b\n.po", [0.2, 0.4, 0.9]),
        *engine("a.po", [None, 0.8], "fr", words="<b>Un</b>"),
    ]
    job[2].issues = [Issue("number", ""), Issue("number", ""), Issue("tag", "")]
    job[3].issues = [Issue("unreadable", "")]
    assert cells(Summary("job", cut_off=0.2), job) == [
        ["a.po", "fr", "2", "0.800", "1", "2", "1 unreadable"],
        ["b .po", "de", "3", "0.500", "2", "8", "1 number, 1 tag"],
        ["Total", "5", "0.575", "3", "10", "1 number, 1 tag, 1 unreadable"],
    ]
    without_cut_off = cells(Summary("job.txt"), engine("", [0.0], None))
    assert without_cut_off == [["job.txt", "-", "1", "0.000", "0", "0", "none"]]


def test_engines_are_compared_on_the_sources_that_they_share():
    job = [
        *engine("good/ui.po", noisy(0.52)),
        *engine("good/help.po", [1.0] * 50, first=500),
        *reversed(engine("poor/all.tsv", noisy(0.5, seed=1))),
        *engine("same.tsv", noisy(0.52)),
        *engine("other.tsv", noisy(0.1), first=90),
    ]
    same, poor = cells(Engines(), job)
    assert same[:4] == ["de", "good", "same.tsv", "100"] and same[-2:] == ["1.000", "cannot tell"]
    assert poor[:4] == ["de", "good", "poor", "100"] and poor[-2:] == ["0.002", "good"]
    assert float(poor[5]) == pytest.approx(0.02, abs=0.006)


def test_an_engine_does_not_win_by_leaving_out_hard_sources():
    job = engine("a/x.po", [0.8] * 30) + engine("b/x.po", [0.9] * 30 + [0.1] * 20)
    assert cells(Engines(), job)[0][-1] == "b"


def test_repeats_of_a_source_are_no_further_evidence():
    job = engine("a/x.po", [0.9] * 3) * 50 + engine("b/x.po", [0.1] * 3) * 50
    (row,) = cells(Engines(), job)
    assert (row[3], row[-1]) == ("3", "too few sources to tell")


def test_languages_are_not_engines():
    stated = engine("one/x.po", noisy(0.6)) + engine("two/x.po", noisy(0.4), "fr")
    assert not cells(Engines(), stated)
    german = engine("one/x.tsv", noisy(0.6), None)
    french = engine("two/x.tsv", noisy(0.4), None, words="Enregistrer le fichier")
    assert not cells(Engines(), german + french)
    rival = engine("three/x.tsv", noisy(0.5), None, words="Die Datei sichern")[::-1]
    (row,) = cells(Engines(), german + french + rival)
    assert row[:4] == ["-", "one", "three", "100"]
