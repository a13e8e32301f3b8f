"""Measure the exact checks: false alarms, planted faults, speed, and the search of a memory.

    SELFQE_DATA_DIR=DIR python -m benchmarks.checks

DIR/parallel/interface.tar.xz holds a table en-LANGUAGE.tsv of right translations for each language.
"""

import json
import resource
import subprocess
import sys
import tarfile
import time
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne
from tabulate import tabulate

from benchmarks.planted_faults import write_faults
from selfqe.data.cache import download_folder
from selfqe.review.memory import LEAST_SIMILARITY, Memory, comparable


def check(path: Path, *flags: str) -> tuple[list[set[str]], float]:
    """The checks that each segment fails, and the CPU seconds that the whole command took."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "selfqe", "check", "-i", str(path), *flags]
    result = subprocess.run(command, capture_output=True)
    if result.returncode not in (0, 3):
        raise RuntimeError(result.stderr.decode())
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    lines = map(json.loads, result.stdout.splitlines())
    return [{issue["check"] for issue in line["issues"]} for line in lines], seconds


def false_alarms(tables: list[Path]) -> None:
    rows = []
    for table in tables:
        language = table.stem.removeprefix("en-")
        failed, seconds = check(table, "--target-language", language)
        counts = Counter(name for each in failed for name in each).most_common(3)
        most = ", ".join(f"{name} {count}" for name, count in counts)
        share = sum(map(bool, failed)) / len(failed)
        rows.append((language, len(failed), f"{share:.2%}", round(len(failed) / seconds), most))
    print(tabulate(rows, ("language", "segments", "flagged", "a CPU second", "mostly"), "github"))


def planted(tables: list[Path], folder: Path) -> None:
    """A fault counts as caught only if the check for its kind reports it."""
    caught, missed = 0, list[str]()
    for path, kind, name in write_faults(tables, folder):
        if any(kind in each for each in check(path)[0]):
            caught += 1
        else:
            missed.append(f"{name} ({path.name})")
    print(f"\nPlanted faults caught: {caught} of {caught + len(missed)}. Missed: {missed}")


def start_up(folder: Path) -> None:
    (path := folder / "one.tsv").write_text("source\ttarget\nSave\tSpeichern\n")
    print(f"Start-up: {min(check(path)[1] for _ in range(3)):.2f} CPU seconds")


def memory_search(tables: list[Path]) -> None:
    """The texts of 13 languages make one large memory, and are searched for those held out."""
    texts = [
        line.split("\t")[1]
        for table in tables[::2]
        for line in table.read_text(encoding="utf-8").split("\n")[1:-1]
    ]
    Random(0).shuffle(texts)
    queries, units = texts[:30_000], texts[30_000:]
    start = time.process_time()
    memory = Memory((text, text) for text in units)
    found = [memory.closest(text) for text in queries]
    seconds = time.process_time() - start
    keys, scorer, agreed = list(map(comparable, units)), Levenshtein.normalized_similarity, []
    for text, match in zip(queries[:500], found, strict=False):
        best = extractOne(comparable(text), keys, scorer=scorer, score_cutoff=LEAST_SIMILARITY)
        if best and best[1] >= 0.75:
            agreed.append(match is not None and match.similarity >= min(best[1] - 0.001, 0.99))
    print(
        f"Memory: {len(queries):,} searches in {len(units):,} units, indexing included, "
        f"{seconds:.1f} CPU seconds. Of {len(agreed)} best matches of 75% or more, "
        f"{sum(agreed)} were found."
    )


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        with tarfile.open(download_folder() / "parallel" / "interface.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        tables = sorted(folder.rglob("en-*.tsv"))
        false_alarms(tables)
        planted(tables, folder)
        start_up(folder)
        memory_search(tables)


if __name__ == "__main__":
    main()
