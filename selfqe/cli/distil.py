"""Train a masked LM, teach its scores to a one-pass student, and end on human labels if any."""

from collections.abc import Sequence

from selfqe.cli.options import Parser, add_job_flags


def run(arguments: Sequence[str]) -> None:
    parser = Parser("distil", __doc__)
    add_job_flags(
        parser, "as for train; one that starts with teacher. student. or human. is that stage's"
    )
    parser.add_argument(
        "--teacher",
        action="append",
        default=[],
        metavar="MODEL",
        help="one that is trained already; several make an ensemble",
    )
    parser.add_argument(
        "--no-human", dest="human", action="store_false", help="stop at the student"
    )
    flags = parser.parse_intermixed_args(arguments)

    from selfqe.recipes.distilling import Distillation

    job = Distillation(flags.output, flags.overrides, flags.teacher, flags.human).run()
    print(job.summary())
