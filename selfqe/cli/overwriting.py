"""Replacing the outputs of an earlier run, and nothing else.

A checksum of each output is kept in the cache. It tells our own untouched file from one in which
somebody has typed, and leaves nothing in the user's folders.
"""

import filecmp
import logging
import os
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from shutil import copymode
from tempfile import TemporaryDirectory
from typing import Any, Literal

from selfqe.data.cache import cache_folder
from selfqe.data.lines import STANDARD_INPUT
from selfqe.errors import ConfigError, InputError, first_few
from selfqe.files import fingerprint, read_json, write_json

log = logging.getLogger(__name__)

_State = Literal["free", "ours", "edited", "unknown"]
_NAMED_AT_MOST = 10


class OutputGuard:
    """Checks and writes all of one run's output files."""

    def __init__(self, inputs: Iterable[Path], command: str = "score") -> None:
        """`inputs` are the files and folders that the run reads.

        A command replaces only its own outputs, so that scores never take a correction's place.
        """
        self._command = command
        self._paths: set[Path] = set()
        self._files: set[tuple[int, int]] = set()  # inodes, to know an input under another name
        for path in inputs:
            if path != STANDARD_INPUT:
                self._paths.add(path.resolve())
            with suppress(OSError):  # a shell may have opened standard input on a file
                self._files.add(_inode(sys.stdin.fileno() if path == STANDARD_INPUT else path))
        self._holders = {parent for path in self._paths for parent in path.parents}
        self._planned: set[Path] = set()
        self._written: set[tuple[int, int]] = set()

    def check(self, out: Path, is_folder: bool = False) -> None:
        """Refuse an output that cannot be written, or that would destroy an input or an edit."""
        target = out.resolve()
        is_nested = target in self._holders or not self._paths.isdisjoint([target, *target.parents])
        if is_nested or (out.exists() and _inode(out) in self._files):
            raise InputError(f"{out}: the output must not be an input, lie in one or hold one")
        if target in self._planned:
            raise ConfigError(f"{out}: two outputs would be written to this one file")
        self._planned.add(target)
        if self._state(target) == "edited":
            raise InputError(
                f"{out} was changed after selfqe wrote it, so it is not replaced; "
                "move it, delete it or name another output"
            )
        if out.exists() and out.is_dir() != is_folder:
            raise ConfigError(f"{out} is {'not ' if is_folder else ''}a folder")
        home = target if is_folder else target.parent
        folder = next(each for each in (home, *home.parents) if each.exists())
        if not out.is_fifo() and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise ConfigError(f"{out}: cannot write in {folder}")

    @contextmanager
    def writing(self, out: Path, original: Path | None = None) -> Iterator[Path]:
        """Yield a path of the same name, whose file takes the place of `out` if all goes well.

        `original` is the file of an input folder that `out` holds the results of.
        """
        if out.exists() and not out.is_file():  # a pipe or a device
            yield out
            return
        target = out.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".selfqe.", target.parent) as folder:
            yield (draft := Path(folder, out.name))
            if target.exists():
                self._make_way(target, draft)
            # The old checksum stays good, in case the run ends before the file is replaced.
            checksums = [*_record(target).get("checksums", [])[-1:], fingerprint(files=[draft])]
            record = {
                "checksums": checksums,
                "original": original and str(original),
                "command": self._command,
            }
            with suppress(OSError):  # without a cache, the next run keeps this file as a copy
                write_json(_record_path(target), record)
            draft.replace(target)
        self._written.add(_inode(target))

    def clear_stale(self, out: Path, folder: Path, rescored: Container[Path]) -> None:
        """Remove outdated results from the output folder `out`, and warn of other files in it.

        A result is outdated if its file in the input `folder` is gone, or is among `rescored` and
        got no output this time. It is removed only if nobody has edited it.
        """
        removed, left = [], []
        for path in sorted(out.rglob("*")):
            if not path.is_file() or _inode(path) in self._written:
                continue
            target, name = path.resolve(), path.relative_to(out)
            original = Path(_record(target).get("original") or "")
            is_stale = original.parent == (folder / name).parent and (
                original in rescored or not original.exists()
            )
            if is_stale and self._state(target) == "ours":
                path.unlink()
                removed.append(name)
            elif not any(part.startswith(".") for part in name.parts):
                left.append(name)
        if names := first_few(removed, _NAMED_AT_MOST):
            log.info("Removed from %s, as results of an earlier run: %s.", out, names)
        if names := first_few(left, _NAMED_AT_MOST):
            log.warning("Left in %s, but not from this run: %s.", out, names)

    def _make_way(self, target: Path, draft: Path) -> None:
        """Rename the file that is in the way, if it may hold somebody's work."""
        if _inode(target) in self._written:  # such as A.tsv and a.tsv, where case does not count
            raise ConfigError(f"{target}: two outputs would be written to this one file")
        copymode(target, draft)
        if self._state(target) in ("free", "ours") or filecmp.cmp(target, draft, shallow=False):
            return
        names = (target.with_stem(f"{target.stem}.kept-{number}") for number in count(1))
        copy = next(name for name in names if not name.exists() and name not in self._planned)
        target.rename(copy)
        log.warning("%s may hold somebody's work, so it was kept as %s.", target, copy.name)

    def _state(self, target: Path) -> _State:
        """Whether the file is absent or empty, our untouched output, an edited one, or unknown."""
        if not target.is_file() or not target.stat().st_size:
            return "free"
        record = _record(target)
        if not record.get("checksums"):
            return "unknown"
        if fingerprint(files=[target]) not in record["checksums"]:
            return "edited"
        return "ours" if record.get("command", "score") == self._command else "unknown"


def _record(target: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, InputError):
        return dict(read_json(_record_path(target)))
    return {}


def _record_path(target: Path) -> Path:
    return cache_folder() / "outputs" / f"{fingerprint(str(target))}.json"


def _inode(file: Path | int) -> tuple[int, int]:
    status = os.stat(file)  # noqa: PTH116
    return status.st_dev, status.st_ino
