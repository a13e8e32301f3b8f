"""Opening model folders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import torch

from selfqe.encoding.masking import Plan
from selfqe.encoding.pieces import PairEncoder
from selfqe.errors import ConfigError, ModelError
from selfqe.models.aligner import Aligner
from selfqe.models.devices import DTYPES, pick_device, pick_dtype
from selfqe.models.encoder import PackedModel, load_pair_encoder
from selfqe.models.estimator import Estimator
from selfqe.models.heads import SentenceHeadFactory
from selfqe.models.masked_lm import MaskedLM
from selfqe.models.pretrained import MEMBERS, Base, Name, loading, locate, ready_made_folder
from selfqe.scoring.alignment import AlignmentScorer
from selfqe.scoring.blend import Blend, BlendScorer
from selfqe.scoring.estimator import EstimatorScorer
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.masked_lm import MaskedLMScorer
from selfqe.scoring.memory import MemoryScorer
from selfqe.scoring.model import Model
from selfqe.scoring.scorer import Scorer
from selfqe.scoring.settings import PRESETS, Scoring, ScoringChoice


def load(
    model: Name | Sequence[Name] | None = None,
    *,
    scoring: str | None = None,
    passes: int | None = None,
    masked: int | None = None,
    mc_dropout: bool | None = None,
    plan: Plan | None = None,
    precision: str = "auto",
    device: str | torch.device | None = None,
    seed: int = 0,
    sentence_head: SentenceHeadFactory | None = None,
) -> Model:
    """Open a model folder or hub name. Several make an ensemble, and none is the ready-made model.

    A masked LM scores as it was saved, unless given a preset (`scoring`), a random plan (`passes`
    and `masked`) or a `plan` of the user's own. An estimator that was trained with a sentence head
    of the user's own needs that `sentence_head` again, because a folder never names code.
    """
    if not 0 <= seed < 2**63:
        raise ConfigError(f"the seed {seed} is not within 0 to 2**63 - 1")
    choice = ScoringChoice(scoring, passes, masked, mc_dropout, plan)
    return Loader(choice, precision, pick_device(device), seed, sentence_head).load(model)


def folders_of(model: Name | Sequence[Name] | None) -> list[Path]:
    """An empty list is refused, since it is more likely a slip than a wish for the default."""
    if model is None:
        model = ready_made_folder()
    names = [model] if isinstance(model, str | PathLike) else list(model)
    if not names:
        raise ModelError("no model was named")
    return [locate(name) for name in names]


@dataclass(frozen=True)
class Loader:
    choice: ScoringChoice
    precision: str
    device: torch.device
    seed: int
    sentence_head: SentenceHeadFactory | None = None

    def load(self, model: Name | Sequence[Name] | None) -> Model:
        folders = folders_of(model)
        if len(folders) == 1:
            manifest = Manifest.read(folders[0])
            return Model(self._open(folders[0], manifest, [self.choice]), manifest, folders)
        # A user's own plan is code, which a folder never names.
        manifest = Manifest("ensemble", replace(self.choice, plan=None), members=len(folders))
        return Model(self._ensemble(folders, None, [self.choice]), manifest, folders)

    def scorer_for(self, model: PackedModel, encoder: PairEncoder, scoring: Scoring) -> Scorer:
        """Moves the model to the device and the precision."""
        model.cast(self._dtype)
        model.to(self.device)
        if self.precision == "int8":
            from selfqe.models.int8 import quantize

            quantize(model, encoder)
        if isinstance(model, Estimator):
            return EstimatorScorer(model, encoder)
        if isinstance(model, Aligner):
            return AlignmentScorer(model, encoder)
        assert isinstance(model, MaskedLM)
        return MaskedLMScorer(model, encoder, scoring, self.seed)

    @property
    def precision_in_use(self) -> str:
        by_type = {dtype: name for name, dtype in DTYPES.items()}
        return by_type[self._dtype] if self.precision == "auto" else self.precision

    @property
    def _dtype(self) -> torch.dtype:
        return pick_dtype("auto" if self.precision == "int8" else self.precision, self.device)

    def _open(self, folder: Path, manifest: Manifest, choices: list[ScoringChoice]) -> Scorer:
        """Each choice overrides those before it: the folder's, its ensemble's, the user's."""
        choices = [manifest.scoring, *choices]
        if manifest.kind == "ensemble":
            members = [folder / MEMBERS / str(index) for index in range(manifest.members)]
            return self._ensemble(members, manifest.blend, choices)
        scoring = PRESETS["fast"]
        if manifest.kind == "memory":
            with loading(folder):
                return MemoryScorer.load(folder)
        if manifest.encoder:
            with loading(folder):
                base = Base(**manifest.encoder).locate()  # type: ignore[arg-type]
            return self.scorer_for(Aligner.load(base), load_pair_encoder(base), scoring)
        for choice in () if manifest.estimator else choices:
            scoring = choice.resolve(scoring)
        encoder, dtype = load_pair_encoder(folder), self._dtype
        with loading(folder):
            model: PackedModel = (
                Estimator.load(folder, manifest.estimator, dtype, self.sentence_head)
                if manifest.estimator
                else MaskedLM.load(folder, dtype)
            )
        return self.scorer_for(model, encoder, scoring)

    def _ensemble(
        self, folders: list[Path], blend: Blend | None, choices: list[ScoringChoice]
    ) -> Scorer:
        members = [self._open(folder, Manifest.read(folder), choices) for folder in folders]
        return BlendScorer(members, blend)
