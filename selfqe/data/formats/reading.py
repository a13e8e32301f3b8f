"""One way to read segments, whatever the format of the file."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from selfqe.data.formats.delimited import read_delimited
from selfqe.data.formats.entries import Entry, ReadOptions
from selfqe.data.formats.jsonl import read_jsonl
from selfqe.data.formats.po import read_po
from selfqe.data.formats.tmx import read_tmx
from selfqe.data.formats.workbook import read_workbook
from selfqe.data.formats.xliff import read_xliff
from selfqe.data.lines import notify
from selfqe.errors import InputError, first_few
from selfqe.segments import MAX_CHARACTERS, Segment

Reader = Callable[[Path, ReadOptions, Counter[str]], Iterator[Entry]]

XLIFF_FORMATS = ("xlf", "xliff", "sdlxliff", "mqxliff", "mxliff")
DELIMITED_FORMATS = ("tsv", "csv", "txt")  # Excel calls its TSV files .txt
JSON_FORMATS = ("jsonl", "ndjson")
_WITH_COLUMNS: dict[str, Reader] = {
    **dict.fromkeys(DELIMITED_FORMATS, read_delimited),
    "xlsx": read_workbook,
    **dict.fromkeys(JSON_FORMATS, read_jsonl),
}
_READERS: dict[str, Reader] = {
    **_WITH_COLUMNS,
    "tmx": read_tmx,
    **dict.fromkeys(XLIFF_FORMATS, read_xliff),
    "po": read_po,
}
FORMATS = tuple(_READERS)
_SURE_EXTENSIONS = frozenset(FORMATS) - {"txt"}  # a .txt file is as often plain text or a note


def read_segments(
    path: Path, options: ReadOptions, *, training: bool, skipped: Counter[str]
) -> Iterator[Segment]:
    """The segments of a file, a pipe or a folder. `skipped` counts the rest, by reason."""
    if not path.is_dir():
        yield from _read_file(path, options, training, skipped)
        return
    for file in files_in(path, options, skipped):
        name = file.relative_to(path).as_posix()
        for segment in _read_file(file, options, training, skipped):
            yield replace(segment, id=f"{name}:{segment.id}", document=name, file=name)


def read_entries(path: Path, options: ReadOptions, skipped: Counter[str]) -> Iterator[Entry]:
    """Every segment of one file, whatever its status."""
    name = format_of(path, options)
    needs_columns = options.label_column or options.post_edit_column or options.feature_columns
    if needs_columns and name not in _WITH_COLUMNS:
        raise InputError(f"{path}: labels, post-edits and features need a table or JSON Lines")
    return _READERS[name](path, options, skipped)


def format_of(path: Path, options: ReadOptions) -> str:
    """One of `FORMATS`: what the user says, or else what the extension says."""
    name = options.format.lower().lstrip(".") if options.format else _extension(path)
    if name not in _READERS:
        cause = f"no format is called {name!r}" if options.format else "its name gives no format"
        raise InputError(f"{path}: {cause}; name one of {', '.join(FORMATS)}")
    return name


def has_format(path: Path) -> bool:
    """Whether the path is a folder or has a format's extension, and so is not plain text."""
    return path.is_dir() or _extension(path) in _SURE_EXTENSIONS


def _extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:]


def files_in(folder: Path, options: ReadOptions, skipped: Counter[str] | None = None) -> list[Path]:
    """The files to read in and below a folder, in order of name.

    Hidden files and a spreadsheet's lock files are ignored. If `skipped` is given, the files of
    other formats are counted in it and named in a warning.
    """
    wanted = {format_of(folder, options)} if options.format else set(_SURE_EXTENSIONS)
    if not wanted.isdisjoint(XLIFF_FORMATS):
        wanted.update(XLIFF_FORMATS)
    visible = [
        path
        for path in sorted(folder.rglob("*"), key=Path.as_posix)
        if (path.is_symlink() or not path.is_dir())
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    files = [path for path in visible if _extension(path) in wanted and path.is_file()]
    if not files:
        raise InputError(f"{folder}: no file in it ends in {', '.join(sorted(wanted))}")
    others = sorted({*visible} - {*files})
    if others and skipped is not None:
        skipped["file of another format"] += len(others)
        names = first_few([path.relative_to(folder).as_posix() for path in others], 20)
        notify(f"{folder}: left out, as links or files of another format: {names}")
    return files


def _read_file(
    path: Path, options: ReadOptions, training: bool, skipped: Counter[str]
) -> Iterator[Segment]:
    for entry in read_entries(path, options, skipped):
        segment = entry.segment
        if reason := entry.not_for_training if training else entry.not_for_scoring:
            skipped[reason] += 1
            continue
        texts = segment.source, segment.translation, segment.post_edit or ""
        if max(map(len, texts)) > MAX_CHARACTERS:
            problem = f"over the limit of {MAX_CHARACTERS:,} characters"
            raise InputError.at(path, entry.line, problem)
        yield segment
