"""Write a reviewer's decisions into a copy of the file or folder that was reviewed."""

import argparse
import gzip
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from selfqe.cli.inputs import Input
from selfqe.cli.options import Parser, add_input_flags
from selfqe.cli.overwriting import OutputGuard
from selfqe.data.formats.jsonl import read_decisions
from selfqe.data.formats.reading import XLIFF_FORMATS, files_in, format_of, has_format
from selfqe.data.lines import can_be_read_again, read_bytes
from selfqe.errors import ConfigError, InputError, first_few, printable
from selfqe.review.applying import Applied, apply_decisions
from selfqe.segments import Segment

log = logging.getLogger(__name__)


def run(arguments: Sequence[str]) -> None:
    flags = _parser().parse_intermixed_args(arguments)
    source = Input(flags, *flags.decisions)
    outputs = _outputs(flags, source)
    guard = OutputGuard([*source.paths, *outputs], "apply")
    guard.check(flags.output, is_folder=bool(flags.input and flags.input.is_dir()))
    for out in set(outputs.values()) - {flags.output}:
        guard.check(out)

    decisions = [each for path in flags.decisions for each in read_decisions(path)]
    by_file = _by_file(decisions, flags.input or flags.translations)
    results = {
        path: apply_decisions(by_file.pop(path), path, source.options, flags.sources)
        for path in outputs
        if path in by_file
    }
    refused = [pair for each in results.values() for pair in each.refused]
    refused += [(x, "its file is not in the input") for rest in by_file.values() for x in rest]
    for decision, reason in refused:
        log.warning("%s", printable(f"Segment {decision.id} ({decision.source[:40]!r}): {reason}."))
    if refused and not flags.skip_refused:
        raise InputError(
            f"{len(refused):,} of {len(decisions):,} decisions are refused, so nothing is "
            "written; --skip-refused writes the others"
        )
    for path, out in outputs.items():
        with guard.writing(out) as draft:
            draft.write_bytes(_packed(path, results.get(path), out))
    _report(list(results.values()), len(refused), flags.output)


def _parser() -> Parser:
    parser = Parser("apply", __doc__)
    add = parser.add_argument
    add("decisions", nargs="+", type=Path, metavar="DECISIONS", help="from the review page")
    add_input_flags(parser)
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="a folder for a folder")
    add("--skip-refused", action="store_true", help="write the others if a decision is refused")
    return parser


def _outputs(flags: argparse.Namespace, source: Input) -> dict[Path, Path]:
    """For each file of the input, the path of its corrected copy."""
    path, options = flags.input or flags.translations, source.options
    if path.is_dir() and source.original:
        files = files_in(path, options, Counter())
        return {file: flags.output / file.relative_to(path) for file in files}
    for each in filter(None, (path, flags.sources)):
        if not can_be_read_again(each):
            raise ConfigError(
                f"{each}: decisions are written back into a file, or a folder of them"
            )
    if flags.input and has_format(flags.output) and not flags.output.is_dir():
        kinds = {format_of(path, options), format_of(flags.output, replace(options, format=None))}
        if len(kinds) > 1 and not kinds <= set(XLIFF_FORMATS):
            raise ConfigError(f"{flags.output}: the output has the format of the input, {path}")
    return {path: flags.output}


def _by_file(decisions: list[Segment], path: Path) -> dict[Path, list[Segment]]:
    """Group the decisions by the input file that they belong to.

    A whole folder may have been reviewed, while `path` names only one of its files.
    """
    is_folder, whole = path.is_dir(), path.absolute().as_posix()
    by_file = defaultdict(list)
    for each in decisions:
        is_this = not is_folder and (not each.file or whole.endswith(f"/{each.file}"))
        by_file[path if is_this else path / each.file].append(each)
    return dict(by_file)


def _packed(path: Path, applied: Applied | None, out: Path) -> bytes:
    """The bytes to write to `out`, gzipped if its name ends in .gz.

    A file in which nothing has changed is copied as it is, so that it stays the same byte for byte.
    """
    was_packed, is_packed = (each.suffix.lower() == ".gz" for each in (path, out))
    if was_packed == is_packed and (not applied or applied.content == read_bytes(path)):
        return path.read_bytes()
    content = applied.content if applied else read_bytes(path)
    return gzip.compress(content, mtime=0) if is_packed else content


def _report(results: list[Applied], refused: int, out: Path) -> None:
    if names := first_few([x.id for each in results for x in each.unconfirmed], 10):
        log.warning(
            "Still unconfirmed, since they share a status with a segment that has no decision: %s.",
            printable(names),
        )
    log.info(
        "Wrote %s. Accepted: %s; corrected: %s; refused: %s.",
        out,
        f"{sum(each.accepted for each in results):,}",
        f"{sum(each.corrected for each in results):,}",
        f"{refused:,}",
    )
