"""One tuning, from a study to `best.yaml`. `sweep.tune` and `lcs-sweep tune` both come here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import pandas as pd

import lcscore
import sweep
from lcscore.tables.table import heading_of
from sweep.analysis.held_out import ranked_by
from sweep.analysis.tuning import (
    BALANCED,
    LIMITED,
    SCORE,
    Tuning,
    figure_text,
    limits_text,
    measure_of,
)
from sweep.errors import InputError
from sweep.launch import Argument, Location, read_call
from sweep.plan.plan import Assignment
from sweep.progress import SearchDisplay
from sweep.search.session import Request, Search, open_search
from sweep.search.tuning.aims import UNSAVED, Aim, RunningTime, Score
from sweep.search.tuning.best import BEST, best_study
from sweep.search.tuning.budget import Budget, Ledger
from sweep.search.tuning.limits import Limits
from sweep.search.tuning.racing import RUNS_OF_FIRST_RACE, Races
from sweep.search.tuning.space import (
    full_settings,
    pair_of_task,
    space_of,
    with_a_space,
    with_values,
)
from sweep.search.tuning.verdict import Verdict
from sweep.store.records import Finding
from sweep.store.schema import RunRow
from sweep.study.compose import Study
from sweep.study.paths import with_names
from sweep.study.references import Reference
from sweep.wording import quantity, setting

FRESH_SEEDS = 30
DEFAULT_RUNS = 200  # the budget, unless one is given, is this many whole runs of each task
RUNNERS_UP = 2  # they are tested in turn if the leader breaks a limit on the fresh seeds
TIMED_SHARE = 0.02  # of a run, by which a budget of CPU time is judged before the first race


class Tuner:
    def __init__(self, study: Study) -> None:
        """Refuses whatever can be refused before a run is done."""
        study = with_a_space(study)
        self.aim = study.search["aim"] or _usual_aim(study)
        self.measure = measure_of(self.aim)
        if self.aim == "ert_seconds":  # only a run that stops tells the time that it took
            study = with_values(study, {"stop_at_convergence": [True]})
        self.study, self.space = study, space_of(*study.grids)
        self.tasks = [_spelt_out(task) for task in self.space.tasks]
        if self.aim == BALANCED and not all(map(_has_classes, self.tasks)):
            raise InputError(f"aim={BALANCED} needs problem=table, with a column of classes")
        if self.measure != SCORE and any(task["target"] is None for task in self.tasks):
            raise InputError(f"aim={self.aim} needs a target. Give one, or use aim={SCORE}")
        self.seeds = study.search["seeds"] or FRESH_SEEDS
        if self.seeds < 2:
            raise InputError(
                "seeds=1: tune measures its winner on that many seeds. Give at least 2"
            )
        limits = {key: study.search[key] for key in LIMITED if study.search[key]}
        self.limits = Limits(limits, self.seeds)
        trials, given = sum(task["trials"] for task in self.tasks), study.search["budget"]
        self.budget = Budget.parse(given) if given else Budget(DEFAULT_RUNS * trials)
        if not self.budget.is_time:
            self._refuse_if_short(trials)

    def execute(self, location: str, command_line: str, display: SearchDisplay) -> Tuning:
        with open_search("tune", self.study, location, command_line, display) as search:
            search.reader.check_file_is_ours(BEST)
            leaders, finding = self._race(search)
            best, judgement = self._judge(search, leaders)
            finding |= judgement
            search.conclude(finding)
            tuning = Tuning.of(finding)
            text = best_study(self.study, self.space, best, tuning, location)
            search.reader.write_file(BEST, text.encode())
        return tuning

    @property
    def goal(self) -> str:
        return f"{self.aim} within {limits_text(self.limits.given)}" if self.limits else self.aim

    def _race(self, search: Search) -> tuple[list[Assignment], Finding]:
        """The changes of the leader and of its runners-up, and how the search went."""

        def run(requests: Sequence[Request]) -> list[RunRow]:
            search.display.share = ledger.spent / self.budget.amount
            search.display.spent = f"{search.display.share:.0%} of the budget spent"
            return self._scored(search, search.run(requests)).to_dict("records")  # type: ignore[return-value]

        ledger = Ledger(self.budget, run)
        if self.budget.is_time:
            self._refuse_if_short(self._time_whole_runs(search, ledger))
        search.display.say(
            f"Tuning {', '.join(self.space.keys)} for {self.goal}, into {search.location}. The "
            f"budget is {self.budget.text(self.budget.amount)}; measuring the winner on "
            f"{self.seeds} fresh seeds comes on top."
        )
        aim, course = self._aim(ledger), []
        races = Races(self.space, aim, self.limits, search.random, search.seeds, self._can_run)
        for leader in races.run():
            if not leader.seeds:
                raise InputError("the budget did not last for one run of the defaults")
            standing = aim.standing(leader)
            course.append({"spent": ledger.spent, **standing, **with_names(leader.values)})
            shown = self.aim if math.isfinite(standing[self.measure]) else SCORE
            figure = figure_text(shown, standing[measure_of(shown)])
            search.display.note = f"best so far: {shown} {figure}"
            if self.limits.excess(leader.runs) > 0:
                search.display.note += ", over the limit"
        leaders = [races.leader, *races.runners_up[:RUNNERS_UP]]
        return [self._changes(each.values) for each in leaders], {
            "algorithm": pair_of_task(self.tasks[0]).algorithm,
            "aim": self.aim,
            "limits": self.limits.given,
            "unit": self.budget.unit,
            "budget": self.budget.amount,
            "spent": ledger.spent,
            "runs": ledger.runs,
            "tried": len(races.tried),
            "over_limits": sum(self.limits.excess(each.runs) > 0 for each in races.tried),
            "course": course,
        }

    def _judge(self, search: Search, leaders: list[Assignment]) -> tuple[Assignment, Finding]:
        """The changes to recommend, which are none unless fresh seeds bear the leader out."""
        search.display.spent = ""
        search.display.share, search.display.note = 1, "measuring the winner on fresh seeds"
        tasks = dict(zip(self.labels(), self.tasks, strict=True))
        replaced = 0
        for leader in leaders:
            verdict = Verdict(
                search,
                tasks,
                leader,
                self.seeds,
                self.measure,
                self.limits,
                partial(self._scored, search),
            )
            # Only a limit may call on the next: to choose by the aim here would flatter the gain.
            if not verdict.breaks_limits("tuned") or leader is leaders[-1]:
                break
            replaced += 1
        best, rejected = (leader, {}) if verdict.confirms() else ({}, leader)
        search.display.note = "undoing each change in turn"
        changes = [{k: best[k] for k in each.keys if k in best} for each in self.space.dimensions]
        changes = list(filter(None, changes)) if self.study.search["ablation"] else []
        defaults = [full_settings(task) for task in self.tasks]
        shown = best | self._followers(best)
        return best, {
            "best": with_names(shown),
            "rejected": with_names(rejected | self._followers(rejected)),
            "replaced": replaced,
            "defaults": {k: list(dict.fromkeys(d[k] for d in defaults if k in d)) for k in shown},
            "bounds": self.space.bounds_met(best),
            "estimates": verdict.estimates.to_dict("records"),
            "gain": verdict.gain,
            "ablation": verdict.ablation(changes, self.budget, self._can_run),
        }

    def _scored(self, search: Search, runs: pd.DataFrame) -> pd.DataFrame:
        if self.aim != BALANCED:
            return runs
        # Without test rows, no run tells how many classes there are.
        chance = cache(lambda key: 1 / len(heading_of(search.reader.inputs(key)["path"]).classes))
        runs = ranked_by(runs, BALANCED)
        unknown = runs["input_digest"][runs["chance"].isna()]
        return runs.fillna({"chance": unknown.map(chance)})

    def _aim(self, ledger: Ledger) -> Aim:
        if self.measure == SCORE:
            return Score(self.tasks, ledger)
        in_seconds = self.aim == "ert_seconds"
        # A population goes on changing, so a run that is cut short does not tell how it would end.
        return RunningTime(self.tasks, ledger, in_seconds, whole_runs=bool(self.limits))

    def _time_whole_runs(self, search: Search, ledger: Ledger) -> float:
        """From stored starts of runs, so that a replay comes to the same figure."""
        seeds = search.seeds(0, 1)
        starts = [
            Request(task | UNSAVED | {"trials": math.ceil(TIMED_SHARE * task["trials"])}, seeds)
            for task in self.tasks
        ]
        ledger.run(starts)
        return sum(ledger.price(Request(task, seeds)) for task in self.tasks)

    def _refuse_if_short(self, whole_runs: float) -> None:
        if self.budget.amount < (least := RUNS_OF_FIRST_RACE * whole_runs):
            raise InputError(
                f"budget={self.study.search['budget']} is too small for one race, which may take "
                f"{quantity(RUNS_OF_FIRST_RACE * len(self.tasks), 'run')} and "
                f"{self.budget.text(least)}. Raise budget, or lower trials"
            )

    def _can_run(self, values: Assignment) -> bool:
        """Values that are each in range may not go together, as taxes that add up to too much."""
        try:
            for task in self.tasks:
                full_settings(task | values)
        except InputError:
            return False
        return True

    def _changes(self, values: Assignment) -> Assignment:
        """Those that have an effect, and differ from the default, on some task."""
        used = [full_settings(task | values) for task in self.tasks]
        defaults = [full_settings(task) for task in self.tasks]
        return {
            key: value
            for key, value in values.items()
            if any(u.get(key) != d.get(key) for u, d in zip(used, defaults, strict=True))
        }

    def _followers(self, best: Assignment) -> Assignment:
        """The keys that change with the winner's because they refer to them, as `mu=${beta}`."""
        before, after = (_resolved(self.tasks[0], values) for values in ({}, best))
        return {key: value for key, value in after.items() if value != before[key]}

    def labels(self) -> list[str]:
        tasks = [with_names(task | _resolved(task, {})) for task in self.space.tasks]
        keys = dict.fromkeys(key for task in tasks for key in task if key != "problem")
        differing = [key for key in keys if len({str(task.get(key)) for task in tasks}) > 1]
        return [
            " ".join([pair_of_task(t).problem, *(setting(k, t[k]) for k in differing if k in t)])
            for t in tasks
        ]


