"""From a corpus to a finished student. Each stage is an ordinary job, and resumes like one."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from selfqe.errors import ConfigError
from selfqe.jobs.entry import compose_job
from selfqe.jobs.inputs import corpus_parts, labelled_parts
from selfqe.jobs.job import Job
from selfqe.jobs.overrides import key_of, quoted
from selfqe.jobs.running import run_job
from selfqe.labelling.human import is_labelled, with_human_labels
from selfqe.models.pretrained import locate
from selfqe.scoring.manifest import MANIFEST, Manifest

log = logging.getLogger(__name__)

STAGES = ("teacher", "student", "human")

# A teacher has its own training pairs by heart, and its scores on them say nothing of new text.
# So, without MT to label, the student's share of the corpus is kept from it.
_TEACHERS_SHARE = 0.8


@dataclass(frozen=True)
class Distillation:
    """An override is for every stage, unless it starts with one's name, as in `student.seed=1`."""

    folder: Path
    overrides: Sequence[str]
    teachers: Sequence[str] = ()  # trained already
    human: bool = True

    def run(self) -> Job:
        """Returns the last stage's job."""
        jobs = self._jobs()  # all of them first, so that a slip in the last does not wait hours
        for job in jobs:
            log.info("Stage: %s", job.folder.name)
            run_job(job)
        return jobs[-1]

    def _jobs(self) -> list[Job]:
        first = self._job("teacher", [])
        data = self._job("shared", []).settings.data
        judged = list(map(is_labelled, corpus_parts(data)))
        own_mt = self._has_own_data("student")
        translates = "translator.name" in map(key_of, self._own("student"))
        has_mt = own_mt or translates or first.settings.translator.name or all(judged)
        split = not (has_mt or self.teachers or self._has_own_data("teacher"))
        low, high = data.share
        cut = low + _TEACHERS_SHARE * (high - low)
        teachers = self.teachers or [str(first.model)]
        fixed = [
            "experiment=student",
            f"encoder={quoted(_starting_point(self.teachers, first))}",
            f"labels.teacher=[{','.join(map(quoted, teachers))}]",
            f"labels.rewriter={'null' if has_mt else quoted(first.settings.encoder)}",
            *[f"data.share=[{cut},{high}]"] * split,
            *["translator.name=null"] * own_mt,  # it would replace the user's MT with its own
        ]
        student = self._job("student", fixed, like=first)
        if student.settings.labels.source != "teacher":
            raise ConfigError("a student needs its teacher: set student.labels.source=teacher")
        teacher = self._job("teacher", [f"data.share=[{low},{cut}]"]) if split else first
        jobs = [student] if self.teachers else [teacher, student]
        if self.human and (any(judged) or self._has_own_data("human")):
            jobs.append(self._human(student, first))
        return jobs

    def _human(self, student: Job, first: Job) -> Job:
        fixed = ["experiment=after_student", f"encoder={quoted(student.model)}"]
        job = self._job("human", fixed, like=first)
        for part in labelled_parts(corpus_parts(job.settings.data)):
            with_human_labels(part)  # raises now if it ever will
        return job

    def _job(self, stage: str, fixed: Sequence[str], like: Job | None = None) -> Job:
        shared = [each for each in self.overrides if key_of(each).partition(".")[0] not in STAGES]
        if like:  # the encoder is the first stage's; each later one starts from the one before
            dropped = ("encoder", "experiment", *["data"] * self._has_own_data(stage))
            shared = [each for each in shared if key_of(each).partition(".")[0] not in dropped]
        own_data = ["data=custom"] * (bool(like) and self._has_own_data(stage))
        by_key = {key_of(each): each for each in (*own_data, *shared, *fixed, *self._own(stage))}
        job = compose_job(
            "train", list(by_key.values()), self.folder / stage, self.folder.resolve().name
        )
        if like and not any(key_of(each).startswith("benchmark") for each in self._own(stage)):
            return job.with_settings(benchmark=like.settings.benchmark)
        return job

    def _own(self, stage: str) -> list[str]:
        prefix = f"{stage}."
        return [
            each.replace(prefix, "", 1)
            for each in self.overrides
            if key_of(each).startswith(prefix)
        ]

    def _has_own_data(self, stage: str) -> bool:
        keys = ("data", "data.source", "data.path", "data.documents")
        return any(key_of(each) in keys for each in self._own(stage))


def _starting_point(teachers: Sequence[str], first: Job) -> str:
    """The first teacher or, if that is a blend, its first trained member or its aligner."""
    if not teachers:
        return str(first.model)
    if Manifest.read(folder := locate(teachers[0])).kind in ("masked_lm", "estimator"):
        return teachers[0]
    members = {path.parent: Manifest.read(path.parent) for path in sorted(folder.rglob(MANIFEST))}
    trained = [str(path) for path, x in members.items() if x.kind in ("masked_lm", "estimator")]
    named = [str(x.encoder["name"]) for x in members.values() if x.encoder]
    return [*trained, *named, first.settings.encoder][0]
