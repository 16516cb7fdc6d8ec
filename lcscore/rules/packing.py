"""Between packed words and what people read: texts, and rows of zeros and ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.native.structs import dtype_of
from lcscore.rules.conditions import Word, words_for

DIGITS: dict[object, str] = {0: "0", 1: "1", "0": "0", "1": "1"}


def pack(flags: Any) -> Any:
    """Rows of zeros and ones as rows of words."""
    rows, bits = np.shape(flags)
    padded = np.zeros((rows, 64 * words_for(bits)), np.uint8)
    padded[:, :bits] = flags
    return np.packbits(padded, axis=1, bitorder="little").view(np.int64)


def read_bits(given: str | Sequence[int], bits: int) -> Any:
    """An input, typed as '0110' or listed as numbers, as words."""
    digits = [DIGITS.get(bit, "?") for bit in given]
    if len(digits) != bits or "?" in digits:
        raise InputError(f"{given!r}: the input must be {bits} zeros and ones")
    number = int("".join(reversed(digits)), 2)
    return np.frombuffer(number.to_bytes(8 * words_for(bits), "little"), np.int64)


def unpack(words: Any, bits: int) -> Any:
    as_bytes = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(as_bytes, axis=1, count=bits, bitorder="little")


def from_text(texts: Sequence[str], bits: int) -> Any:
    symbols = np.frombuffer("".join(texts).encode(), np.uint8).reshape(len(texts), bits)
    conditions = np.zeros((len(texts), words_for(bits)), dtype_of(Word))
    conditions["care"], conditions["value"] = pack(symbols != ord("#")), pack(symbols == ord("1"))
    return conditions


def to_text(conditions: Any, bits: int) -> Any:
    """One ASCII string per condition."""
    kinds = unpack(conditions["care"], bits) + unpack(conditions["value"], bits)
    return np.frombuffer(b"#01", np.uint8)[kinds].view(f"S{bits}").ravel()
