"""A job: its settings, and the folder that it works in."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Literal, Self, TypeVar

from selfqe.files import read_json, reading_back
from selfqe.jobs.overrides import is_incidental, key_of, short_value
from selfqe.jobs.settings import EvaluateSettings, JobSettings

Kind = Literal["train", "evaluate"]
Settings = TypeVar("Settings", bound=JobSettings, covariant=True)

RECORD = "job.json"
_RECORDED = ("kind", "overrides", "run_id", "contents", "code", "config")


@dataclass(frozen=True)
class Job(Generic[Settings]):
    kind: Kind
    settings: Settings
    folder: Path
    overrides: Mapping[str, str]
    group: str | None = None  # the sweep
    swept: Sequence[str] = ()  # the keys that vary in the sweep

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=self.settings.model_copy(update=changes))

    @property
    def name(self) -> str:
        """Its swept overrides or, outside a sweep, all those that affect its results."""
        values = {key_of(key): short_value(value) for key, value in self.overrides.items()}
        keys = [key for key in self.swept if key in values]
        keys = keys or [key for key in values if not is_incidental(key)]
        return " ".join(f"{key}={values[key]}" for key in keys)[:80] or "defaults"

    @property
    def config(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json")

    @property
    def inherited(self) -> dict[str, str]:
        """The overrides of the trained job that this one evaluates as a part of its sweep."""
        if not (isinstance(self.settings, EvaluateSettings) and self.settings.inherit):
            return {}
        record = read_record(Path(str(self.settings.model)))
        own = {key: value for key, value in record["overrides"].items() if not is_incidental(key)}
        return own | {"seed": str(record["config"]["seed"])}

    @property
    def record(self) -> dict[str, Any]:
        return read_record(self.folder)

    @property
    def model(self) -> Path:
        """The folder of its best model, which `selfqe.load` opens."""
        return self.folder / "model"

    @property
    def results(self) -> Path:
        return self.folder / "metrics.json"

    @property
    def metrics(self) -> dict[str, Any]:
        """A finished job's figures: `metrics["test"]["pearson"]`, and so on."""
        with reading_back(self.results, "delete it, and run the job again") as path:
            return read_json(path)

    def summary(self) -> str:
        """A finished job's model and figures, as one line of JSON."""
        return json.dumps({"model": str(self.model), **self.metrics})


def read_record(folder: Path) -> dict[str, Any]:
    with reading_back(folder / RECORD, "restore it, or choose another folder") as path:
        record = read_json(path)
        return record | {key: record[key] for key in _RECORDED}
