"""The predictions and labels that finished jobs have stored, for comparing them."""

import logging
from collections.abc import Sequence
from pathlib import Path

from selfqe.errors import InputError
from selfqe.files import read_json
from selfqe.metrics.outcome import Outcome
from selfqe.reports.job_record import reading
from selfqe.reports.sweep_jobs import read_sweep

log = logging.getLogger(__name__)


def outcomes_over_seeds(
    folder: Path, wanted: Sequence[tuple[str, str]], split: str
) -> list[Outcome]:
    """Of one job, or of each finished seed of the one setting of a sweep that is `wanted`."""
    if not wanted and not any(folder.glob("*/job.json")):
        return [stored_outcome(folder, split)]
    sweep = read_sweep(folder).where(wanted)
    if sweep.keys:
        raise InputError(
            f"the jobs in {folder} differ in {', '.join(sweep.keys)}: "
            "pick one setting with --first or --second KEY=VALUE"
        )
    finished = [job for job in sweep.jobs if job.finished]
    for note in [*sweep.unfinished_notes(), *sweep.code_notes()]:
        log.warning("%s", note)
    return [stored_outcome(job.folder, split) for job in finished or sweep.jobs]


def stored_outcome(folder: Path, split: str) -> Outcome:
    with reading(folder / "predictions" / f"{split}.outcome.json") as path:
        if not path.is_file():
            raise InputError(
                f"{folder} is not a finished job with a {split} set; "
                "files of predictions need --gold-scores or --gold-tags"
            )
        return Outcome(**read_json(path))
