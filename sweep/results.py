"""A results folder, or a selection of its runs, and the questions that can be put to it."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from lcscore import InputError
from lcscore.model import Policy
from lcscore.problems.table import TableProblem
from lcscore.tables.table import heading_of
from sweep import analysis
from sweep.analysis.cells import Cells
from sweep.analysis.chance import with_chance
from sweep.analysis.convergence import with_convergence
from sweep.analysis.curves import learning_curves
from sweep.analysis.declarations import settings_of
from sweep.analysis.frame import fair_sample
from sweep.analysis.groups import Columns, existing
from sweep.analysis.held_out import Rivals, confusion, ranked_by
from sweep.analysis.models import StoredRun, arrange_rules
from sweep.analysis.scaling import scaling, threshold_points, time_points
from sweep.analysis.splits import splits
from sweep.analysis.task_scores import task_scores
from sweep.analysis.thresholds import found_series, thresholds
from sweep.analysis.tuning import Tuning
from sweep.store import StoreReader
from sweep.store.legacy import distinct_runs
from sweep.store.tables import TableFiles, whole_inputs
from sweep.waiting import waiting
from sweep.wording import quantity

Source = str | os.PathLike[str] | pd.DataFrame | None
Estimators = Mapping[str, Any] | bool | None


@waiting("Reading the runs")
def load(location: str | Path | Iterable[str | Path]) -> "Results":
    """Open a results folder or s3:// URI, or several as one, as they are at this moment."""
    store = StoreReader(*([location] if isinstance(location, str | os.PathLike) else location))
    return Results(store, store.runs())


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Every statistic is per cell, unless `by` names the columns to group by instead.

    Problems, budgets, algorithms and core versions stay apart unless `pool` names their columns.
    The functions of the same names in `sweep.analysis` describe the frames.
    """

    store: StoreReader
    runs: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Results: {len(self.runs):,} runs in {self.store.describe()}>"

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The folder's failed runs. They are in no statistic."""
        return self.store.failures()

    @property
    def distinct(self) -> pd.DataFrame:
        """The runs that statistics count: a fair sample, and no two that differ in idle values."""
        if self.runs.empty and not self.failures.empty and not len(self.store.run_ids()):
            cause = self.failures["error"].iloc[0].partition("\n")[0]
            raise InputError(
                f"There are no finished runs to analyse: {quantity(len(self.failures), 'run')} "
                f"failed, the first with {cause!r}. See .failures."
            )
        return distinct_runs(fair_sample(self.runs))

    @property
    def scored(self) -> pd.DataFrame:
        """Those with their `chance` level, for which a table or a map needs the folder."""
        return with_chance(self.distinct, lambda digest: self.store.inputs(digest))

    @waiting("Reading the curves")
    def curves(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """These runs' recorded rows, all in memory. Narrow a large sweep with `where` first."""
        columns = [columns] if isinstance(columns, str) else columns
        wanted = None if columns is None else list(dict.fromkeys(["run_id", "trial", *columns]))
        return self.store.table("curves", wanted, self.runs["run_id"].tolist()).to_pandas()

    def population(self, run_id: str) -> pd.DataFrame:
        """The final rules of one run, as stored."""
        if not self._run(run_id)["save_population"]:
            raise InputError(f"Run {run_id} has no rules stored: it had save_population=false.")
        return self.store.table("populations", run_ids=[run_id]).to_pandas()

    def rules(self, run_id: str, top: int | None = None) -> pd.DataFrame:
        """One run's rules by numerosity, with optimal rules and default hierarchies marked.

        In a maze, on a table or on a function, `rule` says each in words. `top` keeps only the
        first so many.
        """
        rules = arrange_rules(self.population(run_id), top)
        return StoredRun(self._run(run_id), self.store, TableFiles()).with_words(rules)

    def model(self, run_id: str, table: Source = None, test_table: Source = None) -> Policy:
        """A run's final rules, which answer any input: `predict`, `values` and `rules()`.

        On a table it answers frames, and a classifier also has `compacted()`. That needs the rows:
        `table` is their file or frame, if the run's `path` is not.
        """
        run = StoredRun(self._run(run_id), self.store, TableFiles(table, test_table))
        return run.model(self.population(run_id))

    def errors(self, run_id: str) -> pd.DataFrame:
        """A regression's final check, in up to twenty equal parts, from the lowest true value up.

        Each part has its mean true `value`, its mean `answer`, and its mean absolute `error`.
        """
        if pd.isna(profile := self._run(run_id).get("error_profile")):
            raise InputError(f"Run {run_id} is no regression.")
        return pd.DataFrame(json.loads(str(profile)))

    def where(self, query: str | None = None, /, **values: Any) -> "Results":
        """Select runs: `where("beta > 0.1")`, `where(algorithm="xcs", mu=[0.02, 0.04])`."""
        runs = self.runs if query is None else self.runs.query(query, level=1)
        for name in existing(runs, list(values)):
            wanted = values[name] if pd.api.types.is_list_like(values[name]) else [values[name]]
            runs = runs[runs[name].isin(wanted) | (runs[name].isna() & (None in list(wanted)))]
        return replace(self, runs=runs.reset_index(drop=True))

    @waiting("Ranking the cells")
    def top(self, cells: int) -> "Results":
        """Select the runs of each task's best few cells."""
        is_among = Cells(self.scored).ranks() <= cells
        return replace(self, runs=self.distinct[is_among].reset_index(drop=True))

    @waiting("Judging convergence")
    def with_convergence(
        self,
        target: float | None = None,
        window: int | None = None,
        metric: str = "performance",
        after: int | str | None = None,
    ) -> "Results":
        """Judge convergence anew, on `performance`, `error` or `optimal_share`.

        Times count from trial `after`, which may be the name of a parameter that holds it.
        """
        runs = with_convergence(self.distinct, self._curve_batches, target, window, metric, after)
        return replace(self, runs=runs)

    def tuning(self) -> Tuning:
        """What the folder's latest `tune` found."""
        if not (findings := self.store.findings("tune")):
            raise InputError(f"No tune has finished in {self.store.describe()}.")
        return Tuning.of(findings[-1])

    def ranked_by(self, score: str) -> "Results":
        """Let a table's `balanced_accuracy` stand for performance in every statistic."""
        return replace(self, runs=ranked_by(self.runs, score))

    @waiting("Scoring the test rows")
    def held_out(self, baselines: Estimators = False, table: Source = None) -> pd.DataFrame:
        """`baselines` are scikit-learn's estimators by name, or True for three usual ones.

        They need the rows: `table` is their file, folder or frame, if the runs' `path` is not.
        """
        return analysis.held_out(self.distinct, self.rivals(baselines, table))

    @waiting("Splitting the rows")
    def splits(self, table: Source = None, test_table: Source = None) -> pd.DataFrame:
        files = TableFiles(table, test_table)
        return splits(self.runs, partial(self._table, files=files, from_file=True))

    @waiting("Scoring each task")
    def task_scores(
        self,
        outcome: str | None = None,
        by: str | None = None,
        baselines: Estimators = False,
        table: Source = None,
    ) -> pd.DataFrame:
        return task_scores(self.scored, outcome, by, self.rivals(baselines, table))

    @waiting("Ranking across tasks")
    def across_tasks(
        self,
        outcome: str | None = None,
        by: str | None = None,
        baselines: Estimators = False,
        table: Source = None,
        lower_is_better: bool | None = None,
    ) -> pd.DataFrame:
        scores = self.task_scores(outcome, by, baselines, table)
        return analysis.across_tasks(scores, None, by, lower_is_better)

    @waiting("Finding safe ranges")
    def safe_ranges(self, success: float = 0.9) -> pd.DataFrame:
        return analysis.safe_ranges(self.distinct, success)

    @waiting("Counting the test rows")
    def confusion(self) -> pd.DataFrame:
        return confusion(self.distinct, self._classes)

    @waiting("Summarising the cells")
    def summary(self, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
        return analysis.summary(self.scored, by, pool)

    @waiting("Ranking the cells")
    def ranking(self, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
        return analysis.ranking(self.scored, by, pool)

    @waiting("Comparing the cells")
    def compare(
        self, by: Columns | None = None, pool: Columns = (), outcome: str | None = None
    ) -> pd.DataFrame:
        return analysis.compare(self.scored, by, pool, outcome)

    @waiting("Estimating survival")
    def survival(self, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
        return analysis.survival(self.distinct, by, pool)

    @waiting("Estimating run times")
    def ecdf(
        self, targets: Sequence[float] = (), by: Columns | None = None, pool: Columns = ()
    ) -> pd.DataFrame:
        """The share of runs converged by each trial or, given targets, of (run, target) pairs."""
        runs = self.distinct
        if len(targets):
            runs = pd.concat([self.with_convergence(target).runs for target in targets])
            runs = runs.assign(criterion=f"({len(targets)} targets)")
        return analysis.survival(runs, by, pool).filter(regex="^(?!survival)")

    @waiting("Weighing the parameters")
    def importance(self, outcome: str | None = None, pool: Columns = ()) -> pd.DataFrame:
        return analysis.importance(self.scored, outcome, pool)

    def tradeoff(self, by: Columns | None = None, pool: Columns = ()) -> pd.DataFrame:
        return analysis.tradeoff(self.summary(by, pool))

    @waiting("Averaging the curves")
    def learning_curves(
        self,
        metrics: Columns = "performance",
        by: Columns | None = None,
        pool: Columns = (),
        quantiles: tuple[float, float] | None = None,
        points: int = 500,
    ) -> pd.DataFrame:
        stored = [f.name for f in self.store.schema("curves") if not pa.types.is_string(f.type)]
        return learning_curves(
            self.scored, self._curve_batches, metrics, by, pool, quantiles, points, stored
        )

    @cached_property
    def bisected(self) -> pd.DataFrame:
        """The series that `bisect` has finished, with all their settings."""
        return found_series(self.runs, self.store.findings("bisect"))

    def thresholds(self) -> pd.DataFrame:
        return thresholds(self.bisected)

    @waiting("Fitting scaling laws")
    def scaling(self, x: str, y: str | None = None, at: float | None = None) -> pd.DataFrame:
        """Laws in `x` for `threshold` or, where nothing was bisected, `median_converged_at`."""
        y = y or ("median_converged_at" if self.bisected.empty else "threshold")
        if y == "threshold":
            return scaling(threshold_points(self.bisected), x, y, at)
        return scaling(time_points(self.scored, y), x, y, at)

    def rivals(self, baselines: Estimators, table: Source) -> Rivals | None:
        """The baselines, as the functions of `sweep.analysis` take them."""
        if not baselines:
            return None
        from sweep.analysis.baselines import Baselines  # which needs scikit-learn

        return Baselines(baselines, self.distinct, partial(self._table, files=TableFiles(table)))

    def _run(self, run_id: str) -> dict[Any, Any]:
        run = self.runs[self.runs["run_id"] == run_id]
        if run.empty:
            raise InputError(f"There is no run {run_id!r} in {self.store.describe()}.")
        return run.iloc[0].to_dict()

    def _table(self, run_id: str, files: TableFiles, from_file: bool = False) -> bytes:
        run = self._run(run_id)
        settings, digest = settings_of(run, TableProblem.parameters), run["input_digest"]
        return whole_inputs(self.store, digest, TableProblem, settings, files, from_file)["path"]

    def _classes(self, digest: str) -> Sequence[str]:
        return heading_of(self.store.inputs(digest)["path"]).classes

    def _curve_batches(self, columns: list[str], run_ids: list[str]) -> Iterator[pa.RecordBatch]:
        return self.store.batches("curves", columns, run_ids)
