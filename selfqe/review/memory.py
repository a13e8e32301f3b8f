"""Looking a source up in a translation memory of one language pair."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from selfqe.encoding.accelerators import without_marks
from selfqe.encoding.markup import without_tags
from selfqe.segments import Match

if TYPE_CHECKING:
    from selfqe.review.nearest import Nearest

LEAST_SIMILARITY = 0.6  # below it, a match is of no help to a reviewer


def comparable(text: str) -> str:
    """The text without what varies by tool: tags, accelerator marks, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", without_marks(without_tags(text))).split())


class Memory:
    def __init__(self, units: Iterable[tuple[str, str]]) -> None:
        """Each unit is a source and its translation. Later ones are taken to be newer."""
        self._units: dict[str, list[tuple[str, str]]] = {}
        # Real memories repeat a unit for each of its contexts, so only its last copy is kept.
        for unit in reversed(dict.fromkeys(reversed(list(units)))):
            if key := comparable(unit[0]):
                self._units.setdefault(key, []).append(unit)

    def __bool__(self) -> bool:
        return bool(self._units)

    def exact(self, source: str) -> list[str]:
        """The translations of this very source."""
        return [translation for _, translation in self._units.get(comparable(source), ())]

    def closest(self, source: str) -> Match | None:
        key = comparable(source)
        found = (key, 1.0) if key in self._units else self._index.nearest(key, LEAST_SIMILARITY)
        if found is None:
            return None
        text, similarity = found
        # Rounding must not make a near match pass for an exact one.
        return Match(
            *self._units[text][-1], 1.0 if text == key else min(round(similarity, 3), 0.99)
        )

    @cached_property
    def _index(self) -> "Nearest":
        from selfqe.review.nearest import Nearest  # numpy would slow every start of `selfqe check`

        return Nearest(list(self._units))
