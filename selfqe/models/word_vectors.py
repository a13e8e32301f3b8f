"""A vector for any word, from an encoder's table of embeddings. No layer is run."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel

from selfqe.encoding.pieces import piece_ids
from selfqe.models.architectures import load_incomplete
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.pretrained import Name


class WordVectors:
    def __init__(self, name: Name) -> None:
        self._encoder = load_pair_encoder(name)
        model, _ = load_incomplete(AutoModel, name, None, torch.float32)
        self._table = model.get_input_embeddings().weight.detach().numpy()  # [pieces, width]

    def __call__(self, words: Sequence[str]) -> NDArray:
        """The mean of each word's pieces, [words, width]."""
        pieces = (piece_ids(self._encoder.encode_text(word, True)) for word in words)
        vectors = [self._table[ids].mean(axis=0) for ids in pieces]
        return np.array(vectors, np.float32).reshape(len(words), self._table.shape[1])
