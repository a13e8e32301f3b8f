"""Each word beside its counterpart on the other side of the pair.

A multilingual encoder already gives a word and its translation like vectors. Heads that are shown
that likeness find wrong and missing words from the first step, and need not learn to look for it.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from selfqe.encoding.packing import Packed
from selfqe.models.padding import padded, unpadded

_SHARPNESS = 20.0  # of the choice of a counterpart
_USUAL_COSINE = 0.72
_GAIN = 200.0  # so that the terms are about as large as an encoder's own numbers
# A head with this weight on every term takes 1 off its logit of BAD for each 0.2 of cosine.
FIRST_WEIGHT = -1 / (0.2 * _GAIN)


def compare(words: Tensor, source: Tensor, packed: Packed) -> tuple[Tensor, Tensor]:
    """For each word, its direction and the terms of its cosine with its counterpart.

    [W, hidden], [S, hidden] -> [W, 2 hidden], [S, 2 hidden]
    """
    ours, theirs = packed.translation, packed.source
    words, source = normalize(words), normalize(source)
    own, other = (
        padded(words, ours.counts, ours.longest),
        padded(source, theirs.counts, theirs.longest),
    )
    cosines = own @ other.mT  # [B, L, S]
    of_words = unpadded(_terms(own, other, cosines, theirs.counts), ours)
    of_source = unpadded(_terms(other, own, cosines.mT, ours.counts), theirs)
    size = words.shape[1] ** 0.5 / 2
    return torch.cat([size * words, of_words], dim=1), torch.cat([size * source, of_source], dim=1)


def _terms(own: Tensor, other: Tensor, cosines: Tensor, other_counts: Tensor) -> Tensor:
    """Each word times its counterpart, a blend of the closest words: [B, L, hidden]."""
    is_padding = torch.arange(other.shape[1], device=own.device) >= other_counts[:, None, None]
    # Not minus infinity, which would give NaN where the other side has no words.
    choice = (_SHARPNESS * cosines.masked_fill(is_padding, -1e3)).softmax(dim=2)
    return _GAIN * (own * (choice @ other) - _USUAL_COSINE / own.shape[2])
