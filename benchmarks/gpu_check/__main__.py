"""Check and time selfqe on a GPU, without a network. Each line runs in a process of its own."""

import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import mkdtemp

from tabulate import tabulate

from benchmarks.gpu_check.rig import SKIPPED, Failed, Rig

# Each with the seconds after which it counts as hung. A line is a function in `lines.py`.
LINES = {
    "cuda_tests": 180,
    "flash_against_portable": 120,
    "multirun_basic": 180,
    "multirun_joblib": 180,
    "multirun_submitit_local": 180,
    "kill_and_resume": 180,
    "out_of_memory": 180,
    "training_step": 400,
    "scoring_presets": 180,
    "file_to_file": 180,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu_check", description=__doc__)
    parser.add_argument("lines", nargs="*", help=f"of {', '.join(LINES)}; default: all")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    flags = parser.parse_args()
    if unknown := set(flags.lines) - set(LINES):
        parser.error(f"no such line: {min(unknown)}")
    rig = Rig(flags.device, Path(mkdtemp(prefix="selfqe-gpu-check-")))
    os.environ |= {"SELFQE_CACHE_DIR": str(rig.folder / "cache"), "HF_HUB_OFFLINE": "1"}
    try:
        print(rig.call("set_up", 300), end="\n\n", flush=True)
    except Failed as failure:
        sys.exit(f"gpu-check cannot start: {failure}")
    rows = [row for name in flags.lines or LINES for row in _run(rig, name)]
    print(tabulate(rows, ("Line", "Result", "Measured", "Seconds"), "github"))
    failed = any(row[1] == "FAILED" for row in rows)
    print(f"\nThe logs are in {rig.folder}" * failed)
    rig.clear(keep_logs=failed)
    sys.exit(failed)


def _run(rig: Rig, name: str) -> list[tuple[str, ...]]:
    print(f"{name}...", file=sys.stderr, flush=True)
    started, result = time.monotonic(), "ok"
    try:
        first, *more = rig.call(name, LINES[name])
        if first.startswith(SKIPPED):
            result, first = "skipped", first.removeprefix(SKIPPED)
    except Failed as failure:
        result, first, more = "FAILED", str(failure)[:150], []
    seconds = f"{time.monotonic() - started:.0f}"
    return [(name, result, first, seconds), *(("", "", each, "") for each in more)]


if __name__ == "__main__":
    main()
