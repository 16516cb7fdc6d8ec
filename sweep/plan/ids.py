"""Run ids.

An id is the sum, modulo 2**64, of one SHA-256 term for each fact that decides the run's result.
Two different runs differ in at least one term, so they collide with chance 2**-64, as with one
hash over everything. But a sum lets a whole grid's ids be found by broadcasting, in milliseconds
for a million runs, and a parameter at its neutral value simply adds nothing.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.uint64]
DIGITS = 16
_ID = re.compile(f"[0-9a-f]{{{DIGITS}}}")


def term(name: str, value: object) -> int:
    """`value` is canonical: None, a bool, an int, a float or a str."""
    text = f"{name}='{value}" if isinstance(value, str) else f"{name}={value!r}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def digest_of(inputs: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:32]


def to_text(ids: Ids) -> list[str]:
    return ids.astype(">u8").tobytes().hex(" ", 8).split()


def from_text(texts: Iterable[str]) -> Ids:
    return np.frombuffer(bytes.fromhex("".join(texts)), ">u8").astype(np.uint64)


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def join_ids(parts: Iterable[Ids]) -> Ids:
    return np.concatenate([np.empty(0, np.uint64), *parts])
