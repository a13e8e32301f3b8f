"""Translation quality estimation without a reference."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from selfqe.errors import SelfQEError
from selfqe.segments import Assessment, Issue, Segment, Word

if TYPE_CHECKING:
    from selfqe.jobs.api import train
    from selfqe.review.checks import check
    from selfqe.scoring.loading import load

__version__ = "0.2.0"
__all__ = ["Assessment", "Issue", "Segment", "SelfQEError", "Word", "check", "load", "train"]


def __getattr__(name: str) -> Any:
    # Importing torch takes seconds, which `selfqe --help` should not pay.
    modules = {"check": "review.checks", "load": "scoring.loading", "train": "jobs.api"}
    if module := modules.get(name):
        return getattr(import_module(f"selfqe.{module}"), name)
    raise AttributeError(f"module 'selfqe' has no attribute {name!r}")
