"""Arrays as kernels see them, for when kernels run as plain Python."""

from functools import cached_property
from typing import Any

import numpy as np


def signed(number: int) -> int:
    """A Python integer as the 64-bit word that holds its low bits."""
    return (int(number) + 2**63) % 2**64 - 2**63


class PlainArray(np.ndarray):
    """An item is a Python number, a struct or a row. Any other index gives what numpy does."""

    @cached_property
    def address(self) -> int:
        return int(self.ctypes.data)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, int):
            return np.asarray(self)[index]
        self._check(index)
        if self.ndim > 1:
            return super().__getitem__(int(index))
        if self.dtype.metadata:
            return self.dtype.metadata["struct"].from_address(self.address + index * self.itemsize)
        return self.item(int(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(index, int):
            self._check(index)
            index, value = int(index), signed(value) if self.dtype.kind == "i" else value
        super().__setitem__(index, value)

    def _check(self, index: int) -> None:
        if not 0 <= index < len(self):
            raise IndexError(f"index {index} is out of range, as there are {len(self)} items")
