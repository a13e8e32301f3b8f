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
    for reason in _faults(replace(segment, translation=correction)) - _faults(segment):
        raise Refused(f"in the correction, {reason}")


def _faults(segment: Segment) -> Counter[str]:
    """A changed code counts as two faults, since a correction may mend only one of them."""
    faults = Counter[str]()
    for issue in find_issues(segment):
        if issue.check in ("tag", "placeholder", "plural"):  # the last finds a broken ICU message
            changed = _CHANGED.fullmatch(issue.reason)
            halves = changed and map(changed.expand, (r"\1 \2 is missing", r"\1 \3 was added"))
            faults.update(halves or [issue.reason])
    return faults
