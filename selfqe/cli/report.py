"""Write the table and the plots of one or more sweeps, and print the table."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from selfqe.cli.options import Parser, key_and_value
from selfqe.errors import ConfigError, InputError
from selfqe.reports.job_record import SPLITS, JobRecord
from selfqe.reports.sweep_jobs import Sweep, read_sweep
from selfqe.reports.table import Baseline

if TYPE_CHECKING:
    from selfqe.evaluation.splits import Split


def run(arguments: Sequence[str]) -> None:
    flags = _parser().parse_args(arguments)

    from selfqe.reports.sweep import write_report

    sweep = read_sweep(*flags.sweeps).where(flags.rows)
    sweep = replace(sweep, figures=flags.figures, only_split=flags.split)
    sweep.headlines()  # refuses an unknown figure before the floors take their time
    baselines = list(_baselines(sweep, flags)) if flags.floors or flags.system else []
    print(write_report(sweep, flags.output or flags.sweeps[0] / "report", baselines, flags.columns))


def _parser() -> Parser:
    parser = Parser("report", __doc__)
    add = parser.add_argument
    add("sweeps", nargs="+", type=Path, metavar="SWEEP_DIR", help="or a single job's folder")
    add("-o", "--output", type=Path, metavar="DIR", help="default: report/ in the first sweep")
    add("--figures", type=lambda text: text.split(","), default=[], help="such as pearson,mcc")
    add("--split", choices=SPLITS, help="default: both")
    add("--columns", metavar="KEY", help="give each value of this key columns instead of rows")
    add("--floors", action="store_true", help="add length alone, and the untrained encoder")
    add("--floor-encoder", metavar="NAME", help="default: the one that the jobs started from")
    for flag, metavar, text in (
        ("--rows", "KEY=VALUE", "only the jobs with this setting"),
        ("--system", "NAME=FILE", "add an outside system's predictions for the test set"),
    ):
        text += "; it may be repeated"
        add(flag, type=key_and_value, action="append", default=[], metavar=metavar, help=text)
    return parser


def _baselines(sweep: Sweep, flags: argparse.Namespace) -> Iterator[Baseline]:
    from selfqe.evaluation.baselines import length_floor, outside_figures, untrained_floor

    jobs = {job.benchmark: job for job in sweep.jobs if job.finished}
    if flags.system and len(jobs) > 1:
        raise ConfigError("--system is for one benchmark: pick its jobs with --rows KEY=VALUE")
    for benchmark, job in jobs.items():
        splits = _splits(job)
        judged = flags.split if flags.split in splits else list(splits)[-1]
        for name in dict(flags.system):
            paths = [Path(path).expanduser() for each, path in flags.system if each == name]
            yield Baseline(name, benchmark, {judged: outside_figures(paths, splits[judged])})
        if flags.floors:
            dev, test = map(splits.get, SPLITS)
            encoder = flags.floor_encoder or _stock_encoder(sweep)
            yield Baseline("length alone", benchmark, length_floor(dev, test))
            name = f"untrained {Path(encoder).name}"
            yield Baseline(name, benchmark, untrained_floor(dev, test, encoder))


def _splits(job: JobRecord) -> dict[str, "Split"]:
    """The job's dev and test sets, read again."""
    from selfqe.data.named import NAMED_SETS
    from selfqe.jobs.inputs import load_benchmark
    from selfqe.jobs.settings import Benchmark
    from selfqe.labelling.features import TranslatorChoice
    from selfqe.reports.outcomes import stored_outcome

    benchmark = job.record["config"]["benchmark"]
    if benchmark["sets"] is None:  # it took the sets that its model was selected on
        names = dict.fromkeys(name for joined in job.judged_on for name in joined.split(" + "))
        benchmark = benchmark | {"sets": [name for name in names if name in NAMED_SETS]}
    if not (splits := load_benchmark(Benchmark(**benchmark), (), TranslatorChoice())):
        raise InputError(f"{job.folder} has no benchmark, which floors and other systems need")
    for name, split in splits.items():
        labels = [each.labels.sentence for each in split.segments if each.labels]
        if stored_outcome(job.folder, name).gold_scores not in ([], labels):
            raise InputError(
                f"the labels of {split.corpus.name} have changed since {job.folder} ran"
            )
    return splits


def _stock_encoder(sweep: Sweep) -> str:
    """The untrained encoder that all the jobs started from."""
    from selfqe.models.pretrained import locate
    from selfqe.scoring.manifest import MANIFEST

    names = {job.record["config"].get("encoder") for job in sweep.jobs}
    if len(names) > 1 or not (name := names.pop()) or (locate(name) / MANIFEST).exists():
        raise ConfigError(
            "these jobs did not all start from one untrained encoder: name one with --floor-encoder"
        )
    return name
