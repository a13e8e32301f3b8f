"""Whether a translation is in the language that its file states.

A multilingual encoder finds a French translation as good as the German one that was ordered.
"""

import math
from functools import cache, lru_cache
from typing import Any

from selfqe.data.formats.entries import language_tag
from selfqe.encoding.words import split_words
from selfqe.segments import Segment

_MOST_CHARACTERS = 1000
_RULED_OUT = 100  # doubt reaches 1 when another language is this many times as likely
# The codes in a group count as one language. Either a short text cannot tell them apart, or files
# and py3langid name the same language differently.
_ALIKE = ["bs hr sr", "da nb nn no", "id in ms", "he iw", "fil tl", "wuu yue zh"]
_GROUP_OF = {code: codes for codes in map(str.split, _ALIKE) for code in codes}
_IN_EITHER_SCRIPT = ("sr", "uz", "zh")  # the identifier knows the others in their usual one only


def doubt_about_language(segment: Segment) -> float:
    """From 0 to 1. It is 0 if no language is stated, or one that the identifier does not know."""
    if not (tag := language_tag(segment.language)) or _in_unusual_script(tag):
        return 0.0
    # Names and untranslated words say nothing about the language around them.
    source = set(split_words(segment.source[:_MOST_CHARACTERS].lower()))
    words = split_words(segment.translation[:_MOST_CHARACTERS])
    text = " ".join(x for x in words if x[0].isalpha() and x.lower() not in source)
    if not text or not (stated := _labels_for(tag.partition("-")[0])):
        return 0.0
    chances = dict(_identifier().rank(text))
    odds = max(chances.values()) / max(*(chances[label] for label in stated), 1e-9)
    # Squared, since short strings in the right language often look a little more like another.
    return min(math.log(odds, _RULED_OUT), 1.0) ** 2


@lru_cache(maxsize=256)
def _labels_for(code: str) -> set[str]:
    """The identifier's labels that count as this language. Empty if it does not know it."""
    return set(_GROUP_OF.get(code, [code])).intersection(_identifier().labels)


@lru_cache(maxsize=256)
def _in_unusual_script(tag: str) -> bool:
    """Such as hi-Latn or pa-PK, which the identifier would take for other languages."""
    code, *subtags = tag.split("-")
    if not subtags or code in _IN_EITHER_SCRIPT:
        return False
    from babel.core import get_global

    likely = get_global("likely_subtags")  # such as pa_Guru_IN for pa, and pa_Arab_PK for pa_PK
    stated = subtags + likely.get(f"{code}_{subtags[0]}", "").split("_")
    script = next((each for each in stated if len(each) == 4 and each.isalpha()), None)
    return script is not None and script not in likely.get(code, "")


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
