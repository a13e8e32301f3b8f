import math

import pytest
import torch

from selfqe.encoding.packing import pack
from selfqe.errors import ModelError
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.estimator import Estimator
from selfqe.models.heads import HeadsConfig, Standardiser
from selfqe.segments import Segment

SEGMENTS = [Segment("Save the file", "Datei speichern"), Segment("Yes", ""), Segment("", "Xylofon")]
FEATURES = torch.tensor([[0.5], [-1.0], [2.0]])
SIZES = {"sentence": 3, "words": 3, "iob": 3, "gaps": 6, "source": 4}


def estimator_of(folder, tagger="words", **options):
    torch.manual_seed(0)
    config = HeadsConfig(["sentence", tagger, "gaps", "source"], "hter", ["tp"], 8, **options)
    model = Estimator.on_encoder(folder, config).eval()
    for parameter in model.heads.parameters():  # some start at zero, which would hide their inputs
        torch.nn.init.normal_(parameter, std=0.3)
    return model


@pytest.fixture(scope="module")
def packed(tiny_bert):
    encoder = load_pair_encoder(tiny_bert)
    return lambda segments=SEGMENTS, fill=False: pack(
        list(map(encoder.encode, segments)), encoder.layout, fill=fill
    )


@pytest.mark.parametrize("tagger", ["words", "iob"])
@pytest.mark.parametrize("fill", [False, True])
def test_a_batch_gives_what_its_pairs_give_alone(tiny_bert, packed, tagger, fill):
    model = estimator_of(tiny_bert, tagger, bottleneck_size=4)
    together = model.predict(packed(fill=fill), FEATURES)
    alone = [model.predict(packed([each]), FEATURES[[i]]) for i, each in enumerate(SEGMENTS)]
    assert together.keys() == {"sentence", "words", tagger, "gaps", "source"}
    for head, values in together.items():
        assert len(values) == SIZES[head]
        torch.testing.assert_close(values, torch.cat([each[head] for each in alone]))


def test_a_gap_is_judged_by_the_words_on_both_sides(tiny_bert, packed):
    model, batch = estimator_of(tiny_bert), packed([Segment("a", "die Datei")])
    hidden = model.encode(batch.tokens)  # [CLS] die Datei [SEP] ...
    sides = torch.cat([hidden[[0, 1, 2]], hidden[[1, 2, 0]]], dim=1)
    expected = model.heads.taggers["gaps"](sides).squeeze(1)
    torch.testing.assert_close(model(batch, FEATURES[:1])["gaps"], expected)


def test_unknown_labels_add_no_loss_and_bad_tags_are_weighted(tiny_bert):
    outputs = {"words": torch.zeros(3), "sentence": torch.tensor([0.5, 9.0])}
    labels = {"words": torch.tensor([0, 1, math.nan]), "sentence": torch.tensor([1, math.nan])}
    losses = estimator_of(tiny_bert).losses(outputs, labels, torch.tensor([2, 1]), 3.0)
    assert losses["words"].item() == pytest.approx((1 + 3) * math.log(2))
    assert losses["sentence"].item() == pytest.approx(0.25)


def test_a_row_without_word_labels_adds_nothing_to_the_iob_loss(tiny_bert, packed):
    model = estimator_of(tiny_bert, "iob")

    def loss(segments, tags):
        batch = packed(segments)
        outputs = {"iob": model(batch, FEATURES[: len(segments)])["iob"]}
        return model.losses(outputs, {"iob": torch.tensor(tags)}, batch.translation.counts, 1)[
            "iob"
        ]

    torch.testing.assert_close(loss(SEGMENTS, [0, 1, math.nan]), loss(SEGMENTS[:1], [0.0, 1.0]))
    assert loss(SEGMENTS, [math.nan] * 3) == 0 < loss(SEGMENTS, [0.0] * 3)


class MaxPooling(torch.nn.Module):
    def __init__(self, width, features):
        super().__init__()
        self.output = torch.nn.Linear(width + features, 1)

    def forward(self, vectors, mask, features):
        pooled = vectors.masked_fill(~mask[..., None], -torch.inf).amax(dim=1)
        return self.output(torch.cat([pooled, features], dim=1)).squeeze(1)


def test_a_sentence_head_of_ones_own_is_saved_and_needs_its_class_again(
    tiny_bert, packed, tmp_path
):
    config = HeadsConfig(["sentence", "words"], "hter", ["tp"])
    model = Estimator.on_encoder(tiny_bert, config, sentence_head=MaxPooling).eval()
    model.heads.start_at({"words": 0.1})
    scores = model(packed(fill=True), FEATURES)["sentence"]
    for index, segment in enumerate(SEGMENTS):
        pooled = model.encode(packed([segment]).tokens).amax(dim=0)
        expected = model.heads.sentence.output(torch.cat([pooled, FEATURES[index]]))
        torch.testing.assert_close(scores[index], expected[0])
    model.save(tmp_path)
    loaded = Estimator.load(tmp_path, model.config, torch.float32, MaxPooling).eval()
    torch.testing.assert_close(loaded(packed(), FEATURES)["sentence"], scores)
    with pytest.raises(ModelError, match="sentence_head=MyHead"):
        Estimator.load(tmp_path, model.config, torch.float32)


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("tagger", ["words", "iob"])
def test_every_weight_learns_except_a_frozen_encoders(tiny_bert, packed, tagger, frozen):
    model, batch = estimator_of(tiny_bert, tagger), packed()
    labels = {head: torch.zeros(size) for head, size in SIZES.items()}
    losses = model.losses(model(batch, FEATURES, frozen), labels, batch.translation.counts, 1.0)
    sum(losses.values()).backward()
    for name, parameter in model.named_parameters():
        assert (parameter.grad is None) == (frozen and name.startswith("transformer")), name


def test_weights_and_training_statistics_survive_saving(tiny_bert, packed, tmp_path):
    model = estimator_of(tiny_bert)
    model.heads.features.fit(FEATURES)
    model.heads.labels.fit(torch.tensor([[0.1], [0.5]]), sign=-1)
    model.save(tmp_path)
    loaded = Estimator.load(tmp_path, model.config, torch.float32).eval()
    torch.testing.assert_close(*(each.predict(packed(), FEATURES) for each in (model, loaded)))


def test_a_constant_feature_does_not_divide_by_zero():
    standardiser, values = Standardiser(2), torch.tensor([[1.0, 7.0], [3.0, 7.0]])
    standardiser.fit(values)
    assert standardiser(values).tolist() == [[-1, 0], [1, 0]]
    assert standardiser.undo(standardiser(values)).equal(values)
