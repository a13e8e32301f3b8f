"""Measure WMT-style prediction files against labels, and print one JSON object."""

import argparse
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from selfqe.cli.options import Parser, add_gold_flags
from selfqe.scales import SCALES

if TYPE_CHECKING:
    from selfqe.metrics.outcome import Outcome

log = logging.getLogger(__name__)

# For each flag that names predictions, the flags that can name their labels.
_GOLDS = {
    "scores": ("gold_scores", "gold_documents"),
    "tags": ("gold_tags",),
    "spans": ("gold_spans",),
    "annotations": ("gold_documents",),
}


def run(arguments: Sequence[str]) -> None:
    flags = _parse(arguments)

    from selfqe.data.documents import read_documents
    from selfqe.data.wmt_reading import read_scores
    from selfqe.metrics.from_files import FileMatcher, annotation_figures, matched_scores

    matcher = FileMatcher(flags.language_pair)
    outcome = matcher.outcome(
        flags.gold_scores and (flags.scores, flags.gold_scores),
        flags.gold_tags and (flags.tags, flags.gold_tags),
        flags.gold_spans and (flags.spans, flags.gold_spans),
    )
    documents = read_documents(flags.gold_documents, labelled=True) if flags.gold_documents else []
    if flags.gold_scores:
        _rank_segments(outcome, flags)
    elif flags.scores:
        mqm = {document.id: document.mqm or 0.0 for document in documents}
        outcome.scores, outcome.gold_scores = matched_scores(
            read_scores(flags.scores), flags.scores, mqm, flags.gold_documents
        )
    figures: dict[str, Any] = outcome.sentence_figures() | outcome.span_figures()
    figures |= outcome.tag_figures()
    if flags.annotations:
        figures |= annotation_figures(flags.annotations, documents)
    if matcher.left_out:
        figures["hallucinations_left_out"] = len(matcher.left_out)
    print(json.dumps(figures))


def _rank_segments(outcome: "Outcome", flags: argparse.Namespace) -> None:
    """Which way is better, and which segments have errors, follow from the labels' scale."""
    from selfqe.metrics.from_files import runs_against, scale_of

    if name := flags.scale or scale_of(flags.gold_scores):
        outcome.rank_by(SCALES[name])
        if runs_against(outcome, flags.scores, name):
            log.info(
                "%s runs the other way from the labels, and AUC allows for that.", flags.scores
            )
            outcome.quality = [-score for score in outcome.quality]


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser("metrics", __doc__)
    for name, text in {
        "scores": "a score on each line, after a document's id if any, or in WMT's four columns",
        "gold-scores": "the same, of the labels",
        "tags": "OK and BAD: a line for each segment, with gaps or without, or WMT's seven columns",
        "gold-tags": "the same, of the labels",
        "spans": "error spans, as WMT23's span task has them",
        "gold-spans": "the same, of the labels",
        "annotations": "error spans, as WMT's document-level task has them",
    }.items():
        parser.add_argument(f"--{name}", type=Path, metavar="FILE", help=text)
    parser.add_argument(
        "--gold-documents",
        type=Path,
        metavar="DIR",
        help="for --annotations, and for --scores of documents",
    )
    add_gold_flags(parser)
    flags = parser.parse_args(arguments)
    given = {name for name, path in vars(flags).items() if isinstance(path, Path)}
    pairs = [(name, gold) for name, golds in _GOLDS.items() for gold in golds]
    if not given or given != {flag for pair in pairs if given.issuperset(pair) for flag in pair}:
        parser.error(
            "give --scores with --gold-scores, --tags with --gold-tags, "
            "--spans with --gold-spans, or --annotations with --gold-documents"
        )
    return flags
