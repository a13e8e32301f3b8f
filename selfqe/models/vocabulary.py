"""Cutting a model's vocabulary down to the pieces of one corpus.

LaBSE has 501,000 pieces and a corpus uses a few percent of them. Only those rows stay parameters,
so gradients, the optimizer's state and checkpoints are small. The others stay as they were loaded.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from selfqe.models.mapped import MappedRows


class WholeWeight:
    """A whole weight with a row for each piece. It is no parameter, and copies share it."""

    def __init__(self, rows: Tensor) -> None:
        self.rows = rows
        self.mapped: MappedRows | None = None  # the same rows, where they cost less to read

    def __deepcopy__(self, memo: dict) -> "WholeWeight":
        return self

    def at(self, ids: Tensor) -> Tensor:
        if self.mapped and not ids.is_cuda:
            return self.mapped[ids.cpu()].to(ids.device)
        if ids.is_cuda:  # moved once, since looking up on the host would wait for the GPU
            self.rows = self.rows.to(ids.device)
        return self.rows[ids.to(self.rows.device)].to(ids.device)


class CutEmbedding(nn.Module):
    """Input embeddings of K kept pieces. It also holds the whole tables, by parameter name."""

    pieces: Tensor  # [K], sorted

    def __init__(
        self,
        weight: nn.Parameter,
        pieces: Tensor,
        table: WholeWeight,
        tables: dict[str, WholeWeight],
    ) -> None:
        super().__init__()
        self.weight, self.table, self.tables = weight, table, tables
        self.register_buffer("pieces", pieces, persistent=False)

    def rows_of(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """For each id: a row, and whether the piece is kept and the row therefore its own."""
        rows = torch.searchsorted(self.pieces, ids).clamp(max=len(self.pieces) - 1)
        return rows, self.pieces[rows] == ids

    def forward(self, ids: Tensor) -> Tensor:
        rows, kept = self.rows_of(ids)
        if torch.is_grad_enabled() and self.weight.requires_grad:
            # Training sees only its corpus, so any other piece is an error.
            return functional.embedding(rows.where(kept, len(self.pieces)), self.weight)
        vectors = functional.embedding(rows, self.weight)
        return vectors.where(kept[..., None], self.table.at(ids).to(vectors.dtype))

    def share_table_with(self, other: "CutEmbedding") -> None:
        """Both must have been cut from the same embeddings."""
        self.tables = {k: other.table if x is self.table else x for k, x in self.tables.items()}
        self.table = other.table

    def whole(self, name: str, weight: Tensor) -> Tensor:
        """A parameter with the rows that were cut. Nothing else reads the rows that this writes."""
        if name not in self.tables:
            return weight
        rows = self.tables[name].rows
        rows[self.pieces.to(rows.device)] = weight.detach().to(rows)
        return rows


def cut(transformer: Any, weights: Sequence[Tensor | None], ids: Tensor) -> None:
    """Keep the rows `ids` of the input embeddings and of the other `weights`, under every name."""
    pieces, embeddings = ids.unique(), transformer.get_input_embeddings().weight
    tables = {
        each: WholeWeight(each.detach()) for each in (embeddings, *weights) if each is not None
    }
    kept = {each: nn.Parameter(each.detach()[pieces], each.requires_grad) for each in tables}
    by_name = {}
    for name, weight in list(transformer.named_parameters(remove_duplicate=False)):
        if weight in kept:
            owner, _, attribute = name.rpartition(".")
            setattr(transformer.get_submodule(owner), attribute, kept[weight])
            by_name[name] = tables[weight]
    embedding = CutEmbedding(kept[embeddings], pieces, tables[embeddings], by_name)
    transformer.set_input_embeddings(embedding)
