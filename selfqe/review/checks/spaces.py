"""The check `spaces`: doubled spaces, and spaces or line breaks at either end."""

import re

from selfqe.segments import Issue

_DOUBLED = re.compile(r"(?<=\S)[ \xa0]{2,}+(?=\S)")
_LAID_OUT = re.compile(r"\S[ \xa0]{2}|\t")  # in columns, or with two spaces after a sentence
_FULL_WIDTH = "：。，、；！？（）「」"  # which hold their own space
_FRENCH = re.compile(r"\s[:;!?»]")


def space_issues(source: str, translation: str) -> list[Issue]:
    issues = []
    if "  " in translation or "\xa0" in translation:
        doubled = _DOUBLED.search(translation)
        if doubled and not _LAID_OUT.search(source):
            issues.append(Issue("spaces", "there is a doubled space", *doubled.span()))
    if source == source.strip() and translation == translation.strip():
        return issues
    source_spaces, target_spaces = _outer(source), _outer(translation)
    text = translation.strip()
    if not _FRENCH.match(translation):
        issues += _outer_issues("start", source_spaces[0], target_spaces[0], 0, text[:1])
    at = len(translation) - len(target_spaces[1])
    return issues + _outer_issues("end", source_spaces[1], target_spaces[1], at, text[-1:])


def _outer(text: str) -> tuple[str, str]:
    return text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]


def _outer_issues(
    side: str, source_spaces: str, target_spaces: str, at: int, beside: str
) -> list[Issue]:
    """Compare the whitespace at one end. Its amount may differ, since text is often padded."""
    what = "line break" if ("\n" in source_spaces) != ("\n" in target_spaces) else "space"
    had, has = (
        "\n" in each if what != "space" else bool(each) for each in (source_spaces, target_spaces)
    )
    if has and not had:
        return [Issue("spaces", f"a {what} was added at the {side}", at, at + len(target_spaces))]
    if had and not has and (what != "space" or beside not in _FULL_WIDTH):
        return [Issue("spaces", f"the {what} at the {side} is missing")]
    return []
