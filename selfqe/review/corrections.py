"""Whether a correction keeps the tags and placeholders of its segment."""

import re
from collections import Counter
from dataclasses import replace

from selfqe.data.formats.splicing import Refused
from selfqe.review.checks import find_issues
from selfqe.segments import Segment

_CHANGED = re.compile(r"(.*?the (?:tag|placeholder)) (.+) was changed to (.+)", re.DOTALL)


def check_codes(segment: Segment, correction: str) -> None:
    """A correction may leave a fault of the old translation, but must not bring in a new one."""
    if not correction.strip():
        raise Refused("the correction is empty")
    if new := _faults(replace(segment, translation=correction)) - _faults(segment):
        raise Refused(f"in the correction, {next(iter(new))}")


def _faults(segment: Segment) -> Counter[str]:
    """Count the faults in tags and placeholders.

    A changed code counts as one lost and one added, since a correction may mend only one of the
    two.
    """
    faults = Counter[str]()
    for issue in find_issues(segment):
        if issue.check in ("tag", "placeholder", "plural"):  # the last finds a broken ICU message
            changed = _CHANGED.fullmatch(issue.reason)
            halves = changed and map(changed.expand, (r"\1 \2 is missing", r"\1 \3 was added"))
            faults.update(halves or [issue.reason])
    return faults
