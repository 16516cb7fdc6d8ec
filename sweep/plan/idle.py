"""A parameter is idle in a cell where it has no effect, as `tournament_size` under roulette.

There it takes its default, in the run and in its id, so that such cells collapse into one.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import lcscore
from lcscore import Parameter
from lcscore.interface import Settings
from sweep.plan.ids import Ids, parameter_term
from sweep.study import catalog
from sweep.study.catalog import Pair

if TYPE_CHECKING:
    import pandas as pd

Mask = NDArray[np.bool_]


def idle_where(parameter: Parameter, family: str, settings: Settings) -> Mask:
    """`lcscore.is_idle` for arrays of settings, which broadcast. A grid may have millions."""
    if not parameter.matters:
        return np.array(False)
    known = {**settings, **lcscore.FAMILIES[family].traits()}
    matters = np.frompyfunc(parameter.matters, len(parameter.deciders), 1)
    return np.logical_not(np.asarray(matters(*map(known.get, parameter.deciders)), bool))


def shifts_to_default(pair: Pair, parameter: Parameter, values: Iterable[Any]) -> Ids:
    """What to add to a run's id when the default takes the place of each of these values."""
    default = parameter_term(parameter, pair.defaults[parameter.name])
    return np.array([(default - parameter_term(parameter, v)) % 2**64 for v in values], np.uint64)


def collapse(
    pair: Pair, given: Iterable[Parameter], arrays: dict[str, np.ndarray], ids: Ids
) -> dict[str, tuple[Any, Mask]]:
    """Change the ids of the cells in which a parameter is idle to those under its default."""
    collapsed = {}
    for parameter in given:
        if (idle := idle_where(parameter, pair.family, arrays)).any():
            values = arrays[parameter.name]
            shifts = shifts_to_default(pair, parameter, values.flat).reshape(values.shape)
            np.add(ids, shifts, out=ids, where=idle)
            collapsed[parameter.name] = pair.defaults[parameter.name], idle
    return collapsed


def deciding_columns(names: Iterable[str]) -> list[str]:
    """What `idle_rows` needs of stored runs, to judge the parameters of these names."""
    names, declared = set(names), catalog.declarations()
    needed = {
        key for p in declared if p.matters and p.name in names for key in (p.name, *p.deciders)
    }
    return [*catalog.KIND, *catalog.BASE_COLUMNS, *sorted(needed & {p.name for p in declared})]


def idle_rows(runs: "pd.DataFrame") -> Iterator[tuple[Pair, Parameter, np.ndarray, Mask]]:
    """Each pair and parameter that needs collapsing: the pair's rows, and where it is idle."""
    algorithms, problems = catalog.options("algorithm"), catalog.options("problem")
    names = runs[catalog.naming(runs)]
    by_pair: Any = runs.groupby(["algorithm", "problem"]).indices
    for rows in by_pair.values():
        algorithm, problem = (catalog.base_of(names.iloc[rows[0]], g) for g in catalog.KIND)
        if algorithm not in algorithms or problem not in problems:
            continue
        pair = catalog.pair(algorithm, problem)
        for name, parameter in pair.parameters.items():
            deciders = [key for key in parameter.deciders if key in pair.parameters]
            if not parameter.matters or not {name, *deciders} <= set(runs.columns):
                continue
            if list(_values(runs[name].iloc[rows].drop_duplicates())) != [pair.defaults[name]]:
                settings = {key: _values(runs[key].iloc[rows]) for key in deciders}
                if (idle := idle_where(parameter, pair.family, settings)).any():
                    yield pair, parameter, rows, np.broadcast_to(idle, len(rows))


def _values(column: "pd.Series") -> np.ndarray:
    """The column as Python objects. Equal values share one, since a column may have millions."""
    codes, distinct = column.factorize()
    return np.array([*distinct.tolist(), None], object)[codes]
