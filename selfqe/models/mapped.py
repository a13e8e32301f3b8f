"""A large weight that stays in its safetensors file, and takes up almost no memory."""

import json
import mmap
from pathlib import Path

import torch
from torch import Tensor

_ROWS_AT_ONCE = 64


class MappedRows:
    """Linux may map 2 MB of a file for each row that is read, and counts them as ours.

    A few hundred words would thus bring in most of LaBSE's 1.5 GB, so pages are handed back.
    """

    def __init__(self, file: Path, start: int, shape: torch.Size) -> None:
        with file.open("rb") as opened:
            self._map = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_COPY)
        flat = torch.frombuffer(self._map, dtype=torch.float32, count=shape.numel(), offset=start)
        self._rows = flat.view(shape)

    @classmethod
    def find(cls, folder: Path, name: str, shape: torch.Size) -> "MappedRows | None":
        """The fp32 weight whose name ends in `name`, unless this system cannot hand pages back."""
        for file in folder.glob("model*.safetensors") if hasattr(mmap, "MADV_DONTNEED") else ():
            with file.open("rb") as opened:  # it begins with the length of a header in JSON
                header = json.loads(opened.read(int.from_bytes(opened.read(8), "little")))
                start = opened.tell()
            for key, each in header.items():
                if key.endswith(name) and (each["dtype"], each["shape"]) == ("F32", list(shape)):
                    return cls(file, start + each["data_offsets"][0], shape)
        return None

    def __getitem__(self, ids: Tensor) -> Tensor:
        distinct, places = ids.unique(return_inverse=True)
        parts = []
        for some in distinct.split(_ROWS_AT_ONCE):
            parts.append(self._rows[some])
            self._map.madvise(mmap.MADV_DONTNEED)
        return torch.cat(parts)[places]
