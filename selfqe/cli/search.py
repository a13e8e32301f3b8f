"""Search for an estimator's hyperparameters, and blend the best models by LASSO."""

from collections.abc import Sequence
from pathlib import Path

from selfqe.cli.options import Parser, add_job_flags, whole_number


def run(arguments: Sequence[str]) -> None:
    parser = Parser("search", __doc__)
    add_job_flags(parser, "as for `selfqe train`")
    parser.add_argument(
        "--space", type=Path, metavar="FILE", help="default: conf_sweeps/search/kiwi.yaml"
    )
    add, count = parser.add_argument, whole_number(1)
    add("--trials", type=count, default=70, metavar="N", help="in all (default 70)")
    add("--best", type=count, default=5, metavar="K", help="to blend (default 5)")
    flags = parser.parse_intermixed_args(arguments)

    from selfqe.configs import shipped
    from selfqe.recipes.search import Search, read_space

    space = read_space(flags.space or shipped("conf_sweeps") / "search" / "kiwi.yaml")
    job = Search(flags.output, space, flags.overrides).run(flags.trials, flags.best)
    print(job.summary())
