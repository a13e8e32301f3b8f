"""A linear-chain conditional random field over the IOB tags of error spans."""

import torch
from torch import Tensor, nn

from selfqe.spans import IOB_TAGS


def _may_follow(before: str, tag: str) -> bool:
    """An I- tag continues a span of its own severity; any other tag can come anywhere."""
    return not tag.startswith("I-") or before[2:] == tag[2:]


class CRF(nn.Module):
    """Takes emissions [B, L, K], padded with anything, and lengths [B], which may be 0.

    Impossible transitions have no probability, in training as in decoding. Sums over long
    sentences need more digits than 16 bits hold, so everything is computed in fp32.
    """

    allowed: Tensor  # [from, to]

    def __init__(self) -> None:
        super().__init__()
        tags = len(IOB_TAGS)
        self.start = nn.Parameter(torch.zeros(tags))
        self.transitions = nn.Parameter(torch.zeros(tags, tags))  # [from, to]
        self.end = nn.Parameter(torch.zeros(tags))
        allowed = [[_may_follow(before, tag) for tag in IOB_TAGS] for before in IOB_TAGS]
        self.register_buffer("allowed", torch.tensor(allowed), persistent=False)

    def log_likelihood(self, emissions: Tensor, tags: Tensor, lengths: Tensor) -> Tensor:
        """The log-probability [B] of tags [B, L]: 0 if there are none, -inf if impossible."""
        scores, transitions, inside = self._potentials(emissions, lengths)
        tags = nn.functional.pad(tags, (0, inside.shape[1] - tags.shape[1])).where(inside, 0)
        path = scores.gather(2, tags[..., None]).sum((1, 2))
        path = path + transitions[tags[:, :-1], tags[:, 1:]].where(inside[:, 1:], 0).sum(1)
        all_paths = _forward(scores, transitions, inside)[:, -1].logsumexp(1)
        return (path - all_paths).where(inside[:, 0], 0)

    @torch.no_grad()
    def decode(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """The most probable tags [B, L], with O on the padding."""
        scores, transitions, inside = self._potentials(emissions, lengths)
        stay = torch.arange(len(IOB_TAGS), device=scores.device)
        best, pointers = scores[:, 0], []  # [B, K]: the best path that ends in each tag
        for place in range(1, scores.shape[1]):
            reached, origins = (best[:, :, None] + transitions).max(1)
            best = (reached + scores[:, place]).where(inside[:, place, None], best)
            pointers.append(origins.where(inside[:, place, None], stay))
        path = [best.argmax(1, keepdim=True)]
        for origins in reversed(pointers):
            path.append(origins.gather(1, path[-1]))
        return torch.cat(path[::-1], 1).where(inside, 0)[:, : emissions.shape[1]]

    def marginals(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """Each tag's probability at each word [B, L, K], with 0 on the padding."""
        scores, transitions, inside = self._potentials(emissions, lengths)
        through = _forward(scores, transitions, inside) + _backward(scores, transitions, inside)
        return through.softmax(2).where(inside[..., None], 0)[:, : emissions.shape[1]]

    def _potentials(self, emissions: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Tag scores [B, L, K] with the start and end scores in them, transition scores [K, K],
        and where the words are [B, L]. A batch with no words gets one place of padding.
        """
        device = emissions.device
        if emissions.shape[1] == 0:
            emissions = nn.functional.pad(emissions, (0, 0, 0, 1))
        places = torch.arange(emissions.shape[1], device=device)
        lengths = lengths.to(device)[:, None]
        inside = places < lengths
        start = self.start.float().where(self.allowed[0], -torch.inf)  # as if after an O

        # Shifting a word's scores changes no probability, and keeps the running sums small.
        scores = emissions.float().where(inside[..., None], 0).log_softmax(2)
        scores = scores + start.where((places == 0)[:, None], 0)
        scores = scores + self.end.float().where((places == lengths - 1)[..., None], 0)
        transitions = self.transitions.float().where(self.allowed, -torch.inf)
        return scores.where(inside[..., None], 0), transitions, inside


def _forward(scores: Tensor, transitions: Tensor, inside: Tensor) -> Tensor:
    """The log-sum [B, L, K] over paths up to each tag. Padding repeats the last word's."""
    first, *rest = scores.unbind(1)  # indexing would cost a whole [B, L, K] gradient a word
    sums = [first]
    for place, score in enumerate(rest, 1):
        reached = (sums[-1][:, :, None] + transitions).logsumexp(1) + score
        sums.append(reached.where(inside[:, place, None], sums[-1]))
    return torch.stack(sums, 1)


def _backward(scores: Tensor, transitions: Tensor, inside: Tensor) -> Tensor:
    """The log-sum [B, L, K] over paths from each tag on, without that tag's own score."""
    sums = [torch.zeros_like(scores[:, 0])]
    for place in range(scores.shape[1] - 1, 0, -1):
        onward = (transitions + (scores[:, place] + sums[-1])[:, None]).logsumexp(2)
        sums.append(onward.where(inside[:, place, None], 0))
    return torch.stack(sums[::-1], 1)
