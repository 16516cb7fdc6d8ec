"""The table that closes a sweep, and what its reader must know."""

from collections.abc import Callable, Set
from typing import Any

import pandas as pd
import pyarrow as pa

from sweep.analysis.caveats import ERROR_COLUMNS, caveats, code_changes
from sweep.analysis.cells import SIZES, leading_cells
from sweep.analysis.chance import NOTHING_LEARNT, RANKED_BY_TESTS, disagreement, with_chance
from sweep.analysis.declarations import FILE_PARAMETERS, PROBLEM_PARAMETERS
from sweep.analysis.frame import compact_frame, expanded, numbers, stopped_early
from sweep.analysis.held_out import (
    TABLE_COLUMNS,
    is_table,
)
from sweep.analysis.survival import convergence_times, reached_target
from sweep.cli.held_out import MOST_ROWS, show_tables
from sweep.cli.output import entry_text, show, show_table
from sweep.launch import Launch
from sweep.plan.idle import deciding_columns
from sweep.plan.ids import Ids
from sweep.plan.plan import values_taken
from sweep.store import StoreReader
from sweep.study.catalog import ROLES
from sweep.wording import quantity

CELLS_SHOWN = 10  # of each problem
LEADERS_SHOWN = 3
IDENTITY = ("algorithm", "problem", "seed", "core_version", "input_digest")
CRITERION = ("trials", "target", "window")
OUTCOME = ("trials_run", "converged_at", "mean_performance", "final_performance", "final_error")
ERROR_LEGEND = (
    "error: the mean absolute one. In a regression, final is 1 − error / a constant's error."
)
SIZES_LEGEND = "rules: distinct, at the end. spec: their specificity, 1 in a lookup table."
STATISTICS = {
    "rank": ("rank", ".0f"),
    "runs": ("runs", ",d"),
    "success_rate": ("success", ".0%"),
    "reached_rate": ("reached", ".0%"),
    "macroclassifiers": ("rules", ",.0f"),
    "final_specificity": ("spec", ".2f"),
    "median_converged_at": ("median", ",.0f"),
    "ert": ("ERT", ",.0f"),
    "final_performance": ("final", ".3f"),
    "final_error": ("error", ".4g"),
    "auc": ("tests", ".3f"),
    "chance": ("chance", ".3f"),
}


def show_ranking(launch: Launch) -> bool:
    """Returns whether there was any finished run to rank."""
    store, blocks = StoreReader(launch.location), launch.plan.blocks
    keys = values_taken(block.describe() for block in blocks).keys()
    cautions: list[str] = []
    algorithms = {block.algorithm for block in blocks}
    runs = _read_for_ranking(store, launch.runs.ids, keys, launch.plan.swept, algorithms, cautions)
    if runs.empty:
        return False
    ranking, counts = leading_cells(runs, CELLS_SHOWN)
    relapses = (reached_target(runs) > convergence_times(runs)[1]).any()
    unknown_chance = set(runs["problem"][runs["chance"].isna()].unique())
    if not relapses:
        ranking = ranking.drop(columns="reached_rate")
    for problem, cells in ranking.groupby("problem", sort=False):
        _show_problem(str(problem), cells, int(counts[str(problem)]))
        if problem in unknown_chance:
            show("The chance level of this problem is unknown.", "dim")
    if runs["target"].notna().any():
        show("\nmedian: trials to converge. ERT: all trials spent, per run that converged.", "dim")
        if relapses:
            show("success: ended on target. reached: met it, even if only for a while.", "dim")
        if (numbers(runs["window"]) > numbers(runs["trials"])).any():
            show("A run whose window is longer than its trials cannot converge: lower window.")
    if "final_specificity" in ranking:
        show(SIZES_LEGEND, "dim")
    if "final_error" in runs and runs["final_error"].notna().any():
        show(ERROR_LEGEND, "dim")
    if stopped := int(stopped_early(runs).sum()):
        show(
            f"{quantity(stopped, 'run')} stopped once converged. Such a run counts as a success, "
            "but whether it would have kept the target is not known."
        )
    if is_table(runs):
        show_tables(expanded(runs))
    for algorithm, sentence in code_changes(store.manifests()):
        if algorithm in algorithms:
            show(f"\n{sentence} The table shows the last; the report and summary() compare them.")
    for caution in cautions:
        show(f"\n{caution}", "yellow")
    return True


