"""What a job does, by its kind and its method."""

from typing import Protocol

from selfqe.jobs.evaluation import Evaluation
from selfqe.jobs.fitting import Fitting
from selfqe.jobs.hardware import Hardware
from selfqe.jobs.job import Job
from selfqe.jobs.records import Contents
from selfqe.jobs.settings import UntrainedMethod
from selfqe.jobs.untrained import Untrained


class Task(Protocol):
    def contents(self) -> Contents:
        """Its inputs, by name. It fetches those that are not here yet."""

    def prepare(self) -> None:
        """Fill the caches. This is done once for all ranks and, if it can be, without a GPU."""

    def run(self, hardware: Hardware, started: float) -> None:
        """On each rank. It ends by writing `metrics.json`."""


def task_for(job: Job) -> Task:
    if job.kind != "train":
        return Evaluation(job)
    return Untrained(job) if isinstance(job.settings.method, UntrainedMethod) else Fitting(job)
