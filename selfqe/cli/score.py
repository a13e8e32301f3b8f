"""Score translations, and flag their bad words."""

import argparse
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from more_itertools import countable

from selfqe.cli.check_flags import add_check_flags, job_checks
from selfqe.cli.inputs import Input
from selfqe.cli.options import (
    DID_NOT_PASS,
    Parser,
    add_feature_flags,
    add_input_flags,
    add_model_flags,
    load_model,
    share,
    whole_number,
)
from selfqe.cli.outputs import SUFFIXES, Outputs, check_outputs
from selfqe.cli.worker_pool import assessing
from selfqe.data.corpus import by_reason
from selfqe.data.labels import without_end_marks
from selfqe.data.wmt import YEARS
from selfqe.errors import ModelError
from selfqe.process import fewer_collections
from selfqe.progress import progress
from selfqe.review.engines import Engines
from selfqe.review.picking import best_candidates, pick_share
from selfqe.review.summary import Summary, needs_review
from selfqe.segments import Assessment

log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> None:
    flags = _parser().parse_intermixed_args(arguments)
    source = Input(flags, flags.glossary, flags.memory)
    guard = check_outputs(flags, source, _filters(flags))
    total = source.check()
    checks = job_checks(flags, source.options)
    model = load_model(flags)
    outputs, counts = Outputs(flags, model, source, guard), _Counts(flags.fail_below or 0)
    cut_off = model.thresholds.get("segment")
    summary, engines = Summary(str(flags.input or flags.translations), cut_off), Engines()
    if flags.to_review and cut_off is None:
        raise ModelError(
            "--to-review needs a cut-off, which `selfqe calibrate` saves with the model"
        )
    if note := model.manifest.origin.get("threshold"):
        log.info("%s", note)

    segments = source.segments(model.scorer.features)
    if flags.pretokenized:
        segments = map(without_end_marks, segments)
    segments = checks.watching(segments)
    with (
        fewer_collections(),
        assessing(
            model, segments, checks.per_segment, flags.workers, outputs.only_json
        ) as assessed,
    ):
        bar = progress(assessed, "Scoring", total=total)
        results: Iterable[Assessment] = engines.watching(bar)
        # The rejected candidates count neither for their document nor for --fail-below.
        if flags.best_candidate:
            results = best_candidates(results)
        results = summary.watching(checks.across_segments(results, cut_off))
        results = outputs.documents.added_to(counts.of_scored(results))
        kept = countable(_kept(results, flags, cut_off))
        outputs.write(kept, bar)
    if counts.scored:
        _summarise(summary, engines, cut_off)
    _report(counts, kept.items_seen, source, flags)
    checks.report()
    if flags.fail_below is not None and (failures := _failures(counts, source)):
        log.error("selfqe: %s", "; ".join(failures))
        sys.exit(DID_NOT_PASS)


def _parser() -> Parser:
    parser = Parser("score", __doc__)
    add_model_flags(parser)
    parser.add_argument(
        "--workers",
        type=whole_number(0, 64),
        metavar="N",
        help="processes that tokenise, check and write; default: up to 6 for a large job on a GPU",
    )
    add_input_flags(parser)
    add_feature_flags(parser)
    add_check_flags(parser)
    _add_output_flags(parser)
    _add_filter_flags(parser)
    return parser


def _add_output_flags(parser: Parser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help=f"one of {' '.join(SUFFIXES)}, or a folder for a folder; may be repeated",
    )
    add("--show", action="store_true", help="print text, not JSON Lines, even to a pipe")
    add("--wmt-year", type=int, choices=YEARS, default=2019, help="the format of WMT's files")
    add(
        "--fail-below",
        type=share,
        metavar="X",
        help=f"exit with {DID_NOT_PASS} if a segment is below X, untranslated or unreadable",
    )


def _add_filter_flags(parser: Parser) -> None:
    group = parser.add_argument_group("what to keep")
    add, add_one = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add("--min-score", type=share, default=0, metavar="X", help="segments that score X or more")
    add("--max-score", type=share, default=1, metavar="X", help="segments that score X or less")
    add_one("--best", type=share, metavar="SHARE", help="the best, such as 80%%")
    add_one("--worst", type=share, metavar="SHARE", help="the worst, such as 20%%")
    add("--to-review", action="store_true", help="up to the calibrated cut-off, or failing a check")
    add("--best-candidate", action="store_true", help="the best translation of each source")


def _filters(flags: argparse.Namespace) -> bool:
    """Whether a flag may leave segments out of the output."""
    by_score = (flags.min_score, flags.max_score, flags.best, flags.worst) != (0, 1, None, None)
    return by_score or flags.to_review or flags.best_candidate


def _kept(
    results: Iterable[Assessment], flags: argparse.Namespace, cut_off: float | None
) -> Iterable[Assessment]:
    if flags.best is not None:
        results = pick_share(results, flags.best, best=True)
    if flags.worst is not None:
        results = pick_share(results, flags.worst, best=False)
    if flags.to_review:
        results = (each for each in results if needs_review(each, cut_off))
    if (flags.min_score, flags.max_score) == (0, 1):
        return results
    return (each for each in results if flags.min_score <= each.score_or_zero <= flags.max_score)


@dataclass
class _Counts:
    fail_below: float
    scored: int = 0  # these include the unreadable
    unreadable: int = 0
    untranslated: int = 0  # those that are not below the bar anyway
    with_issues: int = 0
    below: int = 0

    def of_scored(self, results: Iterable[Assessment]) -> Iterator[Assessment]:
        for each in results:
            self.scored += 1
            checks = {issue.check for issue in each.issues}
            self.with_issues += bool(checks - {"unreadable"})
            if each.score is None:
                self.unreadable += 1
            elif each.score < self.fail_below:
                self.below += 1
            else:
                self.untranslated += "untranslated" in checks
            yield each


def _summarise(summary: Summary, engines: Engines, cut_off: float | None) -> None:
    sys.stdout.flush()  # so that the results come first where both streams go to one place
    log.info("%s", summary.table())
    if cut_off is None:
        log.info("To review: what fails a check. `selfqe calibrate` adds a cut-off for scores.")
    else:
        log.info("To review: what fails a check, or scores %.3f or less.", cut_off)
    if comparison := engines.table():
        log.info("\nThe engines, on the sources that they share:\n%s", comparison)


def _report(counts: _Counts, kept: int, source: Input, flags: argparse.Namespace) -> None:
    if skipped := by_reason({**source.skipped, "unreadable to the encoder": counts.unreadable}):
        log.info("Not scored: %s.", skipped)
    if not counts.scored:
        log.warning("The input has no segment to score.")
    if flags.output:
        log.info(
            "Wrote %s. Segments: %s; failing an exact check: %s; kept: %s.",
            ", ".join(map(str, flags.output)),
            *(f"{count:,}" for count in (counts.scored, counts.with_issues, kept)),
        )


def _failures(counts: _Counts, source: Input) -> list[str]:
    """The reasons why the job fails --fail-below. A segment without a score has not passed."""
    untranslated = counts.untranslated + source.skipped["untranslated"]
    low = f"{counts.below} of {counts.scored} segments score below {counts.fail_below:g}"
    reasons = {
        low: counts.below,
        f"untranslated segments: {untranslated}": untranslated,
        f"segments that the encoder cannot read: {counts.unreadable}": counts.unreadable,
        "no segment was scored": not counts.scored,
    }
    return [reason for reason, holds in reasons.items() if holds]
