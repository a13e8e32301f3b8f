"""The check `glossary`: a term has one of its set translations."""

from itertools import islice

from selfqe.review.glossary import Glossary
from selfqe.segments import Issue

_MOST_TERMS = 100  # reported for one segment
_MOST_NAMED = 10  # of a term's translations, in one reason


def glossary_issues(source: str, translation: str, glossary: Glossary) -> list[Issue]:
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
