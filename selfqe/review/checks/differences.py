"""Telling a reviewer how the tags, numbers or addresses of two texts differ."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Protocol

from selfqe.segments import Issue

_LONGEST_QUOTE = 120


class Found(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def differences(
    check: str, missing: Sequence[Found], added: Sequence[Found], noun: str = ""
) -> list[Issue]:
    """Issues for what is missing and what was added. One of each is reported as a change."""
    issues, noun = [], noun or check
    for old, new in zip_longest(missing, added):
        if new is None:
            issues.append(Issue(check, f"the {noun} {old.text} is missing"))
        elif old is None:
            issues.append(Issue(check, f"the {noun} {new.text} was added", new.start, new.end))
        else:
            reason = f"the {noun} {old.text} was changed to {new.text}"
            issues.append(Issue(check, reason, new.start, new.end))
    return issues


def blanked(text: str, parts: Sequence[Found]) -> str:
    """The text with spaces in place of the parts, so that offsets stay true. Parts are in order."""
    if not parts:
        return text
    kept, done = list[str](), 0
    for part in parts:
        if part.start >= done:  # or it lies inside the last one
            kept += text[done : part.start], " " * (part.end - part.start)
            done = part.end
    return "".join(kept) + text[done:]


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'
