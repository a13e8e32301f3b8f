"""The lines of the check. Each returns what it measured, in words, or raises.

On a CPU they run on a tiny model, and the CPU passes for a GPU as it does in the tests.
"""

import csv
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import torch
from pytorch_lightning import Callback

import selfqe
import selfqe.jobs.api
from benchmarks.baselines import Padded, by_length, in_batches
from benchmarks.gpu_check import inputs
from benchmarks.gpu_check.rig import SKIPPED, Failed, Rig
from benchmarks.harness import Bench
from selfqe.cli.main import main
from selfqe.encoding.packing import hide, pack, to_device
from selfqe.files import read_json
from selfqe.models import devices
from selfqe.models.encoder import PackedModel, load_pair_encoder
from selfqe.models.masked_lm import MaskedLM

_TESTS = Path(__file__).parents[2] / "tests"


def set_up(rig: Rig) -> str:
    device = devices.pick_device(rig.device)
    inputs.save_model(rig.folder / "small", inputs.SMALL)
    inputs.save_model(rig.folder / "large", inputs.MBERT if rig.on_gpu else inputs.SMALL)
    for count in (200, 4000):
        inputs.write_pairs(rig.folder, count)
    name = torch.cuda.get_device_name() if rig.on_gpu else "a CPU, with a tiny model"
    versions = f"selfqe {selfqe.__version__}, torch {torch.__version__}"
    return f"{versions}, on {name}, in {devices.best_dtype(device)}"


def cuda_tests(rig: Rig) -> list[str]:
    files = [path for path in _TESTS.rglob("test_*.py") if "mark.cuda" in path.read_text("utf-8")]
    command = [sys.executable, "-m", "pytest", "-q", "-m", "cuda", *files]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    assert done.returncode == 0, done.stdout.splitlines()[-1]
    summary = done.stdout.splitlines()[-1]
    assert "passed" in summary or not rig.on_gpu, summary
    return [summary if "passed" in summary else SKIPPED + summary]


def flash_against_portable(rig: Rig) -> list[str]:
    device, encoder = _device(rig), load_pair_encoder(rig.folder / "large")
    if not devices.abilities(device).flash:
        return [f"{SKIPPED}this GPU has no flash attention, so selfqe takes the portable path"]
    packed = pack(list(map(encoder.encode, inputs.segments(32))), encoder.layout)
    hidden = np.arange(len(packed.translation.tokens)) % 5 == 0
    batch = to_device(hide(packed, hidden, encoder.layout), device)
    model, found = MaskedLM.load(rig.folder / "large").to(device), []
    for flash in (True, False):  # fp32 takes the portable path
        model.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=flash):
            assert model._uses_flash() == flash
            losses = model(batch)
        losses.mean().backward()
        found.append((losses.detach(), torch.cat([x.grad.flatten() for x in model.parameters()])))
    losses, gradients = (float((a - b).norm() / b.norm()) for a, b in zip(*found, strict=True))
    text = f"losses differ by {losses:.2%}, and gradients by {gradients:.2%}"
    assert losses < 0.01 and gradients < 0.1, text
    return [text]


def _multirun(launcher: str, rig: Rig) -> list[str]:
    gpus, sweep = torch.cuda.device_count() * rig.on_gpu, rig.folder / launcher
    own = {"joblib": "n_jobs=2", "submitit_local": f"gpus_per_node={gpus}"}
    ranks = 2 if gpus >= 2 else 1
    more = [f"hydra/launcher={launcher}", f"trainer.devices={ranks}", f"hydra.sweep.dir={sweep}"]
    more += [f"hydra.launcher.{own[launcher]}"] if launcher in own else []
    main(["train", "-m", *_recipe(rig), "seed=1,2", "logger=offline", "loader.workers=2", *more])
    losses = [read_json(path)["dev"]["loss"] for path in sorted(sweep.glob("*/metrics.json"))]
    assert len(set(losses)) == 2, f"the two jobs' dev losses are {losses}"
    return [f"two jobs on {ranks} rank(s), with dev losses {losses[0]:.4f} and {losses[1]:.4f}"]


