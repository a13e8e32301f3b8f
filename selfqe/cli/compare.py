"""Test whether two systems differ, or two settings over their seeds."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from selfqe.cli.options import Parser, add_gold_flags, key_and_value
from selfqe.errors import InputError

if TYPE_CHECKING:
    from selfqe.metrics.outcome import Outcome

_LEVEL = 0.05
_FEWEST_SEGMENTS = 10  # resampling fewer shows too little spread, so chance would look significant


def run(arguments: Sequence[str]) -> None:
    flags = _parse(arguments)

    from selfqe.metrics.significance import compare_over_seeds

    sides = [
        _outcomes(path, wanted, flags)
        for path, wanted in ((flags.systems[0], flags.first), (flags.systems[-1], flags.second))
    ]
    first, second = ([each.statistics() for each in side] for side in sides)
    shared = [name for name in first[0] if all(name in each for each in first + second)]
    if not shared:
        raise InputError("the two systems have neither sentence scores nor word tags in common")
    segments = _shared_segments([*sides[0], *sides[1]])
    results = {}
    for name in shared:
        result = compare_over_seeds([x[name] for x in first], [x[name] for x in second], segments)
        better = "first" if result.difference > 0 else "second"
        verdict = f"{better} is better" if result.p_value < _LEVEL else "no significant difference"
        results[name] = result._asdict() | {"seeds": [len(first), len(second)], "verdict": verdict}
    print(json.dumps(results, indent=2))


def _shared_segments(outcomes: Sequence["Outcome"]) -> int:
    """The number of segments, after checking that all outcomes have the same labels."""
    tags = [each.gold_tags["words"] for each in outcomes if "words" in each.gold_tags]
    for labels in (tags, [(each.gold_scores, each.segments) for each in outcomes]):
        if any(each != labels[0] for each in labels):
            raise InputError("the two systems were not measured against the same labels")
    if (segments := outcomes[0].segments) < _FEWEST_SEGMENTS:
        raise InputError(f"the test needs {_FEWEST_SEGMENTS} segments or more, not {segments}")
    return segments


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser("compare", __doc__)
    parser.add_argument(
        "systems",
        nargs="+",
        type=Path,
        metavar="SYSTEM",
        help="two jobs' or sweeps' folders, one sweep's, or two files of predictions",
    )
    for side in ("first", "second"):
        parser.add_argument(
            f"--{side}",
            type=key_and_value,
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help=f"picks the {side} setting from a sweep; repeat it for several keys",
        )
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    gold = parser.add_mutually_exclusive_group()
    gold.add_argument("--gold-scores", type=Path, metavar="FILE")
    gold.add_argument("--gold-tags", type=Path, metavar="FILE")
    add_gold_flags(parser)
    flags = parser.parse_args(arguments)
    if len(flags.systems) > 2 or (len(flags.systems) == 1 and not (flags.first and flags.second)):
        parser.error("name two systems, or one sweep with --first and --second")
    return flags


def _outcomes(
    path: Path, wanted: Sequence[tuple[str, str]], flags: argparse.Namespace
) -> list["Outcome"]:
    """The predictions of one system beside the labels, once for each seed."""
    from selfqe.metrics.from_files import FileMatcher, scale_of, turn_like_labels
    from selfqe.reports.outcomes import outcomes_over_seeds

    if not (flags.gold_scores or flags.gold_tags):
        return outcomes_over_seeds(path, wanted, flags.split)
    outcome = FileMatcher(flags.language_pair).outcome(
        flags.gold_scores and (path, flags.gold_scores), flags.gold_tags and (path, flags.gold_tags)
    )
    if flags.gold_scores:
        turn_like_labels(outcome, path, flags.scale or scale_of(flags.gold_scores))
    return [outcome]
