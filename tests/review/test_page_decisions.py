"""Working in the review page: accepting, correcting, keeping and exporting."""

import json
import shutil
from pathlib import Path

import pytest
from page_support import assessed, download, exported, focused, ids, numbered, press, states
from playwright.sync_api import expect
from support import SAMPLE

from selfqe.segments import Details

pytestmark = pytest.mark.slow

SOURCE = 'Save <g id="1">%s</g> now'


def retype(page, text):
    press(page, "e", "Control+a")
    page.keyboard.insert_text(text)


def test_the_whole_loop(selfqe, masked_lm, context):
    names = "dev.src", "dev.mt", "dev.pe"
    rows = [*zip(*((SAMPLE / x).read_text("utf-8").splitlines() for x in names), strict=True)][:12]
    rows[0] = 'Save <g id="1">now</g>', 'Laden <g id="1">jetzt</g>', '<g id="1">Jetzt</g> speichern'

    def xliff(column):
        units = "".join(
            f'<trans-unit id="u{n}"><source>{row[0]}</source><target>{row[column]}</target>'
            "</trans-unit>\n"
            for n, row in enumerate(rows)
        )
        return (
            '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file original="ui"'
            f' source-language="en" target-language="de"><body>\n{units}</body></file></xliff>\n'
        )

    model = Path(shutil.copytree(masked_lm, "model"))
    Path("job.xlf").write_text(xliff(1), "utf-8")
    assert selfqe("score", model, "-i", "job.xlf", "-o", "review.html").status == 0

    page = context.new_page()
    page.goto(Path("review.html").absolute().as_uri())
    page.select_option("#order", "file")
    for place, (_, translation, post_edit) in enumerate(rows):
        if translation == post_edit:
            press(page, "a")
        else:
            retype(page, post_edit)
            if place == 0:
                page.reload()
            press(page, "Enter")
    page.reload()
    assert states(page) == ["accepted" if mt == pe else "corrected" for _, mt, pe in rows]
    assert set(states(page)) == {"accepted", "corrected"}
    decisions = download(page)
    decisions.save_as(name := decisions.suggested_filename)
    assert name == "job.decisions.jsonl"

    done = selfqe("apply", name, "-i", "job.xlf", "-o", "reviewed.xlf")
    assert done.status == 0, done.err
    written = Path("reviewed.xlf").read_text("utf-8")
    assert all(f">{post_edit}</target>" in written for *_, post_edit in rows)

    def calibrated(*arguments):
        folder = f"calibrated{len(arguments)}"
        done = selfqe("calibrate", model, *arguments, "-o", folder)
        assert done.status == 0, done.err
        return json.loads(Path(folder, "selfqe.json").read_text())["thresholds"]["fast"]

    thresholds = calibrated("-i", name)
    assert "segment" in thresholds
    assert thresholds == pytest.approx(calibrated("-i", "job.xlf", "-p", "reviewed.xlf"))


def test_half_typed_text_outlasts_a_reload_and_is_not_exported(show):
    page = show(numbered(3))
    page.keyboard.type("ae und j")
    page.reload()
    page.keyboard.type("a")  # the text box has the focus again
    assert page.input_value("textarea") == "Satz 2 und ja"
    press(page, "Escape", "j", "a")
    assert states(page) == ["accepted", "unfinished", "accepted"]
    assert [(x["id"], x["post_edit"]) for x in exported(page)] == [(1, "Satz 1"), (3, "Satz 3")]
    assert page.inner_text("#announcement").endswith("Left out: 1 unfinished correction.")
    page.select_option("#show", "unfinished")
    assert ids(page) == ["2"]


def test_no_single_key_loses_a_correction(show):
    page = show(numbered(1))
    page.keyboard.type("e!")
    press(page, "Escape", "a")  # which goes back into the text box
    assert page.input_value("textarea:focus") == "Satz 1!"
    press(page, "Enter", "a")
    assert page.text_content(".correction") == "Satz 1!"
    press(page, "x")
    assert states(page) == [""]
    press(page, "u")
    assert page.text_content(".correction") == "Satz 1!"


def test_two_tabs_share_a_jobs_work_and_other_jobs_do_not(show):
    one, two = (show(numbered(3), job="/a/ui.po") for _ in range(2))
    other = show(numbered(3), job="/b/ui.po")
    one.keyboard.type("ae!")
    expect(two.locator("textarea")).to_have_value("Satz 2!")
    two.keyboard.type("jjja")
    expect(one.locator(".state")).to_have_text(["accepted", "unfinished", "accepted"])
    one.keyboard.type("?")
    expect(two.locator("textarea")).to_have_value("Satz 2!?")
    other.keyboard.type("jja")
    other.once("dialog", lambda dialog: dialog.accept())
    other.click("#start-over")
    for page in one, other:
        page.reload()
    assert (states(one), states(other)) == (["accepted", "unfinished", "accepted"], [""] * 3)


