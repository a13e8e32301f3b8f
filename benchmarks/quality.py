"""How well a model finds errors, on sets of many kinds, in one table.

    python -m benchmarks.quality                 # `selfqe adapt` on each set's own training pairs
    python -m benchmarks.quality MODEL           # one model on every set
    python -m benchmarks.quality MODEL --sets wmt19_en_de --split test

It reads the dev sets, unless told otherwise. Beside the published sets it needs, in
SELFQE_DATA_DIR, parallel/interface.tar.xz, parallel/en-de-it.tar.xz and jobs/review-job.tsv.
"""

import argparse
import logging
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tabulate import tabulate

from benchmarks.quality_sets import PUBLISHED, SETS, Trial
from selfqe.evaluation.baselines import length_floor, untrained_floor
from selfqe.evaluation.figures import outcome_of
from selfqe.evaluation.splits import Split
from selfqe.labelling.behaviour import check_behaviour, make_contrasts
from selfqe.metrics.outcome import Figures
from selfqe.recipes.adapt import Adaptation
from selfqe.scoring.assessing import assess, settle_wordless
from selfqe.scoring.blend import BlendScorer
from selfqe.scoring.blend_fitting import ask_members
from selfqe.scoring.loading import load
from selfqe.scoring.model import Model
from selfqe.scoring.thresholds import Scored, tuned_thresholds
from selfqe.segments import Segment

UNTRAINED = "google-bert/bert-base-multilingual-cased"
MODEL = "model"
FIGURES = {
    "pearson": "Pearson",
    "auc": "AUC",
    "errors_in_worst_20": "errors in worst 20%",
    "f1_mult": "F1-mult, tuned",
    "own_f1_mult": "F1-mult, own threshold",
    "source_mcc": "source MCC, tuned",
    "flagged": "good words flagged",
    "halved": "halved scores lower",
    "dropped_clause": "dropped clause scores lower",
}
_OMISSIONS = ("halved", "dropped_clause")


def predictions(model: Model, segments: list[Segment]) -> dict[str, Scored]:
    """The model's and, from the same pass, each of its members'."""
    scorer = model.scorer
    if not isinstance(scorer, BlendScorer):
        return {MODEL: list(model.predict(segments))}
    rows = ask_members(model, segments)
    columns = {
        f"{index}: {member.key}": [row[index] for row in rows]
        for index, member in enumerate(scorer.members)
    }
    columns[MODEL] = list(map(scorer.combine, rows))
    return {
        name: [(s, settle_wordless(s, p)) for s, p in zip(segments, column, strict=True)]
        for name, column in columns.items()
    }


def figures_of(scored: Scored, thresholds: dict[str, float], scale: str | None) -> Figures:
    return outcome_of([assess(*each, thresholds) for each in scored], scale).figures()


def measure(model: Model, trial: Trial, untrained: bool) -> dict[str, Figures]:
    """By column. Tuned thresholds come from dev; a model's own are those in its folder."""
    judged, dev = Split(trial.judged), Split(trial.dev)
    split, test = ("dev", None) if trial.judged is trial.dev else ("test", judged)
    columns = {"length": length_floor(dev, test)[split]}
    if untrained:
        columns["untrained"] = untrained_floor(dev, test, UNTRAINED)[split]
    on_dev = predictions(model, dev.segments)
    on_judged = predictions(model, judged.segments) if test else on_dev
    for name, scored in on_judged.items():
        columns[name] = figures_of(scored, tuned_thresholds(on_dev[name]), judged.corpus.scale)
    own = figures_of(on_judged[MODEL], model.thresholds, judged.corpus.scale)
    columns[MODEL]["own_f1_mult"] = own.get("f1_mult")

    known = {(s.source, s.translation): p for s, p in on_judged[MODEL]}
    unknown = [s for s in trial.good if (s.source, s.translation) not in known]
    known |= {(s.source, s.translation): p for s, p in model.predict(unknown)}
    good = [assess(s, known[s.source, s.translation], model.thresholds) for s in trial.good]
    tags = [word.tag for each in good for word in each.words]
    if tags and None not in tags:
        columns[MODEL]["flagged"] = tags.count("BAD") / len(tags)
    if "halved" in trial.figures:
        for name, figures in omissions(model, trial.good):
            columns[name] |= figures
    return columns


def omissions(model: Model, good: list[Segment]) -> Iterator[tuple[str, Figures]]:
    contrasts = {kind: x for kind, x in make_contrasts(good, 200).items() if kind in _OMISSIONS}
    segments = [each for pairs in contrasts.values() for pair in pairs for each in pair]
    for name, scored in predictions(model, segments).items():
        scores = {(s.source, s.translation): p.score for s, p in scored}
        results = check_behaviour(
            contrasts, lambda some, own=scores: [own[s.source, s.translation] for s in some]
        )
        yield name, {kind: result["caught"] for kind, result in results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", nargs="*", help="several make a plain mean")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS), metavar="SET")
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    parser.add_argument("--limit", type=int, help="judge only so many segments of each set")
    parser.add_argument("--seed", type=int, default=0, help="of adapting")
    parser.add_argument("--keep", type=Path, help="a folder for the adapted models, to use again")
    parser.add_argument("--quick", action="store_true", help="without the untrained encoder")
    parser.add_argument("--no-ready-made", dest="ready_made", action="store_false")
    flags = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        named = cache(lambda: load(flags.model))
        for name in flags.sets:
            trial = SETS[name](flags.split).limited(flags.limit)
            if flags.model:
                model = named()
            else:
                folder = (flags.keep or Path(scratch)) / f"{trial.taught_by}-seed-{flags.seed}"
                options = {"ready_made": flags.ready_made, "seed": flags.seed}
                model = load(Adaptation(folder, trial.train, trial.guarded, **options).run())
            columns = measure(model, trial, not flags.quick)
            columns["published"] = PUBLISHED.get((name, flags.split), {})
            for figure in trial.figures:
                cells = {column: figures.get(figure) for column, figures in columns.items()}
                rows.append({"set": name, "figure": FIGURES[figure], **cells})
    print(tabulate(rows, "keys", "github", floatfmt=".3f", missingval="-"))


if __name__ == "__main__":
    main()
