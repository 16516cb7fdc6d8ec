"""Reads a column as labels: merges the spellings of one label, pools rare ones, and sorts them."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from lcscore.tables.reading.column import ParsedColumn
from lcscore.tables.spelling import comparable, is_number, listed, plain_digits, quoted, spell, tidy

MAX_LABELS = 64
RARE = "(rare labels)"


def encode_labels(
    parts: Sequence[ParsedColumn], notes: list[str], is_attribute: bool = False
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's position among the sorted labels (-1 for a gap), and those labels.

    `parts` are the column in the training file and, if there is one, in the test file.
    """
    name, spelt = parts[0].name, [part.spellings() for part in parts]
    is_declared = parts[0].kind in ("labels", "text")
    respelt = _respelling([texts for _, texts in spelt], is_declared)
    counts = [Counter[str]() for _ in parts]
    for (positions, texts), count in zip(spelt, counts, strict=True):
        for text, rows in zip(texts, np.bincount(positions[positions >= 0]).tolist(), strict=True):
            count[respelt[text]] += rows
    total = sum(counts, Counter[str]())
    key = str if is_declared or _case_matters(total) or _case_matters(counts[0]) else comparable
    usual: dict[str, str] = {}
    label = {text: usual.setdefault(key(text), text) for text in _commonest_first(total)}
    merged = [f"{quoted(a)} is read as {quoted(b)}" for a, b in label.items() if a != b]
    if merged and len(usual) <= MAX_LABELS:  # notes are stored; a rare label may be private
        notes.append(f"column '{name}': {listed(merged)}; categorical_columns keeps them apart")
    if is_attribute and max(len({label[text] for text in count}) for count in counts) > MAX_LABELS:
        in_first = Counter[str]()
        for text, rows in counts[0].items():
            in_first[label[text]] += rows
        kept = {text for text in _commonest_first(in_first)[: MAX_LABELS - 1] if in_first[text] > 1}
        label = {text: spelt if spelt in kept else RARE for text, spelt in label.items()}
        notes.append(f"column '{name}': {len(usual) - len(kept):,} labels are pooled as '{RARE}'")
    new = {*label.values()} - {label[text] for text in counts[0]} - {RARE}
    if is_attribute and new:
        notes.append(f"column '{name}': only the test file has {listed(map(quoted, sorted(new)))}")
    rank = {text: position for position, text in enumerate(sorted({*label.values()}, key=_order))}
    ranks = [
        np.array([*(rank[label[respelt[text]]] for text in texts), -1], np.int32)[positions]
        for positions, texts in spelt
    ]
    return np.concatenate(ranks), tuple(rank)


def match_labels(column: ParsedColumn, labels: Sequence[str]) -> np.ndarray:
    """Each row's position among labels that are already fixed, or NaN."""
    rank: dict[tuple[int, str], float] = {}
    keys: list[Callable[[str], str]] = [str, tidy, _as_number, comparable]
    for step, key in enumerate(keys[: 3 if _case_matters(labels) and labels[1:] else 4]):
        uses = Counter(map(key, labels))
        rank |= {(step, key(text)): i for i, text in enumerate(labels) if uses[key(text)] == 1}
    other = rank.get((0, RARE), np.nan)
    positions, texts = column.spellings()
    found = [
        next((rank[k] for step, key in enumerate(keys) if (k := (step, key(text))) in rank), other)
        for text in texts
    ]
    if unknown := [quoted(text) for text, at in zip(texts, found, strict=True) if np.isnan(at)]:
        message = f"column '{column.name}': unknown labels count as missing: {listed(unknown)}"
        warnings.warn(message, stacklevel=1)
    return np.array([*found, np.nan])[positions]


def _respelling(parts: list[list[str]], is_declared: bool) -> dict[str, str]:
    """Tidy each text, and shorten numbers unless that merges codes such as 250.1 and 250.10."""
    texts = {text for part in parts for text in part}
    written = {text: _as_typed(text) for text in texts if is_number(plain_digits(text))}
    shortest = {text: _as_number(text) for text in written}
    are_codes = len({*shortest.values()}) < len({*written.values()})
    if is_declared:
        are_codes |= written != shortest or any("," in text for text in written)
    respelt = {text: tidy(text) for text in texts} | ({} if are_codes else shortest)
    if is_declared and any(len({respelt[text] for text in part}) < len(part) for part in parts):
        return {text: text for text in texts}
    return respelt


def _as_typed(text: str) -> str:
    """Undo what programs add to a number: a plus sign, a final .0, or an exponent."""
    plain = plain_digits(text).replace(",", ".").removeprefix("+")
    return _as_number(text) if "e" in plain.lower() else re.sub(r"(?<=\d)\.0*$", "", plain)


def _as_number(text: str) -> str:
    plain = plain_digits(text)
    is_plain = is_number(plain) and not re.fullmatch(r"[1-9]\d{0,2},\d{3}|-?\d{16,}", plain)
    return spell(float(plain.replace(",", "."))) if is_plain else text


def _case_matters(labels: Collection[str]) -> bool:
    """Yes and YES are one label. The vowels hid and hId are two, as are the genes Aa and AA."""
    uses = Counter(map(comparable, labels))
    alike = (label for label in labels if uses[comparable(label)] > 1)
    return len(uses) == 1 or any(re.match(r"[a-z]+[A-Z]|(?i:([a-z])\1$)", text) for text in alike)


def _commonest_first(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda text: (-counts[text], text))


def _order(label: str) -> tuple[float, str, str]:
    return float(label.replace(",", ".")) if is_number(label) else np.inf, comparable(label), label
