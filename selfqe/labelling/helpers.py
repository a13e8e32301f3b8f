"""The models that help to prepare a job's data: teachers, rewriters and translators.

They run on the job's device, are loaded only if there proves to be work for them, and are gone
before training starts. Nothing else holds on to one, so none is ever sent to another process.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import torch

from selfqe.models.footprint import release_memory

Helper = TypeVar("Helper")

_current: ContextVar[tuple[torch.device, dict[Hashable, Any]]] = ContextVar("helpers")


@contextmanager
def helpers_on(device: torch.device) -> Iterator[None]:
    loaded: dict[Hashable, Any] = {}
    token = _current.set((device, loaded))
    try:
        yield
    finally:
        _current.reset(token)
        if loaded:
            loaded.clear()
            release_memory()


def helper(key: Hashable, load: Callable[[torch.device | None], Helper]) -> Helper:
    """The model with this key. Inside `helpers_on` it is loaded once, and otherwise every time."""
    device, loaded = _current.get((None, {}))
    if key not in loaded:
        loaded[key] = load(device)
    return loaded[key]
