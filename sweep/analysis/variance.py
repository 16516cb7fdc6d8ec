"""An analysis of variance of cell means, for full, half-finished, zipped and sampled grids.

Each parameter spans a few columns over the cells, and a pair spans their products. Terms are taken
in turn, mains before pairs and strong before weak, and each is credited with the sum of squares
that it adds. On a full grid the order is immaterial, and this is the textbook decomposition.
"""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

MOST_LEVELS = 12  # a numeric axis with more values is fitted by a polynomial in its rank


class Factor(NamedTuple):
    names: tuple[str, ...]  # several, if they cannot be told apart
    basis: np.ndarray
    pair_basis: np.ndarray


class Term(NamedTuple):
    factors: tuple[tuple[str, ...], ...]
    basis: np.ndarray
    squares: float

    @property
    def freedom(self) -> int:
        return self.basis.shape[1]


class SeedNoise:
    """What seeds add to a sum of squares of cell means.

    Cells that share a seed and a parameter's value often share their luck too. So each term is
    measured against its own variation between seeds, as in a repeated-measures analysis.
    """

    def __init__(self, cell: np.ndarray, seed: np.ndarray, value: np.ndarray) -> None:
        sizes = np.bincount(cell)
        residual = value - (np.bincount(cell, value) / sizes)[cell]
        self.freedom = sizes.max() - 1  # for each column of a basis
        self.variance = residual @ residual / (len(cell) - len(sizes)) if self.freedom else np.nan
        self._unreplicated = np.nan_to_num(self.variance) * (sizes == 1)
        errors = residual / np.sqrt(sizes * (sizes - 1).clip(1))[cell]
        self._errors = scipy.sparse.csr_array((errors, (pd.factorize(seed)[0], cell)))

    def along(self, basis: np.ndarray) -> float:
        return np.square(self._errors @ basis).sum() + (self._unreplicated @ basis**2).sum()

    def between_cells(self) -> float:
        cells = len(self._unreplicated)
        everywhere = np.square(self._errors.data).sum() + self._unreplicated.sum()
        return everywhere - self.along(np.full((cells, 1), cells**-0.5))


def factors(axes: pd.DataFrame) -> list[Factor]:
    """A factor per axis. Axes that move together, wholly or in part, become one."""
    found: list[Factor] = []
    for name in axes.columns:
        new = _factor(name, axes[name])
        for old in [old for old in found if not separable([old, new])]:
            found = [other for other in found if other is not old]
            new = Factor(
                old.names + new.names,
                _orthonormal(np.hstack([old.basis, new.basis])),
                _orthonormal(np.hstack([old.pair_basis, new.pair_basis])),
            )
        found.append(new)
    return found


def separable(mains: list[Factor]) -> bool:
    columns = np.hstack([factor.basis for factor in mains])
    return _orthonormal(columns).shape[1] == columns.shape[1]


def main_terms(mains: list[Factor], means: np.ndarray) -> list[Term]:
    return _in_turn({(factor.names,): factor.basis for factor in mains}, means)


def pair_terms(mains: list[Factor], means: np.ndarray) -> list[Term] | None:
    """What each pair adds to the main effects. None if there are too few cells for them all."""
    known = _orthonormal(np.hstack([factor.basis for factor in mains]))
    pairs: dict[tuple[tuple[str, ...], ...], np.ndarray] = {}
    for a, b in itertools.combinations(mains, 2):
        products = a.pair_basis[:, :, None] * b.pair_basis[:, None, :]
        pairs[a.names, b.names] = _orthonormal(products.reshape(len(means), -1), known)
    if sum(basis.shape[1] for basis in pairs.values()) >= len(means) - known.shape[1]:
        return None
    return _in_turn(pairs, means)


def _factor(name: str, values: pd.Series) -> Factor:
    levels, distinct = pd.factorize(values, sort=True, use_na_sentinel=False)
    numeric = values.dtype.kind in "iuf"
    powers = np.polynomial.legendre.legvander(2 * levels / levels.max() - 1, 4)
    if numeric and len(distinct) > MOST_LEVELS:
        return Factor((name,), _orthonormal(powers), _orthonormal(powers[:, :3]))
    basis = _orthonormal(np.eye(len(distinct))[levels])
    # Up to five values the polynomial is exact. Beyond, it keeps a pair's columns few.
    return Factor((name,), basis, _orthonormal(powers) if numeric else basis)


def _in_turn(bases: dict[tuple[tuple[str, ...], ...], np.ndarray], means: np.ndarray) -> list[Term]:
    terms, known = [], np.empty((len(means), 0))
    for names in sorted(bases, key=lambda names: -np.square(means @ bases[names]).sum()):
        new = _orthonormal(bases[names], known)
        terms.append(Term(names, new, np.square(means @ new).sum()))
        known = np.hstack([known, new])
    return terms


def _orthonormal(columns: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
    """A basis for what the columns span beyond a constant and the basis `known`."""
    negligible = 1e-8 * np.linalg.norm(columns)
    columns = columns - columns.mean(axis=0)
    if known is not None:
        columns -= known @ (known.T @ columns)
    basis, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, lengths > negligible]
