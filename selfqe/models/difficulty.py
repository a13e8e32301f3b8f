"""How hard a sentence is for machine translation, which says much about how good one will be.

Generated faults teach a model that a pair without a visible fault is flawless, however hard its
text. In real MT, hard text also has errors that the model cannot see. The middle of the encoder
still shows the difficulty, so one linear layer there adds it back, in any language.
"""

import torch
from torch import Tensor, nn

from selfqe.encoding.packing import Packed
from selfqe.models.pooling import mean_by, word_vectors

# It is learnt from sentences, and says nothing of short strings. So it counts not at all for a
# pair with the first number of tokens, and fully from the second.
_SHORT, _LONG = 13, 43


class Difficulty(nn.Linear):
    def __init__(self, width: int) -> None:
        super().__init__(2 * width, 1)

    def forward(self, middle: Tensor, packed: Packed) -> Tensor:  # type: ignore[override]
        """What to add to each pair's sentence value, from a layer's vectors: [T, hidden] -> [B]"""
        means = side_means(middle, packed)
        tokens = packed.tokens.boundaries.diff()[: len(means)]
        trust = ((tokens - _SHORT) / (_LONG - _SHORT)).clamp(0, 1)
        has_both_sides = packed.translation.counts * packed.source.counts > 0
        return trust * has_both_sides * super().forward(means).squeeze(1)


def side_means(hidden: Tensor, packed: Packed) -> Tensor:
    """The mean of each translation's words, and of its source's: [T, hidden] -> [B, 2 hidden]"""
    sides = packed.translation, packed.source
    means = [mean_by(word_vectors(hidden.float(), x), x.pairs, len(x.counts)) for x in sides]
    return torch.cat(means, dim=1)
