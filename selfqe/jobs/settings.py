"""A job's settings, typed and checked. Their defaults and meanings are in `configs/`."""

import inspect
import pkgutil
import re
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from selfqe.data.custom import Files
from selfqe.errors import ConfigError
from selfqe.labelling.features import TranslatorChoice
from selfqe.labelling.sources import LabelSource
from selfqe.scoring.settings import ScoringChoice

_DERIVED = {
    "accumulate_grad_batches": "batch_size and micro_batch_size",
    "val_check_interval": "validate_every",
    "check_val_every_n_epoch": "validate_every",
    "max_time": "time_budget",
}
_NOT_FOR_AN_ENDLESS_SAMPLER = ("limit_", "min_", "overfit_", "fast_dev_run", "reload_", "use_")
_OUR_OWN = ("callbacks", "logger", "plugins", "enable_", "default_root_dir", "num_sanity_")


def _seconds(duration: Any) -> Any:
    if not isinstance(duration, str):
        return duration
    if not re.fullmatch(r"(\d+(\.\d+)?[smhd])+", duration):
        raise ValueError("expected a time such as 90s, 30m or 1h30m")
    units = {"s": 1, "m": 60, "h": 3600, "d": 86400}
    return sum(float(n) * units[unit] for n, unit in re.findall(r"([\d.]+)([smhd])", duration))


Seconds = Annotated[NonNegativeFloat, BeforeValidator(_seconds)]
Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Data(Section):
    sets: list[str]
    files: Files
    filter_leaks: bool
    max_tokens: PositiveInt
    share: tuple[Share, Share]

    @model_validator(mode="before")
    @classmethod
    def _gather_files(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Users write `data.source`, not `data.files.source`."""
        own = {name: value for name, value in fields.items() if name in cls.model_fields}
        return {"files": {name: fields[name] for name in fields.keys() - own.keys()}, **own}


class Benchmark(Section):
    sets: list[str] | None  # None: those that the model was selected on
    dev: Files
    test: Files


class ScoringSection(Section):
    preset: str | None
    passes: int | None
    masked: int | None
    mc_dropout: bool | None
    plan: dict[str, Any] | None

    @property
    def choice(self) -> ScoringChoice:
        plan = instantiate(self.plan) if self.plan else None
        return ScoringChoice(self.preset, self.passes, self.masked, self.mc_dropout, plan)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        _ = self.choice
        return self


class Optimizer(Section):
    lr: PositiveFloat
    head_lr: PositiveFloat | None
    warmup_steps: NonNegativeInt | None
    freeze_steps: NonNegativeInt
    weight_decay: NonNegativeFloat


class MaskedLMMethod(Section):
    kind: Literal["masked_lm"]
    epochs: PositiveFloat


class EstimatorMethod(Section):
    kind: Literal["estimator"]
    epochs: PositiveFloat
    heads: list[Literal["sentence", "words", "gaps", "source", "iob"]] | None
    features: list[str]
    train_embeddings: bool
    bad_weight: PositiveFloat
    sentence_weight: NonNegativeFloat
    hidden_size: PositiveInt
    layers: NonNegativeInt
    bottleneck_size: PositiveInt | None
    dropout: Dropout
    linear_fit: Literal["dev", "train"]


class Selection(Section):
    metrics: list[str] | None
    scoring: ScoringSection | None
    stop: dict[str, Any] | None


class Logger(Section):
    wandb: Literal["online", "offline", "disabled"]
    project: str
    entity: str | None
    examples: NonNegativeInt


class JobSettings(Section):
    """What training and evaluation share."""

    seed: Annotated[int, Field(ge=0, lt=2**32)]
    benchmark: Benchmark
    scoring: ScoringSection
    translator: TranslatorChoice
    flag_share: Share
    logger: Logger
    trainer: dict[str, Any]

    @field_validator("trainer")
    @classmethod
    def _lightnings_own(cls, options: dict[str, Any]) -> dict[str, Any]:
        from pytorch_lightning import Trainer

        options = {name: value for name, value in options.items() if value is not None}
        for name, value in options.items():
            if name in _DERIVED:
                raise ConfigError(f"trainer.{name} is derived: set {_DERIVED[name]} instead")
            if name.startswith(_NOT_FOR_AN_ENDLESS_SAMPLER):
                raise ConfigError(f"trainer.{name} does not apply: a run is trainer.max_steps long")
            if name.startswith(_OUR_OWN):
                raise ConfigError(f"trainer.{name} cannot be set: selfqe brings its own")
            if name == "strategy" and value not in ("auto", "ddp"):
                raise ConfigError("trainer.strategy must be auto or ddp")
            if name not in inspect.signature(Trainer).parameters:
                raise ConfigError(f"unknown config key trainer.{name}")
            is_count = name in ("max_steps", "max_epochs", "num_nodes", "log_every_n_steps")
            if is_count and not (isinstance(value, int) and value > 0):
                raise ConfigError(f"trainer.{name} must be a whole number above 0, not {value}")
        return options


class TrainSettings(JobSettings):
    encoder: str
    data: Data
    method: MaskedLMMethod | EstimatorMethod = Field(discriminator="kind")
    labels: LabelSource
    mask_ratio: Annotated[Share, Field(gt=0)] | tuple[Share, Share]
    masking: dict[str, Any]
    dropout: Dropout | None
    batch_size: PositiveInt
    micro_batch_size: PositiveInt | None
    optimizer: Optimizer
    time_budget: Seconds | None
    validate_every: PositiveInt
    checkpoint_every: Seconds
    selection: Selection
    tables: dict[str, Any] = Field({}, exclude=True)  # for an experiment to interpolate from
    compile: bool | Literal["auto"]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        instantiate(self.masking)
        if isinstance(self.mask_ratio, tuple) and not 0 < self.mask_ratio[1] >= self.mask_ratio[0]:
            raise ConfigError(f"mask_ratio {list(self.mask_ratio)} is not a range [low, high]")
        if self.optimizer.freeze_steps and self.method.kind == "masked_lm":
            raise ConfigError("optimizer.freeze_steps is for estimators")
        return self


class Behaviour(Section):
    pairs: NonNegativeInt
    file: str | None


class EvaluateSettings(JobSettings):
    model: str | list[str]
    precision: str
    lasso: bool
    save: bool | None
    behaviour: Behaviour


Settings = TypeVar("Settings", bound=BaseModel)


def parse(kind: type[Settings], fields: Any) -> Settings:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        # A location also names the members of unions, and `files`, which users never write.
        steps = [step for step in first["loc"] if re.fullmatch("[a-z_]+", str(step))]
        internal = ("files", "masked_lm", "estimator", "str", "bool")
        key = ".".join(str(step) for step in steps if step not in internal)
        if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            raise ConfigError(f"unknown config key {key}") from None
        raise ConfigError(f"{key}={first['input']}: {first['msg']}") from None


def instantiate(fields: dict[str, Any]) -> Any:
    """Call `_target_` with the other fields, as Hydra would; a worker process has no Hydra."""
    arguments = dict(fields)
    target = arguments.pop("_target_", None)
    try:
        return pkgutil.resolve_name(str(target))(**arguments)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise ConfigError(f"cannot make {target}: {error}") from error
