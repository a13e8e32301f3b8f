"""A hyperparameter search with Optuna. Each trial is an ordinary training job."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import optuna
from omegaconf import OmegaConf
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from selfqe.errors import ConfigError, TrainingError
from selfqe.evaluation.lasso import NEED, can_fit
from selfqe.files import fingerprint
from selfqe.jobs.entry import compose_job
from selfqe.jobs.inputs import corpus_parts, load_benchmark
from selfqe.jobs.job import Job
from selfqe.jobs.overrides import quoted
from selfqe.jobs.running import only_process_in, run_job
from selfqe.scoring.manifest import Manifest

log = logging.getLogger(__name__)

_STUDY = "search"


def read_space(path: Path) -> dict[str, BaseDistribution]:
    """For each config key: a list of choices, or `low`, `high` and optionally `log` or `step`."""

    def distribution(spec: Any) -> BaseDistribution:
        if isinstance(spec, list):
            return CategoricalDistribution(spec)
        whole = isinstance(spec["low"], int) and isinstance(spec["high"], int)
        return IntDistribution(**spec) if whole else FloatDistribution(**spec)

    try:
        space: Any = OmegaConf.to_container(OmegaConf.load(path))
        return {key: distribution(spec) for key, spec in space.items()}
    except OSError:
        raise
    except Exception as error:  # YAML's, Optuna's, or that of a missing field
        raise ConfigError(f"{path} is not a search space: {error!r}") from error


@dataclass(frozen=True)
class Pruner:
    """Ends a trial that is worse than the earlier ones' median at the same step."""

    folder: str
    number: int

    def __call__(self, step: int, merit: float) -> bool:
        storage = _storage(Path(self.folder))
        study = optuna.load_study(study_name=_STUDY, storage=storage)
        identity = storage.get_trial_id_from_study_id_trial_number(
            storage.get_study_id_from_name(_STUDY), self.number
        )
        trial = optuna.Trial(study, identity)
        if step not in storage.get_trial(identity).intermediate_values:  # a resume repeats steps
            trial.report(merit, step)
        if pruned := trial.should_prune():
            trial.set_user_attr("pruned_at", step)
        return pruned


@dataclass(frozen=True)
class Search:
    folder: Path
    space: dict[str, BaseDistribution]
    overrides: Sequence[str]

    def run(self, trials: int, best: int) -> Job:
        """Go on until there are `trials`, then blend the best. Returns the job with the result."""
        optuna.logging.set_verbosity(logging.ERROR)
        settings = compose_job("train", self.overrides, self.folder).settings
        splits = load_benchmark(settings.benchmark, (), settings.translator)
        if min(trials, best) > 1 and not ("dev" in splits and can_fit(splits["dev"])):
            raise ConfigError(f"blending needs {NEED}: set benchmark.dev, or use --best 1")
        corpora = [*corpus_parts(settings.data), *(each.corpus for each in splits.values())]
        data = fingerprint([corpus.fingerprint for corpus in corpora])
        with only_process_in(self.folder):
            study = self._study(data)
            for killed in study.get_trials(states=[TrialState.RUNNING]):
                self._run_trial(study, killed)
            while (number := len(study.trials)) < trials:
                # Seeded by its number, a trial is the same whether or not the search was stopped.
                study.sampler = optuna.samplers.TPESampler(seed=settings.seed + number)
                study.ask(self.space)
                self._run_trial(study, study.trials[number])
            return self._blend(study, best)

    def _study(self, data: str) -> optuna.Study:
        study = optuna.create_study(
            study_name=_STUDY,
            storage=_storage(self.folder),
            direction="maximize",
            load_if_exists=True,
        )
        identity = {"overrides": sorted(self.overrides), "space": repr(self.space), "data": data}
        for name, now in identity.items():
            if (before := study.user_attrs.get(name, now)) != now:
                raise ConfigError(f"{self.folder} holds a search with the {name} {before}")
            study.set_user_attr(name, now)
        return study

    def _job(self, trial: FrozenTrial) -> Job:
        values = [
            f"{key}={'null' if value is None else value}" for key, value in trial.params.items()
        ]
        folder = self.folder.resolve()
        job = compose_job(
            "train", [*self.overrides, *values], folder / f"trial-{trial.number}", folder.name
        )
        stop = {"_target_": f"{__name__}.Pruner", "folder": str(folder), "number": trial.number}
        selection = job.settings.selection.model_copy(update={"stop": stop})
        return job.with_settings(selection=selection)

    def _run_trial(self, study: optuna.Study, trial: FrozenTrial) -> None:
        if trial.params.keys() != self.space.keys():  # killed while its values were being drawn
            study.tell(trial.number, state=TrialState.FAIL)
            return
        job = self._job(trial)
        log.info("Trial %d: %s", trial.number, trial.params)
        try:
            run_job(job)
        except TrainingError as error:
            if error.__cause__:  # the machine's fault, such as a full disk, and not the trial's
                raise
            log.warning("Trial %d failed: %s", trial.number, error)
            study.tell(trial.number, state=TrialState.FAIL)
            return
        if "pruned_at" in study.trials[trial.number].user_attrs:
            study.tell(trial.number, state=TrialState.PRUNED)
            shutil.rmtree(job.model)
        else:
            study.tell(trial.number, Manifest.read(job.model).origin["merit"])

    def _blend(self, study: optuna.Study, best: int) -> Job:
        finished = study.get_trials(states=[TrialState.COMPLETE])
        if not finished:
            raise TrainingError("no trial finished")
        finished.sort(key=lambda trial: trial.value or 0, reverse=True)
        members = [self._job(trial) for trial in finished[:best]]
        if len(members) == 1:
            return members[0]
        models = ",".join(quoted(member.model) for member in members)
        folder = self.folder / f"ensemble-{len(members)}-of-{len(study.trials)}"
        job = compose_job("evaluate", [f"model=[{models}]", "lasso=true"], folder, members[0].group)
        shared = (
            "seed",
            "benchmark",
            "translator",
            "flag_share",
            "logger",
            "sentence_head",
            "trainer",
        )
        update = {name: getattr(members[0].settings, name) for name in shared}
        return run_job(replace(job.with_settings(**update), overrides={"lasso": "true"}))


def _storage(folder: Path) -> optuna.storages.RDBStorage:
    return optuna.storages.RDBStorage(f"sqlite:///{(folder / 'search.db').resolve().as_posix()}")
