"""The check `tag`: a translation has its source's tags, and their pairs are whole."""

import re
from collections.abc import Set

from selfqe.review.checks.codes import Code, surplus
from selfqe.review.checks.differences import differences
from selfqe.review.substrings import occurring
from selfqe.segments import Issue

_NAME = re.compile(r"</?([\w:.-]+)")
# XLIFF's codes that begin and end a range, each as an element of its own. Ranges may overlap.
_START_OF = {"ept": "bpt", "ex": "bx", "ec": "sc"}


def tag_issues(
    source_codes: list[Code], target_codes: list[Code], source: str, translation: str
) -> list[Issue]:
    wanted, found = (
        [code for code in each if code.kind == "tag"] for each in (source_codes, target_codes)
    )
    missing, added = surplus(wanted, found), surplus(found, wanted)
    issues = differences(
        "tag", _absent(missing, found, translation), _absent(added, wanted, source)
    )
    paired = {_name(tag) for tag in wanted if tag.text.startswith("</")}
    # A pair may begin in another segment, and a lost tag is reported once.
    excused = set(map(_pair_name, (*_unpaired(wanted, paired), *missing, *added)))
    for tag in _unpaired(found, paired):
        if (name := _pair_name(tag)) not in excused:
            excused.add(name)
            reason = f"a pair of <{name}> tags is out of order"
            issues.append(Issue("tag", reason, tag.start, tag.end))
    return issues


def _absent(tags: list[Code], others: list[Code], other_text: str) -> list[Code]:
    """The tags that the other text really lacks.

    An unusual tag counts as one only if its end tag follows. If just the end tag was lost, the
    start tag is still there, though it was not found as a code.
    """
    seen = {other.key for other in others}
    hidden = occurring({tag.text for tag in tags if tag.key not in seen}, other_text)
    return [tag for tag in tags if tag.text not in hidden]


def _name(tag: Code) -> str:
    return found[1] if (found := _NAME.match(tag.text)) else ""


def _pair_name(tag: Code) -> str:
    return _START_OF.get(name := _name(tag), name)


def _unpaired(tags: list[Code], paired: Set[str]) -> list[Code]:
    """The tags whose partner is missing or out of place."""
    strays, opened, begun = list[Code](), list[Code](), set[str]()
    for tag in tags:
        name = _name(tag)
        if tag.text.endswith("/>"):
            if name in _START_OF and tag.key.replace(name, _START_OF[name], 1) not in begun:
                strays.append(tag)
            begun.add(tag.key)
        elif not tag.text.startswith("</"):
            opened += [tag] if name in paired else []
        elif opened and _name(opened[-1]) == name:
            opened.pop()
        else:
            strays.append(tag)
    return strays + opened
