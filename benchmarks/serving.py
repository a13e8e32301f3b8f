"""`selfqe serve` with 16 clients on loopback, beside `selfqe score`. Start-up is left out."""

import asyncio
import json
import logging
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil
from aiohttp import ClientSession
from more_itertools import chunked

from benchmarks.harness import Bench, Row
from selfqe.cli.main import main
from selfqe.data.lines import read_lines
from selfqe.files import write_lines

_CLIENTS, _WARM_UP = 16, 16


def serving(bench: Bench) -> list[Row]:
    count = 20_000 if bench.on_gpu else 512
    sides = map(read_lines, bench.distinct_pairs(_WARM_UP + count))
    rows = [
        {"id": number, "source": source, "translation": translation}
        for number, (source, translation) in enumerate(zip(*sides, strict=True))
    ]
    few, many = rows[:_WARM_UP], rows[_WARM_UP:]
    flags = str(bench.student), f"--device={bench.device}"
    out = bench.folder / "served.jsonl"

    def command(rows: list[dict]) -> None:
        write_lines(job := bench.folder / "to-serve.jsonl", map(json.dumps, rows))
        logging.disable(logging.INFO)  # the summary
        main(["score", *flags, f"--input={job}", f"--output={out}"])
        logging.disable(logging.NOTSET)

    command(few[:1])  # which imports all that it needs
    start_up = _seconds(psutil.Process(), lambda: command(few))
    whole = _seconds(psutil.Process(), lambda: command(rows))
    baseline = [total - part for total, part in zip(whole, start_up, strict=True)]
    expected = {each["id"]: each["words"] for each in map(json.loads, read_lines(out))}

    measured, results = {"`selfqe score`": baseline}, []
    for size in 1, 8:
        with _server(flags) as (process, url):  # a new one, which has seen no segment yet
            asyncio.run(_ask(url, few, size))
            measured[f"{_CLIENTS} clients, {size} in a request"] = _seconds(
                process,
                lambda url=url, size=size: results.extend(asyncio.run(_ask(url, many, size))),
            )
    # Of words, since an untrained head may clip every segment's score to 0.
    differences = [
        abs(ours["score"] - theirs["score"])
        for each in results
        for ours, theirs in zip(each["words"], expected[each["id"]], strict=True)
    ]
    return [
        *(
            Row(what, 1000 * seconds[clock] / count, unit, 1000 * baseline[clock] / count)
            for clock, unit in enumerate(("ms a segment", "CPU ms a segment"))
            for what, seconds in measured.items()
        ),
        Row("largest difference in a word's score", max(differences), ""),
    ]


def _seconds(process: psutil.Process, work: Callable[[], object]) -> list[float]:
    """By the clock, and of the process's CPU time."""
    start, before = time.perf_counter(), sum(process.cpu_times()[:4])
    work()
    return [time.perf_counter() - start, sum(process.cpu_times()[:4]) - before]


@contextmanager
def _server(flags: tuple[str, ...]) -> Iterator[tuple[psutil.Process, str]]:
    command = [sys.executable, "-m", "selfqe", "serve", "--port=0", *flags]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(x for x in process.stderr if x.startswith("Serving")).split()[-1]
        finally:
            process.terminate()


async def _ask(url: str, rows: list[dict], size: int) -> list[dict]:
    """Each client sends its next request when its last is answered."""
    requests, results = chunked(rows, size), []

    async def client() -> None:
        async with ClientSession(url, raise_for_status=True) as session:
            for segments in requests:
                response = await session.post("/score", json={"segments": segments})
                results.extend((await response.json())["results"])

    await asyncio.gather(*(client() for _ in range(_CLIENTS)))
    return results
