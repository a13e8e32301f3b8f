import copy
import json
import shutil

import numpy as np
import pytest
import torch
from model_batches import SEGMENTS, masked_batch, packed_batch, train_a_little

import selfqe
from selfqe.errors import ConfigError, ModelError
from selfqe.files import write_json
from selfqe.models.adapters import saved_factors
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.estimator import Estimator
from selfqe.models.folders import copy_model, weights_fingerprint
from selfqe.models.heads import HeadsConfig
from selfqe.models.masked_lm import MaskedLM
from selfqe.models.pretrained import Base

HEADS = HeadsConfig(["sentence", "words"], "hter", hidden_size=8)
TEXTS = ["Save the file."], ["Speichern Sie die Datei."]


def trained(base, cut=False, **options):
    encoder = load_pair_encoder(base)
    ids, batch = packed_batch(encoder).tokens.ids.numpy(), masked_batch(encoder)
    model = MaskedLM.for_training(base, piece_counts=lambda: np.bincount(ids))
    if cut:
        model.cut_vocabulary(ids)
    model.add_adapter(rank=2, **options)
    train_a_little(model, lambda: model(batch).sum())
    return model, batch


@pytest.mark.parametrize(
    ("family", "head", "cut"),
    [
        ("bert", True, False),
        ("bert", False, True),
        ("xlm-roberta", False, False),
        ("deberta-v2", False, False),
        ("modernbert", True, True),
        ("rembert", False, True),
    ],
)
def test_a_saved_adapter_is_merged_and_scores_as_it_trained(tiny, family, head, cut, tmp_path):
    model, batch = trained(tiny(family, head=head), cut, dropout=0.1)
    model.snapshot().save(tmp_path, load_pair_encoder(model.name).tokenizer)
    names = {path.name for path in tmp_path.iterdir()} - {"pieces.json"}
    assert names == {"adapter.json", "adapter.safetensors", "config.json"}
    with torch.no_grad():
        before, loaded = model(batch), MaskedLM.load(tmp_path)
        assert not any("lora" in name for name in loaded.state_dict())
        torch.testing.assert_close(loaded(batch), before, atol=0.02, rtol=0)
        validated = model.for_scoring()
        torch.testing.assert_close(loaded(batch), validated(batch))
        validated.cast(torch.bfloat16)
        assert torch.equal(model(batch), before)


def test_only_the_chosen_layers_and_the_head_train_and_are_checkpointed(tiny):
    model, batch = trained(tiny("bert"), target_modules=["query", "value"], first_layer=1)
    state = model.state_dict()
    adapted = {name.partition("layer.")[2] for name in state if ".bert." in name}
    assert adapted == {
        f"1.attention.self.{layer}.lora_{factor}.default.weight"
        for layer in ("query", "value")
        for factor in "AB"
    }
    resumed = MaskedLM.for_training(tiny("bert"))
    resumed.add_adapter(rank=2, target_modules=["query", "value"], first_layer=1)
    assert not torch.equal(resumed(batch), model(batch))
    copy.deepcopy(resumed).load_state_dict(state)
    resumed.load_state_dict(state)
    assert torch.equal(resumed(batch), model(batch))


def test_an_estimator_on_an_adapter_with_an_adapter_of_its_own(tiny, tmp_path):
    first, batch = trained(tiny("bert"))
    first.save(tmp_path / "first")
    model = Estimator.on_encoder(tmp_path / "first", HEADS).eval()
    torch.testing.assert_close(model.encode(batch.tokens), first.for_scoring().encode(batch.tokens))
    model.add_adapter(rank=3, first_layer=1)
    inputs = packed_batch(load_pair_encoder(tmp_path / "first")), torch.empty(len(SEGMENTS), 0)
    train_a_little(model, lambda: model(*inputs)["words"].square().sum())
    model.save(tmp_path / "second")
    shutil.rmtree(tmp_path / "first")
    validated = model.for_scoring()
    assert max(map(len, validated.parameters())) <= 96  # the embeddings are shared, not copied
    with torch.no_grad():
        loaded = Estimator.load(tmp_path / "second", HEADS, torch.float32).eval()
        torch.testing.assert_close(loaded(*inputs), validated(*inputs))
        torch.testing.assert_close(loaded(*inputs), model(*inputs), atol=0.02, rtol=0)


