"""The check `plural`, and taking a plural apart into plain texts for the other checks."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import islice
from typing import NamedTuple

from selfqe.review.checks import icu
from selfqe.review.checks.codes import codes_of
from selfqe.review.checks.plural_rules import Numbers, cldr_categories, gettext_forms, is_rare
from selfqe.segments import Issue, Plural, Segment

# Each branch is checked with all the text around it, so a huge message is checked only in part.
_MOST_BRANCHES = 200
_MOST_CHARACTERS = 400_000
_USUAL_NUMBER = {"zero": 0, "one": 1, "two": 2}
_CATEGORY_OF = {number: name for name, number in _USUAL_NUMBER.items()}
_CATEGORIES = {*_USUAL_NUMBER, "few", "many", "other"}
_INTEGER = re.compile(r"%(?:\(\w+\))?\w*[du]|%<PRI")
_LIKE_A_COUNT = re.compile(r"(?i)count|num|total|\bn\b")


class Form(NamedTuple):
    """One plural form or ICU branch of a translation, as a plain text for the other checks."""

    sources: Sequence[str]  # it is right if it translates any of them
    translation: str
    counts: Set[str] = frozenset()  # the keys of placeholders that its words may replace
    numbers: Numbers = ()  # which it may write out
    name: str = ""  # for a reviewer
    parts: Sequence[icu.Text] = ()  # of the segment's translation, if it is not all of it

    def placed(self, issue: Issue) -> Issue:
        """The issue with the form's name, and with its offsets into the whole translation."""
        if self.parts and issue.start is not None and issue.end is not None:
            start, end = self._place(issue.start)[0], self._place(issue.end - 1)[1]
            issue = issue._replace(start=start, end=end)
        return issue._replace(reason=f"in {self.name}, {issue.reason}") if self.name else issue

    def _place(self, at: int) -> tuple[int, int]:
        for text, start, end in self.parts:
            if at < len(text):
                is_spelt_out = len(text) != end - start  # as `#` is
                return (start, end) if is_spelt_out else (start + at, start + at + 1)
            at -= len(text)
        raise IndexError(at)


def gettext_form(segment: Segment, plural: Plural) -> tuple[Form, list[Issue]]:
    """The form that a PO segment stands for, and issues for the forms that its message lacks.

    A form is compared with `msgid_plural`, unless it serves only a few numbers. So Russian's first
    form, which also serves 21, must keep the count.
    """
    forms = gettext_forms(plural.rule, segment.language) or {}
    numbers = forms.get(plural.form)
    if numbers is None:  # no rule says, or the rule never picks this form
        numbers = (1,) if segment.source == plural.msgid else ()
    if is_rare(numbers):
        sources = segment.source, plural.msgid_plural, plural.msgid
        form = Form(sources, segment.translation, _counts(plural, segment.details.flags), numbers)
    else:
        name = _form_for(numbers) if 1 in numbers and len(forms) > 1 else ""
        form = Form([plural.msgid_plural], segment.translation, name=name)
    filled = [index for index, text in plural.translations.items() if text.strip()]
    if plural.form != min(filled, default=None):  # once for a message
        return form, []
    stated = "plural" in plural.rule
    lacking = [n for n in sorted(forms) if n not in filled and (stated or n in plural.translations)]
    reasons = (f"{_form_for(forms[index])} is missing: msgstr[{index}]" for index in lacking[:10])
    return form, [Issue("plural", reason) for reason in reasons]


def _counts(plural: Plural, flags: Sequence[str]) -> set[str]:
    """The keys of the placeholders that are likeliest to be the count. gettext does not say."""
    singular, general = codes_of(plural.msgid, plural.msgid_plural, flags)
    keys = {code.key for code in general if code.kind != "tag"}
    return (
        keys - {code.key for code in singular}
        or set(filter(_INTEGER.match, keys))
        or set(filter(_LIKE_A_COUNT.search, keys))
        or (keys if len(keys) == 1 else keys & {"%1", "{0}"})
    )


def _form_for(numbers: Numbers) -> str:
    return f"the form for {', '.join(map(str, numbers[:3]))}" + " and so on" * (len(numbers) > 3)


