"""Translation quality estimation without a reference."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from selfqe.errors import SelfQEError
from selfqe.segments import Assessment, Segment, Word

if TYPE_CHECKING:
    from selfqe.jobs.api import train
    from selfqe.scoring.loading import load

__version__ = "0.1.0"
__all__ = ["Assessment", "Segment", "SelfQEError", "Word", "load", "train"]


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which `selfqe --help` should not pay.
    if module := {"load": "scoring.loading", "train": "jobs.api"}.get(name):
        return getattr(import_module(f"selfqe.{module}"), name)
    raise AttributeError(f"module 'selfqe' has no attribute {name!r}")
