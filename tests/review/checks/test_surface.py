import pytest

from selfqe.review.checks import find_issues
from selfqe.segments import Details, Segment

CHANGED = "the question mark at the end was changed to a full stop"


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("_Print", "D_rucken"),
        ("&Print…", "印刷(&P)…"),
        ("Pa~ge", "页面（~1）"),
        ("&OK", "O&K"),
        ("The R&D team", "Das Forschungsteam"),
        ("The research team", "Das F&E-Team"),
        ("Cut && paste", "Ausschneiden und einfügen"),
        ("Cut &amp; paste", "Ausschneiden und einfügen"),
        ("Set the user_id", "Nutzerkennung setzen"),
        ("About ~5 rows", "Etwa 5 Zeilen"),
        ("Really quit?", "Vraiment quitter\xa0?"),
        ("Really quit?", "هل تريد الخروج؟\u200f"),
        ("Really quit?", "Θέλετε έξοδο;"),
        ("Really quit?", "Դո՞ւրս գալ։"),
        ("Really quit?", "終了しますか。"),
        ("Really quit?", "ออกใช่ไหม"),
        ("It was saved.", "सहेजा गया।"),
        ("It was saved.", "저장되었습니다"),
        ("It was saved.", "Сохранено"),
        ('Press the key "Go."', "Drücke die Taste „Los“."),
        ("<b>It was saved</b>.", "<b>Gespeichert.</b>"),
        ("Cards, keys, etc.", "Karten, Schlüssel und mehr"),
        ("Saving...", "正在保存……"),
        ("Saved", "Es wurde gespeichert."),
        ("Name: ", "名前："),
        (": %s", "\xa0: %s"),
        ("-a    all rows", "-a  alle Zeilen"),
        ("Go to https://a.org/b.", "https://a.org/bに進みます。"),
        ("Go (to https://a.org/b_(c))", "Los: „https://a.org/b_(c)“"),
        ("Go to www.a.org", "Menj a www.a.org-ra"),
        ("Mon to Fri", "월~금"),
        ("<b>a</b> <i>b</i>", "<i>d</i> <b>c</b>"),
        ("ends</b> and <b>begins", "endet</b> und <b>beginnt"),
        ("Begin with https://", "Anna https://-alkuinen"),
        ("Write to me@a.org", "me@a.org'a yazın"),
        ("12,000 or 350,000,000", "1万2000または3億5千万"),
        ("25,000 and 12,345", "２万５千, 1만 2345"),
        ("1 row in 4 weeks", "चार हफ़्तों में पंक्ति"),
    ],
)
def test_what_a_language_does_differently_passes(source, translation):
    assert find_issues(Segment(source, translation)) == []


@pytest.mark.parametrize(
    ("source", "translation", "check", "reason", "marked"),
    [
        ("Cu_t", "Ausschneiden", "accelerator", "the accelerator _t is missing", None),
        ("&Cut", "Schnitt & weg", "accelerator", "the accelerator &C is missing", None),
        ("Go inco&gnito", "Privat", "accelerator", "the accelerator &g is missing", None),
        ("Cut", "&Schneiden", "accelerator", "the accelerator &S was added", "&S"),
        ("&Cut", "&Weg &da", "accelerator", "there is more than one accelerator mark &", "&d"),
        ("Quit?", "Beenden", "punctuation", "the question mark at the end is missing", None),
        ("Cut the row.", "Zeile weg", "punctuation", "the full stop at the end is missing", None),
        ("Open…", "Öffnen", "punctuation", "the ellipsis at the end is missing", None),
        ("Quit?", "走。", "punctuation", CHANGED, "。"),
        ("Cut it", "Weg \xa0damit", "spaces", "there is a doubled space", " \xa0"),
        ("Cut", " Weg", "spaces", "a space was added at the start", " "),
        ("Cut ", "Weg", "spaces", "the space at the end is missing", None),
        ("Cut\n", "Weg ", "spaces", "the line break at the end is missing", None),
        ("At www.a.org/1", "Da", "url", "the address www.a.org/1 is missing", None),
        ("<b>Go</b>", "</b>Los<b>", "tag", "a pair of <b> tags is out of order", "</b>"),
        ("As ftp://", "Wie ws://", "url", "the address ftp:// was changed to ws://", "ws://"),
        ("At a@b.io", "An a@c.io", "url", "the address a@b.io was changed to a@c.io", "a@c.io"),
        ("12,000", "1万3000円", "number", "the number 12,000 was changed to 1万3000", "1万3000"),
    ],
)  # fmt: skip
def test_a_fault_is_one_issue_in_plain_words(source, translation, check, reason, marked):
    (issue,) = find_issues(Segment(source, translation))
    assert issue[:2] == (check, reason)
    assert marked == (None if issue.start is None else translation[issue.start : issue.end])
    assert find_issues(Segment(source, translation), skip={check}) == []


def test_a_length_counts_characters_and_not_inline_tags():
    def issues(limit):
        texts = '<g id="1">Size</g>', '<g id="1">Gro\u0308ße</g>'
        return find_issues(Segment(*texts, details=Details(max_length=limit)))

    assert issues(5) == []
    assert issues(4)[0].reason == "the translation has 5 characters, and the limit is 4"
