"""Which parameters matter: main effects, pairs and seed noise as shares of variance.

This is an analysis of variance of cell means, for full, half-finished, zipped and sampled grids.
Each parameter spans a few columns over the cells, and a pair spans their products. Terms are taken
in turn, mains before pairs and strong before weak, and each is credited with the sum of squares
that it adds. On a full grid the order is immaterial, and this is the textbook decomposition.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from lcscore import InputError
from sweep.analysis.cells import Cells
from sweep.analysis.chance import NOTHING_LEARNT, SCORES, learning_of
from sweep.analysis.declarations import with_role
from sweep.analysis.frame import numbers
from sweep.analysis.groups import Columns, existing, group_runs

MOST_LEVELS = 12  # a numeric axis with more values is fitted by a polynomial in its rank
Names = tuple[str, ...]  # a factor's parameters: several, if they cannot be told apart


class Factor(NamedTuple):
    names: Names
    basis: np.ndarray
    pair_basis: np.ndarray


class Term(NamedTuple):
    factors: tuple[Names, ...]
    basis: np.ndarray
    squares: float

    @property
    def freedom(self) -> int:
        return self.basis.shape[1]


class _Row(NamedTuple):
    term: str | None = None
    kind: str | None = None
    share: float = np.nan
    p_value: float = np.nan
    first: str | None = None
    second: str | None = None
    note: str | None = None


class _ErrorTerm(NamedTuple):
    """The sum of squares that a term gains by chance, and how well that is known."""

    squares: float
    freedom: int


def importance(runs: pd.DataFrame, outcome: str | None = None, pool: Columns = ()) -> pd.DataFrame:
    """Shares of the variance of `outcome`, for each task and algorithm. They add up to 1.

    `kind` is "main", "pair", "rest" (higher orders) or "noise" (seeds). A share that the data
    cannot give is NaN, and `note` says why. The outcome is `restricted_mean` (time to converge,
    capped at the budget) or, where no run converged, `final_performance`; or `auc`, if test
    trials alone show learning. `auc` or any numeric column of the runs can be chosen instead.
    What `pool` names becomes one more factor.
    `p_value` is from an F test, and is not corrected for the number of terms.
    """
    if outcome == "converged_at":
        raise InputError("converged_at leaves out the runs that failed. Use restricted_mean.")
    blocks = Cells(runs, by=(), pool=pool)
    runs, values = blocks.runs, blocks.values
    if outcome is not None and outcome not in values:
        values[outcome] = numbers(runs[existing(runs, outcome)[0]])
    frames = []
    for block, part in values.groupby("group"):
        own = runs.iloc[part.index]
        cells = group_runs(own)
        learning = learning_of(own, cells)
        score = "auc" if learning.tests.any() and not learning.final.any() else "final_performance"
        name = outcome or ("restricted_mean" if part["converged"].any() else score)
        axes = cells.settings[cells.task_columns + cells.cell_columns]
        observed = pd.DataFrame({"cell": cells.of_run, "seed": part["seed"], "value": part[name]})
        if (own[with_role(own, "replicate_columns")].nunique() > 1).any():  # one value per seed
            observed = observed.groupby(["cell", "seed"], as_index=False).mean(skipna=False)
        if outcome in (None, *SCORES) and learning.at_chance.all():
            rows = pd.DataFrame([_Row(note=NOTHING_LEARNT)])
        else:
            rows = pd.DataFrame(_shares(axes.loc[:, axes.nunique(dropna=False) > 1], observed))
        rows.insert(0, "outcome", name)
        frames.append(rows.sort_values("share", ascending=False, kind="stable").assign(group=block))
    return blocks.groups.label(pd.concat(frames))


def _shares(axes: pd.DataFrame, observed: pd.DataFrame) -> list[_Row]:
    """Every cell weighs the same, and each term is charged for what noise alone would give it."""
    cells = len(axes)
    if cells == 1:
        return [_Row(note="Only one setting was run, so no parameter varies.")]
    if observed["value"].isna().any():
        return [_Row(note="These runs do not record this outcome.")]
    if observed["value"].nunique() == 1:
        return [_Row(note="Every run gave the same result, so there is no variance to explain.")]
    mains = factors(axes)
    if not separable(mains):
        return [_Row(note=f"These {cells} cells are too few to tell the parameters apart.")]

    means = observed.groupby("cell")["value"].mean().to_numpy()
    means = means - means.mean()
    pairs = pair_terms(mains, means)
    terms = _in_turn({(factor.names,): factor.basis for factor in mains}, means) + (pairs or [])
    spare = cells - 1 - sum(term.freedom for term in terms)
    left_out = means @ means - sum(term.squares for term in terms)
    noise = SeedNoise(*(observed[name].to_numpy() for name in ("cell", "seed", "value")))
    full_grid = cells == math.prod(len(axes[list(f.names)].drop_duplicates()) for f in mains)

    rows = []
    for term in terms:
        error = _ErrorTerm(noise.along(term.basis), term.freedom * noise.freedom)
        if spare and not (full_grid and noise.freedom):
            # What the model leaves out then leaks into every term, just as noise does.
            error = max(error, _ErrorTerm(term.freedom * left_out / spare, spare))
        rows.append(_effect(term, error, cells))
    if spare:
        between_cells = (means @ means - noise.between_cells()) / cells
        rest = max(between_cells - np.nansum([row.share for row in rows]), 0)
        rows.append(_Row("higher orders", "rest", rest))
    if pairs is None:
        rows.append(_Row(kind="pair", note="There are too few cells to estimate interactions."))
    one_seed = "With one seed per cell, noise cannot be told from the other shares."
    rows.append(
        _Row("seed noise", "noise", noise.variance, note=None if noise.freedom else one_seed)
    )
    total = np.nansum([row.share for row in rows])
    return [row._replace(share=row.share / total) for row in rows]


def _effect(term: Term, error: _ErrorTerm, cells: int) -> _Row:
    name = " × ".join(f"({', '.join(n)})" if len(n) > 1 else n[0] for n in term.factors)
    first, *others = (names[0] for names in term.factors)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = scipy.special.fdtrc(term.freedom, error.freedom, term.squares / error.squares)
    size = max(term.squares - error.squares, 0) / cells
    row = _Row(name, "pair" if others else "main", size, p_value, first, *others)
    if not term.freedom:
        return row._replace(share=np.nan, note=f"The grid does not cross {name}.")
    if not others and len(term.factors[0]) > 1:
        return row._replace(note=f"{name} move together in this grid, and count as one.")
    return row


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


def pair_terms(mains: list[Factor], means: np.ndarray) -> list[Term] | None:
    """What each pair adds to the main effects. None if there are too few cells for them all."""
    known = _orthonormal(np.hstack([factor.basis for factor in mains]))
    pairs: dict[tuple[Names, ...], np.ndarray] = {}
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


def _in_turn(bases: dict[tuple[Names, ...], np.ndarray], means: np.ndarray) -> list[Term]:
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
