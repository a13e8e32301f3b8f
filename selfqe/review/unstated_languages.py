"""Guessing which files of a job are in the same language, where they do not state one."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice

from selfqe.encoding.words import split_words
from selfqe.errors import first_few
from selfqe.segments import Segment

log = logging.getLogger(__name__)

_LANGUAGE_CODE = re.compile(r"(?<![^\W_])(?!po|gz)[a-z]{2}(?:[-_][A-Z]{2})?(?![^\W_])")
_SHARED_WORDS = 0.4  # two translators share more than half; Spanish and Portuguese a quarter
_MOST_LANGUAGES = 200  # that one part is compared with


def language_labels(segments: Iterable[Segment]) -> dict[tuple[str, str], str]:
    """Label each file and section that states no language, alike for those in the same one.

    Two are taken to be in one language only if they translate the same sources with many of the
    same words, and their names do not hold different language codes.
    """
    parts: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for each in segments:
        if not each.language:
            parts[each.file, each.section].setdefault(each.source, each.translation)
    labels: dict[tuple[str, str], str] = {}
    apart: list[str] = []
    codes: dict[str, list[str]] = {}  # by label
    known: dict[str, dict[str, set[str]]] = defaultdict(dict)  # words, by source and label
    for part, translations in parts.items() if len(parts) > 1 else ():
        own_codes = _LANGUAGE_CODE.findall("/".join(part))
        words = {source: _words(text) - _words(source) for source, text in translations.items()}
        shared, total = Counter[str](), Counter[str]()
        for source, own in words.items():
            for label, other in islice(known[source].items(), _MOST_LANGUAGES):
                shared[label] += len(own & other)
                total[label] += min(len(own), len(other))
        alike = (
            label
            for label in total
            if shared[label] >= _SHARED_WORDS * total[label] > 0
            and (own_codes == codes[label] or not own_codes or not codes[label])
        )
        label = labels[part] = max(alike, key=shared.__getitem__, default=f"#{len(labels)}")
        codes[label] = codes.get(label) or own_codes
        if total and label not in total:
            apart.append("/".join(filter(None, part)))
        for source, own in words.items():
            known[source].setdefault(label, own)
    if apart:
        names = first_few(apart, 5)
        log.info("Kept apart as other languages: %s. --target-language overrules that.", names)
    return defaultdict(str, labels)


def _words(text: str) -> set[str]:
    return {word.casefold() for word in split_words(text) if word[0].isalpha()}
