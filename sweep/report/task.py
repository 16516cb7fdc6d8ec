"""The analysis of one task, computed once for both the finding and the figures."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from sweep.analysis.cells import Cells
from sweep.analysis.groups import group_runs
from sweep.analysis.held_out import Rivals, has_held_out, held_out, is_regression, scored_rows
from sweep.report.markup import MOST_ROWS
from sweep.results import Results

_MOST_LINES = 8


@dataclass
class Task:
    name: str
    results: Results
    named: list[str] | None = None  # the columns that label cells in all the page's tasks
    rivals: Rivals | None = None
    most_rows: int = MOST_ROWS  # of its cells, and of its rules
    ranges: pd.DataFrame = field(default_factory=pd.DataFrame)  # the safe ones, to draw with those

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return self.results.ranking(by=self.named).assign(task=self.name)

    @cached_property
    def leaders(self) -> dict[str, int]:
        """The rank of each algorithm's best cell, best first."""
        best = self.ranking.drop_duplicates("algorithm")
        return dict(zip(best["algorithm"], best["rank"], strict=True))

    @cached_property
    def importance(self) -> dict[str, pd.DataFrame]:
        """For each algorithm that was run with more than one setting."""
        swept = filter(self.swept, self.leaders)
        return {name: self.results.where(algorithm=name).importance() for name in swept}

    @cached_property
    def settings(self) -> list[str]:
        """The columns that tell its cells apart."""
        columns = group_runs(self.results.runs).cell_columns
        return [name for name in columns if self.ranking[name].nunique(dropna=False) > 1]

    @cached_property
    def ranks(self) -> pd.Series:
        """For each run, the rank of its cell."""
        return pd.Series(Cells(self.results.runs).ranks())

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """Empty unless it is a table with test rows."""
        if not has_held_out(self.results.runs):
            return pd.DataFrame()
        return held_out(self.results.runs, self.rivals).assign(task=self.name)

    @property
    def score_name(self) -> str:
        """What `final_performance` is."""
        if pd.isna(rows := scored_rows(self.results.runs).iloc[0]):
            return "final performance"
        score = "balanced accuracy" if "ranked_by" in self.results.runs else "accuracy"
        score = "performance" if is_regression(self.results.runs).any() else score
        return f"{score} on the {rows} rows"

    @property
    def best(self) -> pd.Series:
        return self.ranking.iloc[0]

    @cached_property
    def tied(self) -> pd.DataFrame:
        """The cells that share the first place, if several do."""
        return self.ranking[self.ranking["verdict"].str.startswith("tied")]

    @property
    def timed(self) -> bool:
        """Whether any run converged, so that cells are compared on time."""
        return self.best["outcome"] == "converged_at"

    @property
    def learnt(self) -> bool:
        """False if every cell is known to end at chance. There is then no best one."""
        return self.best["verdict"] != "nothing learnt"

    @property
    def stopped(self) -> bool:
        """Whether runs ended at convergence, so that their last values are those at the stop."""
        return bool(self.ranking["stopped"].any())

    def of_ranks(self, *ranks: int) -> Results:
        return Results(self.results.store, self.results.runs[self.ranks.isin(ranks)])

    def swept(self, algorithm: str) -> list[str]:
        cells = self.ranking[self.ranking["algorithm"] == algorithm]
        return [name for name in self.settings if cells[name].nunique(dropna=False) > 1]

    def showcase(self) -> list[int]:
        """The ranks worth a line: each algorithm's best, the second, and a spread of others."""
        cells = len(self.ranking)
        if cells <= _MOST_LINES:
            return list(range(1, cells + 1))
        quartiles = [cells * quarter // 4 for quarter in (2, 1, 3)]
        wanted = dict.fromkeys([*self.leaders.values(), cells, 2, *quartiles])
        return sorted(list(wanted)[:_MOST_LINES])
