import pytest
import torch

from selfqe.errors import ConfigError, InputError

SOURCES = ["open the file now .", "save", "close a window", "the files", "a file opens a window ."]


def translate_alone(translator, source, **options):
    inputs = translator.tokenizer(translator.prefix + source, return_tensors="pt")
    most = min(3 * inputs.input_ids.shape[1] + 16 + len(options), translator.max_tokens - 1)
    output = translator.model.generate(**inputs, max_new_tokens=most, **options)
    return translator.tokenizer.decode(output[0], skip_special_tokens=True).strip()


@pytest.mark.parametrize("batch_tokens", [1, 16, 2048])
def test_batches_give_each_source_its_own_translation(tiny_translator, batch_tokens):
    translator = tiny_translator(prefix="now ", batch_tokens=batch_tokens)
    expected = [translate_alone(translator, source) for source in SOURCES]
    assert len(set(expected)) > 2
    assert translator.translate(SOURCES) == expected


def test_a_multilingual_model_is_told_both_languages(tiny_translator):
    translator = tiny_translator("nllb", source_language="deu_Latn", target_language="eng_Latn")
    german, english = translator.tokenizer.convert_tokens_to_ids(["deu_Latn", "eng_Latn"])
    assert translator.encode_sources(["a"])[0][0] == german
    expected = [translate_alone(translator, s, forced_bos_token_id=english) for s in SOURCES]
    assert any(expected)
    assert translator.translate(SOURCES) == expected


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("nllb", {"target_language": None}, "needs a source language and a target language"),
        ("nllb", {"target_language": "de"}, "no language code 'de'"),
    ],
)
def test_wrong_language_codes_are_refused(tiny_translator, family, options, message):
    with pytest.raises(ConfigError, match=message):
        tiny_translator(family, **options)


def test_a_model_without_language_codes_says_that_it_ignores_them(tiny_translator, caplog):
    translator = tiny_translator(target_language="de")
    assert "takes no language codes" in caplog.text
    assert translator.translate(SOURCES) == tiny_translator().translate(SOURCES)


def test_nothing_and_blanks(tiny_translator):
    translator = tiny_translator()
    assert translator.translate([]) == []
    assert translator.translate(["", " "]) == ["", ""]


def test_a_long_source_is_refused_not_cut(tiny_translator):
    with pytest.raises(InputError, match=r"the source .+ has 25 tokens, .* takes 24"):
        tiny_translator().translate(["file " * 23, "file " * 24])


def test_translations_that_never_end_are_reported(tiny_translator, caplog):
    translator = tiny_translator()
    translator.model.generation_config.suppress_tokens = [translator.tokenizer.eos_token_id]
    translator.translate(SOURCES)
    assert "did not end 5 of 5 translations" in caplog.text


def test_dropout_leaves_no_trace(tiny_translator):
    translator = tiny_translator()
    state = torch.get_rng_state()
    with translator.dropout(seed=1):
        translator.translate(SOURCES)
    assert not translator.model.training
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.weights
def test_t5_translates(t5_small):
    sources = ["The house is wonderful, and the garden is very large.", "Thank you."]
    translations = t5_small.translate(sources)
    assert translations == [translate_alone(t5_small, source) for source in sources]
    assert "Garten" in translations[0]
