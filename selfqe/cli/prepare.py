"""Download and tokenise all that a job will need, so that it can run without a network."""

import logging
from collections.abc import Sequence
from pathlib import Path

from selfqe.cli.options import Parser

log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> None:
    parser = Parser("prepare", __doc__)
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="OVERRIDE",
        help="as for `selfqe train`; of a sweep's, every combination is prepared",
    )
    parser.add_argument("--evaluate", action="store_true", help="they are for `selfqe evaluate`")
    parser.add_argument(
        "-m",
        "--multirun",
        action="store_true",
        help="changes nothing, so that a sweep's command can be copied",
    )
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="your own configs")
    flags = parser.parse_intermixed_args(arguments)

    from selfqe.jobs.entry import compose_job, sweep_of
    from selfqe.jobs.job import Kind
    from selfqe.jobs.tasks import task_for
    from selfqe.jobs.trained_sweeps import with_models_of_sweeps
    from selfqe.labelling.helpers import helpers_on
    from selfqe.models.devices import pick_device

    kind: Kind = "evaluate" if flags.evaluate else "train"
    sweep = [each for each in with_models_of_sweeps(flags.overrides) if each != "--multirun"]
    for overrides in sweep_of(kind, sweep, flags.config_dir):
        job = compose_job(kind, overrides, Path(), config_dir=flags.config_dir)
        accelerator = job.settings.trainer.get("accelerator")  # a login node may have no GPU
        with helpers_on(pick_device("cpu" if accelerator == "cpu" else None)):
            task = task_for(job)
            task.contents()  # which fetches the models
            task.prepare()
    log.info("All is in the cache.")
