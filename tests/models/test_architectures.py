"""Each kind of encoder against the stock model's own output."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from model_batches import SEGMENTS, loss_and_gradients, masked_batch, packed_batch
from support import SAMPLE
from transformers import AutoModel, AutoModelForMaskedLM, BartConfig

import selfqe
from selfqe.encoding.pieces import piece_ids
from selfqe.errors import ConfigError, ModelError
from selfqe.models.architectures import PACKED_FAMILIES, PADDED_FAMILIES
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.estimator import Estimator
from selfqe.models.heads import HeadsConfig
from selfqe.models.masked_lm import MaskedLM
from selfqe.segments import Segment

KNOWN = [*PACKED_FAMILIES, *PADDED_FAMILIES]
MAIN = ["distilbert", "electra", "deberta-v2", "modernbert"]
HEADS = HeadsConfig(["sentence", "words"], "hter", hidden_size=8)


def alone(tokens):
    """Each sequence as the stock model's input, with no neighbour and no padding."""
    for start, end in pairwise(tokens.boundaries[: len(SEGMENTS) + 1].tolist()):
        inputs = {"input_ids": tokens.ids[None, start:end]}
        yield inputs | (
            {"token_type_ids": tokens.types[None, start:end]} if tokens.types.any() else {}
        )


@pytest.mark.parametrize(
    ("family", "options"),
    [*((family, {}) for family in (*KNOWN, "convbert")), ("deberta-v2", {"legacy": False})],
)
def test_a_masked_lm_has_the_stock_loss_and_gradients(tiny, family, options):
    folder = tiny(family, **options)
    batch = masked_batch(load_pair_encoder(folder), fill=True)
    model = MaskedLM.load(folder)
    assert model.packed == (family in PACKED_FAMILIES)
    loss, gradients = loss_and_gradients(model, batch)

    stock = AutoModelForMaskedLM.from_pretrained(folder, attn_implementation="eager")
    logits = torch.cat([stock(**inputs).logits[0] for inputs in alone(batch.tokens)])
    stock_loss = torch.nn.functional.cross_entropy(logits[batch.places], batch.labels)
    stock_loss.backward()
    assert loss == pytest.approx(stock_loss.item(), abs=1e-5)
    expected = torch.cat([each.grad.flatten() for each in stock.parameters()])
    torch.testing.assert_close(gradients, expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("family", [*MAIN, "mpnet", "convbert"])
def test_an_estimator_has_the_stock_vectors_and_survives_saving(tiny, family, tmp_path):
    folder = tiny(family, head=False)
    encoder = load_pair_encoder(folder)
    model, batch = Estimator.on_encoder(folder, HEADS).eval(), packed_batch(encoder)
    stock = AutoModel.from_pretrained(folder)
    expected = torch.cat([stock(**inputs).last_hidden_state[0] for inputs in alone(batch.tokens)])
    torch.testing.assert_close(model.encode(batch.tokens), expected, atol=1e-5, rtol=1e-4)

    features = torch.empty(len(SEGMENTS), 0)
    sum(each.sum() for each in model(batch, features).values()).backward()
    assert all(each.grad is not None for each in model.parameters())  # or DDP would fail
    model.save(tmp_path, encoder.tokenizer)
    loaded = Estimator.load(tmp_path, HEADS, torch.float32).eval()
    again = packed_batch(load_pair_encoder(tmp_path))
    torch.testing.assert_close(loaded.predict(again, features), model.predict(batch, features))


@pytest.mark.parametrize("family", [*MAIN, "bert", "mpnet"])
def test_a_model_with_fewer_layers_is_a_smaller_stock_one(tiny, family, tmp_path):
    batch = packed_batch(load_pair_encoder(tiny(family)))
    model = Estimator.on_encoder(tiny(family), HEADS).eval()
    whole, size = model.encode(batch.tokens), model.transformer.num_parameters()
    model.keep_layers(1)
    model.save(tmp_path)
    stock, report = AutoModel.from_pretrained(tmp_path, output_loading_info=True)
    assert all(name.startswith("pooler") for name in report["missing_keys"])
    assert not report["unexpected_keys"] and model.transformer.num_parameters() < size
    expected = torch.cat([stock(**inputs).last_hidden_state[0] for inputs in alone(batch.tokens)])
    torch.testing.assert_close(model.encode(batch.tokens), expected, atol=1e-5, rtol=1e-4)
    assert not torch.allclose(expected, whole, atol=1e-3)


@pytest.mark.parametrize(("family", "count"), [("bert", 0), ("bert", 50), ("albert", 1)])
def test_layers_that_cannot_be_dropped_are_refused(tiny, family, count):
    with pytest.raises(ConfigError, match="layers"):
        Estimator.on_encoder(tiny(family), HEADS).keep_layers(count)


@pytest.mark.parametrize("family", MAIN)
def test_pairs_are_laid_out_as_the_tokenizer_does(tiny, family):
    encoder = load_pair_encoder(tiny(family))
    translation, source = " Löschen Sie die (alte) Datei, Xylofone.", " Delete the file!"
    tokens = packed_batch(encoder, [Segment(source, translation)]).tokens
    stock = encoder.tokenizer(translation, source)
    assert tokens.ids.tolist() == stock.input_ids
    if family == "electra":
        assert tokens.types.tolist() == stock.token_type_ids
    literal = piece_ids(encoder.encode_text(encoder.tokenizer.mask_token, pretokenized=True))
    assert encoder.layout.mask_id not in literal
    words = encoder.whole_words()
    assert words[piece_ids(encoder.encode_text("für", False))[0]] == "für"


@pytest.mark.parametrize("family", [*MAIN, "mpnet", "roberta"])
def test_a_segment_longer_than_the_positions_is_scored_in_windows(tiny, family):
    model = selfqe.load(tiny(family), device="cpu", precision="fp32")
    for words in (88, 89, 90, 91, 92, 93, 300):  # around the 96 positions
        (result,) = model.score(["the"], ["die " * words])
        assert len(result.words) == words


@pytest.mark.parametrize("family", MAIN)
def test_dropout_can_be_set_and_is_saved(tiny, family, tmp_path):
    batch = masked_batch(load_pair_encoder(tiny(family)))
    without = MaskedLM.load(tiny(family), dropout=0).train()
    assert torch.equal(without(batch), without(batch))
    MaskedLM.load(tiny(family), dropout=0.3).save(tmp_path)
    loaded = MaskedLM.load(tmp_path)
    torch.testing.assert_close(loaded(batch), without(batch))
    assert {each.p for each in loaded.modules() if isinstance(each, torch.nn.Dropout)} == {0.3}
    assert not torch.equal(loaded.train()(batch), loaded(batch))


@pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="needs AVX2")
@pytest.mark.parametrize("family", KNOWN)
def test_int8_follows_fp32(tiny, family):
    texts = [(SAMPLE / name).read_text("utf-8").splitlines()[:20] for name in ("dev.src", "dev.mt")]
    models = (selfqe.load(tiny(family), precision=name, device="cpu") for name in ("fp32", "int8"))
    scores = [
        [word.score for each in model.score(*texts) for word in each.words] for model in models
    ]
    assert scores[0] != scores[1]
    assert np.corrcoef(scores)[0, 1] > 0.98


def test_what_cannot_work_is_refused(tiny, tmp_path):
    with pytest.raises(ConfigError, match="int8 is not available for convbert"):
        selfqe.load(tiny("convbert"), precision="int8", device="cpu")
    with pytest.raises(ModelError, match="head of mobilebert; try method=estimator"):
        MaskedLM.load(tiny("mobilebert", embedding_size=8, intra_bottleneck_size=8))
    BartConfig().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="bart decoder"):
        load_pair_encoder(tmp_path)


def test_casting_leaves_rotary_frequencies_exact(tiny):
    model = MaskedLM.load(tiny("modernbert"))
    model.cast(torch.bfloat16)
    assert {each.dtype for each in model.parameters()} == {torch.bfloat16}
    assert {each.dtype for each in model.buffers()} == {torch.float32}
