"""How long the review page takes to answer, in Chromium: `python -m benchmarks.page`."""

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from playwright.sync_api import CDPSession, Page, sync_playwright
from tabulate import tabulate

from selfqe.data.named import load_named
from selfqe.encoding.words import locate_words
from selfqe.review.page import write_review_page
from selfqe.segments import Assessment, Issue, Segment, Word

SEGMENTS = 30_000
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def assessments() -> Iterator[Assessment]:
    """The sample's sentences, two to a segment, with random scores, in 30 files."""
    rng, sample = Random(0), list(load_named("sample", "dev").read())
    for number in range(SEGMENTS):
        one, other = rng.sample(sample, 2)
        source = f"{one.source} {other.source} {number}"
        translation = f"{one.translation} {other.translation} {number}"
        words = [
            Word(*word, score := rng.random(), "BAD" if score < 0.15 else "OK")
            for word in zip(*locate_words(translation), strict=True)
        ]
        issues = [Issue("number", "the number 5 is missing")] * (rng.random() < 0.02)
        segment = Segment(source, translation, number, document=f"{number % 30}.xlf")
        yield Assessment(segment, rng.betavariate(5, 2), words, issues=issues)


def actions(page: Page, path: Path) -> dict[str, Callable[[], object]]:
    def export() -> None:
        with page.expect_download():
            page.keyboard.press("s")

    def key(name: str) -> Callable[[], None]:
        return lambda: page.keyboard.press(name)

    return {
        "open the page": lambda: page.goto(path.as_uri()),
        "search for the first time": lambda: page.fill("#search", "datei"),
        "clear the search": lambda: page.fill("#search", ""),
        "choose a file": lambda: page.select_option("#file", "7.xlf"),
        "choose all files": lambda: page.select_option("#file", ""),
        "change the order": lambda: page.select_option("#order", "file"),
        "set the cut-off to 90%": lambda: page.fill("#cutoff", "90%"),
        "go to the list": key("Escape"),
        "turn the page": key("n"),
        "accept": key("a"),
        "start a correction": key("e"),
        "type a letter": key("x"),
        "save the correction": key("Enter"),
        "export": export,
        "reload": page.reload,
    }


def cpu_seconds(session: CDPSession) -> dict[int, float]:
    """Of each of the browser's processes. On a busy machine these say more than the clock."""
    processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
    return {each["id"]: each["cpuTime"] for each in processes}


def main() -> None:
    rows = []
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "review.html")
        write_review_page(assessments(), path, title="Benchmark")
        print(f"{SEGMENTS:,} segments, {path.stat().st_size / 1e6:.1f} MB\n")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        page, session = browser.new_page(offline=True), browser.new_browser_cdp_session()
        for name, action in actions(page, path).items():
            before, start = cpu_seconds(session), time.perf_counter()
            action()
            page.evaluate(_PAINTED)
            seconds = time.perf_counter() - start
            cpu = sum(now - before.get(pid, 0) for pid, now in cpu_seconds(session).items())
            rows.append((name, seconds, cpu))
    print(
        tabulate(rows, ("action", "seconds until painted", "CPU seconds"), "github", floatfmt=".2f")
    )


if __name__ == "__main__":
    main()
