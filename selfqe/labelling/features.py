"""Giving segments the glass-box features that a model needs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from selfqe.data.corpus import Corpus
from selfqe.errors import ConfigError
from selfqe.files import fingerprint
from selfqe.labelling.glass_box import FEATURES, compute_features
from selfqe.labelling.helpers import helper
from selfqe.labelling.shards import cached_step
from selfqe.models.folders import weights_fingerprint
from selfqe.models.pretrained import locate
from selfqe.segments import Segment

if TYPE_CHECKING:
    from selfqe.labelling.translation import Translator


@dataclass(frozen=True)
class TranslatorChoice:
    """A Hugging Face translation model, loaded only if there proves to be work for it."""

    name: str | None = None
    prefix: str = ""
    source_language: str | None = None
    target_language: str | None = None

    @property
    def model(self) -> "Translator":
        return helper(self, self._load)

    def _load(self, device: Any) -> "Translator":
        from selfqe.labelling.translation import Translator

        options = {"device": device} | asdict(self)
        return Translator(options.pop("name"), **options)

    @property
    def recipe(self) -> Any:
        if self.name is None:
            raise ConfigError("this needs a translation model: set translator.name")
        folder = locate(self.name)
        settings = fingerprint(files=sorted(folder.glob("*.json")))  # beams, dropout, vocabulary
        return asdict(self) | {"name": [weights_fingerprint([folder]), settings]}

    def add_features(self, segments: list[Segment], names: Sequence[str]) -> list[Segment]:
        """Compute those of the features that the segments do not bring."""
        missing = [
            name
            for name in names
            if name in FEATURES and not all(name in (each.features or {}) for each in segments)
        ]
        if not missing:
            return segments
        return [
            replace(segment, features={**computed, **(segment.features or {})})
            for segment, computed in zip(
                segments, compute_features(self.model, segments, missing), strict=True
            )
        ]


@dataclass(frozen=True)
class TranslatorOnDevice(TranslatorChoice):
    """A translator for `selfqe score`, which names its own device and stays loaded."""

    device: str | None = None

    @cached_property
    def model(self) -> "Translator":
        return self._load(None)


def with_features(corpus: Corpus, names: Sequence[str], translator: TranslatorChoice) -> Corpus:
    if not names or translator.name is None:
        return corpus
    recipe = [list(names), translator.recipe]
    return cached_step(
        corpus, "Features", recipe, lambda shard: translator.add_features(shard, names)
    )