def _resolved(task: Assignment, values: Assignment) -> Assignment:
    """What the task's references, such as `${beta}`, come to under these values."""
    settings = full_settings(task | values)
    return {k: settings[k] for k, v in task.items() if isinstance(v, Reference) and k in settings}


def _spelt_out(task: Assignment) -> Assignment:
    fixed = full_settings(task)
    judging = [p.name for p in lcscore.RUN_PARAMETERS if p.name not in UNSAVED]
    return task | {name: fixed[name] for name in judging}


def _has_classes(task: Assignment) -> bool:
    return pair_of_task(task).family == "table" and full_settings(task)["value_column"] is None


def _usual_aim(study: Study) -> str:
    """A table is there to be predicted well, and a problem with a target to be solved fast."""
    tasks = space_of(*study.grids).tasks
    scored = any(
        pair_of_task(t).family == "table" or full_settings(t)["target"] is None for t in tasks
    )
    return SCORE if scored else "ert"


@lcscore.using_plugins([])
def tune(
    *arguments: Argument,
    out: Location = None,
    quiet: bool = False,
    **values: Any,
) -> sweep.Results:
    """Search for the best settings, write `best.yaml`, and return all that the folder holds.

    The arguments are those of `sweep.run`. `Results.tuning()` gives what was found:

        sweep.tune(problem="mux11", beta="interval(0.05,0.5)", budget="1min").tuning().best
    """
    study, location, call = read_call("tune", arguments, values, out)
    Tuner(study).execute(location, call, SearchDisplay(quiet))
    return sweep.load(location)