def test_scoring_again_keeps_the_decisions_on_unchanged_segments(show):
    show([assessed("Eins"), assessed("Zwei", id=2), assessed("Zwei", id=3)]).keyboard.type("aa")
    texts = "Neu", "Eins!", "Zwei", "Zwei"
    page = show(assessed(text, 0.9, id=n) for n, text in enumerate(texts))
    assert states(page) == ["", "", "accepted", ""]


def test_a_full_storage_is_said_plainly_and_the_work_can_still_be_exported(show):
    page = show(numbered(2))
    page.evaluate("""() => {
        for (let size = 1 << 22, n = 0; size; n++)
            try { localStorage.setItem(n, "x".repeat(size)) } catch { size >>= 1 }
    }""")
    assert page.inner_text("#storage-warning") == ""
    press(page, "a")
    expect(page.get_by_role("alert")).to_contain_text("cannot store your work")
    holds_on = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    assert page.evaluate(holds_on)
    assert len(exported(page)) == 1 and not page.evaluate(holds_on)


def test_a_storage_that_is_turned_off_is_said_at_once(show, context):
    context.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('') } })"
    )
    page = show(numbered(2))
    assert "cannot store your work" in page.inner_text("#storage-warning")
    press(page, "a")
    assert len(exported(page)) == 1


def test_a_correction_keeps_its_codes(show):
    page = show([assessed('<g id="1">%s</g> laden', source=SOURCE)])
    for text, fault in [
        (" ", "cannot be empty"),
        ('<g id="1">%s</g> %s', "%s is there too often"),
        ('</g>%s<g id="1">', "closed before it is opened"),
        ('Sichern: <g id="1">', "%s is missing"),
    ]:
        retype(page, text)
        press(page, "Enter")
        assert fault in page.inner_text(".editor [role=alert]")
        press(page, "Escape")
    assert page.locator(".missing").all_text_contents() == ["%s", "</g>"]
    press(page, "e", "Control+Comma", "Control+Comma", "Enter")
    assert page.locator(".correction .code").all_text_contents() == ['<g id="1">', "%s", "</g>"]
    retype(page, "Sichern")
    press(page, "Enter", "Enter")  # the reviewer insists
    assert exported(page)[0]["post_edit"] == "Sichern"


def test_codes_and_lengths_are_those_of_the_exact_checks(show):
    source, details = '<a href="%s">Open</a> $1', Details(max_length=9)
    page = show([assessed('<a href="%s">Auf</a> $1', source=source, details=details)])
    assert page.locator(".source .code").all_text_contents() == ['<a href="%s">', "</a>", "$1"]
    retype(page, '<a href="%s">Los</a>')
    press(page, "Enter")
    assert "$1 is missing" in page.inner_text(".editor [role=alert]")
    assert "3 of 9 characters" in page.inner_text(".editor")


def test_right_to_left_text_has_its_codes_as_numbers(show):
    page = show([assessed('حمّل <g id="1">%s</g>', source=SOURCE)])
    page.keyboard.type("e")
    assert page.get_attribute("textarea", "dir") == "rtl"
    assert page.input_value("textarea") == "حمّل ⟦1⟧⟦2⟧⟦3⟧"
    page.keyboard.insert_text(" الآن")
    press(page, "Enter")
    assert exported(page)[0]["post_edit"] == 'حمّل <g id="1">%s</g> الآن'


def test_enter_belongs_to_an_input_method_while_it_composes(show):
    page = show([assessed("ファイルを"), assessed("次", id=2)])
    press(page, "e")
    session = page.context.new_cdp_session(page)
    session.send(
        "Input.imeSetComposition", {"text": "ほぞん", "selectionStart": 3, "selectionEnd": 3}
    )
    session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    session.send("Input.insertText", {"text": "保存"})
    assert page.input_value("textarea") == "ファイルを保存"
    press(page, "Enter")
    assert (states(page), focused(page)) == (["corrected", ""], "2")


def test_line_ends_and_outer_spaces_come_back_as_they_were(show):
    page = show([assessed(" a\r\nb "), assessed("a\r\nb\nc", id=2)])
    press(page, "e", "Shift+Enter", "c", "Enter", "e", "Enter")
    found = [(each["post_edit"], each["decision"]) for each in exported(page)]
    assert found == [(" a\r\nb \r\nc", "corrected"), ("a\r\nb\nc", "accepted")]
