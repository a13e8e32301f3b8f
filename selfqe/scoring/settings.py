"""How a masked LM is made to score: which words each pass hides, and whether dropout is on."""

from dataclasses import dataclass

from selfqe.encoding.masking import Plan, RandomPlan, RunsPlan
from selfqe.errors import ConfigError

MAX_PASSES = 1000


@dataclass(frozen=True)
class Scoring:
    plan: Plan
    mc_dropout: bool = False

    @property
    def key(self) -> str:
        """A name to store thresholds under, since other settings give other scores."""
        if isinstance(self.plan, RandomPlan):
            name = f"{self.plan.passes}/{self.plan.masked}"
        elif isinstance(self.plan, RunsPlan):
            name = "fast"
        else:
            name = getattr(self.plan, "__name__", type(self.plan).__name__)
            name += str(getattr(self.plan, "__dict__", None) or "")
        return f"{name}+dropout" if self.mc_dropout else name

    @property
    def choice(self) -> "ScoringChoice":
        """As a model folder keeps it. A user's own plan is code, which a folder never names."""
        if isinstance(self.plan, RandomPlan):
            return ScoringChoice(None, self.plan.passes, self.plan.masked, self.mc_dropout)
        return ScoringChoice("fast", mc_dropout=self.mc_dropout)


PRESETS = {
    "fast": Scoring(RunsPlan()),
    "thorough": Scoring(RandomPlan(40, 20), mc_dropout=True),
    "paper": Scoring(RandomPlan(40, 6), mc_dropout=True),
}


@dataclass(frozen=True)
class ScoringChoice:
    """What a user asked for. What is None is left to the preset, or else to the model."""

    preset: str | None = None
    passes: int | None = None
    masked: int | None = None
    mc_dropout: bool | None = None
    plan: Plan | None = None

    def __post_init__(self) -> None:
        if self.preset not in (None, *PRESETS):
            raise ConfigError(f"unknown scoring {self.preset!r}: use {', '.join(PRESETS)}")
        if self.preset or (self.passes is not None and self.masked is not None):
            self.resolve()  # refuse bad numbers before any model is loaded

    def resolve(self, default: Scoring = PRESETS["fast"]) -> Scoring:
        if self.preset:
            default = PRESETS[self.preset]
        elif self.passes is not None and self.masked is not None:
            default = PRESETS["fast"]  # a whole plan inherits nothing, not even dropout
        dropout = default.mc_dropout if self.mc_dropout is None else self.mc_dropout
        if self.plan or (self.passes is None and self.masked is None):
            return Scoring(self.plan or default.plan, dropout)
        passes = getattr(default.plan, "passes", None) if self.passes is None else self.passes
        masked = getattr(default.plan, "masked", None) if self.masked is None else self.masked
        if passes is None or masked is None:
            raise ConfigError("a random plan needs both passes (N) and masked (M)")
        if not 1 <= masked <= passes <= MAX_PASSES:
            raise ConfigError(
                f"a word cannot be masked in {masked} of {passes} passes: "
                f"1 <= masked (M) <= passes (N) <= {MAX_PASSES} must hold"
            )
        return Scoring(RandomPlan(passes, masked), dropout)
