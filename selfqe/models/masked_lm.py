"""The masked LM: how surprised it is by each hidden piece."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForMaskedLM

from selfqe.encoding.packing import IGNORED, Masked
from selfqe.errors import ModelError
from selfqe.files import read_json, write_json
from selfqe.models.architectures import load_incomplete, require_weights
from selfqe.models.devices import is_gpu
from selfqe.models.encoder import PackedModel, mark_varying
from selfqe.models.lm_head import Head, check_head, start_new_head
from selfqe.models.pretrained import Name, locate
from selfqe.models.vocabulary import CutEmbedding

PIECES_FILE = "pieces.json"  # the ids that a cut vocabulary keeps
_BLOCK = 8


class MaskedLM(PackedModel):
    _compiled_head: Callable[..., Tensor] | None = None

    @classmethod
    def load(
        cls, name: Name, dtype: torch.dtype = torch.float32, dropout: float | None = None
    ) -> "MaskedLM":
        pieces = locate(name) / PIECES_FILE
        # Rounded only after the cut, the other rows stay on disk until a text needs them.
        model, missing = cls._open(name, torch.float32 if pieces.exists() else dtype, dropout)
        if missing:
            raise ModelError(
                f"{name} lacks weights for a masked-LM head, so it cannot score as it is; "
                "training with it as the encoder gives it a head"
            )
        if pieces.exists():
            model._keep(torch.tensor(read_json(pieces)))
            model.cast(dtype)
        return model

    @classmethod
    def for_training(
        cls,
        name: Name,
        dropout: float | None = None,
        piece_counts: Callable[[], ArrayLike] | None = None,
    ) -> "MaskedLM":
        """An encoder without a head gets one, which starts from how common each piece id is."""
        model, missing = cls._open(name, torch.float32, dropout)
        if missing:
            model.head_is_new = True
            start_new_head(model.transformer, piece_counts() if piece_counts else None)
        return model

    @classmethod
    def _open(
        cls, name: Name, dtype: torch.dtype, dropout: float | None
    ) -> tuple["MaskedLM", bool]:
        """The model, and whether the folder lacks its head."""
        transformer, missing = load_incomplete(AutoModelForMaskedLM, name, dropout, dtype)
        prefix = f"{transformer.base_model_prefix}."
        require_weights(name, [each for each in missing if each.startswith(prefix)])
        model = cls(transformer, name)
        if not model.packed:
            check_head(transformer)
        return model, bool(missing)

    def save(self, folder: Path, tokenizer: Any = None) -> None:
        super().save(folder, tokenizer)
        if cut := self._cut:
            write_json(folder / PIECES_FILE, cut.pieces.tolist(), indent=None)

    def _output_weights(self) -> Sequence[Tensor | None]:
        head = Head.of(self.transformer)
        return head.weight, head.bias

    def compile_for_training(self, mode: str | None) -> None:
        super().compile_for_training(mode)
        self._compiled_head = torch.compile(_surprisal, mode=mode)

    def forward(self, batch: Masked, frozen: bool = False) -> Tensor:
        """The negative log-probability of each hidden piece, [M]."""
        hidden = self.encode(batch.tokens, frozen)[batch.places]
        head, labels, on_gpu = Head.of(self.transformer), batch.labels, is_gpu(hidden.device)
        if not torch.is_grad_enabled():
            # Logits take most of the memory, so a plan that hides much gets them in parts.
            parts = 1 + 3 * len(labels) // len(batch.tokens.ids)
            pairs = zip(hidden.tensor_split(parts), labels.tensor_split(parts), strict=True)
            return torch.cat([self._score(head, *pair, on_gpu) for pair in pairs])
        if frozen and head.weight is self.transformer.get_input_embeddings().weight:
            head = head._replace(weight=head.weight.detach())
        if cut := self._cut:
            labels = cut.rows_of(labels)[0].where(labels != IGNORED, IGNORED)
        if self._compiled_head is None:
            return _surprisal(head, hidden, labels, on_gpu)
        mark_varying(hidden, labels)
        return self._compiled_head(head, hidden, labels, on_gpu)

    def _score(self, head: Head, hidden: Tensor, labels: Tensor, on_gpu: bool) -> Tensor:
        vectors = head.vectors(hidden)
        logits = head.logits(vectors, padded=on_gpu)  # [M, pieces]
        if cut := self._cut:
            return self._score_cut(cut, head, vectors, logits, labels)
        if on_gpu:
            return _cross_entropy(logits, labels)
        # In blocks that stay in the processor's cache.
        return torch.cat(list(map(_cross_entropy, logits.split(_BLOCK), labels.split(_BLOCK))))

    def _score_cut(
        self, cut: CutEmbedding, head: Head, vectors: Tensor, logits: Tensor, labels: Tensor
    ) -> Tensor:
        """A piece that was cut competes with the kept ones, by its row of the whole table."""
        rows, kept = cut.rows_of(labels)
        names = {each: name for name, each in self.transformer.named_parameters()}
        weights = cut.tables[names[head.weight]].at(labels).to(vectors.dtype)  # [M, width]
        own = (vectors.float() * weights).sum(dim=1)
        if head.bias is not None:
            own += cut.tables[names[head.bias]].at(labels).to(vectors.dtype)
        against = logits.float().logsumexp(dim=1)
        usual = against - logits.gather(1, rows[:, None]).squeeze(1)
        return usual.where(kept, functional.softplus(against - own)).where(labels != IGNORED, 0)

    def logits(self, batch: Masked) -> Tensor:
        """[M, vocabulary]. Pieces that were cut are impossible."""
        head = Head.of(self.transformer)
        vectors = head.vectors(self.encode(batch.tokens)[batch.places])
        logits = head.logits(vectors, is_gpu(vectors.device))[:, : len(head.weight)]
        if cut := self._cut:
            whole = logits.new_full((len(logits), len(cut.table.rows)), -torch.inf)
            return whole.index_copy_(1, cut.pieces, logits)
        return logits


def _surprisal(head: Head, hidden: Tensor, labels: Tensor, on_gpu: bool) -> Tensor:
    return _cross_entropy(head.logits(head.vectors(hidden), padded=on_gpu), labels)


def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits.float(), labels, ignore_index=IGNORED, reduction="none")
