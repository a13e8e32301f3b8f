"""Time selfqe beside its baselines, in one run, and print Markdown tables."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from selfqe.process import set_up_process

set_up_process()  # as the commands do, and for the baselines too; it must precede torch

import torch  # noqa: E402
from tabulate import tabulate  # noqa: E402

from benchmarks import ready_made_speed, scoring, serving, text, time_to_quality, training  # noqa: E402
from benchmarks.harness import Bench  # noqa: E402
from selfqe.data.cache import download_folder  # noqa: E402
from selfqe.models.devices import pick_device  # noqa: E402

GROUPS = {
    group.__name__: group
    for group in (
        training.training, training.validation, training.sweeps, scoring.scoring, scoring.student,
        scoring.shapes, scoring.startup, scoring.file_to_file, text.readers, text.labelling,
        text.tokenising, text.streaming, serving.serving, ready_made_speed.ready_made,
        time_to_quality.time_to_quality,
    )
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; default: all")
    parser.add_argument("--encoder", default="google-bert/bert-base-multilingual-cased")
    parser.add_argument("--device")
    flags = parser.parse_args()
    if unknown := set(flags.groups) - set(GROUPS):
        parser.error(f"no such group: {min(unknown)}")
    device = pick_device(flags.device)
    print(
        f"{flags.encoder} on {device}, torch {torch.__version__}, {torch.get_num_threads()} threads"
    )
    os.environ["SELFQE_DATA_DIR"] = str(download_folder())  # downloads outlast the scratch cache
    with TemporaryDirectory() as folder:
        os.environ["SELFQE_CACHE_DIR"] = f"{folder}/cache"
        bench = Bench(flags.encoder, device, Path(folder))
        for name in flags.groups or GROUPS:
            rows = [
                (
                    what,
                    f"{value:,.4g}" if value < 1000 else f"{value:,.0f}",
                    unit,
                    baseline and f"{baseline / value:.1f}",
                )
                for what, value, unit, baseline in GROUPS[name](bench)
            ]
            headers = (name, "measured", "unit", "times as fast")
            print(f"\n{tabulate(rows, headers, 'github', disable_numparse=True)}", flush=True)


if __name__ == "__main__":
    main()
