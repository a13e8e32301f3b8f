"""How long each recipe without labels takes, and how good its model is on WMT19 En-De dev."""

import selfqe
from benchmarks.harness import Bench, Row
from benchmarks.quality import figures_of
from selfqe.data.named import load_named
from selfqe.files import write_lines
from selfqe.scoring.thresholds import tuned_thresholds


def time_to_quality(bench: Bench) -> list[Row]:
    """Whole commands, start-up included. Training validates on the sample, which takes seconds."""
    guarded = [load_named("wmt19_en_de", split) for split in ("dev", "test")]
    pairs = list(load_named("wmt19_en_de", "train").without_sources_of(guarded).read())
    sources, targets = bench.folder / "train.src", bench.folder / "train.pe"
    write_lines(sources, [each.source for each in pairs])
    write_lines(targets, [each.post_edit for each in pairs])
    train = [
        "train", "data=custom", f"data.source={sources}", f"data.target={targets}",
        "data.pretokenized=true", "benchmark=sample", "logger=csv",
        f"trainer.accelerator={bench.device.type}",
    ]  # fmt: skip
    adapt = ["adapt", "--no-ready-made", "-s", sources, "-t", targets, "--pretokenized"]
    recipes = {
        "`experiment=cpu`, 300 steps": [*train, "experiment=cpu"],
        "`experiment=best`, 80 steps": [*train, "experiment=best", "trainer.max_steps=80"],
        "`adapt`, without training": [*adapt, "--device", bench.device],
    }
    rows, first = [], None
    for number, (name, command) in enumerate(recipes.items()):
        folder = bench.folder / f"recipe-{number}"
        output = f"hydra.run.dir={folder}" if command[0] == "train" else f"--output={folder}"
        run = bench.selfqe(*command, output)
        first = first or run.seconds
        scored = list(selfqe.load(folder, device=bench.device).predict(bench.dev))
        figures = figures_of(scored, tuned_thresholds(scored), "hter")
        rows += [
            Row(name, run.seconds, "s", first),
            Row("its peak memory", run.megabytes, "MB"),
            Row("its dev Pearson", figures["pearson"], ""),
            Row("its dev F1-mult", figures["f1_mult"], ""),
        ]
    return rows
