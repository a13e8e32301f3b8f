"""The dev and test sets of WMT22 and WMT23. Their sentence labels are z-scores."""

import csv
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from selfqe.data.corpus import Corpus
from selfqe.data.downloads import find_file, published
from selfqe.data.formats.entries import ReadOptions
from selfqe.data.labels import labels_of_spans, parse_score, with_labels, with_tags
from selfqe.data.lines import read_lines, read_pairs
from selfqe.data.wmt_tables import HALLUCINATION, parse_spans, rows_of_pair, unquoted
from selfqe.scales import SCALES
from selfqe.segments import Labels, Segment

log = logging.getLogger(__name__)

_SCORES_2022 = {
    "en-cs": "task1_da/en-cs/test.2022.en-cs.da_score",
    "km-en": "task1_da/km-en/test2022.km-en.da_score",
    "en-de": "task1_mqm/en-de/test.2022.en-de.mqm_z_score",
}


def wmt22(pair: str, split: str) -> Corpus | None:
    if split == "test":
        return _wmt22_test(pair)
    if split == "dev":
        return _mqm_dev() if pair == "en-de" else _wmt22_dev(pair)
    return None


def wmt23(pair: str, split: str, *, spans: bool = False) -> Corpus | None:
    """The word task tags tokenised text. The span task counts the characters of raw text."""
    if split != "test":
        return wmt22(pair, split)  # the task used 2022's dev set again
    stem = f"wmt23/test_data_2023/task1_word_level/{pair}/test.{pair.replace('-', '')}.final"
    sources = published(f"{stem}.src").fetch()
    scores, errors = (
        published(f"wmt23/gold_labels/hallucinations_gold_{task}_header.tsv").fetch()
        for task in ("T1s", "T2" if spans else "T1w")
    )
    rows = zip(
        read_lines(sources), rows_of_pair(scores, pair), rows_of_pair(errors, pair), strict=True
    )
    segments, skipped = [], Counter[str]()
    for number, (source, (score_line, scored), (line, fields)) in enumerate(rows):
        if scored[-1] == HALLUCINATION:
            skipped[HALLUCINATION] += 1
            continue
        score, text = (
            parse_score(scored[-1], scores, score_line),
            unquoted(fields[3 if spans else 4]),
        )
        if spans:
            labels = labels_of_spans(text, parse_spans(fields, errors, line), score)
            segments.append(Segment(source, text, number, labels=labels))
        else:
            segment = Segment(source, text, number, pretokenized=True, labels=Labels(score))
            segments.append(with_tags(segment, fields[-1], errors, line))
    log.info("Left out of WMT23's test set: %d rows marked as hallucinations.", skipped.total())
    return replace(_corpus(segments, [sources, scores, errors]), skipped=skipped)


def _wmt22_test(pair: str) -> Corpus:
    folder = f"task1_mqm/{pair}" if pair == "en-de" else f"task1_word-level/{pair}"
    names = f"{folder}/test.2022.src", f"{folder}/test.2022.mt_tok", _SCORES_2022[pair]
    sources, translations, scores, tags = files = [
        published(f"wmt22/test_data-gold_labels/{name}").fetch()
        for name in (*names, f"task1_word-level/{pair}/test.2022.{pair}.tags")
    ]
    segments = read_pairs(sources, translations, ReadOptions(pretokenized=True))
    return _corpus(with_labels(segments, {"scores": scores, "tags": tags}, SCALES["da"]), files)


def _wmt22_dev(pair: str) -> Corpus:
    sentences, words = (
        published(f"wmt22/train-dev_data/{task}/dev/{pair}/{pair}-dev-2022.zip").unpacked()
        for task in ("task1_da", "task1_word-level")
    )
    table, translations, tags = files = [
        Path(find_file(folder, pattern))
        for folder, pattern in ((sentences, "*untok_da.csv"), (words, "*.mt"), (words, "*.tags"))
    ]
    rows = zip(_rows(table), read_lines(translations), strict=True)
    segments = (
        Segment(row["source"], text, number, True, labels=Labels(float(row["z_mean"])))
        for number, (row, text) in enumerate(rows, 1)
    )
    return _corpus(with_labels(segments, {"tags": tags}, SCALES["da"]), files)


def _mqm_dev() -> Corpus:
    """WMT22's table has the texts and scores. WMT23's has their spans, but has lost some quotes."""
    table = published("wmt22/train-dev_data/task1_mqm/dev/en-de/en-de-mqm.2022_dev.csv").fetch()
    errors = published("wmt23/task_2/dev/2022_en-de_dev_processed.tsv").fetch()
    segments = []
    rows = zip(_rows(table), list(read_lines(errors))[1:], strict=True)
    for number, (row, line) in enumerate(rows, 1):
        spans = parse_spans(line.rstrip().split("\t"), errors, number + 1)
        labels = labels_of_spans(row["mt"], spans, float(row["z_score"]))
        segments.append(Segment(row["src"], row["mt"], number, labels=labels))
    return _corpus(segments, [table, errors])


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _corpus(segments: Iterable[Segment], files: Sequence[Path]) -> Corpus:
    kept = list(segments)
    return Corpus("", lambda: kept, files, scale="da")
