"""Which runs belong together.

A *task* is a problem with its own parameters, a budget and a convergence criterion. A *cell* is
one setting of an algorithm on a task. Cells are compared within a task and never across tasks.
A label names all that differs, except the defaults that come with an algorithm or a problem.

A frame may hold the runs of many plans and releases, or be the user's own. So cells are found from
its columns alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lcscore import InputError
from lcscore.interface import Settings
from sweep.analysis import declarations
from sweep.analysis.declarations import family_of, with_role
from sweep.analysis.frame import (
    constant_within,
    differing,
    distinct_settings,
    first_rows,
    number_groups,
    plain,
)
from sweep.analysis.labels import labels_of, task_labels
from sweep.plan.idle import idle_rows
from sweep.study.catalog import BASE_COLUMNS, ROLES, base_of, shipped

Columns = str | Sequence[str]

# A run that stops once converged cannot lose the target again, so it faces an easier criterion.
GOAL = {"trials", "target", "window", "criterion", "stop_at_convergence"}
_PAIR = ["algorithm", "problem"]
_PROBLEM_NAMES = ["problem", "env", "env_options", *declarations.FILE_PARAMETERS]
_VERSIONS = ("core_version", "input_digest")
_NOT_PARAMETERS = {"run_id", "seed", "chance", "chosen_by", "ranked_by", "counted_from"}
_NOT_PARAMETERS |= {*_PAIR, *BASE_COLUMNS, *ROLES, *_VERSIONS, *declarations.OUTCOMES}


@dataclass(frozen=True)
class Groups:
    """Runs divided into cells, or into the coarser groups that the user asked for."""

    settings: pd.DataFrame  # a row per group, with what sets it apart
    of_run: np.ndarray  # for each run, its row in `settings`
    task_columns: list[str]  # those that it takes to name a task
    cell_columns: list[str]  # and a cell within a task
    tables: pd.Series | None = None  # for each group, the file of its table, if it has one

    @cached_property
    def keys(self) -> pd.DataFrame:
        """The settings, after the labels `task` and `cell`."""
        labels = {
            "task": task_labels(self.settings, self.task_columns, self.tables),
            "cell": labels_of(self.settings, self.cell_columns, "all runs"),
        }
        return pd.concat([pd.DataFrame(labels), self.settings], axis=1)

    @cached_property
    def tasks(self) -> np.ndarray:
        """For each group, the number of its task."""
        return pd.factorize(number_groups(self.settings, self.task_columns))[0]

    @cached_property
    def shared_cells(self) -> pd.DataFrame:
        """For each group, a label `cell` that is the same in every task, and the values in it.

        It names only what was swept, since defaults differ from one problem or table to the next.
        """
        swept, algorithm = swept_by_algorithm(self.keys, self.cell_columns), self.keys["algorithm"]
        cells = pd.DataFrame({"algorithm": algorithm})
        for name in self.cell_columns:
            if owners := [owner for owner in swept if name in swept[owner]]:
                cells[name] = self.settings[name].where(algorithm.isin(owners))
        return cells.assign(cell=labels_of(cells, [*map(str, cells)], "all runs"))

    @property
    def task_of_run(self) -> pd.Series:
        return self.keys["task"].iloc[self.of_run].reset_index(drop=True)

    def label(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Replace the column `group` by the keys of that group."""
        keys = self.keys.iloc[frame["group"].to_numpy()].reset_index(drop=True)
        return pd.concat([keys, frame.drop(columns="group").reset_index(drop=True)], axis=1)


def group_runs(runs: pd.DataFrame, by: Columns | None = None, pool: Columns = ()) -> Groups:
    """Divide runs into cells or, given `by`, by those columns alone.

    Tasks, algorithms and versions stay apart in either case, unless `pool` names their columns.
    """
    if runs.empty:
        raise InputError("There are no finished runs to analyse.")
    runs = _without_idle_values(_one_name_per_file(_without_code_in_version(runs)))
    varying = [name for name in parameters(runs) if runs[name].nunique(dropna=False) > 1]
    mixed, unequal = _version_columns(runs)
    pooled, asked = existing(runs, pool), None if by is None else existing(runs, by)
    task, cell = _dividing_columns(runs, varying, mixed, asked, pooled)
    if not task + cell:
        return Groups(pd.DataFrame(index=[0]), np.zeros(len(runs), dtype=int), [], [])
    of_run = number_groups(runs, task + cell)

    # A column that divided nothing may still have one value in each group, as a zipped axis does.
    others = [name for name in dict.fromkeys(varying + mixed + unequal) if name not in task + cell]
    cell += constant_within(runs, others, of_run)
    settings = runs[task + cell].iloc[first_rows(of_run)].reset_index(drop=True)

    # Labels leave out the settings that only follow from the algorithm or the problem.
    named = {*_PAIR, "criterion", *mixed, *unequal, *(asked or ())}
    named |= {*differing(settings, task, ["problem"])}
    named |= {*worth_naming(runs, [name for name in task + cell if name not in named])}
    settings = settings[[n for n in settings if n in named or settings[n].nunique() > 1]]
    task, cell = ([name for name in names if name in named] for names in (task, cell))
    is_apart = "problem" in task and "path" not in pooled
    return Groups(settings, of_run, task, cell, _tables_of(runs, of_run) if is_apart else None)


