"""Jobs and sweeps that began before an upgrade changed their experiment or their encoder."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from selfqe.errors import InputError
from selfqe.jobs.job import RECORD, Job, read_record
from selfqe.jobs.overrides import key_of
from selfqe.jobs.records import settings_in
from selfqe.models.folders import weights_fingerprint
from selfqe.models.pretrained import Name, locate


class Former(NamedTuple):
    """The value that an experiment gave a setting before version 0.2.0."""

    key: str
    value: str
    other_key: str  # that sets it too


_WHOLE_VOCABULARY = Former("method.vocabulary", "all", "tables.vocabulary")
_FORMER = {
    "cpu": _WHOLE_VOCABULARY,
    "demo": _WHOLE_VOCABULARY,
    "best": Former("scheduler._target_", "selfqe.training.optimizing.linear", "scheduler"),
}
# The ready-made model with and without its difficulty layer, which training does not read.
_SAME_START = {"3d9310b39d19e959": "b1d92a021194e810"}


def encoder_fingerprint(name: Name) -> str:
    """It is the same for encoders from which training goes the same way."""
    own = weights_fingerprint([locate(name)])
    return _SAME_START.get(own, own)


def as_it_began(job: Job) -> Job:
    """A job keeps the former value if it began with it, or if its sweep did."""
    if not (former := _left_to_the_experiment(job.overrides)):
        return job
    section, _, name = former.key.partition(".")
    fields = job.config.get(section, {})
    began_so = (
        settings_in(record).get(former.key) == former.value
        for record in _records(job)
        if _left_to_the_experiment(record["overrides"]) == former
    )
    if name not in fields or not any(began_so):
        return job
    kind = type(getattr(job.settings, section))
    return job.with_settings(**{section: kind(**fields | {name: former.value})})


def _left_to_the_experiment(overrides: Mapping[str, str]) -> Former | None:
    former, named = _FORMER.get(overrides.get("experiment", "")), set(map(key_of, overrides))
    return former if former and not {former.key, former.other_key} & named else None


def _records(job: Job) -> Iterator[dict[str, Any]]:
    for path in job.folder.parent.glob(f"*/{RECORD}") if job.group else job.folder.glob(RECORD):
        with suppress(InputError):  # its own job reports a damaged record
            yield read_record(path.parent)
