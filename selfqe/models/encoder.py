"""What the masked LM and the estimator share: a stock encoder, run on packed tokens."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import get_ident
from typing import Any, Self

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from transformers import AutoTokenizer

from selfqe.encoding.packing import Tokens
from selfqe.encoding.pieces import PairEncoder
from selfqe.errors import ModelError
from selfqe.models import adapters, architectures, vocabulary
from selfqe.models.architectures import run_packed, run_padded
from selfqe.models.attention import flash_takes, has_flash_attention
from selfqe.models.devices import is_gpu
from selfqe.models.dropout import use_quick_dropout
from selfqe.models.folders import ADAPTER
from selfqe.models.layers import keep_lowest_layers, linear_layers, stack_of
from selfqe.models.mapped import MappedRows
from selfqe.models.padding import rectangles
from selfqe.models.pretrained import Base, Name, load_pretrained, locate, with_bases

_FLASH_TILE = 128


def load_pair_encoder(name: Name) -> PairEncoder:
    config = architectures.load_config(name)
    tokenizer = load_pretrained(AutoTokenizer, with_bases(name)[0])
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder without one gives
        raise ModelError(f"{name} has no tokenizer")
    if not hasattr(tokenizer, "backend_tokenizer") or tokenizer.mask_token_id is None:
        raise ModelError(f"{name} needs a tokenizer of the tokenizers library, with a mask token")
    if len(tokenizer) > getattr(config, "vocab_size", 0):
        raise ModelError(f"{name} has a tokenizer with more pieces than the model knows")
    return PairEncoder(tokenizer, config)


class PackedModel(nn.Module):
    head_is_new = False  # whether a masked LM was given a head that its encoder lacked

    def __init__(self, transformer: Any, name: Name = "") -> None:
        super().__init__()
        self.transformer = transformer
        self.name = name  # what it was loaded from
        self.packed = transformer.config.model_type in architectures.PACKED_FAMILIES
        self._base: Base | None = None  # of an adapter that is being trained
        self._beneath: adapters.Factors = {}  # an earlier adapter, which is merged already
        self._compiled_layers: Callable[..., Tensor] | None = None

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    @property
    def logits_per_piece(self) -> int:
        """How many logits a training step computes for each hidden piece."""
        return max((len(each) for each in self._output_weights() if each is not None), default=0)

    def head_parameters(self) -> list[nn.Parameter]:
        """Those that are not the encoder's. Tied embeddings are the encoder's."""
        encoder = set(self.transformer.base_model.parameters())
        return [each for each in self.parameters() if each not in encoder]

    def encode(self, tokens: Tokens, frozen: bool = False) -> Tensor:
        """The last layer's vectors, [T, hidden]. No gradient reaches a `frozen` encoder."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and not frozen):
            if self.packed:
                return self._encode_packed(tokens)
            return run_padded(self.transformer.base_model, tokens)

    def encode_with_layer(self, tokens: Tokens, layer: int) -> tuple[Tensor, Tensor]:
        """The last layer's vectors, and those of `layer`, counted from 1. Each is [T, hidden]."""
        if not self.packed:
            raise ModelError(f"selfqe cannot read the middle layers of {self.name}")
        _, stack = stack_of(self.transformer.base_model)
        outputs: dict[int, Tensor] = {}  # by thread, since others may be scoring with this model

        def keep(_: nn.Module, __: Any, output: Any) -> None:
            outputs[get_ident()] = output[0]

        with stack[layer - 1].register_forward_hook(keep):
            last = self.encode(tokens)
        return last, outputs[get_ident()].view_as(last)

    def _encode_packed(self, tokens: Tokens) -> Tensor:
        base_model, device = self.transformer.base_model, tokens.ids.device
        longest = max(length for _, length in tokens.runs)
        if not self._uses_flash():  # never compiled: each batch's runs would need their own code
            if not is_gpu(device):
                return run_packed(base_model, tokens, longest, runs=tokens.runs)
            return run_packed(
                base_model, tokens, longest, rectangles=rectangles(tokens.runs, device)
            )
        longest += -longest % _FLASH_TILE
        if self._compiled_layers is None or not torch.is_grad_enabled():
            return run_packed(base_model, tokens, longest)
        from torch.fx.experimental.sym_node import DynamicInt

        mark_varying(tokens.ids, tokens.types, tokens.positions)
        return self._compiled_layers(base_model, tokens, DynamicInt(longest))

    def _uses_flash(self) -> bool:
        config, device = self.transformer.config, self.device
        return (
            has_flash_attention(device)
            and (torch.is_autocast_enabled(device.type) or self.transformer.dtype.itemsize == 2)
            and flash_takes(config.hidden_size // config.num_attention_heads)
        )

    def compile_for_training(self, mode: str | None) -> None:
        """Compile functions, not modules: the later jobs of a sweep then reuse the code."""
        self._compiled_layers = torch.compile(run_packed, mode=mode)

    def cast(self, dtype: torch.dtype) -> None:
        """Round the stock model's weights for scoring. An estimator's heads stay in fp32."""
        architectures.cast(self.transformer, dtype)

    def keep_layers(self, count: int) -> None:
        """Go on with only the encoder's lowest layers. Call it before `add_adapter`."""
        keep_lowest_layers(self.transformer.base_model, count)

    def cut_vocabulary(self, piece_ids: ArrayLike) -> None:
        """Train only the rows of these pieces, which must include all that training will see."""
        layout = load_pair_encoder(self.name).layout
        special = [0, layout.mask_id, *layout.opening, *layout.middle, *layout.closing]  # 0 fills
        self._keep(torch.cat([torch.tensor(each).long() for each in (piece_ids, special)]))

    def _keep(self, ids: Tensor) -> None:
        vocabulary.cut(self.transformer, self._output_weights(), ids.to(self.device))

    def _set_embeddings_aside(self) -> None:
        """Look rows up where they lie, on disk or in a training model, and never cast them all."""
        if not self._cut and not self._output_weights():
            self.transformer.get_input_embeddings().requires_grad_(False)
            self._keep(torch.tensor([0]))

    def read_embeddings_from(self, folder: Path) -> None:
        """For scoring: look up the rows that were set aside in the file that they came from."""
        if cut := self._cut:
            modules = self.transformer.base_model.named_modules()
            name = next(name for name, module in modules if module is cut)
            cut.table.mapped = MappedRows.find(folder, f"{name}.weight", cut.table.rows.shape)

    def share_weights_with(self, other: "PackedModel") -> None:
        """For scoring, with a model on the same base: use its copy of whatever both have alike."""
        if self._cut and other._cut:
            self._cut.share_table_with(other._cut)
        theirs = dict(other.transformer.base_model.named_parameters())
        for name, own in self.transformer.base_model.named_parameters():
            if name in theirs and own.dtype == theirs[name].dtype and own.equal(theirs[name]):
                own.data = theirs[name].data

    def _output_weights(self) -> Sequence[Tensor | None]:
        """The head's weights that have a row for each piece."""
        return ()

    @property
    def _cut(self) -> vocabulary.CutEmbedding | None:
        embeddings = self.transformer.get_input_embeddings()
        return embeddings if isinstance(embeddings, vocabulary.CutEmbedding) else None

    def add_adapter(
        self,
        rank: int = 8,
        alpha: int = 16,
        dropout: float = 0.0,
        target_modules: Sequence[str] | None = None,
        first_layer: int = 0,
    ) -> None:
        """From now on only a LoRA adapter and the heads train, and only they are saved.

        A model that was loaded from an adapter goes on with that one, if the settings fit it.
        If not, it saves that one within its own, and so never needs that folder again.
        """
        base_model, folder = self.transformer.base_model, locate(self.name)
        is_adapter, kept = (folder / ADAPTER).exists(), linear_layers(base_model)
        saved = adapters.saved_factors(folder) if is_adapter else {}
        saved = {name: factors for name, factors in saved.items() if name in kept}
        adapters.add_lora(base_model, rank, alpha, dropout, target_modules, first_layer)
        self._base = Base.of_adapter(folder) if is_adapter else Base.of(self.name)
        self._beneath = {} if adapters.continue_lora(base_model, saved) else saved
        use_quick_dropout(base_model)
        adapters.leave_frozen_out_of_state(self)

    def snapshot(self) -> Self:
        """A copy that training does not change. It shares the memory of frozen weights."""
        copies = {
            id(each): nn.Parameter(each.detach(), requires_grad=False)
            for each in self.parameters()
            if not each.requires_grad
        }
        return copy.deepcopy(self, copies)

    def for_scoring(self) -> Self:
        """A snapshot that scores as the saved model will, with any adapter merged."""
        model = self.snapshot()
        adapters.merge_lora(model.transformer.base_model)
        if not model.transformer.get_input_embeddings().weight.requires_grad:
            model._set_embeddings_aside()
        return model

    def save(self, folder: Path, tokenizer: Any = None) -> None:
        """Write a stock Hugging Face folder, or an adapter, which uses its base's tokenizer."""
        folder.mkdir(parents=True, exist_ok=True)
        state = self.transformer.state_dict()
        if cut := self._cut:
            names = state if self._base is None else self._head_names()
            state |= {name: cut.whole(name, state[name]) for name in names}
        if self._base is not None:
            head = {name: state[name] for name in self._head_names()}
            adapters.save_adapter(folder, self.transformer, self._base, head, self._beneath)
            return
        self.transformer.save_pretrained(folder, state_dict=state)
        if tokenizer is not None:
            tokenizer.save_pretrained(folder)

    def _head_names(self) -> list[str]:
        head = set(self.head_parameters())
        return [name for name, each in self.transformer.named_parameters() if each in head]


def mark_varying(*tensors: Tensor) -> None:
    """Unless told that a length varies, torch compiles for the first one, and then once more."""
    for tensor in tensors:
        torch._dynamo.maybe_mark_dynamic(tensor, 0)
