"""How `selfqe score` grows with each dimension of its input: python -m benchmarks.growth MODEL

Each input is scored at one and at ten times a size, into every kind of output, under a memory cap.
Linear work takes up to about ten times as long, and quadratic work a hundred times. Take a tiny
model with a word threshold, so that its own cost hides nothing. Linux only.
"""

import argparse
import gc
import logging
import os
import resource
import time
from collections.abc import Callable, Iterable
from contextlib import chdir, redirect_stdout
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import selfqe
from selfqe.cli import score
from selfqe.files import write_lines

_HEADROOM = 2 << 30  # bytes of address space, beyond what the loaded model takes
_FILES = ("jsonl", "tsv", "xlsx", "html", "hter", "tags")
_WORDS = ["".join(letters) for letters in product("bdfgklmnprst", "aeiou", repeat=3)]
_PAIR = ("Save the file.", "Speichern Sie die Datei.")


def _table(
    rows: Iterable[Iterable[object]], header: str = "source\ttarget", name: str = "a"
) -> str:
    write_lines(Path(f"{name}.tsv"), [header, *("\t".join(map(str, row)) for row in rows)])
    return f"-i{name}.tsv"


def _long(size: int, source: Callable[[int], str], target: Callable[[int], str]) -> list[str]:
    return [_table([[" ".join(map(side, range(size))) for side in (source, target)]] * 10)]


def _numbered(size: int) -> Iterable[tuple[str, str]]:
    return (
        (f"Save {word} {n}.", f"Speichern Sie {n + 1}.") for n, word in enumerate(_WORDS[:size])
    )


def _files(size: int) -> list[str]:
    for number in range(size):
        _table([_PAIR], name=f"in/{number}")
    return ["-iin", "-oout"]


def _documents(size: int) -> list[str]:
    rows = ((*_PAIR, number) for number in range(size))
    return [_table(rows, "source\ttarget\tdoc")]


def _languages(size: int) -> list[str]:
    rows = ((*_PAIR, f"de-x{number}") for number in range(size))
    return [_table(rows, "source\ttarget\tlanguage"), _glossary((x, x) for x in _WORDS[:size])]


def _glossary(rows: Iterable[Iterable[str]]) -> str:
    _table(([*row, "qq"][:3] for row in rows), "term\ttranslation\tforbidden", "terms")
    return "--glossary=terms.tsv"


def _terms_in_one(size: int) -> list[str]:
    terms = _glossary((word, f"{word}x", f"{word}zz") for word in _WORDS[:size])
    return [*_long(size, _WORDS.__getitem__, lambda n: "Datei"), terms]


# Each with its smaller size. Ten times that must fit the limits on a segment and on a cell.
DIMENSIONS: dict[str, tuple[int, Callable[[int], list[str]]]] = {
    "rows": (500, lambda n: [_table(_numbered(n))]),
    "files": (50, _files),
    "documents": (500, _documents),
    "duplicates": (500, lambda n: [_table([_PAIR] * n), "--best-candidate", "--worst=1"]),
    "languages": (300, _languages),
    "words in a segment": (400, lambda n: _long(n, _WORDS.__getitem__, lambda n: _WORDS[-n])),
    "unreadable words": (100, lambda n: _long(n, str, lambda n: "Sie die ፋይሉን")),
    "tags": (50, lambda n: _long(n, '<x id="{}"/>'.format, '<x id="b{}"/>a'.format)),
    "placeholders": (50, lambda n: _long(n, "{{a{}}}".format, "{{b{}}}".format)),
    "numbers": (70, lambda n: _long(n, lambda n: str(2 * n), lambda n: f"a {2 * n + 1}")),
    "glossary terms": (
        1000,
        lambda n: [_table(_numbered(n // 10)), _glossary((x, f"{x}x") for x in _WORDS[:n])],
    ),
    "translations of a term": (
        1000,
        lambda n: [_table([_PAIR] * 10), _glossary(("file", x) for x in _WORDS[:n])],
    ),
    "terms in a segment": (50, _terms_in_one),
}


def measure(make: Callable[[int], list[str]], size: int) -> tuple[float, float]:
    """Seconds of CPU time, and the process's peak memory in megabytes."""
    with TemporaryDirectory() as folder, chdir(folder), Path("shown").open("w") as shown:
        arguments = ["model", *make(size)]
        kinds = _FILES[:4] if "--best-candidate" in arguments else _FILES
        outputs = [f"-ob.{kind}" for kind in (*kinds, *["xlf"] * ("-iin" not in arguments))]
        gc.collect()
        Path("/proc/self/clear_refs").write_text("5")  # which resets the peak
        start = time.process_time()
        score.run([*arguments, *outputs])
        with redirect_stdout(shown):
            score.run([*(x for x in arguments if not x.startswith("-o")), "--show"])
        return time.process_time() - start, _bytes("VmHWM") / 1e6


def _bytes(name: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--only", action="append", choices=DIMENSIONS)
    flags = parser.parse_args()
    model = selfqe.load(flags.model, device="cpu")
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as cache, patch.object(score, "load_model", lambda _: model):
        os.environ["SELFQE_CACHE_DIR"] = cache
        measure(DIMENSIONS["rows"][1], 10)  # for the imports
        gc.freeze()
        resource.setrlimit(resource.RLIMIT_AS, (_bytes("VmSize") + _HEADROOM,) * 2)
        print("| Dimension | Size | CPU seconds | Growth | Peak MB |\n" + "|---" * 5 + "|")
        for name in flags.only or DIMENSIONS:
            size, make = DIMENSIONS[name]
            (a, memory_a), (b, memory_b) = measure(make, size), measure(make, 10 * size)
            print(
                f"| {name} | {size:,} to {10 * size:,} | {a:.2f} to {b:.2f} | {b / a:.1f} "
                f"| {memory_a:.0f} to {memory_b:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