multirun_basic = partial(_multirun, "basic")
multirun_joblib = partial(_multirun, "joblib")
multirun_submitit_local = partial(_multirun, "submitit_local")


class KillOnce(Callback):
    def on_train_batch_end(self, trainer, *_) -> None:
        if trainer.global_step == 3 and os.environ.get("KILL"):
            os.kill(os.getpid(), signal.SIGKILL)


def killable(rig: Rig, folder: str, kill: bool) -> dict:
    _device(rig)
    os.environ["KILL"] = "yes" * kill
    more = [f"+callbacks.kill._target_={__name__}.KillOnce", "checkpoint_every=0"]
    more += ["optimizer.lr=0.01"]  # so that a step more or less shows
    return selfqe.train([*_recipe(rig), *more], rig.folder / folder).metrics


def kill_and_resume(rig: Rig) -> list[str]:
    killed = "it was not killed"
    try:
        rig.call("killable", 100, "killed", True)
    except Failed as failure:
        killed = str(failure)
    assert killed.endswith("status -9"), killed
    assert (rig.folder / "killed/checkpoints/last.ckpt").exists(), "it left no checkpoint"
    resumed, whole = (killable(rig, name, False)["dev"]["loss"] for name in ("killed", "whole"))
    text = f"dev loss {resumed:.6f} after a kill, and {whole:.6f} without one"
    assert abs(resumed - whole) < 1e-3, text
    return [text]


def out_of_memory(rig: Rig) -> list[str]:
    device, size = _device(rig), 1024 if rig.on_gpu else 16
    recipe = [*_recipe(rig, "large"), "dropout=0", f"batch_size={size}", "trainer.max_steps=2"]
    model = partial(selfqe.load, rig.folder / "large", device=device)
    segments, losses, scores = inputs.segments(size), [], []
    for cramped in (False, True):
        _limit_memory(device, 7 if cramped else None)
        micro = f"micro_batch_size={size if cramped else size // 16}"
        main(["train", *recipe, micro, f"hydra.run.dir={rig.folder / f'cramped-{cramped}'}"])
        losses.append(_logged(rig.folder / f"cramped-{cramped}", "train/loss")[-1])
        _limit_memory(device, 1.5 if cramped else None)
        scores.append([each.score for each in model().assess(segments)])
    log = (rig.folder / "out_of_memory.log").read_text("utf-8")
    assert "Out of memory:" in log and "Out of memory on" in log, "memory did not run out"
    gap = float(np.abs(np.divide(*scores) - 1).max())
    text = f"loss {losses[1]:.4f} against {losses[0]:.4f}; scores within {gap:.2%}"
    assert abs(losses[1] - losses[0]) < 0.01 and gap < 0.05, text
    return [text]


def _limit_memory(device: torch.device, gibibytes: float | None) -> None:
    if gibibytes and device.type == "cuda":
        total = torch.cuda.get_device_properties(device).total_memory
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction(min(gibibytes * 2**30 / total, 1.0))
    elif gibibytes:
        encode = PackedModel.encode

        def cramped(model, tokens, *more, **options):
            if len(tokens.ids) > 400:
                raise torch.OutOfMemoryError("out of memory")
            return encode(model, tokens, *more, **options)

        PackedModel.encode = cramped