def icu_forms(segment: Segment) -> tuple[list[Form], list[Issue]]:
    """A form for each branch of an ICU message, and the issues of its structure.

    A form includes the text around its branch, since a translator may move words in or out.
    """
    try:
        source = icu.parse(segment.source)
    except icu.IcuError:  # then it only looked like ICU
        return [Form([segment.source], segment.translation)], []
    try:
        translation = icu.parse(segment.translation)
    except icu.IcuError as error:
        return [], [Issue("plural", f"the message is broken: {error}")]
    routes = list(islice(icu.routes(translation), _MOST_BRANCHES))
    room = max(_MOST_CHARACTERS // len(segment.source + segment.translation), 1)
    forms = [_form(source, translation, route, segment.language) for route in routes[:room] or [()]]
    source_choices = [route[-1][0] for route in islice(icu.routes(source), _MOST_BRANCHES)]
    target_choices = {route[-1][0].start: route[-1][0] for route in routes}
    issues = _choice_issues(source_choices, list(target_choices.values()), segment)
    return forms, list(dict.fromkeys(issues))


def _form(
    source: icu.Message, translation: icu.Message, route: icu.Route, language: str | None
) -> Form:
    general: dict[str, tuple[str, ...]] = {}
    close: dict[str, tuple[str, ...]] = {}
    counts, numbers = set(), list[int]()
    for choice, selector in route:
        close[choice.name] = (selector,)
        if choice.kind == "select":
            general[choice.name] = (selector,)
        elif (served := _rare_numbers(choice, selector, language)) is not None:
            counts.add(f"{{{choice.name}}}")
            numbers += served
            for number in reversed(served):
                close[choice.name] += f"={number}", _CATEGORY_OF.get(number, "other")
    taken = {choice.name: (selector,) for choice, selector in route}
    parts = list(icu.chosen(translation, taken))
    sources = [
        _joined(icu.chosen(source, each)) for each in (close if counts else general, general)
    ]
    name = f'the branch "{route[-1][1]}"' if route else ""
    return Form(sources, _joined(parts), counts, tuple(numbers), name, parts)


def _joined(parts: Iterable[icu.Text]) -> str:
    return "".join(part.text for part in parts)


def _rare_numbers(choice: icu.Choice, selector: str, language: str | None) -> Numbers | None:
    """The numbers that a branch serves, or None if it serves many."""
    if selector.startswith("="):
        return (int(selector[1:]),) if selector[1:].isdecimal() else ()
    categories = cldr_categories(language, choice.kind == "selectordinal")
    if categories is None:
        return (_USUAL_NUMBER[selector],) if selector in _USUAL_NUMBER else None
    numbers = categories.get(selector, ())
    return numbers if is_rare(numbers) and selector != "other" else None


def _choice_issues(
    source_choices: Sequence[icu.Choice], target_choices: Sequence[icu.Choice], segment: Segment
) -> Iterator[Issue]:
    by_name = {choice.name: choice for choice in source_choices}
    for choice in target_choices:
        if not re.search(rf"\{{\s*{re.escape(choice.name)}\s*[,}}]", segment.source):
            reason = f"the source has no placeholder called {choice.name}"
            yield Issue("placeholder", reason, choice.start, choice.end)
        for reason in _branch_faults(choice, by_name.get(choice.name), segment.language):
            yield Issue("plural", reason, choice.start, choice.end)
    if not target_choices and len(cldr_categories(segment.language) or ()) > 1:
        for choice in by_name.values():
            if choice.kind == "plural" and len(choice.branches) > 1:
                yield Issue("plural", f"the plural forms for {choice.name} are missing")


def _branch_faults(
    choice: icu.Choice, original: icu.Choice | None, language: str | None
) -> Iterator[str]:
    selectors, in_source = choice.branches, original.branches if original else {}
    if "other" not in selectors:
        yield 'the branch "other", which every choice needs, is missing'
    known = in_source if choice.kind == "select" else _CATEGORIES
    for selector in selectors:
        if known and selector not in known and not selector.startswith("="):
            yield f'the branch "{selector}" is never chosen; its name must not be translated'
    if choice.kind == "select" or [*in_source] == ["other"]:
        return
    if "=0" in in_source and "=0" not in selectors and "zero" not in selectors:
        yield 'the branch "=0" is missing'
    for category, numbers in _lacking_categories(choice, language).items():
        yield f'{_form_for(numbers)} is missing: the branch "{category}"'


def _lacking_categories(choice: icu.Choice, language: str | None) -> dict[str, Numbers]:
    categories = cldr_categories(language, choice.kind == "selectordinal") or {}
    lacking = {}
    for category, numbers in categories.items():
        left = tuple(n for n in numbers if f"={n + choice.offset}" not in choice.branches)
        # French counts 0 with 1, but "=1" will do there: a count of nothing is seldom shown.
        is_covered = not left or (left == (0,) and len(numbers) > 1)
        if category not in (*choice.branches, "other") and not is_covered:
            lacking[category] = left
    # In Russian or Polish, `other` is for fractions, so it can hold the words of `many`.
    if "other" not in categories and categories:
        lacking.pop(max(categories, key=lambda name: len(categories[name])), None)
    return lacking
