"""Model folders for the two scorers that need no training."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from selfqe.files import whole_folder
from selfqe.models.pretrained import LABSE, Base, Name
from selfqe.scoring.card import write_description
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.memory import WHAT_COUNTS_REVEAL, MemoryScorer
from selfqe.segments import Segment


def write_memory(folder: Path, good: Iterable[Segment], origin: Mapping[str, Any]) -> None:
    """Count good pairs. The folder has no thresholds yet."""
    scorer = MemoryScorer.count(good)
    origin = {**origin, "notes": [WHAT_COUNTS_REVEAL]}
    with whole_folder(folder) as draft:
        scorer.save(draft)
        write_description(draft, Manifest("memory", origin=origin))


def write_alignment(folder: Path, encoder: Name, origin: Mapping[str, Any]) -> None:
    """The folder names the encoder and its revision, and has no thresholds yet."""
    base = Base.of(encoder)
    origin = {**origin, "encoder": base.name}
    holds_in_int8 = base.name == LABSE  # no other encoder was measured
    manifest = Manifest("alignment", encoder=base._asdict(), int8=holds_in_int8, origin=origin)
    with whole_folder(folder) as draft:
        write_description(draft, manifest)
