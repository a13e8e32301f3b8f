"""What a job does, by its kind and its method."""

from typing import Protocol

from selfqe.jobs.evaluation_task import EvaluationTask
from selfqe.jobs.hardware import Hardware
from selfqe.jobs.job import Job
from selfqe.jobs.records import Contents
from selfqe.jobs.settings import UntrainedMethod
from selfqe.jobs.training_task import TrainingTask
from selfqe.jobs.untrained_task import UntrainedTask


class Task(Protocol):
    def contents(self) -> Contents:
        """Its inputs, by name. It fetches those that are not here yet."""

    def prepare(self) -> None:
        """Fill the caches. This is done once for all ranks and, if it can be, without a GPU."""

    def run(self, hardware: Hardware, started: float) -> None:
        """On each rank. It ends by writing `metrics.json`."""


def task_for(job: Job) -> Task:
    if job.kind != "train":
        return EvaluationTask(job)
    return (
        UntrainedTask(job)
        if isinstance(job.settings.method, UntrainedMethod)
        else TrainingTask(job)
    )
