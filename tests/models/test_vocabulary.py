"""A new masked-LM head, and a vocabulary that is cut to a corpus's pieces."""

import numpy as np
import pytest
import torch
from model_batches import SEGMENTS, masked_batch, packed_batch, train_a_little
from transformers import AutoModel, AutoModelForMaskedLM

import selfqe
from selfqe.errors import ModelError
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.masked_lm import MaskedLM
from selfqe.segments import Segment

UNSEEN = [Segment("Open the folder", "Öffnen Sie den Ordner und die Datei")]


def corpus_ids(folder):
    return packed_batch(load_pair_encoder(folder)).tokens.ids.numpy()


def test_a_new_head_starts_from_the_embeddings_and_the_frequencies(tiny):
    folder = tiny("bert", head=False)
    counts, batch = np.bincount(corpus_ids(folder)), masked_batch(load_pair_encoder(folder))
    model = MaskedLM.for_training(folder, piece_counts=lambda: counts)
    assert model.head_is_new and not MaskedLM.for_training(tiny("bert")).head_is_new
    vectors = torch.nn.functional.layer_norm(model.encode(batch.tokens)[batch.places], [16])
    embeddings = AutoModel.from_pretrained(folder).get_input_embeddings().weight
    likeness = vectors @ embeddings.T / embeddings.norm(dim=1).mean()
    priors = (model.logits(batch) - likeness).mean(dim=0).exp().detach().numpy()
    seen = np.flatnonzero(counts)
    assert priors[seen] / priors[seen].sum() == pytest.approx(counts[seen] / counts.sum(), rel=0.05)
    assert 0 < np.delete(priors, seen).max() < priors[seen].min()


def test_an_encoder_without_a_head_does_not_score(tiny):
    with pytest.raises(ModelError, match="masked-LM head"):
        selfqe.load(tiny("bert", head=False))


@pytest.mark.parametrize("family", ["bert", "electra", "deberta-v2", "modernbert"])
def test_the_head_alone_learns_while_the_encoder_is_frozen(tiny, family):
    folder = tiny(family, head=False)
    model = MaskedLM.for_training(folder, piece_counts=lambda: np.bincount(corpus_ids(folder)))
    model(masked_batch(load_pair_encoder(folder)), frozen=True).sum().backward()
    learning = {each for each in model.parameters() if each.grad is not None}
    assert learning == set(model.head_parameters()) != set()


def test_a_cut_model_trains_as_if_the_other_pieces_were_impossible(tiny):
    folder = tiny("bert")
    batch = masked_batch(load_pair_encoder(folder), fill=True)
    whole, cut = MaskedLM.load(folder), MaskedLM.for_training(folder)
    cut.cut_vocabulary(corpus_ids(folder))
    possible = cut.logits(batch)[0].isfinite()
    assert possible.sum() < 60 and max(len(each) for each in cut.state_dict().values()) <= 96
    logits = whole.logits(batch).masked_fill(~possible, -torch.inf)
    expected = torch.nn.functional.cross_entropy(logits, batch.labels, reduction="none")
    torch.testing.assert_close(cut(batch), expected)
    with torch.no_grad():
        torch.testing.assert_close(cut(batch), expected)
    with pytest.raises(IndexError):
        cut(masked_batch(load_pair_encoder(folder), UNSEEN))


@torch.no_grad()
def test_an_unseen_piece_competes_with_the_kept_ones(tiny):
    folder = tiny("bert")
    batch = masked_batch(load_pair_encoder(folder), UNSEEN)
    whole, cut = MaskedLM.load(folder), MaskedLM.for_training(folder)
    cut.cut_vocabulary(corpus_ids(folder))
    possible = cut.logits(batch).isfinite()
    assert not possible[0, batch.labels].all()
    possible[torch.arange(len(possible)), batch.labels] = True
    logits = whole.logits(batch).masked_fill(~possible, -torch.inf)
    expected = torch.nn.functional.cross_entropy(logits, batch.labels, reduction="none")
    torch.testing.assert_close(cut(batch), expected)


@pytest.mark.parametrize(
    "family", ["bert", "xlm-roberta", "distilbert", "deberta-v2", "modernbert", "rembert"]
)
def test_a_trained_cut_model_is_saved_whole_and_scores_the_same(tiny, family, tmp_path):
    folder = tiny(family, head=False)
    encoder, ids = load_pair_encoder(folder), corpus_ids(folder)
    model = MaskedLM.for_training(folder, piece_counts=lambda: np.bincount(ids))
    model.cut_vocabulary(ids)
    train_a_little(model, lambda: model(masked_batch(encoder)).sum())
    model.snapshot().save(tmp_path, encoder.tokenizer)
    with torch.no_grad():
        batch = masked_batch(encoder, SEGMENTS + UNSEEN)
        torch.testing.assert_close(MaskedLM.load(tmp_path)(batch), model.for_scoring()(batch))
    before, after = (
        auto_class.from_pretrained(path).get_input_embeddings().weight
        for auto_class, path in ((AutoModel, folder), (AutoModelForMaskedLM, tmp_path))
    )
    changed = set((before != after).any(dim=1).nonzero().flatten().tolist())
    assert len(changed) > 10 and changed <= {0, encoder.layout.mask_id, *ids.tolist()}
    (result,) = selfqe.load(tmp_path).score([UNSEEN[0].source], [UNSEEN[0].translation])
    assert all(0 < word.score < 1 for word in result.words)
