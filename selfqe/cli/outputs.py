"""Where `selfqe score` puts its results: the extension of each output picks the writer."""

import argparse
import math
import os
import sys
from collections.abc import Iterable
from itertools import chain, count, groupby
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import consume
from safetensors import safe_open
from tqdm import tqdm

from selfqe.cli.document_scores import DocumentScores
from selfqe.cli.inputs import Input
from selfqe.cli.overwriting import OutputGuard
from selfqe.data import wmt
from selfqe.data.documents import write_annotations, write_document_scores
from selfqe.data.formats.reading import XLIFF_FORMATS, files_in, format_of
from selfqe.data.formats.writing import ANNOTATED_SUFFIXES, write_annotated
from selfqe.data.jsonl_output import json_line
from selfqe.errors import ConfigError, ModelError
from selfqe.files import write_lines
from selfqe.review.page import write_review_page
from selfqe.review.spool import spooled
from selfqe.review.terminal import shown, shown_documents
from selfqe.scoring.documents import NO_MQM, annotations_of
from selfqe.segments import Assessment

if TYPE_CHECKING:
    from selfqe.scoring.model import Model

# WMT's files, by extension: the scale of those with numbers, and the head that gives those of tags.
_SCALE_OF = {".hter": "hter", ".da": "da", ".scores": "score"}
_HEAD_OF = {".tags": "words", ".source_tags": "source", ".annotations": "words"}
_BY_LINE = (*_SCALE_OF, *_HEAD_OF)
_OF_DOCUMENTS = (".mqm", ".annotations")
SUFFIXES = (".jsonl", ".html", *ANNOTATED_SUFFIXES, *_BY_LINE, ".mqm")


def check_outputs(flags: argparse.Namespace, source: Input, filtered: bool) -> OutputGuard:
    """Refuse outputs that cannot be written, before an hour goes into scoring.

    `filtered` says that a flag such as --worst may leave segments out.
    """
    folder = source.original if source.original and source.original.is_dir() else None
    files = files_in(folder, source.options) if folder else []
    guard = OutputGuard([*source.paths, *files])
    for out in flags.output:
        suffix = out.suffix.lower()
        if suffix not in SUFFIXES and (suffix or not folder):
            raise ConfigError(f"{out}: the name must end in one of {', '.join(SUFFIXES)}")
        if folder and suffix[1:] in (*XLIFF_FORMATS, "po"):
            raise ConfigError(f"{out}: a folder's files are written back one by one; name a folder")
        if suffix == ".po" and not (
            source.original and format_of(source.original, source.options) == "po"
        ):
            raise ConfigError(f"{out}: only a PO file is written back as PO")
        if filtered and suffix in _BY_LINE:
            raise ConfigError(f"{out} goes by line numbers, so no segment can be left out of it")
        guard.check(out, is_folder=not suffix)
        for name in _output_names(folder, files).values() if folder and not suffix else ():
            guard.check(out / name)
    if flags.wmt_year > 2019 and not (flags.source_language and flags.target_language):
        raise ConfigError("from 2020, WMT's files need --source-language and --target-language")
    return guard


def _output_names(folder: Path, files: Iterable[Path]) -> dict[str, str]:
    """For each file of an input folder, the name of its output.

    A file keeps its name if its format can be written back. The others become TSV files.
    """
    inputs = [file.relative_to(folder).as_posix() for file in files]
    names = {name: name for name in inputs if name.lower().endswith(ANNOTATED_SUFFIXES)}
    taken = set(map(str.casefold, names))
    for name in inputs:
        if name not in names:
            plain = name.removesuffix(".gz")
            stem, suffix = os.path.splitext(plain)  # noqa: PTH122
            if suffix.lower() not in ANNOTATED_SUFFIXES:
                stem, suffix = plain, ".tsv"
            choices = chain([stem + suffix], (f"{stem}.{n}{suffix}" for n in count(2)))
            names[name] = next(each for each in choices if each.casefold() not in taken)
            taken.add(names[name].casefold())
    return names


