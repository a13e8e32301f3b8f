"""One way to write results into the kinds of file that the segments came from."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from more_itertools import spy

from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.po import PoOrigin
from selfqe.data.formats.po_output import annotate_po
from selfqe.data.formats.reading import XLIFF_FORMATS, format_of, read_segments
from selfqe.data.formats.table_output import table_rows, write_delimited
from selfqe.data.formats.workbook import write_workbook
from selfqe.data.formats.xliff import XliffOrigin
from selfqe.data.formats.xliff_output import annotate_xliff, new_xliff
from selfqe.data.lines import STANDARD_INPUT, can_be_read_again, read_bytes
from selfqe.errors import InputError
from selfqe.files import whole_file
from selfqe.segments import Assessment

_SEPARATORS = {".tsv": "\t", ".csv": ","}
_XLIFF_SUFFIXES = tuple(f".{name}" for name in XLIFF_FORMATS)
ANNOTATED_SUFFIXES = (*_SEPARATORS, ".xlsx", *_XLIFF_SUFFIXES, ".po")


def write_annotated(
    assessments: Iterable[Assessment],
    out: Path,
    original: Path | None,
    options: ReadOptions,
    matches: bool = False,
) -> None:
    """Write some or all of the segments that were read from `original`, with their results.

    The extension of `out` picks the format. The caller has checked that it is one of
    `ANNOTATED_SUFFIXES`, and that `out` lies apart from `original`. A PO file is written only
    for a PO file. With `matches`, a table gets a column for the closest match in the memory.
    """
    suffix = out.suffix.lower()
    first, assessments = spy(assessments)
    path = original or STANDARD_INPUT
    sample = first[0].segment if first else None
    if not first and can_be_read_again(path):  # a table keeps its header though no row is kept
        sample = next(read_segments(path, options, training=False, skipped=Counter()), None)
    with whole_file(out) as draft:
        if suffix == ".po":
            raw = cast(PoOrigin, sample.origin).raw if sample else _read_again(path)
            draft.write_bytes(annotate_po(raw, assessments, path, options.encoding))
        elif suffix not in _XLIFF_SUFFIXES:
            rows = table_rows(assessments, sample, from_folder=path.is_dir(), matches=matches)
            if suffix == ".xlsx":
                write_workbook(rows, draft)
            else:
                write_delimited(rows, draft, _SEPARATORS[suffix])
        elif sample and isinstance(sample.origin, XliffOrigin):
            draft.write_bytes(annotate_xliff(sample.origin.raw, assessments, path))
        elif sample or not original or format_of(path, options) not in XLIFF_FORMATS:
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(new_xliff(assessments))
        else:
            draft.write_bytes(annotate_xliff(_read_again(path), (), path))


def _read_again(path: Path) -> bytes:
    if not can_be_read_again(path):
        raise InputError(f"{path}: no segment is left to write back, and a pipe is read once")
    return read_bytes(path)
