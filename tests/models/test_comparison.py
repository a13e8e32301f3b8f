import math

import numpy as np
import pytest
import torch
from support import save_untrained_adapter

from selfqe import Segment, load
from selfqe.encoding.packing import pack, to_device
from selfqe.encoding.pieces import Layout, Pair
from selfqe.encoding.words import split_words
from selfqe.models.comparison import compare
from selfqe.models.heads import TAG_HEADS, Heads, HeadsConfig

LAYOUT = Layout(*(np.array([x], np.int32) for x in (1, 2, 2)), 3, 1, 0, 512)
SIZES = [(3, 2), (0, 4), (1, 0), (0, 0), (7, 1)]  # words of the translation and of the source
SWITCHES = {"compares_sides": True, "worst_tags": True}


def batch(sizes, fill=False):
    pairs = [Pair(*(np.full(count, ~5, np.int32) for count in each)) for each in sizes]
    return pack(pairs, LAYOUT, fill=fill)


def test_a_word_gets_its_direction_and_its_product_with_the_closest_words():
    words = torch.tensor([[2.0, 0, 0, 0], [0, 0, 0, 5]])
    source = torch.tensor([[3.0, 4, 0, 0], [1, 0, 3**0.5, 0]])  # cosines of 0.6 and 0.5, and of 0
    of_words, of_source = compare(words, source, batch([(2, 2)]))

    def share(lead):
        return 1 / (1 + math.exp(-20 * lead))

    def row(direction, product):
        return [*direction, 200 * product - 36, -36, -36, -36]

    first = share(0.1) * 0.6 + share(-0.1) * 0.5
    expected = [row([1, 0, 0, 0], first), row([0, 0, 0, 1], 0)]
    torch.testing.assert_close(of_words, torch.tensor(expected))
    expected = [
        row([0.6, 0.8, 0, 0], 0.6 * share(0.6)),
        row([0.5, 0, 0.75**0.5, 0], 0.5 * share(0.5)),
    ]
    torch.testing.assert_close(of_source, torch.tensor(expected))


def test_a_word_that_is_unlike_every_other_does_not_choose_the_padding():
    words, source = torch.tensor([[1.0], [1]]), torch.tensor([[-1.0], [1], [1]])
    of_words, _ = compare(words, source, batch([(1, 1), (1, 2)]))
    torch.testing.assert_close(of_words[:, 1], 200 * (torch.tensor([-1.0, 1]) - 0.72))


@pytest.mark.parametrize("fill", [False, True])
def test_a_batch_gives_what_its_pairs_give_alone_and_finite_gradients(fill):
    torch.manual_seed(0)
    heads = Heads(8, HeadsConfig(["sentence", *TAG_HEADS], hidden_size=4, **SWITCHES)).eval()
    for parameter in heads.parameters():
        torch.nn.init.normal_(parameter, std=0.02)
    packed = batch(SIZES, fill)
    hidden = torch.randn(len(packed.tokens.ids), 8, requires_grad=True)
    together = heads(hidden, packed, torch.empty(len(SIZES), 0))
    parts = hidden.split(packed.tokens.boundaries.diff().tolist())
    alone = [heads(parts[at], batch([x]), torch.empty(1, 0)) for at, x in enumerate(SIZES)]
    for head, values in together.items():
        expected = torch.cat([each[head] for each in alone])
        torch.testing.assert_close(values, expected, atol=1e-4, rtol=1e-4)
    sum(values.sum() for values in together.values()).backward()
    assert hidden.grad.isfinite().all() and hidden.grad.any()


def test_the_heads_never_read_a_value_back_from_their_device():
    """On the meta device tensors have no values, so whatever would wait for a GPU fails."""
    meta = torch.device("meta")
    heads = Heads(8, HeadsConfig(["sentence", *TAG_HEADS], **SWITCHES)).to(meta)
    packed = to_device(batch(SIZES, fill=True), meta)
    outputs = heads(torch.empty(512, 8, device=meta), packed, torch.empty(5, 0, device=meta))
    sizes = {head: len(values) for head, values in outputs.items()}
    assert sizes == {"words": 11, "gaps": 16, "source": 7, "sentence": 5}


def test_odd_and_long_texts_score_the_same_in_any_company(tiny_bert, tmp_path):
    switches = SWITCHES | {"running_text": True, "checks_language": True}
    model = load(save_untrained_adapter(tmp_path, tiny_bert, **switches), precision="fp32")
    texts = ["", "Datei", "<b>", "文\ud800件 a\udfff", "保存(&S)", "保存文件 die Datei. " * 60]
    segments = [Segment(a, b, language="de") for a in texts for b in texts]
    for segment, together in zip(segments, model.scorer.predict(segments), strict=True):
        [alone] = model.scorer.predict([segment])
        assert together.score == pytest.approx(alone.score, abs=1e-4)
        words, source = (len(split_words(x)) for x in (segment.translation, segment.source))
        for head, size in zip(TAG_HEADS, (words, words + 1, source), strict=True):
            assert len(together.tags[head]) == size
            np.testing.assert_allclose(together.tags[head], alone.tags[head], atol=1e-3)
