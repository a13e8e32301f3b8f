"""Finding one's way in the review page: filters, the address, the keyboard and narrow windows."""

from random import Random

import pytest
from page_support import assessed, exported, focused, ids, numbered, press

pytestmark = pytest.mark.slow

# Whether the middle of the current row's top edge can be seen, with nothing over it.
ROW_IS_CLEAR = """row => {
    const { left, right, top } = row.getBoundingClientRect();
    return row.contains(document.elementFromPoint((left + right) / 2, top + 3));
}"""


def two_files():
    for n in range(1, 101):
        yield assessed(f"Satz {n}", n / 100, id=n, document="a.po" if n <= 60 else "b.po")


def test_a_reload_keeps_the_filters_the_page_and_the_row(show):
    page = show(numbered(400))
    page.fill("#cutoff", "0.9")
    page.fill("#search", "satz")
    page.select_option("#order", "file")
    page.click("#next")
    page.click("#next")
    press(page, "j")
    before = ids(page), focused(page)
    page.reload()
    assert page.inner_text("#position") == "101–150 of 361"
    assert (ids(page), focused(page)) == before
    assert (page.input_value("#cutoff"), page.input_value("#search")) == ("0.9", "satz")


def test_a_search_says_what_the_filters_hide(show):
    page = show(two_files())
    page.fill("#cutoff", "0.3")
    page.select_option("#file", "a.po")
    page.fill("#search", "Satz 6")
    assert ids(page) == ["6"]
    message = "Hidden matches: 1 by the cut-off, 9 by the choice of file."
    assert page.inner_text("#hidden-matches") == message
    page.fill("#search", "Satz 60")
    press(page, "Enter", "Enter")  # to the button, since there is no row to go to
    assert ids(page) == ["60"]
    page.fill("#search", "")
    assert page.inner_text("#position") == "1–30 of 30" and page.is_hidden("#everywhere")


def test_another_file_starts_at_its_top_with_its_own_workload(show):
    page = show(two_files())
    page.fill("#cutoff", "0.9")
    page.evaluate("scrollTo(0, 1500)")
    page.select_option("#file", "b.po")
    assert page.evaluate("scrollY") == 0
    assert page.inner_text("#workload") == "30 segments to read"
    assert page.inner_text("#workload-detail") == "75% of this file · 60 words (75%)"


def test_the_cut_off_is_a_score_or_a_share(show):
    page = show(assessed("Satz", (n / 100) ** 2, id=n) for n in range(1, 101))
    for text, to_read in ("0,43", 65), ("20%", 20), (" 12,5 % ", 13), ("", 100), (".25", 50):
        page.fill("#cutoff", text)
        assert page.inner_text("#workload") == f"{to_read} segments to read"
        assert page.get_attribute("#cutoff", "aria-invalid") == "false"
    for text in "20", "120%", "-1", "half", "%":
        page.fill("#cutoff", text)
        assert page.inner_text("#workload") == "50 segments to read"
        assert page.inner_text("#cutoff-help").startswith("Not applied.")


def test_the_current_row_outlasts_a_change_of_filter(show):
    page = show(numbered(200))
    page.keyboard.type("njj")
    assert focused(page) == "148"
    page.select_option("#order", "file")
    assert page.eval_on_selector("tr[aria-current]", ROW_IS_CLEAR)
    page.fill("#cutoff", "0.1")  # which hides it
    page.fill("#cutoff", "0.5")
    press(page, "Escape")
    assert focused(page) == "148"


def test_the_keyboard_has_no_dead_end(show):
    page = show(two_files())
    press(page, "j", "ArrowDown")
    for control in "file", "slider", "cutoff", "search", "show", "order", "export", "previous":
        page.focus(f"#{control}")
        press(page, "Escape")
        assert focused(page) == "2", control
    page.focus("#previous")
    press(page, "Enter", "Tab", "Tab")  # on the first page, where it does nothing
    assert focused(page) == "2"
    press(page, "Tab", "Enter")  # its first button
    assert page.text_content("[data-state=accepted] .id") == "#2"
    page.dispatch_event("tr:focus", "keydown", {"key": "о", "code": "KeyJ"})  # a Russian layout
    assert focused(page) == "4"


@pytest.mark.parametrize("width", [390, 899, 1280])
def test_nothing_is_cut_or_covered(show, width):
    name = "locales/de/settings-dialog.xlf:privacy.cookies.third_party.description"
    page = show(assessed("Ein Satz " * 9, n / 20, id=f"{name}{n}") for n in range(20))
    page.set_viewport_size({"width": width, "height": 700})
    press(page, *"j" * 15)
    for key in "k" * 8:
        press(page, key)
        assert page.eval_on_selector("tr:focus", ROW_IS_CLEAR)
    press(page, "e")
    fits = "node => node.scrollWidth <= node.clientWidth"
    assert page.eval_on_selector(".id", fits) and page.eval_on_selector("html", fits)


def test_30000_segments_are_drawn_a_page_at_a_time(show):
    scores = [round(Random(n).betavariate(5, 2), 4) for n in range(30_000)]
    worst = [str(n) for n in sorted(range(30_000), key=scores.__getitem__)]
    page = show(assessed(f"Satz {n}.", score, id=n) for n, score in enumerate(scores))
    assert ids(page) == worst[:50] and page.locator("*").count() < 3000
    page.fill("#cutoff", "0,5")
    assert page.inner_text("#position") == f"1–50 of {sum(x <= 0.5 for x in scores):,}"
    page.fill("#cutoff", "20%")
    press(page, "Enter", "n", "n", "a")
    page.reload()
    assert page.inner_text("#position") == "101–150 of 6,000" and focused(page) == worst[101]
    assert [str(each["id"]) for each in exported(page)] == [worst[100]]
    page.fill("#search", f"satz {worst[5000]}.")
    assert ids(page) == [worst[5000]]
