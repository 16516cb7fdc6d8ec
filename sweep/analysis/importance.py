"""Which parameters matter: main effects, pairs and seed noise as shares of variance."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from lcscore import InputError
from sweep.analysis import variance
from sweep.analysis.cells import run_values
from sweep.analysis.chance import NOTHING_LEARNT, SCORES, learning_of, with_chance
from sweep.analysis.frame import complete, numbers
from sweep.analysis.groups import Columns, existing, group_runs


class _Row(NamedTuple):
    term: str | None = None
    kind: str | None = None
    share: float = np.nan
    p_value: float = np.nan
    first: str | None = None
    second: str | None = None
    note: str | None = None


class _Chance(NamedTuple):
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
    runs = with_chance(complete(runs))
    blocks = group_runs(runs, by=(), pool=pool)
    values = run_values(runs, blocks.of_run)
    if outcome is not None and outcome not in values:
        values[outcome] = numbers(runs[existing(runs, outcome)[0]])
    frames = []
    for block, part in values.groupby("group"):
        cells = group_runs(runs.iloc[part.index])
        learning = learning_of(runs.iloc[part.index], cells)
        score = "auc" if learning.tests.any() and not learning.final.any() else "final_performance"
        name = outcome or ("restricted_mean" if part["converged"].any() else score)
        axes = cells.settings[cells.task_columns + cells.cell_columns]
        observed = pd.DataFrame({"cell": cells.of_run, "seed": part["seed"], "value": part[name]})
        if "fold" in runs and runs["fold"].iloc[part.index].nunique() > 1:  # one value per seed
            observed = observed.groupby(["cell", "seed"], as_index=False).mean(skipna=False)
        if outcome in (None, *SCORES) and learning.at_chance.all():
            rows = pd.DataFrame([_Row(note=NOTHING_LEARNT)])
        else:
            rows = pd.DataFrame(_shares(axes.loc[:, axes.nunique(dropna=False) > 1], observed))
        rows.insert(0, "outcome", name)
        frames.append(rows.sort_values("share", ascending=False, kind="stable").assign(group=block))
    return blocks.label(pd.concat(frames))


def _shares(axes: pd.DataFrame, observed: pd.DataFrame) -> list[_Row]:
    """Every cell weighs the same, and each term is charged for what noise alone would give it."""
    cells = len(axes)
    if cells == 1:
        return [_Row(note="Only one setting was run, so no parameter varies.")]
    if observed["value"].isna().any():
        return [_Row(note="These runs do not record this outcome.")]
    if observed["value"].nunique() == 1:
        return [_Row(note="Every run gave the same result, so there is no variance to explain.")]
    mains = variance.factors(axes)
    if not variance.separable(mains):
        return [_Row(note=f"These {cells} cells are too few to tell the parameters apart.")]

    means = observed.groupby("cell")["value"].mean().to_numpy()
    means = means - means.mean()
    pairs = variance.pair_terms(mains, means)
    terms = variance.main_terms(mains, means) + (pairs or [])
    spare = cells - 1 - sum(term.freedom for term in terms)
    left_out = means @ means - sum(term.squares for term in terms)
    noise = variance.SeedNoise(*(observed[name].to_numpy() for name in ("cell", "seed", "value")))
    full_grid = cells == math.prod(len(axes[list(f.names)].drop_duplicates()) for f in mains)

    rows = []
    for term in terms:
        chance = _Chance(noise.along(term.basis), term.freedom * noise.freedom)
        if spare and not (full_grid and noise.freedom):
            # What the model leaves out then leaks into every term, just as noise does.
            chance = max(chance, _Chance(term.freedom * left_out / spare, spare))
        rows.append(_effect(term, chance, cells))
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


def _effect(term: variance.Term, chance: _Chance, cells: int) -> _Row:
    name = " × ".join(f"({', '.join(n)})" if len(n) > 1 else n[0] for n in term.factors)
    first, *others = (names[0] for names in term.factors)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = scipy.special.fdtrc(term.freedom, chance.freedom, term.squares / chance.squares)
    size = max(term.squares - chance.squares, 0) / cells
    row = _Row(name, "pair" if others else "main", size, p_value, first, *others)
    if not term.freedom:
        return row._replace(share=np.nan, note=f"The grid does not cross {name}.")
    if not others and len(term.factors[0]) > 1:
        return row._replace(note=f"{name} move together in this grid, and count as one.")
    return row
