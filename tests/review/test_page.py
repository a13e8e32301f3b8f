"""What the review page shows."""

import pytest
from page_support import assessed, focused, ids, numbered, words_of

from selfqe.errors import InputError
from selfqe.review.page import write_review_page
from selfqe.segments import Details, Issue, Match, Plural, Word
from selfqe.spans import Span

slow = pytest.mark.slow


def test_a_failure_leaves_the_old_page(tmp_path):
    def failing():
        yield from numbered(3)
        raise InputError("line 4")

    path = tmp_path / "review.html"
    path.write_text("old")
    with pytest.raises(InputError):
        write_review_page(failing(), path, title="Review")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@slow
def test_the_worst_come_first_and_the_slider_says_how_much_to_read(show):
    page = show(numbered(4))
    assert ids(page) == ["4", "3", "2", "1"]
    assert page.locator("#histogram div:visible").count() == 4
    page.fill("#slider", "0.25")
    assert ids(page) == ["4", "3"]
    assert page.inner_text("#workload") == "2 segments to read"
    assert page.inner_text("#workload-detail") == "50% of segments · 4 words (50%)"
    page.press("#slider", "ArrowLeft")
    assert (ids(page), page.input_value("#cutoff")) == (["4"], "0.24")
    page.fill("#cutoff", "0.505")
    page.select_option("#order", "file")
    assert ids(page) == ["2", "3", "4"]


@slow
def test_a_failed_check_is_read_whatever_its_score(show):
    issues = [Issue("number", "5 became 6", 0, 1), Issue("tag", "<b> is missing")]
    page = show([assessed("6 Äpfel", 0.9, issues=issues), assessed("Birnen", 0.1, id=2)])
    page.fill("#slider", "0.5")
    assert ids(page) == ["2", "1"]
    assert page.locator(".issue bdi").all_text_contents() == ["5 became 6", "<b> is missing"]
    assert page.locator("tbody .faulty").all_text_contents() == ["6"]
    page.select_option("#failed", "only")
    assert ids(page) == ["1"]
    page.select_option("#failed", "score")
    assert ids(page) == ["2"]


@slow
def test_marks_land_on_their_characters_after_an_emoji(show):
    translation, source = "😀𠮷 <b>gut</b> falsch hier", "😀 right wrong"
    assessment = assessed(
        translation,
        source=source,
        bad={"falsch"},
        source_words=words_of(source, {"wrong"}),
        gaps=[Word("", 2, 2, 0.9, "OK"), Word("", 25, 25, 0.1, "BAD")],
        spans=[Span(17, 20, "critical")],
    )
    page = show([assessment])
    assert page.text_content("tbody .translation > .text") == translation
    assert page.locator("tbody mark").all_text_contents() == ["wrong", "fal", "sch"]
    assert page.locator("tbody .code").all_text_contents() == ["<b>", "</b>"]
    assert page.text_content("tbody .spanned:has(+ [data-severity=critical])") == "sch"
    assert page.locator("tbody .word:has(+ .gap)").all_text_contents() == ["hier"]
    style = page.eval_on_selector(".translation mark", "e => getComputedStyle(e).textDecoration")
    assert "wavy" in style  # the cue that is not a colour


@slow
def test_untagged_words_are_shaded_but_not_flagged(show):
    words = words_of("gut falsch", {"falsch"}, tagged=False)
    page = show([assessed("gut falsch", words=words), assessed("ohne Wörter", id=2, words=[])])
    good, poor = page.locator("tbody .word").evaluate_all(
        "words => words.map(word => +word.style.getPropertyValue('--doubt'))"
    )
    assert good < poor
    assert page.locator("mark").count() == 0
    assert page.is_hidden("#legend-bad")
    assert page.locator(".translation .text").all_text_contents() == ["gut falsch", "ohne Wörter"]


@slow
@pytest.mark.parametrize(
    "text",
    [
        "</script></title><script>console.log(1)</script>",
        "<!--<script>",
        "\"'><img src=missing.png onerror=console.log(1)>",
        "$data $script ${title} \\u003c &amp; \u2028 \u202e",
        "__proto__",
    ],
)
def test_hostile_text_stays_text(show, text):
    extras = {
        "issues": [Issue(text, text)],
        "match": Match(text, text, 1),
        "details": Details(text),
    }
    assessment = assessed(text, id=text, source=text, document=text, **extras)
    page = show([assessment], text, document_scores=lambda: {text: 50}, skipped={text: 1})
    for place in (
        "h1",
        "title",
        "td.source .text",
        ".translation .text",
        ".issue bdi",
        ".detail bdi",
    ):
        assert page.text_content(place) == text
    assert page.locator(".match .text").all_text_contents() == [text, text]
    page.keyboard.press("e")
    assert page.input_value("textarea") == text
    assert page.locator("img").count() == 0
    page.fill("#search", text)
    assert ids(page) == [text]


@slow
def test_control_characters_and_lone_surrogates_do_not_move_the_marks(show):
    page = show([assessed("a\0\r\n\ud83d falsch", bad={"falsch"})])
    assert page.locator("mark").all_text_contents() == ["falsch"]


@slow
def test_the_policy_stops_any_other_script(browser, tmp_path):
    path = tmp_path / "review.html"
    write_review_page(numbered(1), path, title="Review")
    with path.open("a") as file:
        file.write("<script>document.title = 'changed'</script>")
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert (page.title(), ids(page)) == ("Review", ["1"])


