"""Make a model for your own texts from good translations, such as a translation memory."""

import argparse
from collections.abc import Sequence

from selfqe.cli.options import (
    Parser,
    add_device_flag,
    add_job_flags,
    add_reading_flags,
    read_options,
    whole_number,
)
from selfqe.data.corpus import Corpus
from selfqe.data.custom import Files
from selfqe.data.named import load_named
from selfqe.errors import ConfigError
from selfqe.sections import seconds


def run(arguments: Sequence[str]) -> None:
    flags = _parser().parse_intermixed_args(arguments)
    if flags.overrides and not flags.time:
        raise ConfigError(
            f"{flags.overrides[0]} is taken for a setting of the training, which needs --time; "
            "name each input after its own -i"
        )
    corpora = _corpora(flags)
    guarded = [
        corpus
        for name in (*flags.benchmark, *flags.data)
        for split in ("dev", "test")
        if (corpus := load_named(name, split))
    ]
    guarded += Files(flags.without, flags.without).corpora(training=False)

    from selfqe.recipes.adapt import Adaptation
    from selfqe.scoring.manifest import Manifest

    names = ("time", "overrides", "members", "ready_made", "encoder", "seed", "device")
    options = {name: value for name in names if (value := getattr(flags, name)) is not None}
    model = Adaptation(flags.output, corpora, guarded, **options).run()
    print(f"The model is in {model}. Use it with: selfqe score {flags.output} -i FILE")
    if meaning := Manifest.read(model).origin.get("threshold"):
        print(meaning)


def _corpora(flags: argparse.Namespace) -> list[Corpus]:
    if len(flags.sources) != len(flags.translations):
        raise ConfigError("give as many -s SOURCES as -t TRANSLATIONS")
    read = read_options(flags)
    parts = (
        Files(path=flags.input, pretokenized=flags.pretokenized, read=read),
        Files(flags.sources, flags.translations, pretokenized=flags.pretokenized, read=read),
    )
    corpora = [corpus for files in parts for corpus in files.corpora(training=True)]
    for name in flags.data:
        if not (corpus := load_named(name, "train")):
            raise ConfigError(f"{name} has no training set")
        corpora.append(corpus)
    if not corpora:
        raise ConfigError("name the good translations: -i FILE, or -s SOURCES -t TRANSLATIONS")
    return corpora


def _parser() -> Parser:
    parser = Parser("adapt", __doc__)
    add_job_flags(parser, "with --time: settings of the training, as for train")
    group = parser.add_argument_group("good translations (each flag may be repeated)")
    many: dict = {"action": "append", "default": []}
    group.add_argument(
        "-i", "--input", metavar="FILE", help="a TMX, XLIFF, PO or table, or a folder", **many
    )
    group.add_argument("-s", "--sources", metavar="FILE", help="one on each line", **many)
    group.add_argument("-t", "--translations", metavar="FILE", help="one on each line", **many)
    group.add_argument("--data", metavar="NAME", help="a published set's training pairs", **many)
    group.add_argument(
        "--benchmark", metavar="NAME", help="leave out the sources of its dev and test sets", **many
    )
    group.add_argument(
        "--without", metavar="FILE", help="leave out these sources, one on each line", **many
    )
    add_reading_flags(parser.add_argument_group("reading"), columns=("source", "translation"))
    group = parser.add_argument_group("the model")
    group.add_argument(
        "--time", type=_time, help="such as 30m: also train a masked LM, and take about this long"
    )
    group.add_argument(
        "--member", dest="members", metavar="MODEL", help="blend this model in as well", **many
    )
    group.add_argument(
        "--no-ready-made",
        dest="ready_made",
        action="store_false",
        help="leave out the ready-made model, so that no human label has any part in the blend",
    )
    group.add_argument("--encoder", metavar="MODEL", help="that aligns; default: LaBSE")
    seed = whole_number(0, 2**32 - 1)
    group.add_argument("--seed", type=seed, help="of the generated faults and the training")
    add_device_flag(group)
    return parser


def _time(text: str) -> float:
    try:
        value = seconds(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if value < 1:
        raise argparse.ArgumentTypeError("that is too short to train in")
    return value
