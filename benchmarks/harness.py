"""What the benchmarks share: their inputs, a clock, and a way to run the product's commands."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from transformers import AutoConfig, AutoModelForMaskedLM

from selfqe.data.named import DA_PAIRS, load_named
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.estimator import Estimator
from selfqe.models.heads import TAG_HEADS, HeadsConfig
from selfqe.models.pretrained import load_pretrained
from selfqe.scoring.estimator import EstimatorScorer
from selfqe.scoring.manifest import Manifest
from selfqe.segments import Segment

# A child inherits its parent's peak memory, so a small process stands in between. Unix only.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Row(NamedTuple):
    what: str
    value: float
    unit: str
    baseline: float | None = None  # the first row of its group, in the same unit


class Finished(NamedTuple):
    seconds: float
    megabytes: float  # at the peak


@dataclass
class Bench:
    encoder: str
    device: torch.device
    folder: Path  # for scratch files

    @property
    def on_gpu(self) -> bool:
        return self.device.type == "cuda"

    @cached_property
    def dev(self) -> list[Segment]:
        return list(load_named("wmt19_en_de", "dev").read())

    @cached_property
    def train(self) -> list[Segment]:
        return list(load_named("wmt19_en_de", "train").read())

    @cached_property
    def multilingual(self) -> list[Segment]:
        names = [f"wmt20_da_{pair.replace('-', '_')}" for pair in DA_PAIRS if pair != "si-en"]
        return [*self.train, *(each for name in names for each in load_named(name, "train").read())]

    @cached_property
    def tiny(self) -> Path:
        """The encoder's tokenizer, on one narrow layer of random weights."""
        folder = self.folder / "tiny"
        sizes = {
            "hidden_size": 8,
            "intermediate_size": 8,
            "num_hidden_layers": 1,
            "num_attention_heads": 1,
        }
        config = load_pretrained(AutoConfig, self.encoder, **sizes)
        AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
        load_pair_encoder(self.encoder).tokenizer.save_pretrained(folder)
        return folder

    @cached_property
    def student(self) -> Path:
        return self._untrained_student(self.encoder, "student")

    @cached_property
    def half_student(self) -> Path:
        return self._untrained_student(self.encoder, "half_student", keep=6)

    @cached_property
    def tiny_student(self) -> Path:
        return self._untrained_student(self.tiny, "tiny_student", hidden_size=8)

    def _untrained_student(
        self, encoder: str | Path, name: str, keep: int | None = None, **sizes: int
    ) -> Path:
        """Speed does not depend on what the heads have learnt."""
        folder, config = self.folder / name, HeadsConfig(["sentence", *TAG_HEADS], "score", **sizes)
        model = Estimator.on_encoder(encoder, config)
        if keep:
            model.keep_layers(keep)
        model.save(folder)
        load_pair_encoder(encoder).tokenizer.save_pretrained(folder)
        thresholds = {EstimatorScorer.key: dict.fromkeys(TAG_HEADS, 0.5)}
        Manifest("estimator", estimator=config, thresholds=thresholds).write(folder)
        return folder

    def distinct_pairs(self, count: int, words: int | None = None) -> tuple[Path, Path]:
        """Two files of real sentences in seven languages, each made distinct by a number."""
        paths = (self.folder / f"{count}-{words}.src", self.folder / f"{count}-{words}.mt")
        rng = Random(0)
        with (
            paths[0].open("w", encoding="utf-8") as one,
            paths[1].open("w", encoding="utf-8") as other,
        ):
            for number in range(count):
                segment = rng.choice(self.multilingual)
                for file, text in ((one, segment.source), (other, segment.translation)):
                    file.write(
                        " ".join([*text.split()[:words], *map(str, divmod(number, 3000))]) + "\n"
                    )
        return paths

    def seconds(self, work: Callable[[], object], repeats: int = 1) -> float:
        """The fastest of the repeats."""
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            work()
            if self.on_gpu:
                torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
        return min(times)

    def python(self, *arguments: object) -> Finished:
        """Run a new process, and measure it."""
        command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(f"{arguments} failed: {result.stderr}")
        seconds, peak = map(float, result.stdout.split())
        return Finished(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))

    def selfqe(self, *arguments: object) -> Finished:
        return self.python("-m", "selfqe", *arguments)


def against_first(unit: str, measured: dict[str, float]) -> list[Row]:
    baseline = next(iter(measured.values()))
    return [Row(what, value, unit, baseline) for what, value in measured.items()]
