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

    from selfqe.jobs.entry import Kind, combinations, compose_job, swept_by_files
    from selfqe.jobs.running import TASKS

    kind: Kind = "evaluate" if flags.evaluate else "train"
    swept = swept_by_files(kind, combinations(flags.overrides)[0], flags.config_dir)
    for overrides in combinations([*swept, *flags.overrides]):
        task = TASKS[kind](compose_job(kind, overrides, Path(), config_dir=flags.config_dir))
        task.contents()  # which fetches the models
        task.prepare()
    log.info("All is in the cache.")