@slow
def test_direction_follows_the_letters_not_the_first_word(show):
    page = show([assessed('Word <g id="long">يحفظ</g> الملف', source="Word saves the file")])
    directions = page.locator(".text").evaluate_all("texts => texts.map(text => text.dir)")
    assert directions == ["ltr", "rtl"]


@slow
def test_documents_and_skipped_counts_are_read_last(show):
    scores, skipped = {}, {}

    def assessments():
        yield assessed("Eins", document="a.xlf")
        yield assessed("Zwei", id=2, document="b.xlf")
        scores.update({"a.xlf": 90, "b.xlf": 41.26})
        skipped.update(locked=3, untranslated=0)

    page = show(assessments(), document_scores=scores.copy, skipped=skipped)
    assert page.inner_text("#skipped") == "Not scored: 3 locked"
    options = page.locator("#file option").all_text_contents()
    assert options == ["all files", "b.xlf · MQM 41.3", "a.xlf · MQM 90.0"]
    assert page.is_visible("#legend-mqm")


@slow
def test_the_keyboard_reaches_rows_pages_and_search(show):
    page = show(numbered(120))
    for keys, row in ("jj", 119), ("n", 70), ("k", 71), ("nn", 20), ("p", 70):
        page.keyboard.type(keys)
        assert focused(page) == str(row)
    page.keyboard.type("/SATZ 11")
    assert page.inner_text("#position") == "1–11 of 11"
    page.keyboard.press("Enter")
    assert focused(page) == "119"


@slow
def test_no_segments_make_an_empty_page(show):
    page = show([])
    assert page.is_visible("#nothing")
    assert "NaN" not in page.inner_text("body")


@slow
def test_an_unscored_segment_comes_first_and_is_always_to_be_read(show):
    page = show([assessed("Satz", 0.4, id=1), assessed("ፋይሉን", None, id=2)])
    assert ids(page) == ["2", "1"]
    assert page.locator("tbody .score").first.text_content() == "not scored"
    assert "mean score 0.400 · 1 unreadable" in page.locator("#totals").text_content()
    page.fill("#cutoff", "0")
    assert ids(page) == ["2"]


@slow
def test_only_predicted_severities_are_shown(show):
    spans = [Span(0, 4, "minor"), Span(5, 9, None), Span(10, 14, "critical")]
    page = show([assessed("eins zwei drei", spans=spans, document="a")])
    signs = page.locator("tbody").get_by_role("img")
    assert signs.evaluate_all("x => x.map(x => x.ariaLabel)") == ["minor error", "critical error"]
    page = show([assessed("eins zwei drei", spans=spans[1:2], document="a")])
    assert page.locator(".severity:visible").count() == 0
    assert "MQM" not in page.inner_text("body")


@slow
def test_a_row_has_its_context_notes_match_and_reasons(show):
    source, plural = "Delete all files", Plural(1, "one file", "all files", {}, "")
    assessment = assessed(
        "Dateien speichern",
        source=source,
        bad={"speichern"},
        gaps=[Word("", 0, 0, 0.1, "BAD")],
        source_words=words_of(source, {"Delete"}),
        details=Details("menu", ("A verb.", "Keep it short."), 20, plural=plural),
        match=Match("Delete all file", "Alle Dateien löschen", 0.996),
    )
    page = show([assessment])
    assert page.locator(".detail").all_text_contents() == [
        "Context menu",
        "Plural form 1 of one file / all files",
        "Note A verb.",
        "Note Keep it short.",
        "Limit 20 characters",
    ]
    reasons = page.get_by_role("list", name="Why it is doubted").get_by_role("listitem")
    assert reasons.all_text_contents() == [
        "Probably wrong: “speichern”.",
        "Something may be missing at the start.",
        "Perhaps mistranslated or left out: “Delete”.",
    ]
    assert page.inner_text(".match b") == "Memory, 99% match"
    page.keyboard.type("m!")
    assert page.input_value("textarea") == "Alle Dateien löschen!"
    assert page.inner_text(".editor > .fault:not([role])") == "21 of 20 characters"


@slow
def test_a_screen_reader_gets_roles_and_names(show):
    gaps = [Word("", 0, 0, 0.1, "BAD")]
    first = assessed("Satz <b>", document="a", gaps=gaps, issues=[Issue("tag", "<b> is new")])
    page = show([first, assessed("Satz", 0.9, id=2, document="b")])
    page.keyboard.press("e")
    for role, name in [
        ("table", "Segments"),
        ("columnheader", "Translation"),
        ("rowheader", "0.500 #1 a"),
        ("textbox", "Correction of segment 1"),
        ("button", "Accept segment 2"),
        ("img", "something may be missing"),
        ("progressbar", "Segments decided"),
        ("searchbox", "Search"),
        ("navigation", "Pages"),
    ]:
        assert page.get_by_role(role, name=name, exact=True).count() == 1, name
    tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    controls = {"button", "combobox", "textbox", "searchbox", "slider", "image"}
    names = [
        x["name"]["value"] for x in tree if not x["ignored"] and x["role"]["value"] in controls
    ]
    assert len(names) > 15 and all(names)
    page.keyboard.press("Enter")
    assert page.get_by_role("status").get_by_text("Segment 1 accepted.").count() == 1
    assert page.text_content("tr[aria-current=true] .id") == "#2"
