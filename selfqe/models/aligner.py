"""An encoder that reads each side alone, so that the two sides' vectors can be compared."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import MODEL_MAPPING

from selfqe.encoding.packing import Tokens
from selfqe.errors import ModelError
from selfqe.models.architectures import cast, load_config, load_incomplete, require_weights
from selfqe.models.encoder import PackedModel
from selfqe.models.pretrained import Name


class Vectors(NamedTuple):
    """All have length 1."""

    pieces: Tensor  # [2, T, hidden]: from two thirds of the way up, and from the last layer
    sentences: Tensor  # [B, hidden]


class Aligner(PackedModel):
    @classmethod
    def load(cls, name: Name) -> "Aligner":
        """With its pooler, if it has one: LaBSE's gives its sentence vectors."""
        config = load_config(name)
        if config.model_type not in ("bert", "xlm-roberta"):
            raise ModelError(f"{name} is a {config.model_type} model; aligning needs BERT or XLM-R")
        transformer, missing = load_incomplete(MODEL_MAPPING[type(config)], name, None)
        require_weights(name, [key for key in missing if not key.startswith("pooler.")])
        if missing:
            transformer.pooler = None
        aligner = cls(transformer, name).eval()
        aligner._set_embeddings_aside()
        return aligner

    def cast(self, dtype: torch.dtype) -> None:
        """The embeddings and the pooler take little time, so they stay in fp32."""
        cast(self.transformer.encoder, dtype)
        self.transformer.embeddings.register_forward_hook(lambda _, __, output: output.to(dtype))

    def forward(self, tokens: Tokens) -> Vectors:
        layer = max(round(self.transformer.config.num_hidden_layers * 2 / 3), 1)
        last, middle = self.encode_with_layer(tokens, layer)
        sentences = last[tokens.boundaries[:-1].long()].float()
        if self.transformer.pooler is not None:
            sentences = self.transformer.pooler(sentences[:, None])
        pieces = torch.stack([middle, last]).float()
        return Vectors(normalize(pieces, dim=-1), normalize(sentences, dim=-1))
