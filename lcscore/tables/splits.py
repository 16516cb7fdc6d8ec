"""Stratified splits of a table's rows into training, validation and test rows."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from lcscore.errors import InputError
from lcscore.tables.spelling import is_number
from lcscore.tables.table import Table, as_quantity

Rows = NDArray[np.int64]


def split(
    table: Table,
    split_seed: int,
    validation_share: float,
    test_share: float,
    folds: int | None = None,
    fold: int = 0,
    group_copies: bool = False,
) -> tuple[Rows, Rows, Rows]:
    """Training, validation and test rows, each in ascending order.

    The test rows are the test file's, or else one of the folds (counted from 0), or else
    `test_share`. Shares are of all rows outside a test file. `folds` of None or 1 means no folds.
    With `group_copies` only the distinct rows are split, and each one's copies follow it.
    """
    own = np.arange(len(table) - table.test_rows)
    firsts = table.first_copies[own] if group_copies else own
    rows = own[firsts == own]
    count, counted = len(rows), "distinct rows (see group_copies)" if group_copies else "rows"
    folds = 1 if folds is None else folds
    if not (0 <= validation_share < 1 and 0 <= test_share < 1):
        raise InputError("validation_share and test_share must each be at least 0, and below 1")
    if not 1 <= folds <= count:
        raise InputError(f"folds={folds} must be from 1 to the number of {counted}, {count:,}")
    if not 0 <= fold < folds:
        raise InputError(f"fold={fold} must be from 0 to {folds - 1}")
    if folds > 1 and table.test_rows:
        raise InputError("folds and test_path both choose the test rows; give only one of them")

    def held_out(rows: Rows, name: str, share: float) -> Rows:
        wanted = max(1, round(count * share)) if share else 0
        classes = len(np.unique(table.strata[rows]))
        if wanted > len(rows) - classes:
            needs = f"a row of each of their {classes} classes" if table.classes else "one"
            are_numbers = classes > 2 and all(map(is_number, table.classes))
            raise InputError(
                f"{name}_share={share} takes {wanted:,} of the {len(rows):,} {counted} that are"
                f" left, but training needs {needs}"
                + (f". {as_quantity(table.class_name)}" if are_numbers else "")
            )
        shuffled = _by_class(rows, table.strata, f"{split_seed} {name} {fold}")
        return _stratified(shuffled, table.strata, wanted)

    if table.test_rows:
        test = rows[:0]
    elif folds > 1:
        test = _by_class(rows, table.strata, f"{split_seed} folds")[fold::folds]
    else:
        test = held_out(rows, "test", test_share)
    rest = np.setdiff1d(rows, test, assume_unique=True)
    validation = held_out(rest, "validation", validation_share)
    part = np.zeros(len(own), np.int8)
    part[validation], part[test] = 1, 2
    training, validation, test = (np.flatnonzero(part[firsts] == kind) for kind in range(3))
    return training, validation, np.append(test, np.arange(len(own), len(table)))


def _by_class(rows: Rows, labels: Rows, seed: str) -> Rows:
    """Sort by class, and shuffle each class. Unlike numpy's generators, SHAKE never changes."""
    keys = np.frombuffer(hashlib.shake_128(seed.encode()).digest(8 * len(rows)), "<u8")
    return rows[np.lexsort((keys, labels[rows]))]


def _stratified(by_class: Rows, labels: Rows, wanted: int) -> Rows:
    """Draw from each class in proportion, by largest remainders, but leave it at least a row."""
    _, starts, sizes = np.unique(labels[by_class], return_index=True, return_counts=True)
    taken = sizes * wanted // len(by_class)
    for _ in range(wanted - taken.sum()):
        owed = sizes * wanted - taken * len(by_class)
        able = np.flatnonzero(taken < sizes - 1)
        taken[able[owed[able].argmax()]] += 1
    return np.concatenate([by_class[s : s + n] for s, n in zip(starts, taken, strict=True)])
