"""A job's settings, typed and checked. Their defaults and meanings are in `configs/`."""

import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

import hydra
from hydra.errors import HydraException
from pydantic import (
    BaseModel,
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
from pytorch_lightning import Callback, Trainer

from selfqe.data.custom import Files
from selfqe.errors import ConfigError, SelfQEError
from selfqe.extras import missing_extra
from selfqe.labelling.features import TranslatorChoice
from selfqe.labelling.mix import Ingredient
from selfqe.labelling.sources import LabelSource
from selfqe.scoring.settings import ScoringChoice
from selfqe.sections import Dropout, Seconds, Section, Share
from selfqe.training import EstimatorMethod, MaskedLMMethod

Target = dict[str, Any]  # a `_target_` and its arguments

# Trainer arguments that a job sets, and what to set in their place.
_DERIVED = {
    "accumulate_grad_batches": "batch_size and micro_batch_size",
    "val_check_interval": "validate_every",
    "check_val_every_n_epoch": "validate_every",
    "max_time": "time_budget",
    "limit_train_batches": "trainer.max_steps or data.share",
    "min_epochs": "trainer.min_steps",
    "callbacks": "callbacks.NAME._target_",
    "logger": "logger._target_",
}
_COUNTS = ("max_steps", "max_epochs", "num_nodes", "log_every_n_steps")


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
    plan: Target | None

    @property
    def choice(self) -> ScoringChoice:
        plan = instantiate(self.plan) if self.plan else None
        return ScoringChoice(self.preset, self.passes, self.masked, self.mc_dropout, plan)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        _ = self.choice
        return self


class TargetSection(Section):
    """Its other keys are arguments for its `_target_`."""

    model_config = ConfigDict(extra="allow", serialize_by_alias=True)
    target: str | None = Field(alias="_target_")

    def partial(self, section: str) -> Any:
        arguments = self.model_extra or {}
        make = self.target and instantiate({"_target_": self.target, **arguments}, _partial_=True)
        known = inspect.signature(make.func).parameters if make else {}
        takes_any = any(each.kind == each.VAR_KEYWORD for each in known.values())
        if unknown := [name for name in arguments if not (name in known or takes_any)]:
            raise ConfigError(f"unknown config key {section}.{unknown[0]}")
        return make


class OptimizerSection(TargetSection):
    lr: PositiveFloat
    head_lr: PositiveFloat | None
    warmup_steps: NonNegativeInt | None
    freeze_steps: NonNegativeInt
    weight_decay: NonNegativeFloat

    def arguments(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in type(self).model_fields if name != "target"}
        return own | {"make": self.partial("optimizer")}


class LoggerSection(TargetSection):
    wandb: Literal["online", "offline", "disabled"]
    project: str
    entity: str | None
    tags: list[str]
    examples: NonNegativeInt
    git: bool
    log_model: bool

    def own(self, folder: Path) -> Any:
        """The Lightning logger that `_target_` names, if any. It writes into the job's folder."""
        if not (make := self.partial("logger")):
            return None
        needs_folder = "save_dir" in inspect.signature(make).parameters.keys() - make.keywords
        try:
            return make(save_dir=folder) if needs_folder else make()
        except ModuleNotFoundError as error:  # Lightning says which
            if "tensorboard" in str(error):
                raise missing_extra("tensorboard") from None
            raise ConfigError(f"cannot make {self.target}: {error}") from error


class Adapter(Section):
    rank: PositiveInt
    alpha: PositiveInt
    dropout: Dropout
    target_modules: list[str] | None
    first_layer: NonNegativeInt


class LoaderSection(Section):
    workers: NonNegativeInt | None


class Selection(Section):
    metrics: list[str] | None
    scoring: ScoringSection | None
    stop: Target | None


class JobSettings(Section):
    """What training and evaluation share."""

    seed: Annotated[int, Field(ge=0, lt=2**32)]
    benchmark: Benchmark
    scoring: ScoringSection
    translator: TranslatorChoice
    flag_share: Share | None
    logger: LoggerSection
    sentence_head: Target | None
    trainer: dict[str, Any]

    @property
    def own_sentence_head(self) -> Callable | None:
        return instantiate(self.sentence_head, _partial_=True) if self.sentence_head else None

    @property
    def has_helpers(self) -> bool:
        """Whether preparing its data may need a model."""
        return self.translator.name is not None

    @model_validator(mode="after")
    def _targets_exist(self) -> Self:
        _ = self.own_sentence_head, self.logger.partial("logger")
        return self

    @field_validator("trainer")
    @classmethod
    def _lightnings_own(cls, options: dict[str, Any]) -> dict[str, Any]:
        options = {name: value for name, value in options.items() if value is not None}
        for name, value in options.items():
            if name in _DERIVED:
                raise ConfigError(f"trainer.{name} is derived: set {_DERIVED[name]} instead")
            if name == "strategy" and value not in ("auto", "ddp"):
                raise ConfigError("trainer.strategy must be auto or ddp")
            if name not in inspect.signature(Trainer).parameters:
                raise ConfigError(f"unknown config key trainer.{name}")
            if name in _COUNTS and not (isinstance(value, int) and value > 0):
                raise ConfigError(f"trainer.{name} must be a whole number above 0, not {value}")
            if (name, value) in (("limit_val_batches", 0), ("barebones", True)):
                raise ConfigError(f"trainer.{name}={value}: a job keeps the best model on dev")
        return options


class UntrainedMethod(Section):
    kind: Literal["memory", "alignment"]
    features: ClassVar = ()


class TrainSettings(JobSettings):
    encoder: str
    encoder_layers: PositiveInt | None
    adapter: Adapter | None
    data: Data
    method: MaskedLMMethod | EstimatorMethod | UntrainedMethod = Field(discriminator="kind")
    labels: LabelSource
    mix: dict[str, Ingredient] | None
    mask_ratio: Annotated[Share, Field(gt=0)] | tuple[Share, Share]
    masking: Target
    dropout: Dropout | None
    batch_size: PositiveInt
    micro_batch_size: PositiveInt | None
    loader: LoaderSection
    optimizer: OptimizerSection
    scheduler: Target
    callbacks: dict[str, Target | None]
    time_budget: Seconds | None
    validate_every: PositiveInt
    checkpoint_every: Seconds
    selection: Selection
    tables: dict[str, Any] = Field({}, exclude=True)  # for an experiment to interpolate from
    compile: bool | Literal["auto"]

    @property
    def has_helpers(self) -> bool:
        return super().has_helpers or any(each.source != "human" for each in self.label_sources)

    @property
    def label_sources(self) -> list[LabelSource]:
        """Those in use. A weight of 0 switches a part of a mix off."""
        return [self.labels, *(each for each in (self.mix or {}).values() if each.weight)]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        instantiate(self.masking), instantiate(self.scheduler, _partial_=True)
        self.optimizer.arguments()
        for name, fields in self.callbacks.items():
            if fields and not isinstance(instantiate(fields), Callback):
                raise ConfigError(f"callbacks.{name} needs a _target_ that is a Lightning callback")
        if isinstance(self.mask_ratio, tuple) and not 0 < self.mask_ratio[1] >= self.mask_ratio[0]:
            raise ConfigError(f"mask_ratio {list(self.mask_ratio)} is not a range [low, high]")
        for name in ("sentence_head", "mix"):
            if getattr(self, name) and self.method.kind != "estimator":
                raise ConfigError(f"{name} is for method=estimator")
        return self


class Behaviour(Section):
    pairs: NonNegativeInt
    file: str | None


class EvaluateSettings(JobSettings):
    model: str | list[str]
    precision: str
    lasso: bool
    save: bool | None
    inherit: bool
    behaviour: Behaviour


Parsed = TypeVar("Parsed", bound=BaseModel)


def parse(kind: type[Parsed], fields: Any) -> Parsed:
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


def instantiate(fields: Target, **options: Any) -> Any:
    """Hydra's, with plain lists and dicts as arguments, and a one-line error."""
    try:
        return hydra.utils.instantiate(fields, _convert_="all", **options)
    except HydraException as error:
        cause = error.__cause__ or error
        if isinstance(cause, SelfQEError):
            raise cause from None
        reason = str(cause).partition("\n")[0]
        raise ConfigError(f"cannot make {fields.get('_target_')}: {reason}") from error
