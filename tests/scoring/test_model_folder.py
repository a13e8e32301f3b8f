"""Saving and opening models: folders, ensembles and hub names."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from selfqe import load
from selfqe.errors import DownloadError, ModelError
from selfqe.files import read_json, write_json
from selfqe.models.folders import weights_fingerprint
from selfqe.models.masked_lm import MaskedLM
from selfqe.scoring.blend import Blend

STORED = Path(__file__).parents[1] / "stored"
PAIR = ["Save the file."], ["Speichern Sie die Datei."]

# Ends the process at the first attempt, so that no library can catch an error and carry on.
OFFLINE = """
import os, sys
sys.addaudithook(lambda name, _: name in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
"""


def result_of(name, **options):
    return load(name, precision="fp32", device="cpu", **options).score(*PAIR)[0]


def test_a_trained_models_folder_holds_no_pickle(masked_lm, estimator):
    for folder in (masked_lm, estimator):
        assert {file.suffix for file in folder.iterdir()} == {".json", ".safetensors", ".md"}
        assert len({file.stat().st_mode for file in folder.iterdir()}) == 1
        assert read_json(folder / "selfqe.json")["format_version"] == 4
    assert result_of(masked_lm.parent) == result_of(masked_lm)  # a job stands for its model


@pytest.mark.slow
def test_local_scoring_needs_no_network_or_training_library(masked_lm, tagger, tmp_path):
    """And, before selfqe has registered anything, the masked LM loads in plain transformers."""
    script = f"""{OFFLINE}
import transformers
filler = transformers.pipeline("fill-mask", sys.argv[1])
assert len(filler("Save the [MASK].")) == 5
from selfqe.cli.main import main
main(["score", *sys.argv[1:3], "-s", sys.argv[3], "-t", sys.argv[3]])
assert not {{"pytorch_lightning", "lightning_fabric", "hydra", "wandb"}} & sys.modules.keys()
"""
    (tmp_path / "text").write_text("Save the file.\n")
    command = [sys.executable, "-c", script, masked_lm, tagger, tmp_path / "text"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(json.loads(done.stdout)["words"]) == 4


def test_saving_a_plain_folder_leaves_its_pickles_and_checkpoints_behind(tiny_bert, tmp_path):
    plain = shutil.copytree(tiny_bert, tmp_path / "plain")
    (plain / "training_args.bin").touch()
    shutil.copytree(tiny_bert, plain / "checkpoint-1")
    model = load(plain)
    model.save(plain / "copy")
    added = {file.name for file in (plain / "copy").iterdir()} - {
        file.name for file in tiny_bert.iterdir()
    }
    assert added == {"selfqe.json", "README.md"}
    assert result_of(plain / "copy") == result_of(tiny_bert)
    with pytest.raises(ModelError, match="never overwritten"):
        model.save(plain / "copy")


def test_a_folder_from_before_safetensors_scores_but_is_not_copied(tiny_bert, tmp_path):
    old = shutil.copytree(tiny_bert, tmp_path / "old", ignore=lambda *_: ["model.safetensors"])
    torch.save(load_file(tiny_bert / "model.safetensors"), old / "pytorch_model.bin")
    assert result_of(old) == result_of(tiny_bert)
    assert weights_fingerprint([old]) != weights_fingerprint([])
    with pytest.raises(ModelError, match="holds no pickle"):
        load(old).save(tmp_path / "copy")
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("selfqe.json", {"format_version": 5, "new": 1}, "format version 5: upgrade selfqe"),
        ("selfqe.json", {"format_version": "one"}, "no format_version"),
        ("selfqe.json", {"kind": "oracle"}, "damaged: kind"),
        ("selfqe.json", {"kind": "ensemble", "estimator": None}, "has members"),
        ("selfqe.json", {"thresholds": {"one pass": {"words": "low"}}}, "damaged: thresholds"),
        ("selfqe.json", {"scoring": {"passes": 1, "masked": 2}}, "damaged"),
        ("selfqe.json", {"estimator": {"heads": ["words"], "scale": "bleu"}}, "unknown scale"),
        ("selfqe.json", {"estimator": {"heads": ["iob"]}}, "cannot load"),
        ("selfqe.json", {"kind": "alignment", "estimator": None}, "names an encoder"),
        ("selfqe.json", {"kind": "memory", "estimator": None}, "cannot load"),
        ("selfqe.json", {"blend": {"sums": {"words": {"intercept": 0, "terms": []}}}}, "no use"),
        ("selfqe.json", {"surprise": 1}, "damaged: surprise"),
        ("selfqe.json", b"[]", "damaged"),
        ("selfqe.json", b"\xff\x81{", "damaged"),
        ("selfqe.json", None, "lacks weights"),
        ("config.json", {"model_type": "gpt2"}, "needs BERT or XLM-R"),
        ("config.json", {"intermediate_size": 7}, "cannot load"),
        ("config.json", {"vocab_size": 10}, "more pieces"),
        ("config.json", b"{", "cannot load"),
        ("model.safetensors", b"cut", "cannot load"),
        ("model.safetensors", None, "cannot load"),
        ("heads.safetensors", b"", "cannot load"),
        ("heads.safetensors", None, "cannot load"),
        ("tokenizer.json", b"{}", "cannot load"),
        ("tokenizer.json", None, "tokenizer"),
    ],
)
def test_a_damaged_or_newer_folder_gives_one_line(tagger, tmp_path, name, change, message):
    file = shutil.copytree(tagger, tmp_path / "broken") / name
    if change is None:
        file.unlink()
    elif isinstance(change, bytes):
        file.write_bytes(change)
    else:
        write_json(file, read_json(file) | change)
    with pytest.raises(ModelError, match=message) as error:
        load(file.parent)
    assert "\n" not in str(error.value) and str(file.parent) in str(error.value)


def test_an_ensemble_of_mixed_kinds_averages_what_its_members_have(tiny_bert, tagger):
    first, second, both = map(result_of, (tiny_bert, tagger, [tiny_bert, tagger]))
    assert both.score == pytest.approx((first.score + second.score) / 2)
    words = np.array([[word.score for word in each.words] for each in (first, second, both)])
    assert words[2] == pytest.approx(words[:2].mean(axis=0))
    assert [gap.score for gap in both.gaps] == [gap.score for gap in second.gaps]
    assert both.predictions == {} and both.words[0].tag is None
    assert result_of([tagger, tagger]).predictions == second.predictions


def test_a_saved_ensemble_stands_alone_with_its_settings(tiny_bert, tagger, tmp_path):
    members = [shutil.copytree(each, tmp_path / each.name) for each in (tiny_bert, tagger)]
    model = load(members, scoring="paper", precision="fp32", device="cpu")
    model.thresholds = {"words": 0.25}
    model.scorer.blend = model.manifest.blend = Blend("hter", [-1.0, 0.5], 0.1)
    model.save(saved := tmp_path / "ensemble")
    before = model.score(*PAIR)[0]
    inputs = result_of(tiny_bert, scoring="paper").score, result_of(tagger).predictions["hter"]
    assert before.predictions == {"hter": pytest.approx(0.1 - inputs[0] + 0.5 * inputs[1])}
    for member in members:
        shutil.rmtree(member)
    assert result_of(saved) == before and before.words[0].tag
    assert load(saved, mc_dropout=False).scorer.key == "40/6, one pass"
    assert load(saved, scoring="fast").scorer.key == "fast, one pass"
    load([saved, tiny_bert]).save(tmp_path / "nested")
    assert result_of(tmp_path / "nested") == result_of([saved, tiny_bert])


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Folders put under `hub / "published"` are downloaded to a cache laid out as the hub's is."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))

    def listing(name, **_):
        published = tmp_path / "published" / name
        if not published.exists():
            raise ConnectionError("unreachable\nand more")
        files = sorted(file.relative_to(published).as_posix() for file in published.rglob("*.*"))
        return huggingface_hub.ModelInfo(id=name, siblings=[{"rfilename": x} for x in files])

    def download(name, file, **_):
        repository = tmp_path / "cache" / f"models--{name.replace('/', '--')}"
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        (repository / "refs/main").write_text("a" * 40)
        snapshot = repository / "snapshots" / ("a" * 40)
        (snapshot / file).parent.mkdir(parents=True, exist_ok=True)
        return str(shutil.copyfile(tmp_path / "published" / name / file, snapshot / file))

    monkeypatch.setattr(huggingface_hub, "model_info", listing)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return tmp_path


@pytest.mark.parametrize("members", [1, 2])
def test_a_hub_name_is_downloaded_until_whole_and_then_no_more(hub, tagger, tiny_bert, members):
    load([tagger, tiny_bert][:members]).save(published := hub / "published/owner/model")
    expected = result_of(published)
    assert result_of("owner/model") == expected
    next((hub / "cache").rglob("model.safetensors")).unlink()
    assert result_of("owner/model") == expected
    shutil.rmtree(published)
    assert result_of("owner/model") == expected


def test_only_the_needed_files_are_downloaded(hub, tiny_bert):
    published = shutil.copytree(tiny_bert, hub / "published/owner/model")
    others = "onnx/config.json 2_Dense/model.safetensors vocab.txt modules.json pytorch_model.bin"
    for name in others.split():
        (published / name).parent.mkdir(exist_ok=True)
        (published / name).touch()
    [folder] = load("owner/model").folders
    assert {x.name for x in folder.iterdir()} == {x.name for x in tiny_bert.iterdir()}


def test_a_stopped_download_is_not_taken_for_a_whole_one(hub, tiny_bert, monkeypatch):
    """Without its settings a tokenizer still loads, but turns all text into lower case."""
    shutil.copytree(tiny_bert, hub / "published/owner/model")
    download = huggingface_hub.hf_hub_download

    def failing(name, file, **options):
        if file == "tokenizer_config.json":
            raise ConnectionError("cut off")
        return download(name, file, **options)

    with monkeypatch.context() as patch, pytest.raises(DownloadError, match="cut off"):
        patch.setattr(huggingface_hub, "hf_hub_download", failing)
        load("owner/model")
    assert result_of("owner/model") == result_of(tiny_bert)


@pytest.mark.parametrize("kind", ["adapter", "shards"])
def test_a_download_that_lacks_its_last_weights_goes_on(hub, ready_made, tiny_bert, kind):
    published = hub / "published/owner/model"
    shutil.copytree(ready_made if kind == "adapter" else tiny_bert, published)
    if kind == "shards":
        (published / "model.safetensors").unlink()
        MaskedLM.load(tiny_bert).transformer.save_pretrained(published, max_shard_size="20KB")
    expected = result_of("owner/model")
    *others, last = sorted((hub / "cache").rglob("*.safetensors"))
    last.unlink()
    assert others and result_of("owner/model") == expected


def test_a_base_encoder_that_cannot_be_downloaded_is_named(hub, ready_made):
    base = {"name": "owner/encoder", "revision": "a" * 40}
    write_json(shutil.copytree(ready_made, hub / "model") / "adapter.json", {"base": base})
    with pytest.raises(DownloadError, match=r"^the encoder owner/encoder must be downloaded once"):
        load(hub / "model")


def test_a_missing_model_is_named_and_a_mistyped_path_stays_off_the_hub(hub):
    with pytest.raises(DownloadError, match=r"no model owner/model: .*\(unreachable\)$"):
        load("owner/model")
    (hub / "outputs").mkdir()
    for name in ("outputs/run", "./a", "a/b/c", "outputs", Path("owner/model")):
        with pytest.raises(ModelError, match="no model at"):
            load(name)


@pytest.mark.parametrize(
    ("version", "name"),
    [
        (version, kind + member)
        for version, kind in (("format-1", "ensemble"), ("format-2", "blend"))
        for member in ("", "/members/0", "/members/1")
    ]
    + [("format-3", "adapter"), ("format-4", "adapter")],
)
def test_stored_folders_give_the_scores_they_gave_when_saved(hub, version, name):
    """Released folders must open for ever: if this fails, mend the code, not the stored files."""
    named_encoder = hub / "cache/models--owner--encoder/snapshots" / ("a" * 40)
    shutil.copytree(STORED / "format-1/ensemble/members/0", named_encoder)
    stored = read_json(STORED / version / "scores.json")
    model = load(STORED / version / name, precision="fp32", device="cpu")
    result = model.score([stored["source"]], [stored["translation"]], features=[{"tp": -0.5}])[0]
    words = result.words + result.gaps + result.source_words
    assert [result.score, *(word.score for word in words)] == pytest.approx(
        stored[name]["scores"], rel=1e-4
    )
    assert " ".join(str(word.tag) for word in words) == stored[name]["tags"]
