"""Run ids.

An id is the sum, modulo 2**64, of one hashed term for each fact that decides the run's result.
Two different runs differ in at least one term, so they collide with chance 2**-64, as with one
hash over everything. But a sum lets a whole grid's ids be found by broadcasting, in milliseconds
for a million runs, and a parameter at its neutral value simply adds nothing.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lcscore import Parameter, PluginSource
from lcscore.interface import Inputs, Settings

Ids = NDArray[np.uint64]
DIGITS = 16
_ID = re.compile(f"[0-9a-f]{{{DIGITS}}}")


def term(name: str, value: object) -> int:
    """`value` is canonical: None, a bool, an int, a float or a str."""
    text = f"{name}='{value}" if isinstance(value, str) else f"{name}={value!r}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def parameter_term(parameter: Parameter, value: object) -> int:
    counts = not (parameter.reading or parameter.is_neutral(value))
    return term(parameter.name, value) if counts else 0


def parameter_terms(parameter: Parameter, values: np.ndarray) -> Ids:
    terms = [parameter_term(parameter, value) for value in values.flat]
    return np.array(terms, np.uint64).reshape(values.shape)


def row_terms(rows: Sequence[Settings], declared: Mapping[str, Parameter]) -> Ids:
    """The sum of each row's terms. Files are left out, as they count by their content."""
    keys = [declared[key] for key in rows[0] if not declared[key].file]
    totals = [sum(parameter_term(p, row[p.name]) for p in keys) % 2**64 for row in rows]
    return np.array(totals, np.uint64)


def seed_terms(seeds: Sequence[int]) -> Ids:
    return mixed(np.fromiter(seeds, np.uint64, len(seeds)))


def mixed(numbers: Ids) -> Ids:
    """SplitMix64, which is one-to-one and takes ten million seeds in its stride."""
    bits: Any = (numbers + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)


def outline_of(inputs: Inputs) -> dict[str, Any]:
    """The inputs as JSON can hold them: text as it is, bytes by their hash, code by its mark."""
    return {name: _outline(part) for name, part in inputs.items()}


def _outline(part: object) -> object:
    if isinstance(part, bytes):
        return {"sha256": hashlib.sha256(part).hexdigest()}
    return part.mark if isinstance(part, PluginSource) else part


def digest_of(inputs: Inputs) -> str:
    """Inputs and their outline have the same digest."""
    return hashlib.sha256(json.dumps(outline_of(inputs), sort_keys=True).encode()).hexdigest()[:32]


def to_text(ids: Ids) -> list[str]:
    return ids.astype(">u8").tobytes().hex(" ", 8).split()


def from_text(texts: Iterable[str]) -> Ids:
    return np.frombuffer(bytes.fromhex("".join(texts)), ">u8").astype(np.uint64)


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def among(ids: Ids, others: Ids) -> NDArray[np.bool_]:
    """`np.isin`, without the seconds that it spends on making a million ids unique."""
    if not len(others):
        return np.zeros(len(ids), bool)
    ordered = np.sort(others)
    return ordered.take(np.searchsorted(ordered, ids), mode="clip") == ids


def distinct(ids: np.ndarray) -> np.ndarray:
    """`np.unique`, by sorting, which takes a fraction of the time and memory of its hashing."""
    ordered = np.sort(ids)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ids)]]


def join_ids(parts: Iterable[Ids]) -> Ids:
    return np.concatenate([np.empty(0, np.uint64), *parts])
