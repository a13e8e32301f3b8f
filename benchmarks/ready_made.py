"""How good the ready-made model is, beside LaBSE's plain cosine and the published figures.

    python -m benchmarks.ready_made --split test      # the figures of docs/ready-made.md
    python -m benchmarks.ready_made MODEL --limit 300  # a quick look at another model, on dev

Beside the published sets it needs, in SELFQE_DATA_DIR, parallel/interface.tar.xz and
jobs/review-job.tsv.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
from tabulate import tabulate

from benchmarks.quality import figures_of
from benchmarks.quality_sets import review_job
from selfqe.data.named import GROUPS, SAMPLE, load_named
from selfqe.labelling.behaviour import Contrast, check_behaviour
from selfqe.labelling.faults.maker import FaultMaker
from selfqe.metrics.sentences import correlations, error_finding
from selfqe.recipes.ready_made import good_pairs_of
from selfqe.scoring.alignment import DEFAULT_ENCODER
from selfqe.scoring.loading import load
from selfqe.scoring.model import Model
from selfqe.scoring.scorer import Scorer
from selfqe.scoring.thresholds import tuned_thresholds
from selfqe.scoring.untrained import write_alignment
from selfqe.segments import Segment

# Zerva et al. (2022): Spearman on the test sets, of the organisers' baseline and of IST-Unbabel.
WMT22 = {
    "wmt22_en_cs": (0.560, 0.655),
    "wmt22_km_en": (0.579, 0.669),
    "wmt22_en_de": (0.455, 0.561),
}
# For each language, the one whose real translation stands in for it.
WRONG_LANGUAGES = {"de": "nl", "fr": "es", "ru": "uk", "ja": "ko", "tr": "id"}
_SIZES = (2, "1 or 2"), (5, "3 to 5"), (12, "6 to 12"), (np.inf, "over 12")
_CONTRASTS, _FOR_A_THRESHOLD = 100, 300  # segments

Row = dict[str, object]


@dataclass
class Bench:
    model: Model
    aligner: Scorer | None
    split: str
    limit: int | None

    def segments(self, name: str, split: str | None = None) -> list[Segment]:
        return list(islice(load_named(name, split or self.split).read(), self.limit))

    def scores(self, segments: Sequence[Segment]) -> dict[str, list[float]]:
        columns = {"model": [each.score for _, each in self.model.predict(segments)]}
        if self.aligner:
            predictions = self.aligner.predict(segments)
            columns["cosine"] = [float(each.signals["sentence.cosine"][0]) for each in predictions]
        return columns

    def correlation(self, name: str, figure: str) -> Row:
        segments = self.segments(name)
        gold = [each.labels.sentence for each in segments]
        cells = {x: correlations(own, gold)[figure] for x, own in self.scores(segments).items()}
        return {"set": name, "figure": figure.title(), **cells}


def direct_assessments(bench: Bench) -> Iterator[Row]:
    rows = [bench.correlation(name, "pearson") for name in GROUPS["wmt20_da"]]
    yield from (*rows, _mean(rows))


def word_tags(bench: Bench) -> Iterator[Row]:
    """With the model's own threshold, and with one from the first segments of the dev set."""
    rows = {"word MCC, own threshold": [], "word MCC, tuned": []}
    for name in GROUPS["wmt20"]:
        scored = list(bench.model.predict(bench.segments(name)))
        dev = list(bench.model.predict(bench.segments(name, "dev")[:_FOR_A_THRESHOLD]))
        for figure, thresholds in zip(rows, (bench.model.thresholds, tuned_thresholds(dev))):  # noqa: B905
            mcc = figures_of(scored, thresholds, "hter")["mcc"]
            rows[figure].append({"set": name, "figure": figure, "model": mcc})
    for own in rows.values():
        yield from (*own, _mean(own))


def unseen_pairs(bench: Bench) -> Iterator[Row]:
    for name, published in WMT22.items():
        others = zip(("baseline", "winner"), published, strict=True)
        yield bench.correlation(name, "spearman") | dict(others if bench.split == "test" else ())


