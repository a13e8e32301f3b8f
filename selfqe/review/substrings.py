"""Looking for many short texts in one long one."""

from collections.abc import Set

_FEW = 500  # up to here, a search for each is quicker


def occurring(wanted: Set[str], text: str) -> set[str]:
    """The wanted texts that occur in `text`. Many take a pass for each length, not each text."""
    if len(wanted) <= _FEW:
        return {each for each in wanted if each in text}
    return {
        part
        for length in set(map(len, wanted))
        for start in range(len(text) - length + 1)
        if (part := text[start : start + length]) in wanted
    }
