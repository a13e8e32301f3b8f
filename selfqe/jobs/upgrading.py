"""Jobs and sweeps that began before an upgrade changed their experiment's settings."""

from collections.abc import Mapping
from contextlib import suppress

from selfqe.errors import InputError
from selfqe.jobs.job import RECORD, Job, read_record

_NOW_CUT = ("cpu", "demo")  # experiments that trained the whole vocabulary before 0.2.0


def as_it_began(job: Job) -> Job:
    """A job keeps the whole vocabulary if it began with it, or if its sweep did."""
    method = getattr(job.settings, "method", None)
    if method is None or method.kind != "masked_lm" or not _takes_the_default(job.overrides):
        return job
    for path in job.folder.parent.glob(f"*/{RECORD}") if job.group else job.folder.glob(RECORD):
        with suppress(InputError):  # its own job reports a damaged record
            record = read_record(path.parent)
            before = record["config"].get("method", {})
            was_whole = (before.get("kind"), before.get("vocabulary", "all")) == (
                "masked_lm",
                "all",
            )
            if was_whole and _takes_the_default(record["overrides"]):
                return job.with_settings(method=method.model_copy(update={"vocabulary": "all"}))
    return job


def _takes_the_default(overrides: Mapping[str, str]) -> bool:
    return overrides.get("experiment") in _NOW_CUT and "method.vocabulary" not in overrides
