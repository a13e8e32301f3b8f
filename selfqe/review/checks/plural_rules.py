"""Which numbers each plural form serves, by CLDR's rules or by a PO file's own."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from more_itertools import map_reduce

from selfqe.data.formats.po import PLURAL_NUMBERS, plural_rule

Name = TypeVar("Name")
Numbers = tuple[int, ...]

_FEW = 5  # as in msgfmt


def is_rare(numbers: Numbers) -> bool:
    """Whether a form serves so few numbers that its words can say the count, as a dual does."""
    return len(numbers) < _FEW


@lru_cache(maxsize=256)
def cldr_categories(language: str | None, ordinal: bool = False) -> dict[str, Numbers] | None:
    """The numbers that "one", "few" and so on serve. None if the language is not known."""
    if not language:
        return None
    from babel import Locale, UnknownLocaleError

    for tag in language, re.split("[-@.]", language)[0]:
        try:
            locale = Locale.parse(tag, sep="-")
        except (UnknownLocaleError, ValueError):
            continue
        return _served(locale.ordinal_form if ordinal else locale.plural_form)
    return None


@lru_cache(maxsize=256)
def gettext_forms(header: str, language: str | None) -> dict[int, Numbers] | None:
    """The numbers that each `msgstr[n]` serves. Without a Plural-Forms header, CLDR decides."""
    if rule := plural_rule(header):
        return _served(rule)
    categories = cldr_categories(language)
    if categories is None:
        return None
    order = [name for name in ("zero", "one", "two", "few", "many", "other") if name in categories]
    return {index: categories[name] for index, name in enumerate(order)}


def _served(rule: Callable[[int], Name]) -> dict[Name, Numbers]:
    return dict(map_reduce(PLURAL_NUMBERS, rule, reducefunc=tuple))
