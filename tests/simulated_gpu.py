"""Makes the CPU pass for a GPU, so that tests run the code that GPUs take.

The two flash-attention operators have CUDA kernels only. The CPU kernels here follow their
contract and refuse what they refuse, so the packed flash branch runs, also under Inductor and DDP.
"""

import os
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from unittest import mock

import torch

from selfqe.models import devices

A100 = devices.Abilities(gpu=True, dtype=torch.bfloat16, flash=True, attention_dropout=True)
T4 = devices.Abilities(gpu=True, dtype=torch.float16, attention_dropout=True)
APPLE = devices.Abilities(gpu=True)

calls = {"forward": 0, "backward": 0}  # of the flash kernels, in this process


@contextmanager
def simulate(gpu=A100):
    """Within the block, this process's CPU has the abilities of `gpu`."""
    _register_kernels()
    with mock.patch.object(devices, "_find_abilities", lambda device: gpu):
        yield


def simulate_for_good():
    _register_kernels()
    devices._find_abilities = lambda device: A100


def environment(folder):
    """Environment variables under which every Python process simulates an A100."""
    site = Path(folder) / "simulated_gpu_site"
    site.mkdir(parents=True, exist_ok=True)
    (site / "sitecustomize.py").write_text(
        "import simulated_gpu\nsimulated_gpu.simulate_for_good()\n"
    )
    paths = [str(site), str(Path(__file__).parent), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


@cache  # which also keeps the library, and so the kernels, alive
def _register_kernels():
    library = torch.library.Library("aten", "IMPL")
    library.impl("_flash_attention_forward", _forward, "CPU")
    library.impl("_flash_attention_backward", _backward, "CPU")
    return library


def _forward(query, key, value, bounds, _, longest, __, dropout, causal, debug, **options):
    """Query, key and value are [T, heads, size]."""
    assert query.dtype == key.dtype == value.dtype and query.dtype.itemsize == 2
    assert query.stride(2) == key.stride(2) == value.stride(2) == 1 and query.shape[2] % 8 == 0
    assert bounds.dtype == torch.int32 and bounds[-1] == len(query)
    assert bounds.diff().max() <= longest and not causal
    calls["forward"] += 1
    state = torch.randint(2**31, (2,)) if dropout else torch.zeros(2, dtype=torch.long)
    output = torch.empty_like(query)
    with torch.autocast("cpu", enabled=False):
        for part, weights, kept in _weights(query, key, bounds, dropout, state, **options):
            output[part] = torch.einsum("hqk,khs->qhs", weights * kept, value[part].float())
    log_sums = torch.zeros(query.shape[1], len(query))  # only the real backward kernel needs them
    unused = torch.zeros((), dtype=torch.uint64)
    return output, log_sums, state.to(torch.uint64), unused, query.new_empty(0)


def _backward(
    grad,
    query,
    key,
    value,
    out,
    sums,
    bounds,
    _,
    __,
    ___,
    dropout,
    causal,
    state,
    unused,
    **options,
):
    calls["backward"] += 1
    to_query, to_key, to_value = map(torch.empty_like, (query, key, value))
    with torch.autocast("cpu", enabled=False):
        for part, weights, kept in _weights(query, key, bounds, dropout, state.long(), **options):
            g, q, k, v = (each[part].float() for each in (grad, query, key, value))
            to_value[part] = torch.einsum("hqk,qhs->khs", weights * kept, g)
            to_weights = torch.einsum("qhs,khs->hqk", g, v) * kept
            to_scores = weights * (to_weights - (weights * to_weights).sum(2, keepdim=True))
            to_query[part] = torch.einsum("hqk,khs->qhs", to_scores, k) * options["scale"]
            to_key[part] = torch.einsum("hqk,qhs->khs", to_scores, q) * options["scale"]
    return to_query, to_key, to_value


def _weights(
    query, key, bounds, dropout, state, scale, window_size_left=None, window_size_right=None
):
    """For each sequence: its tokens, its attention weights [heads, L, L], and dropout's factors."""
    generator = torch.Generator().manual_seed(int(state[0]))
    for start, end in pairwise(bounds.tolist()):
        part = slice(start, end)
        scores = torch.einsum("qhs,khs->hqk", query[part].float(), key[part].float()) * scale
        if window_size_left is not None:
            seen = torch.ones(scores.shape[1:]).triu(-window_size_left).tril(window_size_right)
            scores = scores.masked_fill(seen == 0, -torch.inf)
        kept = (torch.rand(scores.shape, generator=generator) >= dropout) / (1 - dropout)
        yield part, scores.softmax(2), kept
