"""A job's W&B run: starting and ending it, and what it shows beside the logged figures."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pytorch_lightning.loggers import WandbLogger

from selfqe.errors import ConfigError
from selfqe.jobs.job import Job
from selfqe.jobs.settings import LoggerSection
from selfqe.process import is_first_process
from selfqe.segments import Assessment

log = logging.getLogger(__name__)

# W&B would also record the console, the code, the machine and the user's name.
_PRIVATE_SETTINGS: dict[str, Any] = {
    "console": "off",
    "host": "selfqe",
    "save_code": False,
    "x_disable_meta": True,
    "x_save_requirements": False,
}


class Dashboard(WandbLogger):
    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        super().log_metrics(metrics if step is None else {"step": step, **metrics})

    def log_curve(self, columns: Sequence[str], rows: list[list[float]]) -> None:
        import wandb

        table, title = wandb.Table(list(columns), rows), "Precision and recall of BAD"
        self.log_metrics(
            {"precision_recall": wandb.plot.line(table, "recall", "precision", title=title)}
        )

    def log_worst(self, assessments: Sequence[Assessment], count: int) -> None:
        columns = ["score", "source", "translation", "bad", "gold_score", "gold_bad", "post_edit"]
        if worst := sorted(assessments, key=lambda each: each.score_or_zero)[:count]:
            self.log_table("flagged", columns, list(map(_example, worst)))

    def log_model(self, folder: Path) -> None:
        self.experiment.log_artifact(str(folder), f"model-{self.experiment.id}", "model")


def _example(result: Assessment) -> list[Any]:
    segment = result.segment
    gold = zip(result.words, getattr(segment.labels, "words", None) or (), strict=False)
    return [
        result.score,
        segment.source,
        segment.translation,
        " ".join(word.text for word in result.words if word.tag == "BAD"),
        getattr(segment.labels, "sentence", None),
        " ".join(word.text for word, bad in gold if bad >= 0.5),
        segment.post_edit,
    ]


@contextmanager
def tracking(job: Job) -> Iterator[Dashboard | None]:
    """None where W&B is off, and on every rank but the first."""
    if not is_first_process() or _mode(job.settings.logger) == "disabled":
        yield None
        return
    # Tables hold the user's text, and W&B would leave copies of them in the home folder.
    folders = {f"WANDB_{x}_DIR": str(job.folder / "wandb" / x.lower()) for x in ("DATA", "CACHE")}
    with _wandb(**folders) as wandb:
        run, status = _start_run(wandb, job), 1
        try:
            yield Dashboard(experiment=run, save_dir=job.folder)
            status = 0
        finally:
            run.finish(status)  # or the sweep's next job would log into this run
            if not wandb.run:
                wandb.teardown()  # its helper process would keep this job's folders for the next


def check_login(logger: LoggerSection) -> None:
    """Fail early without a login. W&B would wait at a prompt, after the corpus was tokenised."""
    if _mode(logger) == "online":
        with _wandb() as wandb:
            logged_in = wandb.login(prompt=False)
        if not logged_in:
            raise ConfigError("logger=wandb needs a login: run `wandb login`, or set WANDB_API_KEY")


def _mode(logger: LoggerSection) -> str:
    """The job's mode or that of `WANDB_MODE`, whichever sends less."""
    wanted = (logger.wandb, os.environ.get("WANDB_MODE", "").replace("dryrun", "offline"))
    return next(mode for mode in ("disabled", "offline", "online") if mode in wanted)


@contextmanager
def _wandb(**variables: str) -> Iterator[Any]:
    # Its error reporting would call home even when offline.
    with patch.dict(os.environ, variables, WANDB_ERROR_REPORTING="false", WANDB_SILENT="true"):
        import wandb

        try:
            yield wandb
        except wandb.Error as error:
            raise ConfigError(f"W&B failed: {error}") from error


def _start_run(wandb: Any, job: Job) -> Any:
    logger, config = job.settings.logger, job.config
    online = _mode(logger) == "online"
    from_agent = "WANDB_SWEEP_ID" in os.environ and os.environ.get("WANDB_RUN_ID")
    tags = [config.get("method", {}).get("kind"), job.overrides.get("experiment"), *logger.tags]
    tags += os.environ.get("WANDB_TAGS", "").split(",")
    run = wandb.init(
        mode=_mode(logger),
        dir=job.folder,
        project=logger.project,
        entity=logger.entity,
        id=from_agent or job.record["run_id"],
        resume="allow",  # offline too, or syncing a resumed run would erase its first part
        reinit="create_new",  # a notebook may have a run of its own
        name=job.name,
        group=job.group,
        job_type=job.kind,
        tags=[tag for tag in tags if tag],
        config=config | ({"trained": job.inherited} if job.inherited else {}),
        settings=wandb.Settings(
            **_PRIVATE_SETTINGS, disable_git=not logger.git, x_disable_stats=not online
        ),
    )
    run.define_metric("*", step_metric="step")
    if online:
        log.info("The W&B run is at %s", run.url)
    return run
