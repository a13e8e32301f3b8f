"""The flags of the exact checks, which `check` and `score` share."""

import argparse
from pathlib import Path

from selfqe.cli.options import Parser
from selfqe.data.formats.entries import ReadOptions
from selfqe.errors import ConfigError
from selfqe.review.checks import CHECKS, JobChecks


def add_check_flags(parser: Parser, optional: bool = True) -> None:
    """With `optional`, the command also gets --no-checks."""
    add = parser.add_argument_group("exact checks").add_argument
    add("--glossary", type=Path, metavar="FILE", help="a table of terms and their translations")
    add("--memory", type=Path, metavar="FILE", help="a translation memory to look sources up in")
    add(
        "--skip-check",
        type=_names,
        action="extend",
        default=[],
        metavar="NAME[,NAME]",
        help=f"turn off some of {', '.join(CHECKS)}",
    )
    parser.set_defaults(checks=True)
    if optional:
        add("--no-checks", dest="checks", action="store_false", help="turn off all of them")


def job_checks(flags: argparse.Namespace, options: ReadOptions) -> JobChecks:
    if flags.glossary and not flags.checks:
        raise ConfigError("--glossary is for a check, so it cannot go with --no-checks")
    skip = flags.skip_check if flags.checks else CHECKS
    return JobChecks(options, flags.glossary, flags.memory, skip)


def _names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in CHECKS:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(CHECKS)}")
    return names
