"""The training step, through `selfqe train`, and what surrounds it."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

from pytorch_lightning.loops import _EvaluationLoop

from benchmarks.baselines import Padded, by_length, in_batches
from benchmarks.harness import Bench, Row, against_first
from selfqe.data.lines import read_lines
from selfqe.files import write_lines
from selfqe.jobs.checkpoints import Checkpoints
from selfqe.jobs.entry import compose_job
from selfqe.jobs.running import run_job
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.pretrained import LABSE
from selfqe.segments import Segment

_BEST = ["experiment=best", "optimizer.freeze_steps=1"]  # steps of the head alone are faster


def training(bench: Bench) -> list[Row]:
    size, steps = (128, 20) if bench.on_gpu else (32, 2)
    pairs = bench.train[: size * steps]
    measured = {}
    for name, bf16 in (("authors' recipe", False), ("stock bf16", True)):
        baseline = Padded(bench.encoder, bench.device, bf16)
        batches = in_batches(by_length(pairs) if bf16 else pairs, size)
        micro = size if bf16 and bench.on_gpu else 16
        baseline.train_steps([pairs[:2]], micro)  # makes the optimizer's state
        seconds = bench.seconds(partial(baseline.train_steps, batches, micro))
        measured[name] = 1000 * seconds / steps
        del baseline
    for name, overrides in {
        "masked LM": ["data=wmt19_en_de", "mask_ratio=0.15"],
        "`experiment=best`": ["data=wmt19_en_de", "mask_ratio=0.15", *_BEST],
        "estimator": ["data=wmt19_en_de", "method=estimator"],
        "estimator with CRF": ["experiment=kiwi_doc_iob", "selection.metrics=null"],
    }.items():
        encoder = LABSE if "experiment=best" in overrides else bench.encoder
        overrides.append(f"encoder={encoder}")
        tokens = _tokens(encoder, pairs) / steps
        measured[name] = 1000 * tokens / _tokens_a_second(bench, name, size, overrides)
    return against_first(f"ms a step of {size}", measured)


def _tokens_a_second(bench: Bench, name: str, size: int, overrides: list[str]) -> float:
    """Of the second half of a short run. On a GPU it is compiled, as a long run is."""
    steps, job = 400 if bench.on_gpu else 8, bench.folder / re.sub(r"\W", "_", name)
    bench.selfqe(
        "train", *overrides, f"batch_size={size}", "benchmark=sample",
        f"trainer.max_steps={steps}", f"trainer.log_every_n_steps={steps // 8}", "logger=csv",
        f"compile={bench.on_gpu}", f"trainer.accelerator={bench.device.type}",
        f"hydra.run.dir={job}",
    )  # fmt: skip
    return median(_speeds(job)[4:])


def _speeds(job: Path) -> list[float]:
    rows = csv.reader(read_lines(job / "history.csv"))
    return [float(row[2]) for row in rows if row[1] == "train/tokens_per_second"]


def validation(bench: Bench) -> list[Row]:
    """What a default run spends between its steps, with WMT19's 1,000 dev segments."""
    overrides = ["data=wmt19_en_de", f"encoder={bench.encoder}", "logger=csv", "benchmark=custom"]
    for key, texts in {
        "source": [each.source for each in bench.dev],
        "target": [each.translation for each in bench.dev],
        "post_edit": [each.post_edit for each in bench.dev],
    }.items():
        write_lines(bench.folder / key, texts)
        overrides.append(f"benchmark.dev.{key}={bench.folder / key}")
    overrides += ["benchmark.dev.pretokenized=true", f"trainer.accelerator={bench.device.type}"]
    defaults = compose_job("train", overrides, Path()).settings
    steps = 40 if bench.on_gpu else 4
    overrides += [f"trainer.max_steps={steps}", "trainer.log_every_n_steps=1", "checkpoint_every=0"]
    job = compose_job("train", overrides, bench.folder / "validation")
    validator, saver = (_EvaluationLoop, "run"), (Checkpoints, "on_train_batch_start")
    with _timing(bench, *validator) as validating, _timing(bench, *saver) as saving:
        run_job(job)
    step = _tokens(bench.encoder, bench.train[: defaults.batch_size]) / median(
        _speeds(job.folder)[1:]
    )
    checkpoint = median(saving[1:])  # the first step needs none
    share = validating[-1] / (defaults.validate_every * step)
    share += checkpoint / defaults.checkpoint_every
    return [
        Row(f"a step of {defaults.batch_size}, not compiled", step, "s"),
        Row("a validation", validating[-1], "s"),
        Row("a checkpoint", checkpoint, "s"),
        Row("both, at the default intervals", 100 * share, "% of the steps' time"),
    ]


@contextmanager
def _timing(bench: Bench, owner: type, method: str) -> Iterator[list[float]]:
    """The seconds that each call of a method takes."""
    seconds, original = [], getattr(owner, method)

    def timed(*arguments: object) -> None:
        seconds.append(bench.seconds(partial(original, *arguments)))

    with patch.object(owner, method, timed):
        yield seconds


def _tokens(encoder: str, segments: list[Segment]) -> int:
    encode = load_pair_encoder(encoder).encode
    return sum(len(side) for each in segments for side in encode(each))


def sweeps(bench: Bench) -> list[Row]:
    """On a tiny model, so that all but the overhead is gone."""

    def sweep(seeds: str) -> float:
        folder = bench.folder / f"sweep-{len(seeds)}"
        overrides = (
            f"encoder={bench.tiny}",
            "trainer.max_steps=1",
            "batch_size=8",
            f"seed={seeds}",
        )
        return bench.selfqe("train", "-m", *overrides, f"hydra.sweep.dir={folder}").seconds

    one, five = sweep("1"), sweep("1,2,3,4,5")
    return [Row("a sweep's first job", one, "s"), Row("each further job", (five - one) / 4, "s")]
