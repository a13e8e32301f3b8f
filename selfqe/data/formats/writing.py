"""One way to write results into the kinds of file that the segments came from."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from more_itertools import spy

from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import XLIFF_FORMATS, format_of, read_segments
from selfqe.data.formats.table_output import table_rows, write_delimited
from selfqe.data.formats.workbook import write_workbook
from selfqe.data.formats.xliff import Place
from selfqe.data.formats.xliff_output import annotate, new_xliff
from selfqe.data.lines import STANDARD_INPUT, can_be_read_again, open_binary
from selfqe.errors import InputError
from selfqe.files import whole_file
from selfqe.segments import Assessment, Segment

_SEPARATORS = {".tsv": "\t", ".csv": ","}
_XLIFF_SUFFIXES = tuple(f".{name}" for name in XLIFF_FORMATS)
ANNOTATED_SUFFIXES = (*_SEPARATORS, ".xlsx", *_XLIFF_SUFFIXES)


def write_annotated(
    assessments: Iterable[Assessment], out: Path, original: Path | None, options: ReadOptions
) -> None:
    """Write some or all of the segments that were read from `original`, with their results.

    The extension of `out` picks the format. Where `original` is a folder and `out` has no
    extension, `out` is a folder too, with a file for each of the other's. The caller has
    checked that `out` is such a name, and lies apart from `original`.
    """
    suffix = out.suffix.lower()
    folder = original if original and original.is_dir() else None
    if folder and not suffix:
        _write_folder(assessments, out, folder, options)
        return
    first, assessments = spy(assessments)
    sample = first[0].segment if first else _any_segment(original, options)
    with whole_file(out) as draft:
        if suffix in _XLIFF_SUFFIXES:
            _write_xliff(assessments, draft, sample, original, options)
            return
        rows = table_rows(assessments, sample, from_folder=folder is not None)
        if suffix == ".xlsx":
            write_workbook(rows, draft)
        else:
            write_delimited(rows, draft, _SEPARATORS[suffix])


def _write_folder(
    assessments: Iterable[Assessment], out: Path, folder: Path, options: ReadOptions
) -> None:
    """Each file keeps its name. One of a format that cannot be written back becomes a table."""
    for name, group in groupby(assessments, lambda assessment: assessment.segment.document):
        target = out / str(name).removesuffix(".gz")
        if target.suffix.lower() not in ANNOTATED_SUFFIXES:
            target = target.with_name(f"{target.name}.tsv")
        write_annotated(group, target, folder / str(name), options)


def _write_xliff(
    assessments: Iterable[Assessment],
    draft: Path,
    sample: Segment | None,
    original: Path | None,
    options: ReadOptions,
) -> None:
    path = original or STANDARD_INPUT
    if sample and isinstance(sample.origin, Place) and sample.origin.piped:
        draft.write_bytes(annotate(sample.origin.piped, assessments, path))
    elif can_be_read_again(path) and format_of(path, options) in XLIFF_FORMATS:
        with open_binary(path) as file:
            draft.write_bytes(annotate(file.read(), assessments, path))
    elif sample is None and original and format_of(path, options) in XLIFF_FORMATS:
        raise InputError(f"{path}: no segment is left to write back, and a pipe is read only once")
    else:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(new_xliff(assessments, options.source_language))


def _any_segment(original: Path | None, options: ReadOptions) -> Segment | None:
    """So that a table keeps the user's header even when none of its rows is kept."""
    if original is None or not can_be_read_again(original):
        return None
    return next(read_segments(original, options, training=False, skipped=Counter()), None)
