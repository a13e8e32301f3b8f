"""How fast a memory is made and scores, and how large it is: `python -m benchmarks.memory PAIRS`.

The pairs are those of parallel/en-de-it.tar.xz in SELFQE_DATA_DIR. Beyond its size, copies follow
in which the words have other letters, so that the counts grow as they would with new text.
"""

import argparse
import resource
import string
import tempfile
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from benchmarks.quality_sets import archive
from selfqe.data.named import load_named
from selfqe.scoring.loading import load
from selfqe.scoring.memory import COUNTS
from selfqe.scoring.untrained import write_memory
from selfqe.segments import Segment


def pairs() -> Iterator[Segment]:
    files, letters = archive("en-de-it"), string.ascii_lowercase
    for shift in count():
        shifted = letters[shift:] + letters[:shift]
        cipher = str.maketrans(letters + letters.upper(), shifted + shifted.upper())
        for name in sorted(x.removesuffix(".en") for x in files if x.endswith(".en")):
            for source, translation in zip(files[f"{name}.en"], files[f"{name}.de"], strict=True):
                yield Segment(source.translate(cipher), translation.translate(cipher))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=int)
    size = parser.parse_args().pairs
    segments = list(load_named("wmt19_en_de", "dev").read()) * 5
    archive("en-de-it")
    with tempfile.TemporaryDirectory() as scratch:
        folder, started = Path(scratch, "memory"), time.process_time()
        write_memory(folder, islice(pairs(), size), {})
        counting = time.process_time() - started
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        model, started = load(folder), time.process_time()
        speed = sum(1 for _ in model.assess(segments)) / (time.process_time() - started)
        print(
            f"{size:,} pairs: counted in {counting:.0f} s of CPU time and {peak:.1f} GB; "
            f"{(folder / COUNTS).stat().st_size / 1e6:.0f} MB; {speed:,.0f} segments a second"
        )


if __name__ == "__main__":
    main()