def _tables_of(runs: pd.DataFrame, group: np.ndarray) -> pd.Series | None:
    if "path" not in runs or "validation_share" not in runs or runs["path"].isna().all():
        return None
    firsts = runs[["path", "validation_share"]].iloc[first_rows(group)].reset_index(drop=True)
    return plain(firsts["path"]).where(firsts["validation_share"].notna())


def _dividing_columns(
    runs: pd.DataFrame, varying: list[str], mixed: list[str], by: list[str] | None, pool: list[str]
) -> tuple[list[str], list[str]]:
    """The columns that divide the runs into tasks, and those that divide a task into cells."""
    if owners := {*_PAIR, "path"} & {*pool}:
        # To pool algorithms, problems or files is also to pool the defaults that come with them.
        swept = differing(runs, varying, [*_PAIR, *owners - {*_PAIR}])
        varying = [name for name in varying if name in swept or name in GOAL]
    of_task = GOAL | {*with_role(runs, "task_columns")} - declarations.FOR_LEARNER
    criterion = ["criterion"] if "criterion" in runs else []
    varying = sorted(varying, key=lambda name: name != "path")  # tables go in the order of names
    task = ["problem", *(name for name in varying if name in of_task), *mixed, *criterion]
    code = ["code"] if "code" in varying and "core_version" not in pool else []
    cell = ["algorithm", *code, *(varying if by is None else by)]
    task = [name for name in dict.fromkeys(task) if name not in pool]
    return task, [name for name in dict.fromkeys(cell) if name not in task + pool]


def swept_by_algorithm(cells: pd.DataFrame, columns: list[str]) -> dict[str, list[str]]:
    """Those of `columns` in which an algorithm's cells differ within a `task`."""
    parts = cells.groupby("algorithm", sort=False)
    return {str(name): differing(part, columns, ["task"]) for name, part in parts}


def worth_naming(runs: pd.DataFrame, columns: list[str]) -> list[str]:
    """The columns that differ for another reason than the defaults of algorithms and problems."""
    if not columns:
        return []
    pair = number_groups(runs, _PAIR)
    fixed = constant_within(runs, columns, pair)
    firsts = runs.iloc[first_rows(pair)].iterrows()
    examples = [(run, declarations.defaults_of(run)) for _, run in firsts]
    return [name for name in columns if name not in fixed or _is_beyond_defaults(examples, name)]


def parameters(runs: pd.DataFrame) -> list[str]:
    """The columns that hold settings. A column that the user added counts as one."""
    others = {*with_role(runs, "result_columns"), *with_role(runs, "replicate_columns")}
    return [name for name in runs.columns if name not in _NOT_PARAMETERS and name not in others]


def existing(frame: pd.DataFrame, columns: Columns) -> list[str]:
    names = [columns] if isinstance(columns, str) else list(columns)
    for name in names:
        if name not in frame:
            raise InputError(f"There is no column {name!r} among {', '.join(map(str, frame))}.")
    return names


def _is_beyond_defaults(examples: list[tuple[pd.Series, Settings]], name: str) -> bool:
    """Given a run of each algorithm on each problem, and its defaults, whether more differs."""
    if len(examples) == 1:
        return False
    defaults, of_others = [], set()
    for run, usual in examples:
        value = None if pd.isna(run[name]) else run[name]
        if name in usual:
            defaults.append((value, value if usual[name] is ... else usual[name]))
        elif value is not None:
            of_others.add(value)
    values = of_others | {value for value, _ in defaults}
    # A plugin's defaults are unknown, but are mostly those of a built-in that it extends.
    is_own = not of_others <= {default for _, default in defaults}
    return len(values) > 1 and (is_own or any(value != default for value, default in defaults))


