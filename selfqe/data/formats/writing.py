"""One way to write results into the kinds of file that the segments came from."""

from collections import Counter
from collections.abc import Iterable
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

    The extension of `out` picks the format. The caller has checked that it is one of
    `ANNOTATED_SUFFIXES`, and that `out` lies apart from `original`.
    """
    suffix = out.suffix.lower()
    first, assessments = spy(assessments)
    sample = first[0].segment if first else _any_segment(original, options)
    with whole_file(out) as draft:
        if suffix in _XLIFF_SUFFIXES:
            _write_xliff(assessments, draft, sample, original, options)
            return
        rows = table_rows(assessments, sample, from_folder=bool(original and original.is_dir()))
        if suffix == ".xlsx":
            write_workbook(rows, draft)
        else:
            write_delimited(rows, draft, _SEPARATORS[suffix])


def _write_xliff(
    assessments: Iterable[Assessment],
    draft: Path,
    sample: Segment | None,
    original: Path | None,
    options: ReadOptions,
) -> None:
    if sample and isinstance(sample.origin, Place):
        draft.write_bytes(annotate(sample.origin.raw, assessments, original or STANDARD_INPUT))
    elif not sample and original and format_of(original, options) in XLIFF_FORMATS:
        if not can_be_read_again(original):
            raise InputError(
                f"{original}: no segment is left to write back, and a pipe is read once"
            )
        with open_binary(original) as file:
            draft.write_bytes(annotate(file.read(), (), original))
    else:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(new_xliff(assessments))


def _any_segment(original: Path | None, options: ReadOptions) -> Segment | None:
    """So that a table keeps the user's header even when none of its rows is kept."""
    if original is None or not can_be_read_again(original):
        return None
    return next(read_segments(original, options, training=False, skipped=Counter()), None)