def test_an_adapter_may_name_another_as_its_base(ready_made, tmp_path):
    """Earlier versions saved them so."""
    folder = shutil.copytree(ready_made, tmp_path / "twice")
    write_json(folder / "adapter.json", {"base": Base.of(ready_made)._asdict()})
    layer = "encoder.layer.0.output.dense"
    once, twice = (
        Estimator.on_encoder(each, HEADS).transformer.get_submodule(layer).weight
        for each in (ready_made, folder)
    )
    down, up = saved_factors(ready_made)[layer]
    torch.testing.assert_close(twice - once, up.float() @ down.float())


def test_an_adapter_with_the_same_settings_is_continued_on_its_own_base(tiny, tmp_path):
    first, batch = trained(tiny("bert", head=False), cut=True)
    first.save(tmp_path / "first")
    model = MaskedLM.for_training(tmp_path / "first")
    model.cut_vocabulary(packed_batch(load_pair_encoder(first.name)).tokens.ids.numpy())
    model.add_adapter(rank=2)
    assert not model.head_is_new
    torch.testing.assert_close(model(batch), first.for_scoring()(batch), atol=1e-4, rtol=0)
    train_a_little(model, lambda: model(batch).sum())
    model.save(tmp_path / "second")
    shutil.rmtree(tmp_path / "first")
    loaded = MaskedLM.load(tmp_path / "second")
    torch.testing.assert_close(loaded(batch), model.for_scoring()(batch), atol=1e-4, rtol=0)


@pytest.mark.parametrize("rank", [2, 3])
def test_an_adapter_loses_the_layers_that_its_encoder_does(tiny, rank, tmp_path):
    first, batch = trained(tiny("bert"))
    first.save(tmp_path / "first")
    model = MaskedLM.for_training(tmp_path / "first").eval()
    model.keep_layers(1)
    expected = model(batch)
    model.add_adapter(rank=rank)
    model.save(tmp_path / "second")
    assert all(".layer.0." in name for name in saved_factors(tmp_path / "second"))
    loaded = MaskedLM.load(tmp_path / "second")
    torch.testing.assert_close(loaded(batch), expected, atol=0.02, rtol=0)


def test_an_adapters_folder_can_be_copied_and_scored_in_int8(tiny, tmp_path):
    trained(tiny("bert"))[0].save(tmp_path / "a")
    copy_model(tmp_path / "a", tmp_path / "b")
    assert weights_fingerprint([tmp_path / "a"]) == weights_fingerprint([tmp_path / "b"])
    precision = "int8" if torch.cpu._is_avx2_supported() else "fp32"
    base, first, second = (
        selfqe.load(folder, precision=each, device="cpu").score(*TEXTS)[0].score
        for folder, each in (
            (tiny("bert"), "fp32"),
            (tmp_path / "a", "fp32"),
            (tmp_path / "b", precision),
        )
    )
    assert second == pytest.approx(first, rel=0.1) != base


def test_a_changed_or_missing_base_is_refused(tiny, tmp_path):
    base = shutil.copytree(tiny("bert"), tmp_path / "base")
    trained(base)[0].save(tmp_path / "adapter")
    shutil.copy(tiny("bert", head=False) / "model.safetensors", base)
    with pytest.raises(ModelError, match="has changed"):
        selfqe.load(tmp_path / "adapter")
    shutil.rmtree(base)
    with pytest.raises(ModelError, match="no longer at"):
        selfqe.load(tmp_path / "adapter")
    (tmp_path / "adapter" / "adapter.json").write_text("[")
    with pytest.raises(ModelError, match=r"adapter\.json"):
        selfqe.load(tmp_path / "adapter")


def test_a_base_from_the_hub_is_held_to_its_revision(tiny, tmp_path, monkeypatch):
    repository = tmp_path / "hub" / "models--someone--bert"
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(repository.parent))

    def publish(folder, commit):
        shutil.copytree(folder, repository / "snapshots" / commit)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)

    publish(tiny("bert"), "a" * 40)
    model, batch = trained("someone/bert")
    model.save(tmp_path / "adapter")
    base = json.loads((tmp_path / "adapter" / "adapter.json").read_text())["base"]
    assert (base["name"], base["revision"]) == ("someone/bert", "a" * 40)
    publish(tiny("electra"), "b" * 40)
    torch.testing.assert_close(
        MaskedLM.load(tmp_path / "adapter")(batch), model.for_scoring()(batch)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"target_modules": ["query", "vlaue"]},
            "no linear layer 'vlaue'.*dense, key, query, value",
        ),
        ({"first_layer": 2}, "no layer 2"),
        ({"rank": 0}, "rank >= 1"),
    ],
)
def test_impossible_adapters_are_refused(tiny, options, message):
    with pytest.raises(ConfigError, match=message):
        MaskedLM.for_training(tiny("bert")).add_adapter(**options)