class Outputs:
    def __init__(
        self, flags: argparse.Namespace, model: "Model", source: Input, guard: OutputGuard
    ) -> None:
        self.flags, self.model, self.source, self._guard = flags, model, source, guard
        required = any(out.suffix.lower() in _OF_DOCUMENTS for out in flags.output)
        self.documents = DocumentScores(model, source.total_words, required)
        for out in flags.output:
            if out.suffix.lower() in _OF_DOCUMENTS and not model.predicts_mqm:
                raise ModelError(f"{out} cannot be written: {NO_MQM}")
            if (head := _HEAD_OF.get(out.suffix.lower())) and head not in model.thresholds:
                raise ModelError(
                    f"{out} needs a threshold for {head}, and this model has none for these "
                    "scoring settings; `selfqe calibrate` adds one if the model scores them"
                )

    @property
    def only_json(self) -> bool:
        if self.flags.output:
            return all(out.suffix.lower() == ".jsonl" for out in self.flags.output)
        return not (sys.stdout.isatty() or self.flags.show)

    def write(self, assessments: Iterable[Assessment], bar: tqdm) -> None:
        """Write every output. With several, the assessments wait on disk and are read for each."""
        # Folders come last. Another output may lie in one, and must not be reported as a leftover.
        paths = sorted(self.flags.output, key=lambda path: not path.suffix)
        if not paths:
            self._print(assessments, bar)
        elif len(paths) == 1:
            self._write(paths[0], assessments)
        else:
            with spooled(assessments) as replay:
                for path in paths:
                    self._write(path, replay())

    def _print(self, assessments: Iterable[Assessment], bar: tqdm) -> None:
        is_terminal = sys.stdout.isatty()
        if self.only_json:
            sys.stdout.writelines(f"{json_line(each)}\n" for each in assessments)
            return
        colour = is_terminal and not os.environ.get("NO_COLOR")
        for each in assessments:
            if is_terminal and sys.stderr.isatty():
                bar.clear()  # it comes back by itself, below the text
            print(shown(each, colour))
        for line in shown_documents(self.documents.by_document):
            print(line)

    def _write(self, out: Path, assessments: Iterable[Assessment]) -> None:
        folder, options = self.source.original, self.source.options
        if out.suffix or folder is None:
            with self._guard.writing(out) as draft:
                self._write_file(draft, assessments)
            return
        names, home = _output_names(folder, files_in(folder, options)), folder.resolve()
        for name, group in groupby(assessments, lambda each: each.segment.file):
            with self._guard.writing(out / names[name], home / name) as draft:
                write_annotated(group, draft, folder / name, options, bool(self.flags.memory))
        # A run for one language passes over the files of the others, whose results stay good.
        rescored = set() if options.target_language else {home / name for name in names}
        self._guard.clear_stale(out, home, rescored)

    def _write_file(self, path: Path, assessments: Iterable[Assessment]) -> None:
        suffix = path.suffix.lower()
        if suffix == ".jsonl":
            write_lines(path, map(json_line, assessments))
        elif suffix in _SCALE_OF:
            write_lines(path, wmt.score_lines(assessments, _SCALE_OF[suffix], self._submission()))
        elif suffix in (".tags", ".source_tags"):
            write_lines(path, wmt.tag_lines(assessments, suffix != ".tags", self._submission()))
        elif suffix == ".annotations":
            write_annotations(path, annotations_of(assessments))
        elif suffix == ".mqm":
            consume(assessments)
            write_document_scores(path, self.documents.by_document)
        elif suffix == ".html":
            job = (self.flags.input or self.flags.translations).absolute()
            write_review_page(
                assessments,
                path,
                title=job.name,
                job=str(job.resolve()),
                document_scores=lambda: self.documents.by_document,
                skipped=self.source.skipped,
            )
        else:
            source, matches = self.source, bool(self.flags.memory)
            write_annotated(assessments, path, source.original, source.options, matches)

    def _submission(self) -> wmt.Submission:
        flags = self.flags
        weights = [file for folder in self.model.folders for file in folder.rglob("*.safetensors")]
        size = (
            sum(file.stat().st_size for file in weights),
            sum(map(_parameters_in, weights)),
            len(self.model.scorer.encoders),
        )
        return wmt.Submission(
            flags.wmt_year, f"{flags.source_language}-{flags.target_language}", size=size
        )


def _parameters_in(path: Path) -> int:
    with safe_open(path, "np") as file:
        return sum(math.prod(file.get_slice(name).get_shape()) for name in file.keys())  # noqa: SIM118
