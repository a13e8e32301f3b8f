"""What one job left in its folder: its settings, its figures and its curves."""

import csv
import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from selfqe.errors import InputError
from selfqe.files import read_json

SPLITS = ("dev", "test")
ABSENT = object()  # a config value that is not there; None is a value
_TEXT_KEYS = ("target", "path", "documents")

Setting = tuple[str, ...]  # a value for each swept key


@dataclass(frozen=True, slots=True)
class JobRecord:
    folder: Path
    overrides: dict[str, str]
    incidental: list[str]  # the overrides that say how it ran, and not what it computed
    finished: bool
    figures: dict[str, dict[str, float]]  # by split and metric, without the undefined ones
    record: dict[str, Any] = field(default_factory=dict)  # its job.json
    judged_on: tuple[str, ...] = ()  # the names of its dev and test sets

    @property
    def benchmark(self) -> str:
        """The same for jobs whose figures can be compared."""
        files = self.record.get("config", {}).get("benchmark", {})
        paths = [(files.get(split) or {}).get(key) for split in SPLITS for key in _TEXT_KEYS]
        return json.dumps([self.judged_on, paths])

    def resolved(self, key: str) -> Any:
        """The value that an override's key has in the job's config, if it is a plain one."""
        value = self.record.get("config", {})
        for name in key.lstrip("+").split("."):
            value = value.get(name, {}) if isinstance(value, dict) else {}
        return ABSENT if isinstance(value, dict) else value

    def value(self, key: str) -> str:
        return self.overrides.get(key, "default")

    def setting(self, keys: Sequence[str]) -> Setting:
        return tuple(map(self.value, keys))

    def history(self) -> dict[str, dict[float, float]]:
        """Values by metric and step. Where a resumed job repeated a step, the later one counts."""
        history: dict[str, dict[float, float]] = {}
        with reading(self.folder / "history.csv") as path:
            for row in self._rows(path):
                if row["value"]:
                    history.setdefault(row["metric"], {})[float(row["step"])] = float(row["value"])
        return history

    def curve(self, x: str, y: str) -> dict[float, float]:
        """One column of the threshold curve by another: the highest `y` at each `x`."""
        with reading(self.folder / "curve.csv") as path:
            rows = self._rows(path)
            return dict(sorted((float(row[x]), float(row[y])) for row in rows if row[x] and row[y]))

    def _rows(self, path: Path) -> Iterator[dict[str, str]]:
        text = path.read_text("utf-8") if path.exists() else ""
        if not self.finished:  # it may be in the middle of a line
            text = text.rpartition("\n")[0]
        return csv.DictReader(text.splitlines())


def read_job(folder: Path) -> JobRecord:
    with reading(folder / "job.json") as path:
        record = read_json(path)
        overrides = {key: str(value) for key, value in _settings(record).items()}
    with reading(folder / "metrics.json") as path:
        finished = path.exists()
        content = read_json(path) if finished else {}
        for split, features in content.get("features", {}).items():
            content[split] |= {f"feature_{name}": value for name, value in features.items()}
        figures = {
            split: {
                metric: float(value)
                for metric, value in (content.get(split) or {}).items()
                if value is not None and math.isfinite(value)
            }
            for split in SPLITS
        }
        signed = dict(part.partition(":")[::2] for part in content.get("signature", "").split("|"))
        names = tuple(signed.get(split, "").rpartition("@")[0] for split in SPLITS)
    incidental = record.get("incidental", [])
    return JobRecord(folder, overrides, incidental, finished, figures, record, names)


def _settings(record: dict[str, Any]) -> dict[str, Any]:
    """An evaluation of a trained sweep has the settings of its training in place of a path."""
    if record.get("inherited") is None:
        return record["overrides"]
    own = {key: value for key, value in record["overrides"].items() if key != "model"}
    inherited = record["inherited"].items()
    return {f"trained {key}" if key in own else key: value for key, value in inherited} | own


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except KeyError as error:
        raise InputError(f"{path}: it lacks {error}") from None
    except (AttributeError, TypeError, ValueError, csv.Error) as error:
        raise InputError(f"{path}: damaged ({error})") from None
