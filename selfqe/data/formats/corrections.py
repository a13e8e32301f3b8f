"""Whether a correction keeps the tags and placeholders of its segment."""

import re
from collections import Counter

from selfqe.data.formats.splicing import Refused
from selfqe.encoding.markup import MARKUP, same_for_all_spellings
from selfqe.segments import Segment

_TAG = re.compile(r"<(/?)([\w:.-]+)(.*?)(/?)>", re.DOTALL)
# XLIFF's codes that begin and end a range, each as an element of its own.
_ENDS = {"ept": "bpt", "ex": "bx", "ec": "sc"}


def check_codes(segment: Segment, correction: str) -> None:
    """A correction may add a code that the source has, and drop one that the source lacks."""
    if not correction.strip():
        raise Refused("the correction is empty")
    source, old, new = map(_codes, (segment.source, segment.translation, correction))
    lost, known = (source & old) - new, source | old
    if plural := segment.details.plural:
        known |= _codes(plural.msgid) | _codes(plural.msgid_plural)
        if lost.total() == 1 and not next(iter(lost)).endswith((">", "s")):
            lost.clear()  # a form that serves one number may spell it out
    for code in MARKUP.findall(segment.translation):
        if lost[same_for_all_spellings(code)]:
            raise Refused(f"the correction loses {code}")
    for code in MARKUP.findall(correction):
        if same_for_all_spellings(code) not in known:
            raise Refused(f"the correction has {code}, which the source lacks")
    paired = {tag[2] for code in known if (tag := _TAG.fullmatch(code)) and tag[1]}
    allowed = _unpaired(segment.source, paired) | _unpaired(segment.translation, paired)
    for name in _unpaired(correction, paired) - allowed:
        raise Refused(f"the correction breaks a pair of <{name}> tags")


def _codes(text: str) -> Counter[str]:
    """A placeholder in braces names its value, so it may come any number of times."""
    counts = Counter(map(same_for_all_spellings, MARKUP.findall(text)))
    return Counter({code: 1 if code.endswith("}") else count for code, count in counts.items()})


def _unpaired(text: str, paired: set[str]) -> Counter[str]:
    """The tags whose partner is missing or out of place. A pair may begin in another segment."""
    strays: list[str] = []
    opened: list[str] = []
    ranges: list[tuple[str, str]] = []  # these may overlap
    for tag in filter(None, map(_TAG.fullmatch, MARKUP.findall(text))):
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
