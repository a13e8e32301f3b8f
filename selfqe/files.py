"""Writing files and folders whole or not at all, and fingerprinting them."""

import glob
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from selfqe.errors import InputError, SelfQEError, TrainingError, describe


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds.

    The draft lies beside its target, because only a rename within one file system is atomic.
    """
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_of(path)
    try:
        yield draft
        _sync(draft)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` if the block succeeds."""
    draft, previous = _draft_of(path), _previous_of(path)
    _settle(path)  # what a killed writer left would be in the way
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                # safetensors leaves its files readable by their owner alone, whatever the umask.
                file.chmod(draft.stat().st_mode & 0o666)
                _sync(file)
        if path.exists():
            path.rename(previous)
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        _settle(path)


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """Turn a failure to save `path` into a message that says how to go on.

    It catches everything, because torch and safetensors have their own errors for a full disk.
    """
    try:
        yield
    except Exception as error:
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        raise TrainingError(
            f"cannot write {path}: {describe(cause)}. What was saved before is whole; "
            "run the same job again to go on from there"
        ) from error


@contextmanager
def reading_back(path: Path, cure: str) -> Iterator[Path]:
    """Report any failure to parse one of selfqe's own files as damage, and name the `cure`."""
    try:
        yield path
    except (SelfQEError, PermissionError, FileNotFoundError):
        raise
    except Exception as error:
        raise InputError(f"{path} is damaged: {cure}") from error


def recover(path: Path) -> None:
    """Clear up after a writer of `path` that was killed. No other writer may be running."""
    _settle(path)
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


def recover_all(folder: Path) -> None:
    """Do what `recover` does for everything in a folder and its direct subfolders."""
    for pattern in (".*.partial", "*/.*.partial", ".*.previous"):
        for left in list(folder.glob(pattern)):
            recover(left.with_name(re.sub(r"^\.|\.\d+\.partial$|\.previous$", "", left.name)))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    # A file name that is not UTF-8 holds lone surrogates, which go out as escapes.
    options: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": "\n"}
    with whole_file(path) as draft, draft.open("w", **options) as file:
        file.writelines(f"{line}\n" for line in lines)


def write_json(path: Path, content: Any, indent: int | None = 2) -> None:
    write_lines(path, [json.dumps(content, indent=indent, ensure_ascii=False)])


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def fingerprint(content: Any = None, files: Iterable[Path] = ()) -> str:
    """A short hash of JSON-like content and of the bytes of files, whatever their names."""
    digest = hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.partial")


def _previous_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.previous")


def _settle(path: Path) -> None:
    """Replacing a folder takes two renames: undo the first if the second did not happen."""
    previous = _previous_of(path)
    if previous.exists() and not path.exists():
        previous.rename(path)
    shutil.rmtree(previous, ignore_errors=True)


def _sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
