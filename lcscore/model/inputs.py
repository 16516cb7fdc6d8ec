"""A user's inputs, many at once, as a problem would show them."""

from contextlib import suppress
from typing import Any

import numpy as np

from lcscore.conditions.bits import pack
from lcscore.errors import InputError
from lcscore.interface.spaces import LEVELS, MISSING, BitStrings, Space


def read(given: Any, space: Space) -> tuple[np.ndarray, np.ndarray, bool]:
    """For each input a row of words or levels, and of numbers; and whether there was just one."""
    on_bits = isinstance(space, BitStrings)
    numbers = _numbers(given, on_bits)
    if numbers.ndim in (1, 2) and (numbers.shape[-1] == space.length or not len(numbers)):
        rows, is_single = numbers.reshape(-1, space.length), numbers.shape == (space.length,)
        if on_bits and ((rows == 0) | (rows == 1)).all():
            return pack(rows), rows, is_single
        if not on_bits and not ((rows < 0) | (rows > 1)).any():
            levels = rows * LEVELS + 1e-9  # as in `level_of`
            return np.where(np.isnan(rows), MISSING, levels).astype(np.int64), rows, is_single
    kind = "zeros and ones, as text or as numbers" if on_bits else "numbers from 0 to 1"
    raise InputError(f"an input must be {space.length} {kind}; give one, or a list of them")


def _numbers(given: Any, on_bits: bool) -> np.ndarray:
    """What is no array of numbers gives a lone NaN."""
    with suppress(TypeError, ValueError):
        array = np.asarray(given)
        if on_bits and array.ndim <= 1 and array.size and isinstance(array.flat[0], str):
            digits = np.atleast_1d(array.astype("S")).view(np.uint8)
            return digits.reshape(*array.shape, -1) - ord("0")
        return array if array.dtype.kind in "biuf" else array.astype(float)
    return np.array(np.nan)
