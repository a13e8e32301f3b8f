import shutil

import pytest
from playwright.sync_api import sync_playwright

from selfqe.encoding.words import word_spans
from selfqe.errors import InputError
from selfqe.review.page import write_review_page
from selfqe.segments import Assessment, Issue, Segment, Word
from selfqe.spans import Span

slow = pytest.mark.slow


def words_of(text, bad=(), tagged=True):
    words = []
    for start, end in word_spans(text):
        is_bad = text[start:end] in bad
        tag = ("BAD" if is_bad else "OK") if tagged else None
        words.append(Word(text[start:end], start, end, 0.1 if is_bad else 0.9, tag))
    return words


def assessed(translation, score=0.5, *, id=1, source="Source", document=None, bad=(), **fields):
    fields.setdefault("words", words_of(translation, bad))
    return Assessment(Segment(source, translation, id, document=document), score, **fields)


def numbered(count):
    """Segments 1 to `count`, each worse than the one before."""
    return (assessed(f"Satz {n}", 1 - n / count, id=n) for n in range(1, count + 1))


def ids(page):
    return [text[1:] for text in page.locator("tbody th > bdi").all_text_contents()]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=["--disable-gpu", "--disable-quic", "--disable-background-networking"],
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and fails the test if that logs an error or asks for any other file."""
    path, page = tmp_path / "review.html", browser.new_page(offline=True)
    complaints, requests = [], []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def open_page(assessments, title="Review", **options):
        write_review_page(assessments, path, title=title, **options)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert complaints == []
    assert requests == [path.as_uri()]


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
    assert (ids(page), page.input_value("#threshold")) == (["4"], "0.24")
    page.fill("#threshold", "0.505")
    page.select_option("#order", "file")
    assert ids(page) == ["2", "3", "4"]


@slow
def test_a_failed_check_is_read_whatever_its_score(show):
    issues = [Issue("number", "5 became 6", 0, 1), Issue("tag", "<b> is missing")]
    page = show([assessed("6 Äpfel", 0.9, issues=issues), assessed("Birnen", 0.1, id=2)])
    page.fill("#slider", "0.5")
    assert ids(page) == ["2", "1"]
    assert page.locator(".issues bdi").all_text_contents() == ["5 became 6", "<b> is missing"]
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
    assert page.text_content("tbody .translation") == translation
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
    assert page.locator(".translation").all_text_contents() == ["gut falsch", "ohne Wörter"]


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
    assessment = assessed(text, id=text, source=text, document=text, issues=[Issue(text, text)])
    page = show([assessment], text, document_scores=lambda: {text: 50}, skipped={text: 1})
    for place in "h1", "title", "td.source", ".translation .text", "li bdi", "#document-list bdi":
        assert page.text_content(place) == text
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
    assert page.locator("#document-list b").all_text_contents() == ["41.3", "90.0"]
    page.click("#document-list button")
    assert ids(page) == ["2"]
    page.click("#all-documents")
    assert ids(page) == ["1", "2"]


@slow
def test_the_keyboard_reaches_rows_pages_and_search(show):
    page = show(numbered(120))
    for keys, row in ("jj", 119), ("n", 70), ("k", 71), ("nn", 20), ("p", 70):
        page.keyboard.type(keys)
        assert page.text_content("tr:focus bdi") == f"#{row}"
    page.keyboard.type("/SATZ 11")
    assert page.inner_text("#position") == "1–11 of 11"
    page.keyboard.press("Enter")
    assert page.text_content("tr:focus bdi") == "#119"


@slow
def test_a_long_file_is_drawn_a_page_at_a_time(show):
    page = show(numbered(50_000))
    assert page.inner_text("#position") == "1–50 of 50,000"
    assert page.locator("*").count() < 2000
    page.fill("#search", "satz 12345")
    assert ids(page) == ["12345"]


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
    page.fill("#threshold", "0")
    assert ids(page) == ["2"]
