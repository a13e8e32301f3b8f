"""The flags that several commands share."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from selfqe.data.formats.entries import ReadOptions
from selfqe.errors import ConfigError, printable
from selfqe.process import kept_until_exit
from selfqe.scales import SCALES

if TYPE_CHECKING:
    from selfqe.scoring.model import Model

DID_NOT_PASS = 3  # the exit status of a job that fails a check; 1 and 2 are for errors


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(f"selfqe {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see --help)\n")


def share(text: str) -> float:
    """An argparse type for a share, written as 0.2 or as 20%."""
    value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not within 0..1, or 0%..100%")
    return value


def whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    """An argparse type for a whole number in this range."""
    limits = f"of {least} or more" if most is None else f"from {least} to {most}"

    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least or (most is not None and int(text) > most):
            raise argparse.ArgumentTypeError(f"{text} is not a whole number {limits}")
        return int(text)

    return parse


def key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"{text} needs an = between a name and its value")
    return key, value


def add_gold_flags(parser: Parser) -> None:
    """The flags that describe a file of gold labels."""
    parser.add_argument(
        "--language-pair", type=str.lower, metavar="PAIR", help="for files that hold several: en-de"
    )
    parser.add_argument(
        "--scale", choices=SCALES, help="of the gold scores, unless their file's name ends in it"
    )


def add_job_flags(parser: Parser, overrides: str) -> None:
    """The flags of a command that runs several jobs in one folder.

    `overrides` is the help text of its Hydra overrides.
    """
    parser.add_argument("overrides", nargs="*", metavar="OVERRIDE", help=overrides)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="the same one again resumes"
    )


def add_model_flags(parser: Parser) -> None:
    parser.add_argument(
        "models",
        nargs="*",
        metavar="MODEL",
        help="a folder or a hub name; several make an ensemble; default: the ready-made model",
    )
    group = parser.add_argument_group("scoring")
    group.add_argument(
        "--scoring", choices=("fast", "thorough", "paper"), help="default: the model's own"
    )
    group.add_argument("--passes", type=int, metavar="N", help="a random plan of N passes")
    group.add_argument("--masked", type=int, metavar="M", help="that hides each word in M of them")
    group.add_argument(
        "--mc-dropout", action=argparse.BooleanOptionalAction, help="keep dropout on in the passes"
    )
    precisions = "auto", "fp32", "bf16", "fp16", "int8"
    group.add_argument("--precision", choices=precisions, default="auto")
    add_device_flag(group)
    group.add_argument("--seed", type=int, default=0, help="of random plans and dropout")


def add_device_flag(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--device", help="cpu, cuda, cuda:1 or mps; default: the best there is")


def add_input_flags(parser: Parser) -> None:
    group = parser.add_argument_group("input")
    group.add_argument("-s", "--sources", type=Path, metavar="FILE", help="one on each line")
    group.add_argument("-t", "--translations", type=Path, metavar="FILE", help="one on each line")
    group.add_argument(
        "-i",
        "--input",
        type=Path,
        metavar="FILE",
        help="or a table, JSON Lines, TMX, XLIFF or PO file, or a folder of them or of WMT "
        "documents; any FILE may be - for standard input",
    )
    group.add_argument("--documents", type=Path, metavar="FILE", help="a document id on each line")
    add_reading_flags(group, columns=("source", "translation", "id", "document"))


def add_reading_flags(group: argparse._ArgumentGroup, columns: tuple[str, ...]) -> None:
    """The flags that say how to read a file. `read_options` collects their values."""
    add = group.add_argument
    add("--format", help="of the input, where its name does not say: tsv, jsonl, ...")
    add("--encoding", metavar="NAME", help="of tables and plain text, such as cp1250")
    add("--pretokenized", action="store_true", help="words are what spaces separate")
    for column in columns:
        add(f"--{column}-column", metavar="NAME", help="if its name is unusual")
    add_language_flags(group)


def read_options(flags: argparse.Namespace) -> ReadOptions:
    names = (each.name for each in fields(ReadOptions) if each.name in flags)
    return ReadOptions(**{name: getattr(flags, name) for name in names})


def add_feature_flags(parser: Parser) -> None:
    group = parser.add_argument_group("glass-box features (by default, the input's own columns)")
    group.add_argument("--log-probs", type=Path, metavar="FILE", help="gives tp and sent_std")
    group.add_argument("--translator", metavar="MODEL", help="compute them with this MT model")
    group.add_argument("--translator-prefix", default="", metavar="TEXT", help="its prompt, if any")


def add_language_flags(group: argparse._ArgumentGroup) -> None:
    for side in ("source", "target"):
        group.add_argument(f"--{side}-language", metavar="CODE", help="such as de or pt-BR")


def load_model(flags: argparse.Namespace) -> "Model":
    for name in flags.models:  # a stray argument lands here, as from `-i *.xlf`
        if Path(name).is_file():
            raise ConfigError(
                f"{name} is a file, and a model is a folder or a hub name; a file needs a flag "
                "before it, and -i takes one file or one folder (see --help)"
            )
    names = ("scoring", "passes", "masked", "mc_dropout", "precision", "device", "seed")
    with kept_until_exit():
        from selfqe.scoring.loading import load

        return load(flags.models or None, **{name: getattr(flags, name) for name in names})
