"""Whether a correction keeps the tags and placeholders of its segment."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from selfqe.data.formats.splicing import Refused
from selfqe.encoding.markup import MARKUP
from selfqe.review.checks import find_issues
from selfqe.segments import Segment

_TAG = re.compile(r"<(/?)([\w:.-]+)(.*?)(/?)>", re.DOTALL)
_CHANGED = re.compile(r"(.*?the (?:tag|placeholder)) (.+) was changed to (.+)", re.DOTALL)
# XLIFF's codes that begin and end a range, each as an element of its own.
_ENDS = {"ept": "bpt", "ex": "bx", "ec": "sc"}


def check_codes(segment: Segment, correction: str) -> None:
    """A correction may leave a fault of the old translation, but must not bring in a new one."""
    if not correction.strip():
        raise Refused("the correction is empty")
    for reason in _faults(replace(segment, translation=correction)) - _faults(segment):
        raise Refused(f"in the correction, {reason}")
    before = segment.source, segment.translation
    paired = {tag[2] for text in before for tag in _tags(text) if tag[1]}
    allowed = _unpaired(before[0], paired) | _unpaired(before[1], paired)
    for name in _unpaired(correction, paired) - allowed:
        raise Refused(f"the correction breaks a pair of <{name}> tags")


def _faults(segment: Segment) -> Counter[str]:
    """A changed code counts as two faults, since a correction may mend only one of them."""
    faults = Counter[str]()
    for issue in find_issues(segment):
        if issue.check in ("tag", "placeholder", "plural"):  # the last finds a broken ICU message
            changed = _CHANGED.fullmatch(issue.reason)
            halves = changed and map(changed.expand, (r"\1 \2 is missing", r"\1 \3 was added"))
            faults.update(halves or [issue.reason])
    return faults


def _tags(text: str) -> Iterator[re.Match[str]]:
    return filter(None, map(_TAG.fullmatch, MARKUP.findall(text)))


def _unpaired(text: str, paired: set[str]) -> Counter[str]:
    """The tags whose partner is missing or out of place. A pair may begin in another segment."""
    strays: list[str] = []
    opened: list[str] = []
    ranges: list[tuple[str, str]] = []  # these may overlap
    for tag in _tags(text):
        is_end, name, attributes, is_empty = tag.groups()
        if is_empty and name in _ENDS.values():
            ranges.append((name, attributes))
        elif is_empty and (_ENDS.get(name), attributes) in ranges:
            ranges.remove((_ENDS[name], attributes))
        elif is_end and opened[-1:] == [name]:
            opened.pop()
        elif is_end or (is_empty and name in _ENDS):
            strays.append(name)
        elif name in paired and not is_empty:
            opened.append(name)
    return Counter([*strays, *opened, *(name for name, _ in ranges)])