def training_step(rig: Rig) -> list[str]:
    bench, (size, steps) = _bench(rig), (128, 240) if rig.on_gpu else (16, 8)
    pairs, times = inputs.segments(5 * size), {}
    for name, bf16 in (("the authors' recipe", False), ("stock bf16", True)):
        baseline = Padded(bench.encoder, bench.device, bf16)
        batches = in_batches(by_length(pairs) if bf16 else pairs, size)
        work = partial(baseline.train_steps, batches, size // 2 if bf16 else 16)
        times[name] = bench.seconds(work, repeats=2) / len(batches)
        del baseline, work
    tokens = size * np.mean([2 * len(each.source.split()) for each in inputs.segments(4000)])
    recipe = [*_recipe(rig, "large", 4000), "mask_ratio=0.15", f"batch_size={size}"]
    recipe += [f"trainer.max_steps={steps}", f"trainer.log_every_n_steps={steps // 8}"]
    compiles = rig.on_gpu and devices.can_compile(bench.device)  # the tests compile on a CPU
    for compiled in sorted({False, compiles}):
        job = selfqe.train([*recipe, f"compile={compiled}"], rig.folder / f"compiled-{compiled}")
        speeds = _logged(job.folder, "train/tokens_per_second")
        times["selfqe, compiled" if compiled else "selfqe"] = tokens / median(speeds[4:])
    return _beside_first(times, f"a step of {size}")


def scoring_presets(rig: Rig) -> list[str]:
    bench, segments, times = _bench(rig), inputs.segments(1000 if rig.on_gpu else 16), {}
    for name, bf16, count, size in (
        ("the authors' recipe", False, 16, 8),
        ("stock bf16", True, 128, 64),
    ):
        baseline, few = Padded(bench.encoder, bench.device, bf16), segments[:count]
        batches = in_batches(by_length(few) if bf16 else few, size)
        times[name] = bench.seconds(partial(baseline.score_as_paper, batches)) / len(few)
    presets = {f"`{name}`": (bench.encoder, name) for name in ("paper", "thorough", "fast")}
    for name, (folder, preset) in (presets | {"a student": (bench.student, None)}).items():
        model = selfqe.load(folder, scoring=preset, device=bench.device)
        times[name] = bench.seconds(lambda m=model: list(m.assess(segments)), 2) / len(segments)
    return _beside_first(times, "a segment")


def file_to_file(rig: Rig) -> list[str]:
    bench, found = _bench(rig), []
    for name, model, count in (
        ("`fast`", bench.encoder, 60_000),
        ("a student", bench.student, 200_000),
    ):
        count = count if rig.on_gpu else count // 200
        sources, translations = map(str, inputs.write_pairs(rig.folder, count))
        files = ["-s", sources, "-t", translations, "-o", str(rig.folder / f"{count}.jsonl")]
        started = time.perf_counter()
        main(["score", str(model), *files, "--device", rig.device])
        speed = count / (time.perf_counter() - started)
        found.append(f"{name}: {speed:,.0f} segments a second, loading included")
    return found


def _device(rig: Rig) -> torch.device:
    if not rig.on_gpu:
        sys.path.insert(0, str(_TESTS))
        import simulated_gpu

        simulated_gpu.simulate_for_good()
    return torch.device(rig.device)


def _bench(rig: Rig) -> Bench:
    return Bench(str(rig.folder / "large"), _device(rig), rig.folder)


def _recipe(rig: Rig, model: str = "small", pairs: int = 200) -> list[str]:
    files = [f"data.source={rig.folder}/{pairs}.src", f"data.target={rig.folder}/{pairs}.mt"]
    short = ["batch_size=8", "trainer.max_steps=6", "logger=csv"]
    where = [f"encoder={rig.folder / model}", f"trainer.accelerator={rig.device}"]
    return ["data=custom", *files, *short, *where]


def _logged(job: Path, name: str) -> list[float]:
    with (job / "history.csv").open(encoding="utf-8") as file:
        return [float(row[2]) for row in csv.reader(file) if row[1] == name]


def _beside_first(seconds: dict[str, float], what: str) -> list[str]:
    first = next(iter(seconds.values()))
    return [
        f"{name}: {1000 * x:.3g} ms {what}, {first / x:.1f} times" for name, x in seconds.items()
    ]
