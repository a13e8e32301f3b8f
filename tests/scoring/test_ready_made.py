"""The ready-made model as the default, with a tiny one in its place."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import save_untrained_adapter

from selfqe import Segment, load
from selfqe.errors import ModelError
from selfqe.files import read_json
from selfqe.models.devices import has_full_int8
from selfqe.scoring import loading
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.settings import ScoringChoice
from selfqe.scoring.untrained import write_alignment

PAIR = ["Save the file."], ["Speichern Sie die Datei."]
CPU = torch.device("cpu")


def score_of(*names, **options):
    return load(*names, **options).score(*PAIR)[0].score


def test_it_is_opened_by_its_name_or_by_none(ready_made, tagger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ready-made").mkdir()  # a folder that is no model does not hide it
    assert score_of() == score_of("ready-made") == score_of(ready_made)
    shutil.copytree(tagger, "ready-made", dirs_exist_ok=True)
    assert score_of("ready-made") == score_of(tagger) != score_of()
    with pytest.raises(ModelError, match="no model was named"):
        load([])


def test_it_is_what_evaluate_measures(selfqe, ready_made):
    common = "evaluate", "benchmark=sample", "logger=csv"
    named = selfqe(*common, f"model={ready_made}", "hydra.run.dir=named").json()
    assert selfqe(*common, "hydra.run.dir=unnamed").json()["test"] == named["test"]


@pytest.mark.parametrize("rank", [8, 2])
def test_a_model_trained_from_it_needs_only_its_base(selfqe, ready_made, quick, tiny_bert, rank):
    start = "encoder=ready-made", "adapter=lora", f"adapter.rank={rank}"
    rewriter = f"labels.rewriter={tiny_bert}"
    selfqe(
        "train", "experiment=synthetic_mlm", rewriter, *quick[1:], *start, "hydra.run.dir=job"
    ).json()
    assert read_json(load("job").folders[0] / "adapter.json")["base"]["name"] == str(tiny_bert)


@pytest.mark.skipif(not has_full_int8(CPU), reason="needs VNNI")
def test_auto_means_int8_only_for_a_marked_model_on_a_fit_cpu(ready_made, tmp_path, monkeypatch):
    marked = shutil.copytree(ready_made, tmp_path / "marked")
    replace(Manifest.read(marked), int8=True).write(marked)
    usual, int8 = (score_of(ready_made, precision=x, device=CPU) for x in ("auto", "int8"))
    assert score_of(marked, device=CPU) == int8 != usual
    assert score_of(marked, precision="fp32") == score_of(ready_made, precision="fp32")
    loader = loading.Loader(ScoringChoice(), "auto", CPU, 0)
    loader.load([marked, ready_made])
    assert loader.precision_in_use in ("bf16+int8", "fp32+int8")
    monkeypatch.setattr(torch.cpu, "_is_vnni_supported", lambda: False)
    assert score_of(marked, device=CPU) == usual


def test_members_on_one_base_share_it_and_score_as_they_do_alone(tiny_bert, tmp_path):
    folders = tmp_path / "alignment", save_untrained_adapter(tmp_path / "adapter", tiny_bert)
    write_alignment(folders[0], tiny_bert, {})
    blend = load(folders, precision="bf16").scorer
    assert len(blend.encoders) == 1
    aligner, adapted = (each.model.transformer for each in blend.members)
    assert aligner.get_input_embeddings().table is adapted.get_input_embeddings().table
    shared = {
        name
        for name, weight in adapted.encoder.named_parameters()
        if weight.data_ptr() == aligner.encoder.get_parameter(name).data_ptr()
    }
    assert "layer.0.output.dense.bias" in shared and "layer.0.output.dense.weight" not in shared

    segments = [Segment("Save [MASK] file", "die [MASK] [UNK] Datei", pretokenized=True)]
    [together] = blend.ask_members(segments)
    for folder, member in zip(folders, together, strict=True):
        [alone] = load(folder, precision="bf16").scorer.predict(segments)
        np.testing.assert_array_equal(member.tags["words"], alone.tags["words"])
