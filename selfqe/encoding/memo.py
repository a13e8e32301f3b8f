"""Remembering what was worked out for a word, since a corpus repeats its words."""

from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")

_MOST_ENTRIES = 1 << 18
_LONGEST_KEY = 32  # beyond it lie URLs, and whole sentences of scripts without spaces


class Memo(dict[str, Value], Generic[Value]):
    """Unlike `lru_cache`, it bounds the size of its entries, and a hit is one lookup."""

    def __init__(self, work: Callable[[str], Value]) -> None:
        self._work = work

    def __missing__(self, key: str) -> Value:
        value = self._work(key)
        if len(key) <= _LONGEST_KEY:
            if len(self) >= _MOST_ENTRIES:
                self.clear()  # the common words are soon back
            self[key] = value
        return value
