"""Assessments for the review page's tests, and ways to read the page."""

import json

from selfqe.encoding.words import word_spans
from selfqe.segments import NO_DETAILS, Assessment, Segment, Word


def words_of(text, bad=(), tagged=True):
    words = []
    for start, end in word_spans(text):
        is_bad = text[start:end] in bad
        tag = ("BAD" if is_bad else "OK") if tagged else None
        words.append(Word(text[start:end], start, end, 0.1 if is_bad else 0.9, tag))
    return words


def assessed(translation, score=0.5, *, id=1, source="Source", bad=(), **fields):
    document, details = fields.pop("document", None), fields.pop("details", NO_DETAILS)
    fields.setdefault("words", words_of(translation, bad))
    return Assessment(
        Segment(source, translation, id, document=document, details=details), score, **fields
    )


def numbered(count):
    """Segments 1 to `count`, each worse than the one before."""
    return (assessed(f"Satz {n}", 1 - n / count, id=n) for n in range(1, count + 1))


def ids(page):
    return [text[1:] for text in page.locator("tbody .id").all_text_contents()]


def focused(page):
    """The id of the row that has the keyboard's focus."""
    return page.text_content("tr:focus .id")[1:]


def states(page):
    return page.locator("tbody .state").all_text_contents()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def download(page):
    with page.expect_download() as waiting:
        page.keyboard.press("s")
    return waiting.value


def exported(page):
    return list(map(json.loads, download(page).path().read_bytes().splitlines()))