def review(bench: Bench) -> Iterator[Row]:
    trial = review_job(bench.split)
    segments = list(trial.judged.read())
    columns, wrong = bench.scores(segments), np.array([x.labels.sentence > 0 for x in segments])
    languages = np.array([each.language for each in segments])
    for language in ("", *sorted(set(languages))):
        own = np.char.startswith(languages, language)
        aucs = {x: error_finding(np.array(y)[own], wrong[own])["auc"] for x, y in columns.items()}
        yield {"set": f"review job {language}", "figure": "AUC", **aucs}
    tags = [word.tag == "BAD" for each in bench.model.assess(trial.good) for word in each.words]
    yield {"set": "review job", "figure": "good words flagged", "model": np.mean(tags)}
    if cut_off := bench.model.thresholds.get("segment"):
        picked = np.array(columns["model"]) <= cut_off
        for figure, among in (("errors to review", wrong), ("good rows to review", ~wrong)):
            yield {"set": "review job", "figure": figure, "model": picked[among].mean()}


def calibration(bench: Bench) -> Iterator[Row]:
    """How good translations fare under the model's thresholds, by length and by language."""
    groups = defaultdict(list)
    for each in bench.model.assess(good_pairs_of(bench.split)):
        words = len(each.source_words)
        size = next(name for most, name in _SIZES if words <= most)
        for name in (f"{size} words", f"into {each.segment.language}"):
            groups[name].append(each)
    for name, own in sorted(groups.items()):
        scores = np.array([each.score_or_zero for each in own])
        yield {
            "good pairs": name,
            "count": len(own),
            "median score": np.median(scores),
            "to review": np.mean(scores <= bench.model.thresholds.get("segment", np.nan)),
            "words flagged": np.mean([word.tag == "BAD" for each in own for word in each.words]),
        }


def gross_faults(bench: Bench) -> Iterator[Row]:
    for language, other in WRONG_LANGUAGES.items():
        yield from _caught(bench, f"interface {language}", _contrasts(bench, language, other))
    with (SAMPLE / "faults.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for language in ("de", None):
        pairs = [
            tuple(Segment(row["source"], row[x], language=language) for x in ("good", "faulty"))
            for row in rows
        ]
        yield from _caught(bench, f"sample, language {language}", {"a written fault": pairs})


def _contrasts(bench: Bench, language: str, other: str) -> dict[str, list[Contrast]]:
    """Of held-out strings with at least four words."""
    strings, foreign = (
        list(load_named(f"interface_en_{x}", bench.split).read()) for x in (language, other)
    )
    maker, rng = FaultMaker(strings), Random(0)
    good = [each for each in rng.sample(strings, len(strings)) if len(each.source.split()) > 3]
    in_other = {each.source: each.translation for each in foreign}
    pairs = {
        kind: [(each, maker.make(kind, each, rng)) for each in good]
        for kind in ("copy", "halved", "unrelated")
    }
    pairs["another language"] = [
        (each, replace(each, translation=text))
        for each in good
        if (text := in_other.get(each.source, each.translation)) != each.translation
    ]
    count = min(_CONTRASTS, bench.limit or _CONTRASTS)
    return {kind: [pair for pair in own if pair[1]][:count] for kind, own in pairs.items()}


def _caught(bench: Bench, name: str, contrasts: dict[str, list[Contrast]]) -> Iterator[Row]:
    segments = {_key(x): x for pairs in contrasts.values() for pair in pairs for x in pair}
    results = {}
    for column, scores in bench.scores(list(segments.values())).items():
        known = dict(zip(segments, scores, strict=True))
        results[column] = check_behaviour(contrasts, lambda xs, k=known: [k[_key(x)] for x in xs])
    for kind in contrasts:
        cells = {column: own[kind]["caught"] for column, own in results.items()}
        yield {"set": name, "figure": f"{kind} scores lower", **cells}


def _aligner() -> Scorer:
    with tempfile.TemporaryDirectory() as scratch:
        write_alignment(Path(scratch, "model"), DEFAULT_ENCODER, {})
        return load(scratch).scorer


def _key(segment: Segment) -> tuple[str, str]:
    return segment.source, segment.translation


def _mean(rows: list[Row]) -> Row:
    means = {x: np.mean([row[x] for row in rows]) for x in ("model", "cosine") if x in rows[0]}
    return {"set": "mean", "figure": rows[0]["figure"], **means}


_PARTS = direct_assessments, word_tags, unseen_pairs, review, calibration, gross_faults
PARTS = {part.__name__: part for part in _PARTS}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", nargs="?")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--limit", type=int, help="judge only so many segments of each set")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--quick", action="store_true", help="without the cosine")
    flags = parser.parse_args()
    model = load(flags.model, precision=flags.precision)
    bench = Bench(model, None if flags.quick else _aligner(), flags.split, flags.limit)
    for name in flags.parts:
        rows = list(PARTS[name](bench))
        print(tabulate(rows, "keys", "github", floatfmt=".3f", missingval="-"), "\n", flush=True)


if __name__ == "__main__":
    main()
