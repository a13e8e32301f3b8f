"""Many small tensors as one, for the way from a data loader's process to the trainer's.

Each tensor that crosses takes a file descriptor, and a step may have thousands of tensors.
"""

import io
import pickle
from typing import Any, NamedTuple

import torch
from torch import Tensor


class Bundle(NamedTuple):
    outline: bytes  # the object, with each tensor's place in `contents` instead of the tensor
    contents: Tensor  # [bytes]

    @classmethod
    def of(cls, anything: Any) -> "Bundle":
        file = io.BytesIO()
        writer = _Writer(file)
        writer.dump(anything)
        contents = torch.empty(writer.size, dtype=torch.uint8)
        for start, tensor in writer.tensors:
            contents[start : start + tensor.nbytes].view(tensor.dtype).copy_(tensor.flatten())
        return cls(file.getvalue(), contents)

    def open(self, device: torch.device) -> Any:
        """The object, with its tensors on the device."""
        contents = self.contents

        class Reader(pickle.Unpickler):
            def persistent_load(self, place: Any) -> Tensor:
                start, end, dtype, shape = place
                tensor = contents[start:end].view(dtype).view(shape)
                return tensor.to(device, non_blocking=contents.is_pinned(), copy=True)

        return Reader(io.BytesIO(self.outline)).load()


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.tensors: list[tuple[int, Tensor]] = []
        self.size = 0

    def persistent_id(self, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return None
        start = self.size
        self.tensors.append((start, value))
        self.size += value.nbytes + -value.nbytes % 8  # a view must start on a whole element
        return start, start + value.nbytes, value.dtype, tuple(value.shape)
