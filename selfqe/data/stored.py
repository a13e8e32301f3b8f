"""Segments and ragged arrays on disk, for the caches. Neither is ever a pickle."""

import json
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from selfqe.segments import NO_DETAILS, Labels, Segment


def store_segments(path: Path, segments: Iterable[Segment]) -> None:
    with path.open("w", encoding="ascii") as file:
        for each in segments:
            fields = asdict(replace(each, origin=None, details=NO_DETAILS))
            del fields["details"]  # they are for reviewers
            file.write(json.dumps(fields) + "\n")


def stored_segments(path: Path) -> Iterator[Segment]:
    with path.open(encoding="ascii") as file:
        for fields in map(json.loads, file):
            yield Segment(**fields | {"labels": msgspec.convert(fields["labels"], Labels | None)})


class RaggedWriter:
    """Writes rows of any length end to end."""

    def __init__(self, path: Path, dtype: DTypeLike) -> None:
        self._path, self._dtype = path, dtype
        self._file = path.open("wb", buffering=1 << 20)
        self._sizes = array("i")

    def append(self, row: ArrayLike) -> None:
        values = np.asarray(row, self._dtype)
        self._file.write(values.tobytes())
        self._sizes.append(values.size)

    def close(self) -> None:
        self._file.close()
        np.save(
            self._path.with_suffix(".npy"), np.append(0, np.cumsum(self._sizes, dtype=np.int64))
        )


class Ragged:
    """Reads the rows of a `RaggedWriter`. They are memory-mapped, so jobs share one copy."""

    def __init__(self, path: Path, dtype: DTypeLike) -> None:
        self.bounds = np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r"))
        self.values = np.asarray(np.memmap(path, dtype, "r") if self.bounds[-1] else [], dtype)

    def __getitem__(self, row: int) -> NDArray:
        return self.values[self.bounds[row] : self.bounds[row + 1]]
