"""Which device and which number format to compute in, and what each kind of device can do."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import torch

from selfqe.errors import ConfigError

log = logging.getLogger(__name__)

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class Abilities(NamedTuple):
    """Models ask these, not a device's type, so that tests can run a GPU's code on a CPU."""

    gpu: bool = False
    dtype: torch.dtype = torch.float32  # the fastest that it computes in
    flash: bool = False
    attention_dropout: bool = False  # whether its fused attention has dropout


def abilities(device: torch.device) -> Abilities:
    return _find_abilities(device)


@cache
def _find_abilities(device: torch.device) -> Abilities:
    if device.type == "cpu":  # without instructions of its own, bf16 is slower than fp32
        has_bf16 = torch.cpu._is_avx512_bf16_supported()
        return Abilities(dtype=torch.bfloat16 if has_bf16 else torch.float32)
    if device.type != "cuda":
        return Abilities(gpu=True)
    generation, _ = torch.cuda.get_device_capability(device)  # 7 is V100 and T4, 8 is A100
    dtype = torch.bfloat16 if generation >= 8 else torch.float16
    flash = generation >= 8 and torch.backends.cuda.is_flash_attention_available()
    return Abilities(True, dtype if generation >= 7 else torch.float32, flash, True)


def is_gpu(device: torch.device) -> bool:
    return abilities(device).gpu


def best_dtype(device: torch.device) -> torch.dtype:
    return abilities(device).dtype


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """The named device or, for None and "auto", the machine's accelerator if it has one."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name in (None, "auto"):
        return accelerator or torch.device("cpu")
    try:
        device = torch.device(str(name))
    except RuntimeError:
        raise ConfigError(f"unknown device {name!r}: try cpu, cuda, cuda:1 or mps") from None
    if device.type != "cpu" and (
        accelerator is None
        or accelerator.type != device.type
        or (device.index or 0) >= torch.accelerator.device_count()
    ):
        raise ConfigError(f"this machine has no device {name}")
    return device


def pick_dtype(precision: str, device: torch.device) -> torch.dtype:
    if precision == "auto":
        return best_dtype(device)
    if precision not in DTYPES:
        raise ConfigError(f"unknown precision {precision!r}: use auto, {', '.join(DTYPES)} or int8")
    return DTYPES[precision]


def has_full_int8(device: torch.device) -> bool:
    """Without VNNI instructions, weights get only 7 bits, and int8 gains much less speed."""
    return device.type == "cpu" and not is_gpu(device) and torch.cpu._is_vnni_supported()


def free_memory(device: torch.device) -> int | None:
    """The bytes that this process can still use on a CUDA GPU, which it may share with others."""
    if device.type != "cuda":
        return None
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def is_out_of_memory(error: BaseException) -> bool:
    """Apple's GPUs and CUDA's own libraries say so with a plain RuntimeError."""
    return isinstance(error, torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError)
        and any(sign in str(error) for sign in ("out of memory", "CUBLAS_STATUS_ALLOC_FAILED"))
    )


@cache
def can_compile(device: torch.device) -> bool:
    """Compiling needs a C compiler and Python's headers, and Triton on a GPU. Only trying tells."""
    try:
        torch.compile(lambda values: values.sin() + 1)(torch.zeros(8, device=device))
    except Exception as error:  # each missing tool has an error of its own
        reason = str(error).strip().partition("\n")[0]
        log.warning("This machine cannot compile the model, so it runs uncompiled (%s).", reason)
        return False
    return True


def seed_device(device: torch.device, seed: int) -> None:
    """`torch.manual_seed` would seed every device, and takes longer than a small step."""
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)
    elif device.type == "cuda":
        with torch.cuda.device(device):
            torch.cuda.manual_seed(seed)
    else:
        torch.get_device_module(device).manual_seed(seed)


@contextmanager
def seeded(device: torch.device, seed: int) -> Iterator[None]:
    """Seed a device for one block, and leave the caller's random numbers as they were."""
    with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
        seed_device(device, seed)
        yield
