"""Run the exact checks, without a model. Prints JSON Lines, and exits with 3 if a check fails."""

import logging
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from selfqe.cli.check_flags import add_check_flags, job_checks
from selfqe.cli.inputs import Input
from selfqe.cli.options import DID_NOT_PASS, Parser, add_input_flags
from selfqe.data.jsonl_output import json_object
from selfqe.process import fewer_collections
from selfqe.segments import Assessment

log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> None:
    parser = Parser("check", __doc__)
    add_input_flags(parser)
    add_check_flags(parser, optional=False)
    flags = parser.parse_args(arguments)
    source = Input(flags, flags.glossary, flags.memory)
    source.options = replace(source.options, keep_untranslated=True)
    checks = job_checks(flags, source.options)

    total, failing, by_check = 0, 0, Counter[str]()
    with fewer_collections():
        for result in checks.run(source.segments(())):
            sys.stdout.write(f"{_line(result)}\n")
            total += 1
            if result.issues:
                failing += 1
                by_check.update({issue.check for issue in result.issues})
    sys.stdout.flush()
    checks.report()
    if source.skipped:
        log.info("Not checked: %s.", _listed(source.skipped))
    if not total:  # an empty job must not let a build pass
        log.error("selfqe: the input has no segment to check")
    elif failing:
        log.error("selfqe: %s", f"{failing:,} of {total:,} segments fail ({_listed(by_check)})")
    else:
        log.info("Segments checked: %s. None fails.", f"{total:,}")
    if failing or not total:
        sys.exit(DID_NOT_PASS)


def _line(result: Assessment) -> str:
    fields: dict[str, Any] = {"id": result.id}
    if result.segment.language is not None:
        fields["language"] = result.segment.language
    fields["issues"] = [issue._asdict() for issue in result.issues]
    if result.match:
        fields["match"] = result.match._asdict()
    return json_object(fields)


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.most_common())
