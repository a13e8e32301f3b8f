from random import Random

import pytest
from rapidfuzz.distance import Levenshtein

import selfqe
from selfqe.errors import InputError
from selfqe.review.memory import Memory


@pytest.fixture
def tmx(tmp_path):
    def unit(texts, more=""):
        sides = (f'<tuv xml:lang="{x}"><seg>{text}</seg></tuv>' for x, text in texts.items())
        return f"<tu>{more}{''.join(sides)}</tu>"

    units = [
        unit({"en-US": "Close it", "de": "Schließen", "pt-PT": "Fechar", "pt-BR": "Feche"}),
        unit({"en-US": "Close it", "de": "Zumachen"}),
        unit({"en-US": '<ph x="7">b</ph>Print it', "de": '<ph x="7">b</ph>Drucken'}),
        unit({"en-US": "Send it", "de": "Weg"}, '<prop type="x-ConfirmationLevel">Draft</prop>'),
    ]
    path = tmp_path / "memory.tmx"
    path.write_text(f'<tmx><header srclang="en-US"/><body>{"".join(units)}</body></tmx>', "utf-8")
    return path


@pytest.mark.parametrize(
    ("languages", "source", "translation", "known"),
    [
        ("en de", "Close it", "Schließen", None),
        ("en-GB de-AT", "Close it", "Beenden", "Zumachen"),
        ("en de", "&Close  it", "Zu&machen", None),
        ("en de", "<br>Print it", "<br>Drucken", None),
        ("en de", "Send it", "Senden", None),
        ("en de", "Close it all", "Alles zu", None),
        ("en pt-BR", "Close it", "Fechar", "Feche"),
        ("de en", "Zumachen", "Shut it", "Close it"),
    ],
)
def test_only_an_exact_confirmed_match_of_the_same_languages_binds(
    tmx, languages, source, translation, known
):
    ours, theirs = languages.split()
    (issues,) = selfqe.check(
        [source], [translation], source_language=ours, language=theirs, memory=tmx
    )
    expected = [f'the memory translates this source as "{known}"'] if known else []
    assert [issue.reason for issue in issues] == expected


@pytest.mark.parametrize(("language", "cause"), [(None, "--target-language"), ("fi", "into fi")])
def test_a_memory_that_cannot_serve_is_refused(tmx, language, cause):
    with pytest.raises(InputError, match=cause):
        selfqe.check(["Close it"], ["Sulje"], language=language, memory=tmx)


def test_the_closest_match_is_near_or_none():
    memory = Memory(
        [("Close the window", "a"), ("ウィンドウを閉じる", "b"), ("Close the lid", "c")]
    )
    assert memory.closest("Close the windows") == ("Close the window", "a", 0.941)
    assert memory.closest("ウィンドウを開く").translation == "b"
    assert memory.closest("Close the lid").similarity == 1
    assert [memory.closest(text) for text in ("Open the other file", "", "?")] == [None] * 3


def test_the_index_finds_what_comparing_with_every_unit_finds():
    rng = Random(0)
    words = ["".join(rng.choices("abcdefgh", k=rng.randint(2, 8))) for _ in range(500)]
    weights = [1 / rank for rank in range(1, 501)]
    texts = [" ".join(rng.choices(words, weights, k=8)) for _ in range(5000)]
    memory = Memory((text, "") for text in texts)
    for text in rng.sample(texts, 40):
        query = text.replace(rng.choice(text.split()), "xyz", 1)
        best = max(Levenshtein.normalized_similarity(query, each) for each in texts)
        assert memory.closest(query).similarity == round(best, 3)


@pytest.mark.parametrize(("language", "known"), [("de", "Zumachen"), ("fr", "Fermer")])
def test_a_memory_may_be_a_table_headed_with_languages(tmp_path, language, known):
    (path := tmp_path / "memory.csv").write_text("en-US,de-DE,fr\nClose it,Zumachen,Fermer\n")
    [[issue]] = selfqe.check(
        ["Close it"], ["Anders"], language=language, source_language="en", memory=path
    )
    assert issue.reason == f'the memory translates this source as "{known}"'


def test_a_repeated_unit_is_compared_once_and_counts_as_new():
    memory = Memory([("OK", "Gut"), ("OK", "Ja")] * 1000 + [("OK", "Gut")])
    assert memory.exact("OK") == ["Ja", "Gut"]
