"""The estimator's heads: from the encoder's vectors to tags and a sentence score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from selfqe.encoding.packing import Packed
from selfqe.errors import ModelError
from selfqe.models.comparison import FIRST_WEIGHT, compare
from selfqe.models.difficulty import Difficulty
from selfqe.models.padding import padded
from selfqe.models.pooling import gap_vectors, mean_by, pair_means, word_vectors
from selfqe.spans import IOB_TAGS

TAG_HEADS = ("words", "gaps", "source")
HEADS = ("sentence", *TAG_HEADS, "iob")

# Sentences' shares of bad words spread by about 0.2, so this makes them a standard score.
_SHARE_TO_STANDARD = -5.0
# Of the three shares and the three worst tags. A gain lets so few weights learn as fast as a layer.
_WITH_WORST, _GAIN = [-0.2, 0.0, -0.15, -0.05, 0.0, -0.03], 10
# In a sentence encoder's last layer, all of a pair's tokens are nearly the same vector. This much
# of their mean is taken away before words are compared.
_COMMON = 0.9

# A user's own sentence head is built by `factory(width=..., features=...)`. From the tokens'
# vectors [B, L, width], a mask of the real ones [B, L] and features [B, features] it gives [B].
SentenceHeadFactory = Callable[..., nn.Module]


@dataclass(frozen=True)
class HeadsConfig:
    heads: Sequence[str]
    scale: str | None = None  # of the sentence head
    features: Sequence[str] = ()
    hidden_size: int = 768
    layers: int = 1  # after the one of `hidden_size`, each half as wide as the one before
    bottleneck_size: int | None = None
    dropout: float = 0.1
    own_sentence_head: bool = False  # a user's code, which a folder never names
    running_text: bool = False  # it reads scripts without spaces through `RunningEncoder`
    worst_tags: bool = False  # the sentence head also sees each tag head's worst tag
    compares_sides: bool = False  # the heads also see how like its counterpart each word is
    checks_language: bool = False  # a translation that is not in its stated language loses score
    # A model knows less about a short pair, and hedges. Its value gets this times `shortness`.
    length_allowance: float = 0.0
    difficulty_layer: int | None = None  # the layer, from 1, that `Difficulty` reads when scoring


class Standardiser(nn.Module):
    """Keeps a training set's mean and deviation with the weights."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))

    def fit(self, values: Tensor, sign: int = 1) -> None:
        """From [N, size]. A `sign` of -1 turns the scale round."""
        deviation = values.std(dim=0, correction=0)
        self.mean.copy_(values.mean(dim=0))
        self.deviation.copy_(sign * torch.where(deviation > 0, deviation, 1))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.deviation

    def undo(self, values: Tensor) -> Tensor:
        return values * self.deviation + self.mean