def show_leaders(store: StoreReader, ids: Ids, blocks: list[dict[str, Any]]) -> None:
    """The best few cells among these runs, which are of the blocks that manifests describe."""
    values = values_taken(blocks)
    swept = [key for key in values if len(values[key]) > 1]
    runs = _read_for_ranking(store, ids, {*values}, swept, {block["algorithm"] for block in blocks})
    if len(runs):
        ranking, counts = leading_cells(runs, LEADERS_SHOWN)
        for problem, cells in ranking.drop(columns="reached_rate").groupby("problem", sort=False):
            _show_problem(str(problem), cells, int(counts[str(problem)]))
        if "final_specificity" in ranking:
            show(SIZES_LEGEND, "dim")


def _show_problem(problem: str, cells: pd.DataFrame, count: int) -> None:
    # Ranks start again where cells cannot be compared, as under different targets.
    strata = (cells["rank"] == 1).sum()
    best = cells[cells["rank"] <= max(1, CELLS_SHOWN // strata)].head(MOST_ROWS)
    unlearnt = best["nothing_learnt"]
    leaders = best[best["rank"] == 1]
    puzzling = leaders[leaders["measures_disagree"]]
    hidden = ["problem", "nothing_learnt", "ranked_by_tests", "measures_disagree"]
    if puzzling.empty and not leaders["ranked_by_tests"].any():
        hidden.append("auc")
    best = best.assign(rank=best["rank"].mask(unlearnt)).drop(columns=hidden)
    best = best.dropna(axis="columns", how="all")
    best, shared = _without_shared(best) if "macroclassifiers" in best else (best, "")
    headers, forms = zip(*(STATISTICS.get(n, (n, None)) for n in best.columns), strict=True)
    which = "" if unlearnt.all() else "the best "
    part = f"{which}{len(best)} of " if len(best) < count else ""
    show(f"\n{problem}: {part}{quantity(count, 'cell')}{shared}", "bold")
    show_table(headers, ([*map(entry_text, row, forms)] for row in best.itertuples(index=False)))
    if unlearnt.all():
        show(NOTHING_LEARNT, "yellow")
    elif unlearnt.any():
        show("Where there is no rank, nothing was learnt: no cell ends clearly above chance.")
    if len(puzzling):
        show(disagreement(puzzling.iloc[0]), "yellow")
    if leaders["ranked_by_tests"].any() and count > strata:
        show(RANKED_BY_TESTS)


def _without_shared(cells: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Make room for rules and specificity: say in the title what all rows have in common."""
    forms: dict[str, Callable[[Any], str]] = {
        "runs": lambda runs: f", with {quantity(runs, 'run')} each",
        "chance": "; chance is {:.3f}".format,
    }
    shared = [name for name in forms if name in cells and cells[name].nunique(dropna=False) == 1]
    return cells.drop(columns=shared), "".join(forms[n](cells[n].iloc[0]) for n in shared)


def _read_for_ranking(
    store: StoreReader,
    ids: Ids,
    keys: Set[str],
    swept: list[str],
    algorithms: Set[str],
    cautions: list[str] | None = None,
) -> pd.DataFrame:
    """The columns that rank these runs, and no more: there may be millions of them.

    `keys` are all their parameters. Their caveats, which take more columns, go into `cautions`.
    """
    kept = [*IDENTITY, *CRITERION, *OUTCOME, *swept, *deciding_columns(swept)]
    kept += SIZES if len(algorithms) > 1 else ()
    kept += sorted(keys & {*FILE_PARAMETERS})  # their names explain why digests differ
    kept += [*ROLES, "chance", *(TABLE_COLUMNS if is_table(keys) else ())]
    stored = store.columns("runs")  # which lack a plugin's own if all its runs failed
    kept = [name for name in dict.fromkeys(kept) if name in stored]
    for_caveats = () if cautions is None else ERROR_COLUMNS
    wanted = dict.fromkeys([*kept, *sorted(keys & PROBLEM_PARAMETERS), *for_caveats])
    _release_memory()
    runs = compact_frame(store.batches("runs", list(wanted), ids), len(ids))
    _release_memory()
    if runs.empty:
        return runs
    if cautions is not None:
        cautions += caveats(runs)
    return with_chance(runs, store.inputs)[list(dict.fromkeys([*kept, "chance"]))]


def _release_memory() -> None:
    """Arrow's allocator and numpy's each keep what was freed, where the other cannot use it."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()
