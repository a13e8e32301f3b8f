"""The check `accelerator`: a label keeps the one mark that gives it its key."""

import regex

from selfqe.encoding.accelerators import MARKS, marks_in, may_have_mark, name_around
from selfqe.segments import Issue

_LONGEST_LABEL = 120
# In a translation any letter can be the key, even a capital after a capital.
_WORKING = regex.compile(r"(?<![&_~])(?!&\#?[A-Za-z\d]{2,32}+;)[&_~](?=[\p{L}\p{M}\p{N}])")


def accelerator_issues(source: str, translation: str) -> list[Issue]:
    """Compare the marks of two texts whose codes and addresses have been blanked."""
    if len(source) > _LONGEST_LABEL or not (may_have_mark(source) or may_have_mark(translation)):
        return []
    issues = []
    for mark in MARKS:
        if mark not in source and mark not in translation:
            continue
        source_marks, target_marks = _sure_marks(source, mark), _sure_marks(translation, mark)
        kept = _count(translation, mark) - _count(source, mark)  # names such as R&D cancel out
        if len(source_marks) == 1 and kept < 0 and not target_marks:
            reason = f"the accelerator {source[source_marks[0] : source_marks[0] + 2]} is missing"
            issues.append(Issue("accelerator", reason))
        elif target_marks and mark not in source:
            reason = (
                f"the accelerator {translation[target_marks[0] : target_marks[0] + 2]} was added"
            )
            issues.append(Issue("accelerator", reason, target_marks[0], target_marks[0] + 2))
        elif len(source_marks) == 1 and kept > 0:
            last = [each.start() for each in _WORKING.finditer(translation) if each[0] == mark][-1]
            reason = f"there is more than one accelerator mark {mark}"
            issues.append(Issue("accelerator", reason, last, last + 2))
    return issues


def _count(text: str, mark: str) -> int:
    return _WORKING.findall(text).count(mark)


def _sure_marks(text: str, mark: str) -> list[int]:
    return [at for at in marks_in(text) if text[at] == mark and not name_around(text, at)]
