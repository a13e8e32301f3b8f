"""`selfqe.json`: what a model folder says about itself."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from selfqe.errors import ConfigError, ModelError
from selfqe.files import read_json, write_json
from selfqe.models.folders import MANIFEST
from selfqe.models.heads import HeadsConfig
from selfqe.scales import SCALES
from selfqe.scoring.blend import HEADS, Blend
from selfqe.scoring.linear_score import LinearScore
from selfqe.scoring.settings import ScoringChoice

FORMAT_VERSION = 4

# By head (words, gaps, source), or `words:de` for one language; `segment` is a review cut-off.
Thresholds = dict[str, float]
DocumentScore = Literal["direct", "regression", "linear"]


@with_config(ConfigDict(extra="forbid", arbitrary_types_allowed=True))
@dataclass
class Manifest:
    kind: Literal["masked_lm", "estimator", "memory", "alignment", "ensemble"] = "masked_lm"
    scoring: ScoringChoice = field(default_factory=ScoringChoice)
    thresholds: dict[str, Thresholds] = field(default_factory=dict)  # by the scorer's key
    estimator: HeadsConfig | None = None
    encoder: dict[str, str | None] | None = None  # a `Base`: an alignment scorer's, which it names
    members: int = 0  # in the folders members/0, members/1, ...
    blend: Blend | None = None
    document_score: DocumentScore = "direct"
    linear: LinearScore | None = None
    int8: bool = False  # its quality was measured to hold in int8, so precision `auto` may use it
    origin: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """A folder without one is a plain Hugging Face masked LM."""
        path = folder / MANIFEST
        if not path.exists():
            return cls()
        try:
            fields = read_json(path)
            version = fields.pop("format_version", None) if isinstance(fields, dict) else None
            if not isinstance(version, int) or version < 1:
                raise ValueError("it has no format_version")
            if version > FORMAT_VERSION:
                raise ModelError(
                    f"{folder} has format version {version}: upgrade selfqe to open it"
                )
            manifest = _validator().validate_python(fields)
            manifest._check()
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise ModelError(f"{path} is damaged: {place}: {fault['msg']}") from error
        except (ValueError, ConfigError) as error:
            raise ModelError(f"{path} is damaged: {error}") from error
        return manifest

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, **asdict(self)})

    def _check(self) -> None:
        """What types alone do not show."""
        if (self.kind == "estimator") != (self.estimator is not None):
            raise ValueError("an estimator, and only that, has heads")
        if (self.kind == "ensemble") != (self.members > 0):
            raise ValueError("an ensemble, and only that, has members")
        if (self.kind == "alignment") != bool(self.encoder and self.encoder.get("name")):
            raise ValueError("an alignment scorer, and only that, names an encoder")
        if self.blend and self.blend.scale and len(self.blend.weights) != self.members:
            raise ValueError("a blend has one weight for each member")
        for head, own in self.blend.sums.items() if self.blend else ():
            if head not in HEADS or not own.terms or not all(x.spread > 0 for x in own.terms):
                raise ValueError(f"the blend's weights for {head} are of no use")
        for part in (self.estimator, self.blend):
            if part and part.scale not in (None, *SCALES):
                raise ValueError(f"unknown scale {part.scale!r}")


def manifests_in(folders: Sequence[Path]) -> list[Manifest]:
    """Those of the models, and of their members."""
    return [Manifest.read(path.parent) for each in folders for path in sorted(each.rglob(MANIFEST))]


@cache
def _validator() -> TypeAdapter[Manifest]:
    return TypeAdapter(Manifest)
