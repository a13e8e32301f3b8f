"""A job and its folder: start, resume, skip or refuse."""

import json
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import selfqe
from selfqe.errors import ConfigError
from selfqe.files import fingerprint, read_json, write_json
from selfqe.jobs.settings import JobSettings
from selfqe.jobs.sweep_folders import is_incidental

Settings = TypeVar("Settings", bound=JobSettings, covariant=True)

# These are told apart by their contents, so that files may move.
_PATHS = (
    "data.files",
    "benchmark.dev",
    "benchmark.test",
    "encoder",
    "model",
    "labels.teacher",
    "labels.rewriter",
    "translator.name",
    "behaviour.file",
)


@dataclass(frozen=True)
class Job(Generic[Settings]):
    kind: Literal["train", "evaluate"]
    settings: Settings
    folder: Path
    overrides: Mapping[str, str]
    group: str | None = None  # the sweep

    @property
    def name(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.overrides.items()) or "defaults"

    @property
    def config(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json")

    @property
    def record(self) -> Path:
        return self.folder / "job.json"

    @property
    def model(self) -> Path:
        return self.folder / "model"

    @property
    def results(self) -> Path:
        return self.folder / "metrics.json"

    @property
    def run_id(self) -> str:
        return read_json(self.record)["run_id"]

    def summary(self) -> str:
        """A finished job's model and figures, as one line of JSON."""
        return json.dumps({"model": str(self.model), **read_json(self.results)})

    def is_finished(self, contents: Mapping[str, str]) -> bool:
        """Raises if the folder holds another job's work. `contents` fingerprints the inputs."""
        finished = self.results.exists()
        work = [self.model, *self.folder.glob("checkpoints/[!.]*")]
        if not finished and not any(path.exists() for path in work):
            return False
        if not self.record.exists():
            raise ConfigError(
                f"{self.folder} holds results that are not a job's: choose another folder"
            )
        before = read_json(self.record)
        differences = self._differences(before, contents)
        # An interrupted job may go on with newer code; a finished one cannot pass for its result.
        if finished and before["code"] != code_fingerprint():
            differences.append("other selfqe code")
        if differences:
            raise ConfigError(
                f"{self.folder} holds {'a finished' if finished else 'an interrupted'} job with "
                f"{', '.join(differences)}: choose another folder, or delete this one"
            )
        return finished

    def write_record(self, contents: Mapping[str, str]) -> None:
        before = read_json(self.record) if self.record.exists() else None
        same = before and not self._differences(before, contents)
        record = {
            "kind": self.kind,
            "overrides": dict(self.overrides),
            "incidental": list(filter(is_incidental, self.overrides)),
            "group": self.group,
            "run_id": self.run_id if same else secrets.token_hex(6),
            "contents": dict(contents),
            "code": code_fingerprint(),
            "config": self.config,
        }
        write_json(self.record, record)

    def _differences(self, before: Mapping[str, Any], contents: Mapping[str, str]) -> list[str]:
        if before["kind"] != self.kind:
            return [f"the command `selfqe {before['kind']}`"]
        inputs = dict.fromkeys([*contents, *before["contents"]])
        changed = [name for name in inputs if before["contents"].get(name) != contents.get(name)]
        return [*_changed_keys(before["config"], self.config), *(f"other {x}" for x in changed)]


@cache
def code_fingerprint() -> str:
    return fingerprint(files=sorted(Path(selfqe.__file__).parent.rglob("*.py")))


def _changed_keys(
    before: Mapping[str, Any], now: Mapping[str, Any], prefix: str = ""
) -> Iterator[str]:
    # Only Lightning's settings can be absent; other keys differ between versions of selfqe.
    names = before.keys() | now.keys() if prefix == "trainer." else before.keys() & now.keys()
    for name in sorted(names):
        key, old, new = prefix + name, before.get(name), now.get(name)
        if is_incidental(key) or key in _PATHS or old == new:
            continue
        if isinstance(old, dict) and isinstance(new, dict) and old.get("kind") == new.get("kind"):
            yield from _changed_keys(old, new, f"{key}.")
        else:
            yield f"{key}={json.dumps(old)} (now {json.dumps(new)})"
