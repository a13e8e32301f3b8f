"""Scoring goes on when a device runs out of memory."""

import numpy as np
import pytest
import torch
from support import SAMPLE

import selfqe
from selfqe.errors import ModelError
from selfqe.models.encoder import PackedModel
from selfqe.scoring.budget import TokenBudget, token_budget

TEXTS = [(SAMPLE / name).read_text("utf-8").splitlines() for name in ("dev.src", "dev.mt")]


@pytest.fixture
def limit_memory(monkeypatch):
    """Makes batches of more than the given tokens run out of memory, and lists those that did."""
    encode, failed = PackedModel.encode, []

    def limit(most):
        def limited(self, tokens, *rest):
            if len(tokens.ids) > most:
                failed.append(len(tokens.ids))
                raise torch.OutOfMemoryError("CUDA out of memory")
            return encode(self, tokens, *rest)

        monkeypatch.setattr(PackedModel, "encode", limited)
        return failed

    return limit


def word_scores(folder, **options):
    results = selfqe.load(folder, precision="fp32", device="cpu", **options).score(*TEXTS)
    return [each.score for each in results] + [
        word.score for each in results for word in each.words
    ]


@pytest.mark.parametrize("kind", ["masked_lm", "estimator"])
def test_smaller_batches_give_the_same_scores(kind, request, limit_memory):
    folder = request.getfixturevalue(kind)
    expected = word_scores(folder)
    failed = limit_memory(200)
    assert word_scores(folder) == pytest.approx(expected, rel=1e-4)
    assert 1 < len(failed) <= 5


def test_mc_dropout_goes_on_with_other_draws_that_are_as_repeatable(masked_lm, limit_memory):
    options = {"passes": 20, "masked": 10, "mc_dropout": True}
    expected = word_scores(masked_lm, **options)
    limit_memory(1000)
    first, second = (word_scores(masked_lm, **options) for _ in range(2))
    assert first == second and np.corrcoef(first, expected)[0, 1] > 0.9


def test_a_sequence_that_does_not_fit_alone_gives_one_line(masked_lm, limit_memory):
    limit_memory(5)
    with pytest.raises(ModelError, match=r"too little free memory for one sequence of \d+ tokens"):
        word_scores(masked_lm)


def test_every_index_is_done_once_wherever_memory_runs_out():
    rng = np.random.default_rng(0)
    for _ in range(50):
        lengths, most = rng.integers(3, 100, rng.integers(0, 200)).tolist(), rng.integers(100, 2000)

        def work(indices, lengths=lengths, most=most):
            if sum(lengths[index] for index in indices) > most and rng.random() < 0.5:
                raise RuntimeError("MPS backend out of memory")
            return indices

        batches = TokenBudget(torch.device("cpu")).run(lengths, work)
        assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))


def test_other_errors_are_not_taken_for_a_lack_of_memory():
    with pytest.raises(RuntimeError, match="shape"):
        TokenBudget(torch.device("cpu")).run([3, 4], lambda indices: torch.ones(3).view(2))


@pytest.mark.parametrize(("free", "tokens"), [(78, 32768), (14, 4096), (1, 2048)])
def test_the_budget_follows_the_memory_that_is_free(free, tokens, monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (free << 30, 80 << 30))
    for name in ("memory_reserved", "memory_allocated"):
        monkeypatch.setattr(torch.cuda, name, lambda device: 0)
    assert token_budget(torch.device("cuda")) == tokens
