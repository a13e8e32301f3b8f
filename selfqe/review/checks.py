"""Exact checks: faults that a rule finds more surely than a model, each with its reason.

They run on every segment, so each leaves early in the usual case, and in doubt stays silent.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import NamedTuple

import regex

from selfqe.encoding.markup import ARGUMENT_POSITION, MARKUP, blank_markup, same_for_all_spellings
from selfqe.encoding.words import split_words
from selfqe.review.glossaries import Glossaries
from selfqe.review.glossary import Glossary
from selfqe.review.numerals import Number, differing_numbers
from selfqe.review.substrings import occurring
from selfqe.segments import Assessment, Issue, Segment

_MOST_TERMS = 100  # reported for one segment
_MOST_NAMED = 10  # of a term's translations, in one reason
_DIGIT = re.compile(r"\d")
_CHARACTER_REFERENCE = re.compile(r"&#x?[\da-fA-F]+;")
_PLAIN_WORD = regex.compile(
    r"[\"“„«'‘(¿¡]*\p{L}[\p{Ll}\p{Lo}\p{Lm}\p{M}'’，、]*[\"”»'’).,:;!?…。！？]*"
)


class _Code(NamedTuple):
    """A tag or a placeholder."""

    text: str
    start: int
    end: int
    key: str  # the same for all spellings that work alike


@dataclass(frozen=True)
class Checks:
    glossaries: Glossaries | None = None

    def __call__(self, assessment: Assessment) -> Assessment:
        """Add what the checks find to its issues."""
        segment = assessment.segment
        glossary = self.glossaries.for_segment(segment) if self.glossaries else None
        assessment.issues += find_issues(segment, glossary)
        return assessment


def find_issues(segment: Segment, glossary: Glossary | None = None) -> list[Issue]:
    """What the checks `tag`, `placeholder`, `number`, `untranslated` and `glossary` find."""
    source, translation = segment.source, segment.translation
    if not translation.strip():
        return [Issue("untranslated", "the translation is empty")] if source.strip() else []
    source_text, translated_text = blank_markup(source), blank_markup(translation)
    issues = []
    if source_text != source or translated_text != translation:
        issues += _markup_issues(source, translation)
    if _DIGIT.search(source_text) or _DIGIT.search(translated_text):
        issues += _number_issues(source_text, translated_text)
    if _is_copy(source_text, translated_text):
        issues.append(Issue("untranslated", "the translation is a copy of the source"))
    if glossary is not None:
        issues += _glossary_issues(source_text, translated_text, glossary)
    return issues


def _differences(
    check: str, missing: Sequence[_Code | Number], added: Sequence[_Code | Number]
) -> list[Issue]:
    """Something missing and something added are told as one change, in the order of the text."""
    issues = []
    for old, new in zip_longest(missing, added):
        if new is None:
            issues.append(Issue(check, f"the {check} {old.text} is missing"))
        elif old is None:
            issues.append(Issue(check, f"the {check} {new.text} was added", new.start, new.end))
        else:
            reason = f"the {check} {old.text} was changed to {new.text}"
            issues.append(Issue(check, reason, new.start, new.end))
    return issues


def _markup_issues(source: str, translation: str) -> list[Issue]:
    ours, theirs = list(MARKUP.finditer(source)), list(MARKUP.finditer(translation))
    if [match[0] for match in ours] == [match[0] for match in theirs]:
        return []
    # To reorder "%s %d", a translator writes "%2$d %1$s". Positions count if both have them.
    positional = all(ARGUMENT_POSITION.search(text) for text in (source, translation))
    wanted = [_code(match, positional) for match in ours]
    found = [_code(match, positional) for match in theirs]
    missing, added = _surplus(wanted, found, translation), _surplus(found, wanted, source)
    issues = []
    for check, is_tag in ("tag", True), ("placeholder", False):
        issues += _differences(
            check,
            [code for code in missing if code.text.startswith("<") == is_tag],
            [code for code in added if code.text.startswith("<") == is_tag],
        )
    return issues


def _code(match: re.Match[str], positional: bool) -> _Code:
    return _Code(match[0], *match.span(), same_for_all_spellings(match[0], positional))


def _surplus(codes: list[_Code], others: list[_Code], other_text: str) -> list[_Code]:
    """The codes that are left when each of the others has cancelled one like it."""
    unmatched = Counter(other.key for other in others)
    # What is around a code can hide it, as an ending does in "%dth", or a lost end tag.
    hidden = occurring({code.text for code in codes if code.key not in unmatched}, other_text)
    left = []
    for code in codes:
        unmatched[code.key] -= 1
        if unmatched[code.key] < 0 and code.text not in hidden:
            left.append(code)
    return left


def _number_issues(source: str, translation: str) -> list[Issue]:
    source, translation = (
        _CHARACTER_REFERENCE.sub(lambda match: " " * len(match[0]), text)
        for text in (source, translation)
    )
    return _differences("number", *differing_numbers(source, translation))


def _is_copy(source: str, translation: str) -> bool:
    """Whether running text stayed the same. Names, code and short labels rightly do."""
    first = source.lstrip()[:1].casefold()
    if first != translation.lstrip()[:1].casefold():
        return False
    chunks = source.split()
    if "".join(chunks).casefold() != "".join(translation.split()).casefold():
        return False
    chunks = [chunk for chunk in chunks if len(chunk) > 1 or chunk not in ".,:!?"]
    plain = [chunk for chunk in chunks if _PLAIN_WORD.fullmatch(chunk)]
    words = [word for word in split_words(" ".join(plain)) if word[0].isalpha()]
    uncapitalised = [word for word in words if not word[0].isupper()]
    # A script without spaces has a word for each character, and five of them may be one name.
    enough = len(words) >= (3 if len(plain) > 1 else 6)
    return enough and len(plain) >= 0.7 * len(chunks) and len(uncapitalised) >= 0.4 * len(words)


def _glossary_issues(source: str, translation: str, glossary: Glossary) -> list[Issue]:
    issues = []
    for term, forbidden in islice(glossary.broken_terms(source, translation), _MOST_TERMS):
        allowed = " or ".join(f'"{text}"' for text in islice(term.translations, _MOST_NAMED))
        reason = f'the glossary translates "{term.text}" as {allowed}'
        if forbidden:
            reason = f'the glossary forbids "{forbidden}" for "{term.text}"'
            reason += f"; it has {allowed}" if allowed else ""
        shown = forbidden or term.text  # which may have been left in the source's language
        start = translation.find(shown)
        span = (start, start + len(shown)) if start >= 0 else (None, None)
        issues.append(Issue("glossary", reason, *span))
    return issues