class SentenceHead(nn.Module):
    """Gives a standard score on which higher is better, whatever the labels' own scale."""

    def __init__(self, width: int, config: HeadsConfig) -> None:
        super().__init__()

        def layer(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(nn.Dropout(config.dropout), nn.Linear(inputs, outputs), nn.Tanh())

        inputs = (2 + config.compares_sides) * width
        narrow = config.bottleneck_size or inputs
        self.bottleneck = layer(inputs, narrow) if config.bottleneck_size else nn.Identity()
        sizes = [max(1, config.hidden_size >> depth) for depth in range(config.layers + 1)]
        self.layers = nn.Sequential(*map(layer, [narrow + len(config.features), *sizes], sizes))
        # The features reach the score directly too, so that a short run can use them.
        self.output = nn.Linear(sizes[-1] + len(config.features), 1)
        nn.init.zeros_(self.output.weight)

    def forward(self, summary: Tensor, features: Tensor) -> Tensor:
        """[B, 2 or 3 hidden], [B, features] -> [B]"""
        deep = self.layers(torch.cat([self.bottleneck(summary), features], dim=1))
        return self.output(torch.cat([deep, features], dim=1)).squeeze(1)


class Heads(nn.Module):
    def __init__(
        self, width: int, config: HeadsConfig, sentence_head: SentenceHeadFactory | None = None
    ) -> None:
        super().__init__()
        self.config = config
        self.dropout = nn.Dropout(config.dropout)
        of_word = (1 + config.compares_sides) * width
        shapes = {
            "words": (of_word, 1),
            "gaps": (2 * of_word, 1),
            "source": (of_word, 1),
            "iob": (of_word, len(IOB_TAGS)),
        }
        self.taggers = nn.ModuleDict(
            {head: nn.Linear(*shapes[head]) for head in shapes if head in config.heads}
        )
        for head in {"words", "source"} & {*config.heads} if config.compares_sides else ():
            weight = nn.init.zeros_(self.get_parameter(f"taggers.{head}.weight"))
            nn.init.constant_(weight[:, width:], FIRST_WEIGHT)
        if "sentence" not in config.heads:
            return
        self.sentence: Any
        if not config.own_sentence_head:
            self.sentence = SentenceHead(width, config)
            weights = _WITH_WORST if config.worst_tags else [_SHARE_TO_STANDARD, 0.0, 0.0]
            self.share_weights = nn.Parameter(torch.tensor(weights))
        elif sentence_head is None:
            raise ModelError(
                "this estimator has a sentence head of its author's own, and a model folder holds "
                "no code: pass the class, as in selfqe.load(folder, sentence_head=MyHead)"
            )
        else:
            self.sentence = sentence_head(width=width, features=len(config.features))
        if config.difficulty_layer:
            self.difficulty = Difficulty(width)
        self.labels = Standardiser(1)
        self.features = Standardiser(len(config.features))

    @torch.no_grad()
    def start_at(self, priors: Mapping[str, float]) -> None:
        """Start each tag head at its probability of BAD, and the sentence head at the mean."""
        for head, prior in priors.items():
            self.get_parameter(f"taggers.{head}.bias").copy_(torch.tensor(prior).logit(1e-4))
        if "sentence" in self.config.heads and not self.config.own_sentence_head:
            shares = torch.tensor([priors.get(head, 0.0) for head in TAG_HEADS])
            shares *= _GAIN if self.config.worst_tags else 1
            self.sentence.output.bias.fill_(-(self.share_weights.view(-1, 3) @ shares).sum())

    def forward(self, hidden: Tensor, packed: Packed, features: Tensor) -> dict[str, Tensor]:
        """Logits of BAD for `words` [W], `gaps` [W + B], `source`; `iob` [B, L, K]; `sentence`."""
        translation, pairs = packed.translation, len(packed.translation.counts)
        first = hidden[packed.tokens.boundaries[:pairs].long()]  # [B, hidden]
        words, source = (word_vectors(hidden, side) for side in (translation, packed.source))
        if self.config.compares_sides:
            common = _COMMON * pair_means(hidden, packed)
            words, source = words - common[translation.pairs], source - common[packed.source.pairs]
            words, source = compare(words, source, packed)
        inputs = {"words": words, "iob": words, "source": source}
        if "gaps" in self.taggers:
            inputs["gaps"] = gap_vectors(words, first, translation)
        outputs = {
            head: tagger(self.dropout(inputs[head])).squeeze(1)
            for head, tagger in self.taggers.items()
        }
        if "iob" in outputs:
            outputs["iob"] = padded(outputs["iob"], translation.counts, translation.longest)
        if self.config.own_sentence_head:
            outputs["sentence"] = self._own_sentence(hidden, packed, features)
        elif "sentence" in self.config.heads:
            summary = torch.cat([first, mean_by(words, translation.pairs, pairs)], dim=1)
            outputs["sentence"] = (
                self.sentence(summary, self.features(features))
                + _shares_of_bad(outputs, packed, self.config.worst_tags) @ self.share_weights
            )
        return outputs

    def _own_sentence(self, hidden: Tensor, packed: Packed, features: Tensor) -> Tensor:
        lengths = packed.tokens.boundaries.diff()[: len(packed.translation.counts)].long()
        longest = max(length for _, length in packed.tokens.runs)
        mask = torch.arange(longest, device=lengths.device) < lengths[:, None]
        scores = self.sentence(padded(hidden, lengths, longest), mask, self.features(features))
        if scores.shape != lengths.shape:
            raise ModelError(
                f"a sentence head must give one number for each pair, {list(lengths.shape)}, "
                f"and this one gave {list(scores.shape)}"
            )
        return scores


def _shares_of_bad(outputs: dict[str, Tensor], packed: Packed, with_worst: bool) -> Tensor:
    """Each pair's mean probability of BAD over words, gaps and source words, [B, 3].

    A sentence is about as good as its words, and tags give far more to learn from than one
    number a sentence, so the sentence head starts from these and learns only the rest. One wrong
    word can ruin a long sentence, so `with_worst` adds the highest probabilities, [B, 6].
    """
    counts = packed.translation.counts
    pairs = torch.arange(len(counts), device=counts.device)
    shares = torch.zeros(len(counts), len(TAG_HEADS) * (1 + with_worst), device=counts.device)
    for column, head in enumerate(TAG_HEADS):
        if head in outputs:
            sizes = {"words": counts, "gaps": counts + 1, "source": packed.source.counts}[head]
            groups = pairs.repeat_interleave(sizes, output_size=len(outputs[head]))
            bad = outputs[head].detach().sigmoid()[:, None]
            shares[:, column] = mean_by(bad, groups, len(counts)).squeeze(1)
            if with_worst:
                worst = bad.new_zeros(len(counts)).scatter_reduce(0, groups, bad[:, 0], "amax")
                shares[:, len(TAG_HEADS) + column] = worst
    return shares * _GAIN if with_worst else shares
