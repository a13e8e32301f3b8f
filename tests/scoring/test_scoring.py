"""What `selfqe.load(...).score(...)` gives, for both kinds of model."""

import json
import math
import tarfile
from itertools import count, islice
from statistics import fmean

import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from selfqe import Segment, load
from selfqe.encoding.windows import split_into_windows
from selfqe.encoding.words import split_words
from selfqe.errors import ConfigError, InputError, ModelError
from selfqe.segments import MAX_CHARACTERS

SOURCES = ["Save the file.", "Close the window before you print.", "Yes", "Open it."]
TRANSLATIONS = ["Speichern Sie die Datei.", "Schließen Sie vorher das Fenster.", "Ja", "Öffnen!"]


def exact(folder, **options):
    return load(folder, precision="fp32", device="cpu", **options)


def numbers(results):
    return [
        number
        for each in results
        for number in (each.score, *(w.score for w in each.words + each.gaps + each.source_words))
    ]


@pytest.fixture(scope="module", params=["fast", "random plan", "estimator"])
def model(request, tiny_bert, tiny_xlmr, tagger):
    if request.param == "random plan":
        return exact(tiny_xlmr, passes=5, masked=2)
    return exact(tiny_bert if request.param == "fast" else tagger)


@torch.no_grad()
def slow_scores(folder, source, words, plan):
    """The sentence's score and each word's, by Zheng et al.'s method, one pass at a time."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    stock = AutoModelForMaskedLM.from_pretrained(folder)
    inputs = tokenizer(words, source.split(), is_split_into_words=True, return_tensors="pt")
    owners = list(zip(inputs.sequence_ids(), inputs.word_ids(), strict=True))
    logs = [[] for _ in words]
    for hidden in plan:
        places = [i for i, (side, word) in enumerate(owners) if side == 0 and hidden[word]]
        ids = inputs.input_ids.clone()
        ids[0, places] = tokenizer.mask_token_id
        log_probs = stock(**{**inputs, "input_ids": ids}).logits[0].log_softmax(-1)
        for place in places:
            logs[owners[place][1]].append(log_probs[place, inputs.input_ids[0, place]].item())
    sentence = fmean(fmean(map(math.exp, each)) for each in logs)
    return [sentence, *(math.exp(fmean(each)) for each in logs)]


@pytest.mark.parametrize("family", ["tiny_bert", "tiny_xlmr"])
@pytest.mark.parametrize("plan", ["fast", "all at once", "the user's own"])
def test_scores_equal_a_slow_restatement_of_the_method(request, family, plan):
    folder, translation = request.getfixturevalue(family), "Schließen Sie die Saxofone , bitte ."
    own = [[1, 0, 0, 1, 1, 0, 1], [0] * 7, [1, 1, 1, 0, 0, 1, 1]]
    options, rows = {
        "fast": ({}, [[(i + k) % 4 in (2, 3) for i in range(7)] for k in range(4)]),
        "all at once": ({"passes": 1, "masked": 1}, [[True] * 7]),
        "the user's own": ({"plan": lambda words, rng: own}, own),
    }[plan]
    results = exact(folder, **options).score(
        ["Yes", "Close the file ."], [translation] * 2, pretokenized=True
    )
    expected = slow_scores(folder, "Close the file .", translation.split(), rows)
    assert numbers(results[1:]) == pytest.approx(expected, rel=1e-4)


def test_a_result_depends_on_neither_neighbours_nor_order(model):
    pairs = list(zip(SOURCES, TRANSLATIONS, strict=True))
    alone = [model.score([source], [translation])[0] for source, translation in pairs]
    crowd = model.score(SOURCES[::-1] * 35, TRANSLATIONS[::-1] * 35)
    assert [each.id for each in crowd] == list(range(1, 141))
    assert numbers(crowd) == pytest.approx(numbers(alone[::-1] * 35), rel=1e-4)


@pytest.mark.parametrize("pretokenized", [False, True])
def test_awkward_text_keeps_its_words_and_offsets(model, pretokenized):
    texts = [
        "a [MASK] </s> <mask> [SEP]",
        "保存文件。",
        "👩‍👩‍👧 o\u0308\u200bx \u200b",
        "a\u2028b\ud800",
    ]
    for text, result in zip(
        texts, model.score(texts, texts, pretokenized=pretokenized), strict=True
    ):
        assert [word.text for word in result.words] == split_words(text, pretokenized)
        assert all(text[word.start : word.end] == word.text for word in result.words)
        assert result.issues or all(0 < number < 1 for number in numbers([result]))


def test_an_empty_translation_scores_zero(model):
    results = model.score(["Save it.", "", "Save it.", "Save it."], ["", "", " \u200b", "<b></b>"])
    assert [(each.score, each.words) for each in results] == [(0, [])] * 4
    assert model.score([], []) == []


def test_markup_for_a_source_of_markup_is_right(model):
    assert model.score(["<br/>{0}"], ["<br/>{0}"])[0].score == 1


def test_a_long_pair_scores_as_its_windows_do(model):
    source, translation = "Save the file now . " * 30, "Speichern Sie die Xylofone . " * 30
    encoder = model.scorer.encoders[0]
    windows = split_into_windows(encoder.encode(Segment(source, translation)), encoder.layout)
    assert len(windows) > 2
    streams = iter(translation.split()), iter(source.split())
    translations, sources = (
        [" ".join(islice(words, sum(pieces < 0))) for pieces in side]
        for words, side in zip(streams, zip(*windows, strict=True), strict=True)
    )
    parts = model.score(sources, translations)
    _, whole, _ = model.score(["a", source, "b"], ["c", translation, "d"])
    for field in ("words", "source_words"):
        expected = [word.score for part in parts for word in getattr(part, field)]
        assert [word.score for word in getattr(whole, field)] == pytest.approx(expected, rel=1e-4)
    assert len(whole.words) == 150 and len(whole.gaps) in (0, 151)
    assert min(each.score for each in parts) <= whole.score <= max(each.score for each in parts)


def test_one_long_side_loses_no_word(model):
    long = "Datei " * 300
    results = model.score([long, "Save", long], ["Ja", long, ""])
    assert [len(each.words) for each in results] == [1, 300, 0]
    assert all(0 <= number <= 1 for number in numbers(results))


def test_an_endless_stream_is_scored_as_it_comes(model):
    stream = model.assess(Segment("Yes", "Ja", number) for number in count())
    assert [each.id for each in islice(stream, 3)] == [0, 1, 2]


def test_mc_dropout_repeats_with_its_seed_and_leaves_the_global_generator_alone(tiny_bert):
    def scores(**options):
        model = exact(tiny_bert, **options)
        torch.rand(1)
        before = torch.get_rng_state()
        results = numbers(model.score(SOURCES, TRANSLATIONS))
        assert torch.get_rng_state().equal(before)
        return results

    first = scores(mc_dropout=True)
    assert first == scores(mc_dropout=True)
    assert first != scores(mc_dropout=True, seed=1)
    assert first != scores()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"passes": 3, "masked": 4}, "masked in 4 of 3 passes"),
        ({"scoring": "paper", "passes": 5}, "masked in 6 of 5 passes"),
        ({"passes": 4, "masked": 0}, "masked in 0 of 4"),
        ({"passes": 10**9, "masked": 1}, "<= 1000"),
        ({"passes": 4}, "needs both"),
        ({"scoring": "quick"}, "fast, thorough, paper"),
        ({"seed": -1}, "seed"),
        ({"seed": 2**64}, "seed"),
        ({"plan": lambda words, rng: np.zeros((2, words))}, "hide every word"),
    ],
)
def test_impossible_settings_are_refused(tiny_bert, options, message):
    with pytest.raises(ConfigError, match=message):
        load(tiny_bert, **options).score(["Yes"], ["Ja"])


@pytest.mark.parametrize(
    ("sources", "translations", "message"),
    [
        ("Yes", "Ja!", "must be a list"),
        (["Yes", "No"], ["Ja"], "2 sources, but 1 translations"),
        (["Yes", "No"], ["Ja", math.nan], "segment 2: expected text"),
        (["x" * (MAX_CHARACTERS + 1)], ["Ja"], "segment 1: over the limit of 50,000"),
    ],
)
def test_unusable_text_is_refused(tiny_bert, sources, translations, message):
    with pytest.raises(InputError, match=message):
        load(tiny_bert).score(sources, translations)


def test_a_model_that_gives_nan_says_so(tiny_bert):
    model = load(tiny_bert)
    model.scorer.model.transformer.get_output_embeddings().bias.data.fill_(math.nan)
    with pytest.raises(ModelError, match="NaN"):
        model.score(["Yes"], ["Ja"])


def test_a_glass_box_model_uses_its_features_and_names_those_it_lacks(random_estimator):
    model = exact(random_estimator(features=["tp", "sent_std"]))
    features = [{"tp": 0, "sent_std": 1}, {"sent_std": 1, "tp": np.float32(2), "other": 9}]
    first, second = model.score(["Yes"] * 2, ["Ja"] * 2, features=features)
    assert first.score != second.score
    assert first.score == pytest.approx(1 - first.predictions["hter"])
    for lacking in (None, [{"tp": 0}], [{"tp": 0, "sent_std": None}]):
        with pytest.raises(InputError, match="needs the glass-box features tp, sent_std"):
            model.score(["Yes"], ["Ja"], features=lacking)


@pytest.mark.parametrize("heads", [["sentence"], ["words"], ["gaps"], ["source"], ["iob"]])
def test_any_single_head_scores_short_long_and_empty_text(random_estimator, heads):
    model = exact(random_estimator(heads, "da"))
    *results, empty = model.score(["Save it", "file " * 200, "Yes"], ["Ja", "Datei " * 200, ""])
    assert all(0 < each.score < 1 for each in results)
    assert empty.score == 0 == model.score(["Yes"], [""])[0].score


@pytest.mark.weights
@pytest.mark.data
def test_stock_mbert_gives_what_the_authors_program_gives(selfqe, data_dir, tmp_path):
    text = (data_dir / "expected/mbert-all-masked-wmt19-en-de-dev.jsonl").read_text()
    expected = list(map(json.loads, text.splitlines()))
    with tarfile.open(data_dir / "wmt19/task1_en-de_traindev.tar.gz") as archive:
        for side in ("src", "mt"):
            lines = islice(archive.extractfile(f"dev/dev.{side}"), len(expected))
            (tmp_path / side).write_bytes(b"".join(lines))
    flags = "-s src -t mt --pretokenized --passes 1 --masked 1 --precision fp32"
    results = selfqe("score", "google-bert/bert-base-multilingual-cased", *flags.split())
    words, sentences = [], []
    for ours, theirs in zip(results.json_lines(), expected, strict=True):
        both = zip(ours["words"], theirs["word_nll"], strict=True)
        words += [abs(-math.log(word["score"]) - surprisal) for word, surprisal in both]
        sentences.append(abs(ours["score"] - theirs["mean_probability"]))
    print(f"largest differences: word {max(words):.2g}, sentence {max(sentences):.2g}")
    assert max(words) < 1e-3 and max(sentences) < 1e-5
