"""SyntheticQE-MLM: a masked LM rewrites good translations into imperfect ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from selfqe.data.corpus import hash_bytes
from selfqe.encoding.packing import hide, pack, to_device
from selfqe.encoding.pieces import Pair
from selfqe.encoding.windows import split_into_windows
from selfqe.encoding.words import split_words, word_spans
from selfqe.scoring.masked_lm import MaskedLMScorer
from selfqe.segments import Segment

Draft = list[tuple[str, str | None]]  # each word with the text before it; None is to be filled in


@dataclass(frozen=True)
class Rates:
    """For each word, the chance that a span of 1 + Poisson(`span`) words starts there."""

    substitute: float = 0.15
    delete: float = 0.05
    insert: float = 0.05
    span: float = 1.0


class Rewriter:
    def __init__(self, scorer: MaskedLMScorer, rates: Rates) -> None:
        self.model, self.encoder, self.rates = scorer.model.eval(), scorer.encoder, rates
        self.budget = scorer.budget
        words = self.encoder.whole_words()
        words += [""] * (self.model.transformer.config.vocab_size - len(words))
        self.words = [x if x.isalnum() and len(split_words(x)) == 1 else "" for x in words]
        self.banned = torch.tensor([not word for word in self.words], device=self.model.device)

    def rewrite(self, segments: Sequence[Segment]) -> list[Segment]:
        """Each with its good translation as the post-edit. The result depends on the text alone."""
        seeds = [hash_bytes(each.translation.encode(errors="replace")) for each in segments]
        rngs = list(map(np.random.default_rng, seeds))
        drafts = list(map(self._draft, segments, rngs))
        proposals = self._propose(list(map(self._masked_pair, segments, drafts)), rngs)
        return [
            replace(
                segment,
                translation="".join(gap + (word or next(new)) for gap, word in draft).strip(),
                post_edit=segment.translation,
                features=None,  # they described the good translation
            )
            for segment, draft, new in zip(segments, drafts, map(iter, proposals), strict=True)
        ]

    def _draft(self, segment: Segment, rng: np.random.Generator) -> Draft:
        text, rates = segment.translation, self.rates
        draft: Draft = []
        edit, left, last = "", 0, 0
        for start, end in word_spans(text, segment.pretokenized):
            if rng.random() < rates.insert:
                draft += [(" ", None)] * (1 + rng.poisson(rates.span))
            if not left and (draw := rng.random()) < rates.substitute + rates.delete:
                edit = "substitute" if draw < rates.substitute else "delete"
                left = 1 + rng.poisson(rates.span)
            gap, word = text[last:start], text[start:end]
            if not left:
                glued = not gap and word[0].isalnum() and bool(draft) and draft[-1][1] is None
                draft.append((" " if glued else gap, word))
            elif edit == "substitute":
                draft.append((gap or " ", None))
            left, last = max(left - 1, 0), end
        return draft or [("", None)]

    def _masked_pair(self, segment: Segment, draft: Draft) -> Pair:
        mask = np.array([~self.encoder.layout.mask_id], np.int32)
        encode = self.encoder.encode_text
        words = [mask if word is None else encode(word, segment.pretokenized) for _, word in draft]
        return Pair(np.concatenate(words), encode(segment.source, segment.pretokenized))

    @torch.inference_mode()
    def _propose(self, pairs: list[Pair], rngs: list[np.random.Generator]) -> list[list[str]]:
        """A sampled word for each mask of each pair."""
        layout, device = self.encoder.layout, self.model.device
        windows = [
            (i, each) for i, pair in enumerate(pairs) for each in split_into_windows(pair, layout)
        ]
        masks = [window.translation == ~layout.mask_id for _, window in windows]
        draws = [rngs[i].random(mask.sum()) for (i, _), mask in zip(windows, masks, strict=True)]
        chosen: list[list[str]] = [[] for _ in windows]

        def fill(rows: list[int]) -> None:
            packed = pack([windows[row][1] for row in rows], layout)
            masked = hide(packed, np.concatenate([masks[row] for row in rows]), layout)
            logits = self.model.logits(to_device(masked, device))
            words = self._sample(logits, np.concatenate([draws[row] for row in rows]))
            for row in rows:
                chosen[row] = [next(words) for _ in draws[row]]

        self.budget.run([layout.length(window) for _, window in windows], fill)
        proposals: list[list[str]] = [[] for _ in pairs]
        for (index, _), sampled in zip(windows, chosen, strict=True):
            proposals[index] += sampled
        return proposals

    def _sample(self, logits: torch.Tensor, draws: NDArray) -> Iterator[str]:
        """From the 50 likeliest words for each mask: the long tail is other languages."""
        allowed = logits[:, : len(self.words)].float().masked_fill(self.banned, -torch.inf)
        top = allowed.topk(min(50, int((~self.banned).sum())))  # [M, 50]
        below = top.values.softmax(dim=1).cumsum(dim=1).cpu().numpy()[:, :-1] < draws[:, None]
        ids = top.indices.cpu().numpy()[np.arange(len(draws)), below.sum(axis=1)]
        return (self.words[piece] for piece in ids)
