"""Opening input files, and reading those that are plain text."""

import gzip
import io
import logging
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain, count, zip_longest
from pathlib import Path
from typing import IO, cast
from weakref import WeakKeyDictionary

from selfqe.data.formats.entries import ReadOptions, language_tag
from selfqe.errors import InputError
from selfqe.segments import MAX_CHARACTERS, Segment

STANDARD_INPUT = Path("-")

_SAID: WeakKeyDictionary[logging.Handler, set[str]] = WeakKeyDictionary()  # by a command's handler


def can_be_read_again(path: Path) -> bool:
    return path != STANDARD_INPUT and path.is_file()


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """A file, a gzipped file, or standard input."""
    if path == STANDARD_INPUT:
        yield sys.stdin.buffer
        return
    try:
        file = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    try:
        with file:
            yield cast(IO[bytes], file)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: not a whole gzip file") from None


def read_bytes(path: Path) -> bytes:
    with open_binary(path) as file:
        return file.read()


def detect_encoding(raw: bytes, path: Path) -> str:
    import chardet

    eras = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC  # those of Excel
    found = chardet.detect(raw, encoding_era=eras, max_bytes=len(raw) + 1)["encoding"]
    if not found or found.lower() == "ascii":  # it names none for many control characters
        return "utf-8"
    if not found.lower().startswith("utf-8"):
        notify(f"{path}: read as {found}; if letters look wrong, name its --encoding")
    return found


def read_text(path: Path, encoding: str | None) -> str:
    """All of a file whose encoding may be unknown, as that of a spreadsheet's export is."""
    raw = read_bytes(path)
    encoding = encoding or detect_encoding(raw, path)
    try:
        return raw.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{path}: no encoding is called {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        cure = "name its encoding or, if it is a workbook, give it its own extension"
        raise InputError.at(path, line, f"not {encoding} text; {cure}") from None


def notify(notice: str) -> None:
    """Log a warning only once in a command's run, although files are read several times."""
    handlers = logging.getLogger("selfqe").handlers
    said = _SAID.setdefault(handlers[0], set()) if handlers else set()
    if notice not in said:
        said.add(notice)
        logging.getLogger(__name__).warning("%s", notice)


def read_lines(
    path: Path, limit: int = MAX_CHARACTERS, encoding: str | None = None
) -> Iterator[str]:
    """The lines of a file, in UTF-8 by default. Only LF ends one: U+2028 and a CR are text."""
    most_bytes = 4 * limit + 8
    recoded = encoding and nullcontext(io.BytesIO(read_text(path, encoding).encode()))
    with recoded or open_binary(path) as file:
        for number in count(1):
            raw = file.readline(most_bytes)
            if not raw:
                return
            if number == 1 and not raw.endswith(b"\n") and b"\r" in raw.rstrip(b"\r"):
                raise InputError(f"{path}: lines end in CR alone; save it with LF or CRLF")
            line = "" if len(raw) == most_bytes else _decode(raw, path, number)
            if len(raw) == most_bytes or len(line) > limit:
                raise InputError.at(path, number, f"over the limit of {limit:,} characters")
            yield line


def read_aligned(*paths: Path, encoding: str | None = None) -> Iterator[tuple[str, ...]]:
    """Line n of every file together. Files of unequal length are refused where one ends."""
    readers = [read_lines(path, encoding=encoding) for path in paths]
    for done, row in enumerate(zip_longest(*readers)):
        if None in row:
            lengths = (
                _length(path, done, chain([] if line is None else [line], reader))
                for path, line, reader in zip(paths, row, readers, strict=True)
            )
            raise InputError(f"files of unequal length: {', '.join(lengths)}")
        yield row


def read_pairs(
    sources: Path, translations: Path, options: ReadOptions | None = None
) -> Iterator[Segment]:
    """The segments of two aligned files, with their line numbers as ids."""
    options = options or ReadOptions()
    language = language_tag(options.target_language)
    make = partial(Segment, source_language=language_tag(options.source_language))
    rows = read_aligned(sources, translations, encoding=options.encoding)
    for number, (source, translation) in enumerate(rows, 1):
        yield make(source, translation, number, options.pretokenized, language)


def _length(path: Path, done: int, rest: Iterable[str]) -> str:
    """Say how long a file is. Blank lines at its end count: they may be empty translations."""
    filled = Counter(bool(line.strip()) for line in rest)
    hint = f" (the last {filled[False]} blank)" if set(filled) == {False} else ""
    return f"{path} has {done + filled.total():,} lines{hint}"


def _decode(raw: bytes, path: Path, number: int) -> str:
    try:
        line = raw.decode("utf-8")
    except UnicodeDecodeError:
        line = None
    if line is None or "\0" in line:  # UTF-16 without a byte-order mark can pass for UTF-8
        raise InputError.at(path, number, "not UTF-8 text; save the file as UTF-8")
    return line.removeprefix("\ufeff").rstrip("\r\n")
