"""Opening model folders."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import torch

from selfqe.encoding.masking import Plan
from selfqe.encoding.pieces import PairEncoder
from selfqe.errors import ConfigError, ModelError
from selfqe.models.aligner import Aligner
from selfqe.models.devices import DTYPES, has_full_int8, pick_device, pick_dtype
from selfqe.models.encoder import PackedModel
from selfqe.models.estimator import Estimator
from selfqe.models.folders import MEMBERS, loading
from selfqe.models.heads import SentenceHeadFactory
from selfqe.models.masked_lm import MaskedLM
from selfqe.models.pretrained import Base, Name, locate, ready_made_folder
from selfqe.models.sharing import SharedBases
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
    _precisions: set[str] = field(default_factory=set, init=False, compare=False)  # used so far

    def load(self, model: Name | Sequence[Name] | None) -> Model:
        folders, shared = folders_of(model), SharedBases()
        if len(folders) == 1:
            manifest = Manifest.read(folders[0])
            return Model(self._open(folders[0], manifest, [self.choice], shared), manifest, folders)
        # A user's own plan is code, which a folder never names.
        manifest = Manifest("ensemble", replace(self.choice, plan=None), members=len(folders))
        return Model(self._ensemble(folders, None, [self.choice], shared), manifest, folders)

    def scorer_for(
        self,
        model: PackedModel,
        encoder: PairEncoder,
        scoring: Scoring,
        holds_in_int8: bool = False,
    ) -> Scorer:
        """Moves the model to the device and the precision."""
        precision = self._precision(holds_in_int8)
        self._precisions.add(precision)
        model.cast(self._dtype)
        model.to(self.device)
        if precision == "int8":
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
        """Such as "bf16", or "bf16+int8" where the members of a blend differ."""
        return "+".join(sorted(self._precisions)) or self._precision(holds_in_int8=False)

    def _precision(self, holds_in_int8: bool) -> str:
        if self.precision != "auto":
            return self.precision
        if holds_in_int8 and has_full_int8(self.device):
            return "int8"
        return next(name for name, dtype in DTYPES.items() if dtype == self._dtype)

    @property
    def _dtype(self) -> torch.dtype:
        return pick_dtype("auto" if self.precision == "int8" else self.precision, self.device)

    def _open(
        self, folder: Path, manifest: Manifest, choices: list[ScoringChoice], shared: SharedBases
    ) -> Scorer:
        """Each choice overrides those before it: the folder's, its ensemble's, the user's."""
        choices = [manifest.scoring, *choices]
        if manifest.kind == "ensemble":
            members = [folder / MEMBERS / str(index) for index in range(manifest.members)]
            return self._ensemble(members, manifest.blend, choices, shared)
        if manifest.kind == "memory":
            with loading(folder):
                return MemoryScorer.load(folder)
        scoring = PRESETS["fast"]
        for choice in choices if manifest.kind == "masked_lm" else ():
            scoring = choice.resolve(scoring)
        with loading(folder):
            if manifest.encoder:  # an alignment scorer's folder only names its network
                folder = Base(**manifest.encoder).locate()  # type: ignore[arg-type]
            encoder, model = shared.pair_encoder(folder), self._network(folder, manifest)
        scorer = self.scorer_for(model, encoder, scoring, manifest.int8)
        shared.add(model)
        return scorer

    def _network(self, folder: Path, manifest: Manifest) -> PackedModel:
        if manifest.estimator:
            return Estimator.load(folder, manifest.estimator, self._dtype, self.sentence_head)
        return Aligner.load(folder) if manifest.encoder else MaskedLM.load(folder, self._dtype)

    def _ensemble(
        self,
        folders: list[Path],
        blend: Blend | None,
        choices: list[ScoringChoice],
        shared: SharedBases,
    ) -> Scorer:
        members = [self._open(folder, Manifest.read(folder), choices, shared) for folder in folders]
        return BlendScorer(members, blend)
