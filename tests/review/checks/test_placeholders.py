import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from selfqe.review.checks import find_issues
from selfqe.segments import Details, Segment

seeded = settings(derandomize=True, deadline=None, max_examples=200)


def reasons(source, translation, *flags):
    segment = Segment(source, translation, details=Details(flags=flags))
    return [issue.reason for issue in find_issues(segment)]


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("%d rows", "%Id ردیف"),
        ("%ld rows", "%'ld Zeilen"),
        ("%-10s rows", "%-14s Zeilen"),
        ("%i rows", "%d Zeilen"),
        ("%snote: read %s", "%sAnmerkung: %s lesen"),
        ("%d%% done", "%%%d tamam"),
        ("%s is 50% pure", "%s ist 50%ig rein"),
        ("%s is 50% of it", "%s ist 50 % davon"),
        ("Save 5%", "%5 tasarruf edin"),
        ("From 0% up", "%0'a kadar"),
        ("%*s of %d", "%3$d: %2$*1$s"),
        ("%(a)s of %(b)d", "%(b)d: %(a)s"),
        ("%b %d, %Y", "%e. %B %Y"),
        ("Wait %1 seconds", "Warte %1s"),
        ("Got %1 of %2", "%2개 중 %L1개"),
        ("Move $1 to $2", "$2へ$1を移動"),
        ("Only $1 a month", "Nur 1 $ im Monat"),
        ("Only $5 or $1.50", "Nur 5 Dollar oder 1,50 Dollar"),
        ("Run $SHELL", "${SHELL} starten"),
        ("On {0,date,short}", "Am {0, date, long}"),
        ('%s: <a href="%s">go</a>', '<a href="%2$s">los</a>: %1$s'),
    ],
)
def test_placeholders_that_work_alike_pass(source, translation):
    assert reasons(source, translation) == []


@pytest.mark.parametrize(
    ("source", "translation", "reason"),
    [
        ("Move $1 to $2", "$1 verschieben", "the placeholder $2 is missing"),
        ("Open $1", "$2 öffnen", "the placeholder $1 was changed to $2"),
        ("Open $1", "1$ öffnen", "the placeholder $1 is missing"),
        ("$1 uses it", "$ 1 usa eso", "the placeholder $1 is missing"),
        ("Only $5", "Nur $6", "the number 5 was changed to 6"),
        ("Hi $USER$", "Hallo $NUTZER$", "the placeholder $USER$ was changed to $NUTZER$"),
        ("Quit %PRODUCT", "Beenden", "the placeholder %PRODUCT is missing"),
        ("%snote: read %s", "Anmerkung: %s lesen", "the placeholder %s is missing"),
        ("%lu rows", "%u Zeilen", "the placeholder %lu was changed to %u"),
        ("%.*s rows", "%s Zeilen", "the placeholder %.*s was changed to %s"),
        ("%<PRIu64> rows", "Zeilen", "the placeholder %<PRIu64> is missing"),
        ("%s has %d", "%1$d hat %2$s", "the placeholder %s was changed to %1$d"),
    ],
)
def test_a_placeholder_that_would_break_is_named(source, translation, reason):
    assert reasons(source, translation)[0] == reason


def test_a_po_flag_says_what_a_percent_sign_is():
    assert reasons("%d%% of it", "%d % davon") == []
    assert reasons("%d%% of it", "%d % davon", "c-format") == ["the placeholder % d was added"]
    assert reasons("Use %s here", "Hier nutzen", "no-c-format") == []


directives = st.lists(st.sampled_from(["s", "d", "lu", ".2f", "c", "zu"]), min_size=2, max_size=6)


@seeded
@given(directives, st.randoms(use_true_random=False), st.sampled_from([(), ("c-format",)]))
def test_another_order_needs_positions(types, rng, flags):
    order = rng.sample(range(len(types)), len(types))
    assume([types[n] for n in order] != types)
    source = " and ".join(f"%{each}" for each in types)
    assert reasons(source, " ja ".join(f"%{n + 1}${types[n]}" for n in order), *flags) == []
    (reason,) = reasons(source, " ja ".join(f"%{types[n]}" for n in order), *flags)
    assert "number the placeholders" in reason


@seeded
@given(directives, st.integers(0, 5))
def test_any_lost_directive_is_found(types, place):
    kept = [each for n, each in enumerate(types) if n != place % len(types)]
    source, translation = (" 和 ".join(f"%{each}" for each in x) for x in (types, kept))
    lost = types[place % len(types)]
    assert reasons(source, translation) == [f"the placeholder %{lost} is missing"]
