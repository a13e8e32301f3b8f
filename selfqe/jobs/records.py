"""`job.json` records which job a folder belongs to.

Comparing it with a new job decides whether that starts, resumes, extends the old one, is skipped
as finished, or is refused.
"""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from selfqe.data.corpus import Corpus
from selfqe.errors import ConfigError, InputError
from selfqe.files import write_json
from selfqe.jobs.code import code_fingerprint, user_code
from selfqe.jobs.history import last_step
from selfqe.jobs.job import RECORD, Job, read_record
from selfqe.jobs.overrides import is_incidental

Contents = Mapping[str, Corpus | str]  # a job's inputs, or their fingerprints

# Settings that name files. Their contents are compared instead, so that the files may move.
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
    "selection.stop",  # a search's pruner, which names the search's folder
)
_LENGTHS = ("trainer.max_steps", "trainer.max_epochs", "method.epochs")
# Settings that selfqe 0.1 did not record, with the values that it used. Any others count as null.
_TRAINING_1 = {
    "optimizer._target_": "torch.optim.AdamW",
    "scheduler._target_": "selfqe.training.optimizing.linear",
}
_VERSION_1: dict[str, dict[str, Any]] = {
    "masked_lm": _TRAINING_1 | {"method.vocabulary": "all"},
    "estimator": _TRAINING_1,
    "evaluate": {"inherit": False},
}


def is_finished(job: Job, contents: Contents) -> bool:
    """Raises if the folder holds another job's work. A shorter run of this job is allowed."""
    finished = job.results.exists()
    work = [job.model, *job.folder.glob("checkpoints/[!.]*")]
    if not finished and not any(path.exists() for path in work):
        return False
    if not (job.folder / RECORD).exists():
        raise ConfigError(f"{job.folder} holds results that are not a job's: choose another folder")
    changed = _changed(job.record, job, contents)
    if refused := [text for key, text in changed.items() if not _is_longer(key, job)]:
        raise ConfigError(
            f"{job.folder} holds {'a finished' if finished else 'an interrupted'} job with "
            f"{', '.join(refused)}: choose another folder, or delete this one"
        )
    return finished and not changed and bool(job.metrics)


def where_it_was_run(job: Job, contents: Contents) -> Job:
    """The job in the folder where its sweep ran it before, perhaps under other overrides."""
    if not job.group or (job.folder / RECORD).exists():
        return job
    now = dict(_flat(job.config))
    swept = [key for key in now if _is_within(key, job.swept)]
    for path in sorted(job.folder.parent.glob(f"*/{RECORD}")):
        with suppress(InputError):  # its own job reports a damaged record
            record = read_record(path.parent)
            before = settings_in(record)
            same = all(before.get(key) == now[key] for key in swept)
            if same and not record.get("extended") and not _changed(record, job, contents):
                return replace(job, folder=path.parent)
    return job


def write_record(job: Job, contents: Contents, finished: bool) -> None:
    """Write `job.json`. For a finished job, only the spelling of its overrides is updated."""
    before = job.record if (job.folder / RECORD).exists() else {}
    names = {
        "overrides": dict(job.overrides),
        "incidental": list(filter(is_incidental, job.overrides)),
        "inherited": job.inherited,
    }
    if finished:
        added = job.overrides.keys() - before["overrides"].keys()
        if job.group and not all(map(is_incidental, added)):
            write_json(job.folder / RECORD, before | names)
        return
    changed = _changed(before, job, contents) if before else {}
    if not all(_is_longer(key, job) for key in changed):
        before = {}  # that job left no work
    codes = {*before.get("earlier_code", ()), before.get("code", code_fingerprint())}
    record = {
        "kind": job.kind,
        **names,
        "group": job.group,
        "run_id": before.get("run_id") or secrets.token_hex(6),
        "contents": _fingerprints(contents),
        "code": code_fingerprint(),
        "earlier_code": sorted(codes - {code_fingerprint()}),
        "user_code": user_code(job.config),
        "extended": before.get("extended", []),
        "config": job.config,
    }
    if job.results.exists():  # it is being extended
        end = {"step": last_step(job.folder), "metrics": job.metrics}
        record["extended"] = [*(x for x in record["extended"] if x != end), end]
        # Noted under the old settings first, so that a stop at any point leaves a true record.
        write_json(job.folder / RECORD, before | {"extended": record["extended"]})
        job.results.unlink()
    if before and changed:  # it is to be longer
        (job.folder / "checkpoints" / "trained").unlink(missing_ok=True)
    write_json(job.folder / RECORD, record)


def _changed(record: Mapping[str, Any], job: Job, contents: Contents) -> dict[str, str]:
    """What differs between a record and a job, by key, in words."""
    if record["kind"] != job.kind:
        return {"kind": f"the command `selfqe {record['kind']}`"}
    before, now = settings_in(record), dict(_flat(job.config))
    keys = sorted(before.keys() | now.keys())
    if before.get("method.kind") != now.get("method.kind"):
        keys = ["method.kind"]
    changed = {
        key: f"{key}={json.dumps(before.get(key))} (now {json.dumps(now.get(key))})"
        for key in keys
        if before.get(key) != now.get(key) and not (is_incidental(key) or _is_within(key, _PATHS))
    }
    inputs = _fingerprints(contents, version_1="user_code" not in record)
    for name in dict.fromkeys([*inputs, *record["contents"]]):
        if record["contents"].get(name) != inputs.get(name):
            changed[f"other {name}"] = f"other {name}"
    for name, code in user_code(job.config).items():
        if record.get("user_code", {}).get(name, code) != code:
            changed[name] = f"other code for {name}"
    return changed


def _fingerprints(contents: Contents, version_1: bool = False) -> dict[str, str]:
    kind = "version_1_fingerprint" if version_1 else "fingerprint"
    return {name: x if isinstance(x, str) else getattr(x, kind) for name, x in contents.items()}


def _is_longer(key: str, job: Job) -> bool:
    """Whether the change of this setting only makes the recorded run longer."""
    if key not in _LENGTHS:
        return False
    before, now = settings_in(job.record), dict(_flat(job.config))
    if before.get(key) and now.get(key) and now[key] > before[key]:
        return True
    # `max_steps` may replace a length in epochs, or an earlier extension, if it is still ahead.
    may_be_set = not before.get("trainer.max_steps") or job.record.get("extended")
    steps = 0 if now.get("trainer.max_epochs") else now.get("trainer.max_steps") or 0
    return bool(may_be_set) and steps > last_step(job.folder)


def settings_in(record: Mapping[str, Any]) -> dict[str, Any]:
    settings = dict(_flat(record["config"]))
    if "user_code" in record:  # which version 1 lacks
        return settings
    if settings.get("flag_share") == 0.05 and "flag_share" not in record["overrides"]:
        settings["flag_share"] = None  # it was the default
    return _VERSION_1.get(settings.get("method.kind", "evaluate"), {}) | settings


def _is_within(key: str, sections: Iterable[str]) -> bool:
    return any(f"{key}.".startswith(f"{section}.") for section in sections)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
