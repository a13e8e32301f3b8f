"""Running the checks that need only one segment."""

import re
import unicodedata
from collections.abc import Set
from dataclasses import dataclass

from selfqe.encoding.accelerators import APPENDED, may_have_mark, without_marks
from selfqe.encoding.markup import without_tags
from selfqe.errors import ConfigError
from selfqe.review.checks.accelerators import accelerator_issues
from selfqe.review.checks.codes import codes_of
from selfqe.review.checks.copies import is_copy
from selfqe.review.checks.differences import blanked, differences
from selfqe.review.checks.glossary import glossary_issues
from selfqe.review.checks.icu import has_choice
from selfqe.review.checks.numerals import differing_numbers
from selfqe.review.checks.placeholders import placeholder_issues
from selfqe.review.checks.plurals import Form, gettext_form, icu_forms
from selfqe.review.checks.punctuation import punctuation_issues
from selfqe.review.checks.spaces import space_issues
from selfqe.review.checks.tags import tag_issues
from selfqe.review.checks.urls import addresses_in, url_issues
from selfqe.review.glossary import Glossary
from selfqe.review.glossary_file import GlossaryFile
from selfqe.segments import Assessment, Issue, Segment

CHECKS = (
    "untranslated", "tag", "placeholder", "plural", "number", "url", "accelerator", "punctuation",
    "spaces", "length", "glossary", "inconsistent", "memory",
)  # fmt: skip

_MOST_IN_A_FORM = 20  # issues
_DIGIT = re.compile(r"\d")
_NOT_A_NUMBER = re.compile(rf"&#x?[\da-fA-F]+;|{APPENDED.pattern}")


@dataclass(frozen=True)
class SegmentChecks:
    """The checks that need only one segment. It can be pickled, for worker processes."""

    glossary_file: GlossaryFile | None = None
    skip: Set[str] = frozenset()

    def __post_init__(self) -> None:
        if unknown := set(self.skip) - set(CHECKS):
            raise ConfigError(f"no check is called {min(unknown)!r}; there are {', '.join(CHECKS)}")

    def __call__(self, assessment: Assessment) -> Assessment:
        """Add what the checks find to its issues."""
        if len(self.skip) < len(CHECKS):
            segment = assessment.segment
            glossary = self.glossary_file.for_segment(segment) if self.glossary_file else None
            assessment.issues += find_issues(segment, glossary, self.skip)
        return assessment


def find_issues(
    segment: Segment, glossary: Glossary | None = None, skip: Set[str] = frozenset()
) -> list[Issue]:
    source, translation, plural = segment.source, segment.translation, segment.details.plural
    if not translation.strip():
        is_fault = source.strip() and "untranslated" not in skip
        return [Issue("untranslated", "the translation is empty")] if is_fault else []
    if has_choice(source) or has_choice(translation):
        forms, issues = icu_forms(segment)
    elif plural:
        form, issues = gettext_form(segment, plural)
        forms = [form]
    else:
        return _kept(_text_issues(source, Form((), translation), segment, glossary), skip)
    told: dict[Issue, Issue] = {}  # a fault outside the branches shows in each of them
    for form in forms:
        readings = (
            _text_issues(each, form, segment, glossary) for each in dict.fromkeys(form.sources)
        )
        for issue in min((_kept(each, skip) for each in readings), key=len)[:_MOST_IN_A_FORM]:
            placed = form.placed(issue)
            told.setdefault(placed._replace(reason=issue.reason), placed)
    return _kept(issues, skip) + list(told.values())


def _kept(issues: list[Issue], skip: Set[str]) -> list[Issue]:
    return [issue for issue in issues if issue.check not in skip] if issues else issues


def _text_issues(
    source: str, form: Form, segment: Segment, glossary: Glossary | None
) -> list[Issue]:
    """Run the checks on one plain text.

    Codes and then addresses are blanked once they are compared, so that a fault is reported once.
    """
    translation, issues = form.translation, list[Issue]()
    bare_source, bare_target = source, translation
    wanted, found = codes_of(source, translation, segment.details.flags)
    if wanted or found:
        if [code.text for code in wanted] != [code.text for code in found]:
            issues += tag_issues(wanted, found, source, translation)
            issues += placeholder_issues(wanted, found, form.counts)
        bare_source, bare_target = blanked(bare_source, wanted), blanked(bare_target, found)
    addresses, target_addresses = addresses_in(bare_source), addresses_in(bare_target)
    if addresses or target_addresses:
        issues += url_issues(addresses, target_addresses)
        bare_source, bare_target = (
            blanked(bare_source, addresses),
            blanked(bare_target, target_addresses),
        )
    if _DIGIT.search(bare_source) or _DIGIT.search(bare_target):
        issues += _number_issues(bare_source, bare_target, form)
    if is_copy(without_marks(bare_source), without_marks(bare_target)):
        issues.append(Issue("untranslated", "the translation is a copy of the source"))
    issues += accelerator_issues(bare_source, bare_target)
    issues += punctuation_issues(source, translation)
    if not segment.pretokenized:
        issues += space_issues(source, translation)
    if segment.details.max_length is not None:
        issues += _length_issues(translation, segment.details.max_length)
    if glossary is not None:
        issues += glossary_issues(bare_source, bare_target, glossary)
    return issues


def _number_issues(source: str, translation: str, form: Form) -> list[Issue]:
    source, translation = (
        _NOT_A_NUMBER.sub(lambda match: " " * len(match[0]), text) if may_have_mark(text) else text
        for text in (source, translation)
    )
    allowed = set(map(str, form.numbers))
    missing, added = (
        [number for number in numbers if allowed.isdisjoint(number.values)]
        for numbers in differing_numbers(source, translation)
    )
    return differences("number", missing, added)


def _length_issues(translation: str, limit: int) -> list[Issue]:
    length = len(unicodedata.normalize("NFC", without_tags(translation)))
    if length <= limit:
        return []
    return [Issue("length", f"the translation has {length} characters, and the limit is {limit}")]
