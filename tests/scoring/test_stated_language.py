import pytest
from support import save_untrained_adapter

from selfqe import load
from selfqe.scoring.stated_language import doubt_about_language
from selfqe.segments import Segment

SOURCE = "The connection to the server was lost."
GERMAN = "Die Verbindung zum Server wurde unterbrochen."
FRENCH = "La connexion au serveur a été perdue."


@pytest.mark.parametrize(
    ("translation", "language", "doubt"),
    [
        (GERMAN, "de-CH", 0),
        (FRENCH, "de_DE", 1),
        (FRENCH, None, 0),
        (FRENCH, "tlh", 0),  # the identifier does not know Klingon
        ("Tilkoblingen til serveren ble brutt.", "nb", 0),
        ("Server se sampark toot gaya hai, kripya phir se koshish karein", "hi_latn", 0),
        ("سرور نال رابطہ ٹٹ گیا اے", "pa-PK", 0),
        (FRENCH, "de-Latn-DE", 1),
        (FRENCH, "zh-TW", 1),
        ("Server 2", "ja", 0),
        ("", "de", 0),
    ],
)
def test_only_a_known_and_stated_language_is_doubted(translation, language, doubt):
    assert doubt_about_language(Segment(SOURCE, translation, language=language)) == doubt


@pytest.mark.parametrize(("translation", "language"), [(FRENCH, "tlh"), ("Server 2", "ja")])
def test_the_identifier_is_not_asked_where_it_cannot_tell(translation, language, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "py3langid.langid.LanguageIdentifier.rank", lambda *x: asked.append(x) or []
    )
    doubt_about_language(Segment(SOURCE, translation, language=language))
    assert not asked


@pytest.mark.parametrize("checks", [False, True])
def test_a_model_that_checks_gives_another_language_the_worst_scores(checks, tiny_bert, tmp_path):
    model = load(save_untrained_adapter(tmp_path, tiny_bert, checks_language=checks))
    as_french, as_german = (model.score([SOURCE], [GERMAN], language=x)[0] for x in ("fr", "de"))
    assert as_german.score > 0
    assert as_french.score == (0 if checks else as_german.score)
    assert all(word.score == 0 for word in as_french.words) == checks
