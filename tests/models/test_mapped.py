import mmap

import pytest
import torch
from safetensors.torch import save_file

import selfqe
from selfqe.models.mapped import MappedRows

pytestmark = pytest.mark.skipif(not hasattr(mmap, "MADV_DONTNEED"), reason="needs madvise")


def test_rows_are_those_of_the_named_weight_however_often_they_are_read(tmp_path):
    torch.manual_seed(0)
    weights = {name: torch.randn(300, 5) for name in ("a.other", "bert.words", "z.other")}
    save_file(weights | {"half": torch.zeros(300, 5).half()}, tmp_path / "model.safetensors")
    shape = torch.Size([300, 5])
    rows = MappedRows.find(tmp_path, "words", shape)
    for size in ((1, 500), (7,), (0,), (1, 500)):
        ids = torch.randint(300, size)
        assert torch.equal(rows[ids], weights["bert.words"][ids])
    assert MappedRows.find(tmp_path, "half", shape) is None
    assert MappedRows.find(tmp_path, "words", torch.Size([5, 300])) is None


def test_an_adapter_scores_the_same_through_them(ready_made):
    model, pair = selfqe.load(device="cpu"), (["Save the file."], ["Speichern Sie die Datei."])
    table = model.scorer.model.transformer.get_input_embeddings().table
    assert table.mapped
    mapped, table.mapped = model.score(*pair), None
    assert model.score(*pair) == mapped