def _version_columns(runs: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The version columns that split a task in two, and those that labels should at least show.

    A `core_version` is `LEARNER.FAMILY`, and an `input_digest` follows the files. So a difference
    counts only between runs of one algorithm, or of one problem on the same files.
    """
    by_name = [name for name in _PROBLEM_NAMES if name in runs]
    kinds = distinct_settings(runs, ["algorithm", *by_name, *_VERSIONS, *BASE_COLUMNS])
    rows = kinds.to_dict("records")
    learner = pd.Series([base_of(row, "algorithm") for row in rows], kinds.index)
    version = kinds["core_version"].astype("str")
    kinds = kinds.assign(
        of_learner=version.str.replace(r"\.[^+]*", "", regex=True),
        of_family=version.str.extract(r"\.([^+]*)", expand=False),
        family=[getattr(family_of(row), "name", base_of(row, "problem")) for row in rows],
        learner=learner,
        # A plugin may read files of its own, which are part of its runs' digest.
        plugin=learner.mask(learner.isin(list(shipped("algorithm")))),
    )

    def differs(column: str, *within: str, among: pd.DataFrame = kinds) -> bool:
        return bool(differing(among, [column], list(within)))

    mixed = {
        "core_version": differs("of_learner", "algorithm", *by_name)
        or differs("of_family", *by_name),
        "input_digest": differs("input_digest", "plugin", *by_name),
        # A lab's option may have been edited to extend another.
        "algorithm_base": differs("learner", "algorithm"),
        "problem_base": differs("family", "problem"),
    }
    unequal = {
        "core_version": differs("of_learner", "algorithm") or differs("of_family", "family"),
        "input_digest": differs(
            "input_digest", *by_name, among=kinds.dropna(subset="input_digest")
        ),
    }
    return [name for name in mixed if mixed[name]], [name for name in unequal if unequal[name]]


def _without_code_in_version(runs: pd.DataFrame) -> pd.DataFrame:
    """A learner's edited `code` sets a cell apart and not a task, so that edits can be compared."""
    if "code" not in runs or "core_version" not in runs:
        return runs
    stems = {text: text.partition("+")[0] for text in runs["core_version"].dropna().unique()}
    if all(text == stem for text, stem in stems.items()):
        return runs
    return runs.assign(core_version=runs["core_version"].map(stems))


def with_code_in_names(runs: pd.DataFrame) -> pd.DataFrame:
    """Where an algorithm ran as several codes, each becomes an algorithm `NAME@CODE`."""
    if "code" not in runs or runs["code"].isna().all():
        return runs
    codes = runs.groupby("algorithm")["code"].transform("nunique", dropna=False)
    labelled = (runs["algorithm"] + "@" + runs["code"]).where(codes > 1)
    names = labelled.fillna(runs["algorithm"])
    return runs.assign(algorithm=names, code=runs["code"].mask(labelled.notna()))


def _one_name_per_file(runs: pd.DataFrame) -> pd.DataFrame:
    """A file that was moved or saved in another way is still the same file."""
    if "input_digest" not in runs or runs["input_digest"].isna().all():
        return runs
    same_content = runs.groupby(["algorithm", "problem", "input_digest"])
    of_files = declarations.FILE_PARAMETERS + declarations.READING_PARAMETERS
    files = [name for name in of_files if name in runs]
    return runs.assign(**{n: same_content[n].transform("first").fillna(runs[n]) for n in files})


def _without_idle_values(runs: pd.DataFrame) -> pd.DataFrame:
    """Runs that differ only in a parameter that has no effect in them are of one cell.

    So an idle value becomes null, as for an algorithm that lacks the parameter. If the runs that
    use the parameter agree on one value, it becomes that instead, and so sets no cell apart.
    """
    columns: dict[str, pd.Series] = {}
    for pair, parameter, rows, idle in idle_rows(runs):
        column = plain(columns.get(parameter.name, runs[parameter.name]))
        used = column.iloc[rows[~idle]].unique()
        value = None if len(used) > 1 else used[0] if len(used) else pair.defaults[parameter.name]
        replaced = np.zeros(len(runs), bool)
        replaced[rows[idle]] = True
        columns[parameter.name] = column.mask(replaced, np.nan if value is None else value)
    return runs.assign(**columns)
