import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfqe.review.checks import find_issues, icu
from selfqe.segments import Details, Plural, Segment

seeded = settings(derandomize=True, deadline=None, max_examples=200)

RULES = {
    "de": "nplurals=2; plural=n != 1;",
    "fr": "nplurals=2; plural=n > 1;",
    "ja": "nplurals=1; plural=0;",
    "sl": "nplurals=4; plural=n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3;",
    "ga": "nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2;",
}
DAYS = "{n, plural, one {# day} other {# days}}"


def po_reasons(language, msgid, msgid_plural, *forms):
    texts, reasons = dict(enumerate(forms)), []
    for n, text in texts.items():
        plural = Plural(n, msgid, msgid_plural, texts, RULES.get(language, ""))
        source = msgid_plural if n or len(forms) == 1 else msgid
        segment = Segment(source, text, language=language, details=Details(plural=plural))
        reasons += [issue.reason for issue in find_issues(segment)] if text else []
    return reasons


def icu_issues(source, translation, language=None):
    return find_issues(Segment(source, translation, language=language))


@pytest.mark.parametrize(
    "message",
    [
        ("de", "%d day", "%d days", "Ein Tag", "%d Tage"),
        ("de", "%d day", "%d days", "1 Tag", "%d Tage"),
        ("de", "1 day", "%d days", "%d Tag", "%d Tage"),
        ("de", "%d day in %s", "%d days in %s", "Ein Tag in %2$s", "%d Tage in %s"),
        ("de", "Drop %s?", "Drop %d rows?", "%s verwerfen?", "%d Zeilen verwerfen?"),
        ("fr", "{count} day", "{count} days", "Un jour", "{count} jours"),
        ("ja", "One day", "%d days", "%d 日"),
        ("ga", "%d day", "%d days", "Lá", "Dhá lá", "%d lá"),
        ("sl", "1 day", "%d days", "%d dan", "%d dneva", "%d dnevi", "%d dni"),
        ("uk", "One day", "%d days", "%d день", "%d дні", "%d днів"),
    ],
)
def test_a_form_for_few_numbers_may_say_the_count_in_words(message):
    assert po_reasons(*message) == []


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (("de", "%d day", "%d days", "%d Tag", "Tage"), "the placeholder %d is missing"),
        (("de", "A day in %s", "%d days in %s", "Ein Tag", "%d Tage in %s"), "%s is missing"),
        (("de", "%d day in %s", "%d days in %s", "Tag in %s", "%d Tage in %s"), "as in %2$s"),
        (("sl", "A day", "%d days", "Dan", "%d a", "%d b", "%d c"), "the form for 1, 101, 201"),
        (("ga", "%d day", "%d days", "%d lá", "%d lá"), "is missing: msgstr[2]"),
        (("ga", "%d day", "%d days", "%d lá", "", "%d lá"), "the form for 2 is missing"),
    ],
)
def test_a_faulty_po_plural_is_one_issue(message, reason):
    (found,) = po_reasons(*message)
    assert reason in found


@pytest.mark.parametrize(
    ("language", "source", "translation"),
    [
        (None, "{n, plural, one {day} other {days}}", "{n, plural, one {Tag} other {Tage}}"),
        ("de", DAYS, "{n, plural, =1 {Ein Tag} other {{n, number} Tage}}"),
        ("fr", DAYS, "{n, plural, =1 {Un jour} other {# jours d'été}}"),
        ("ja", DAYS, "{n} 日"),
        ("ru", DAYS, "{n, plural, one {# день} few {# дня} other {# дней}}"),
        ("cs", "{n} days", "{n, plural, one {den} few {# dny} other {# dní}}"),
        ("de", f"{DAYS} in {{city}}.", "{n, plural, one {# Tag in {city}.} other {# in {city}.}}"),
        ("es", "{g, select, male {He} other {They}} won", "{g, select, other {Ganó}}"),
        ("de", "{n, selectordinal, one {#st} other {#th}}", "{n, selectordinal, other {#.}}"),
        ("de", f"'{{'a'}}' {DAYS}", "'{'b'}' {n, plural, one {# Tag} other {# Tage}}"),
        ("x-klingon", DAYS, "{n, plural, other {# jaj}}"),
    ],
)
def test_a_right_icu_message_passes(language, source, translation):
    assert icu_issues(source, translation, language) == []


@pytest.mark.parametrize(
    ("language", "translation", "reason"),
    [
        ("pl", "{n, plural, one {# dzień} other {# dni}}", 'missing: the branch "few"'),
        ("lt", "{n, plural, =1 {diena} few {# d.} other {# d.}}", "the form for 21, 31, 41"),
        ("de", "{n} Tage", "the plural forms for n are missing"),
        ("de", "{n, plural, one {# Tag} other {Tage}}", '"other", the placeholder {n} is missing'),
        (None, "{n, plural, one {# Tag}}", '"other", which every choice needs'),
        (None, "{n, plural, eins {# Tag} other {# Tage}}", '"eins" is never chosen'),
        (None, "{n, plural, one {# Tag} other {# Tage}", "do not pair up"),
        (None, "{n, Mehrzahl, one {# Tag} other {# Tage}}", "the message is broken"),
    ],
)
def test_a_faulty_icu_message_is_one_issue(language, translation, reason):
    (issue,) = icu_issues(DAYS, translation, language)
    assert reason in issue.reason


def test_a_fault_in_a_branch_is_located_and_one_outside_is_told_once():
    translation = "Noch  {n, plural, one {# Tag} other {# Tage, 7 Nächte}}"
    issues = icu_issues(f"Just {DAYS}", translation)
    assert [translation[issue.start : issue.end] for issue in issues] == ["  ", "7"]


words = st.text("ab é,", max_size=4) | st.just("{x}")
messages = st.recursive(
    words,
    lambda inner: st.tuples(
        words, st.dictionaries(st.sampled_from(["=0", "one", "other"]), inner, min_size=1), words
    ),
    max_leaves=8,
)


def written(message):
    if isinstance(message, str):
        return message
    branches = " ".join(f"{key} {{{written(each)}}}" for key, each in message[1].items())
    return f"{message[0]}{{n, plural, {branches}}}{message[2]}"


def reading(message, selector):
    if isinstance(message, str):
        return message
    key = next(each for each in (selector, "other", *message[1]) if each in message[1])
    return message[0] + reading(message[1][key], selector) + message[2]


@seeded
@given(messages, st.sampled_from(["=0", "one", "other"]))
def test_parsing_gives_back_each_reading_with_its_places(message, selector):
    text = written(message)
    parts = list(icu.chosen(icu.parse(text), {"n": (selector,)}))
    assert "".join(text[part.start : part.end] for part in parts) == reading(message, selector)


PIECES = [*"{}#' 5.?&é", "{n, plural,", "{g, select,", " one {", " other {", "=1{", "}}", "{x}"]
soup = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@seeded
@given(soup | st.just(DAYS), soup, soup, st.sampled_from([None, "ar", "ru"]))
def test_any_text_gives_issues_that_lie_within_it(source, outer, inner, language):
    for translation in outer, f"{outer}{{n, plural, other {{{inner}}}}}":
        for issue in icu_issues(source, translation, language):
            assert issue.start is None or 0 <= issue.start < issue.end <= len(translation)


def test_a_message_nested_without_end_is_refused():
    (issue,) = icu_issues(DAYS, "{n, plural, other {" * 2000)
    assert "nested too deeply" in issue.reason
