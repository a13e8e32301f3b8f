"""`selfqe train`"""

from collections.abc import Sequence

from selfqe.jobs.launching import run_hydra


def run(arguments: Sequence[str]) -> None:
    run_hydra("train", arguments)
