"""What `tune` found, as frames and in words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from sweep.analysis.cells import SIZES
from sweep.analysis.chance import disagreement
from sweep.analysis.intervals import interval_text, with_interval
from sweep.store.legacy import with_later_entries
from sweep.store.records import Finding
from sweep.wording import duration, number_text, quantity, setting, some_of, value_text

SCORE, BALANCED = "final_performance", "balanced_accuracy"
LIMITED = {"max_specificity": "final_specificity", "max_rules": "macroclassifiers"}  # key: column
SIZE_NAMES = {"macroclassifiers": "rules", "final_specificity": "specificity"}
_LOOSEN = "Raise the limit or the budget, or search other values."


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    algorithm: str
    aim: str
    limits: dict[str, float]  # those of `max_specificity` and `max_rules` that were given
    unit: str  # of `budget` and `spent`: trials_run or cpu_seconds
    budget: float
    spent: float
    runs: int
    tried: int  # settings
    over_limits: int  # those of them that broke a limit in the races
    best: dict[str, Any]  # the winner's changes from the defaults; none if there is no winner
    rejected: dict[str, Any]  # those of a leader of the races that fresh seeds did not bear out
    replaced: int  # leaders that broke a limit on fresh seeds, and gave way to a runner-up
    defaults: dict[str, list[Any]]  # what they replace, which may differ between problems
    bounds: dict[str, str]  # keys at the `lower` or `upper` end of their interval
    estimates: pd.DataFrame  # on fresh seeds: a row for each task, under `defaults` and `tuned`
    gain: dict[str, Any]  # of `measure`: a rise in score, or how many times faster
    ablation: pd.DataFrame  # a row for each change, with the `gain` that it brings to the winner
    course: pd.DataFrame  # the leader after each race. Its figures flatter it

    def __repr__(self) -> str:
        return f"<Tuning: {self.best}>"

    @classmethod
    def of(cls, finding: Finding) -> "Tuning":
        finding = with_later_entries(finding)
        given = {field.name: finding[field.name] for field in fields(cls)}
        for name in ("estimates", "ablation", "course"):
            given[name] = pd.DataFrame(given[name])
        return cls(**given)

    @property
    def measure(self) -> str:
        return measure_of(self.aim)

    @property
    def names(self) -> dict[str, str]:
        """Of the columns that a reader knows by another name."""
        balanced = {SCORE: "validation, balanced", "test_performance": "test, balanced"}
        return SIZE_NAMES | (balanced if self.aim == BALANCED else {})

    @property
    def quoted(self) -> list[str]:
        """The columns of `estimates` that say something."""
        times = dict.fromkeys(["success_rate", "ert", self.aim]) if self.measure != SCORE else {}
        tests = ["auc"] if self._where("measures_disagree") else []
        names = [*times, SCORE, *tests, "test_performance"]
        return [name for name in names if self.estimates[name].notna().any()]

    @property
    def sizes(self) -> list[str]:
        """Those that describe the final population. An earlier release stored none."""
        return [name for name in SIZES if name in self.estimates and self.estimates[name].count()]

    @property
    def changes(self) -> pd.DataFrame:
        """A row for each key that the winner changes, the most valuable first."""
        worth = {
            key: {name: row[name] for name in with_interval("gain")}
            for row in self.ablation.to_dict("records")
            for key in row["change"].split(", ")
        }
        return pd.DataFrame(
            {
                "parameter": key,
                "default": ", ".join(map(value_text, self.defaults[key])),
                "tuned": value_text(self.best[key]),
                "bound": self.bounds.get(key),
                **worth.get(key, {}),
            }
            for key in {**worth, **self.best}
        )

    @property
    def is_in_score(self) -> bool:
        """Whether the gain is a rise in score, and not a factor of speed."""
        return self.gain["measure"] == SCORE

    def breaks_limits(self, settings: str) -> list[dict[Any, Any]]:
        """The rows of `estimates` in which the `defaults`, or the `tuned` settings, break one."""
        return [row for row in self._where("breaks_limits") if row["settings"] == settings]

    def extent(self) -> str:
        spent = cost_text(self.spent, self.unit)
        return f"{quantity(self.tried, 'setting')} tried in {quantity(self.runs, 'run')}, {spent}"

    def gain_text(self, gain: float) -> str:
        if self.is_in_score:
            return f"{gain:+.3f}"
        return "∞" if math.isinf(gain) else f"{gain:,.2f}×"

    def ablation_text(self) -> str:
        measure = "score" if self.is_in_score else "speed (a failure takes its trials)"
        return (
            f"A change's gain is in {measure}, against the winner with only that change undone, on "
            f"{self.ablation['seeds'].iloc[0]} of the fresh seeds. Changes interact, so their "
            "gains need not add up."
        )

    def conclusions(self) -> Iterator[str]:
        if self.limits:
            yield " ".join(self._against_limits())
        if self.best:
            yield from self._gain_of("The winner")
            yield from self._cautions()
        elif self.breaks_limits("tuned"):
            yield f"There is no winner: {self._why_none_kept_the_limit()}"
        elif "chance" in self.estimates and not self._where("final_above_chance"):
            learnt = self._where("tests_above_chance")
            levels = ", ".join(dict.fromkeys(f"{level:.3f}" for level in self.estimates["chance"]))
            result = "There is no winner" if learnt else "Nothing was learnt, so there is no winner"
            yield (
                f"{result}: under neither the defaults nor the search's leader is the final policy "
                f"clearly above chance ({levels})."
            )
        elif self.breaks_limits("defaults"):
            yield f"There is no winner: the leader does not end clearly above chance. {_LOOSEN}"
        elif self.rejected:
            yield (
                "There is no winner: the search's leader did not beat the defaults on fresh seeds. "
                "Keep the defaults, or search on with a larger budget."
            )
            yield from self._gain_of("The leader")
        else:
            within = " within the limit" if self.limits else ""
            yield f"Nothing that was tried beat the defaults{within}."
        if self.rejected:
            changes = " ".join(setting(key, value) for key, value in self.rejected.items())
            yield f"The rows called tuned are those of the leader, with {changes}."
        for cell in self._where("measures_disagree")[-1:]:
            yield f"{cell['task']}, {cell['settings']}: {disagreement(cell)}"

    def _where(self, flag: str) -> list[dict[Any, Any]]:
        """The rows of `estimates` that have this flag. An earlier release stored no flags."""
        return [row for row in self.estimates.to_dict("records") if row.get(flag)]

    def _against_limits(self) -> Iterator[str]:
        yield f"The limit is {limits_text(self.limits)}, for the mean of each task's runs."
        yield self._standing("defaults", "The defaults keep it", "The defaults break it")
        if self.replaced:
            leaders = quantity(self.replaced, "leader")
            yield f"{leaders} broke it on fresh seeds, and gave way to a runner-up."
        if self.best or self.rejected:
            subject = "The winner" if self.best else "The search's leader"
            yield self._standing("tuned", f"{subject} keeps it", f"{subject} breaks it")
        undone = self.ablation.to_dict("records")
        if needed := [row["change"] for row in undone if row["breaks_limits"]]:
            yield f"To undo any one of these changes breaks it: {'; '.join(needed)}."

    def _why_none_kept_the_limit(self) -> str:
        if kept := self.tried - self.over_limits:
            return (
                f"{quantity(kept, 'setting')} kept the limit in the races, but the leader did not "
                "on fresh seeds. Search on with a larger budget."
            )
        return f"no setting kept the limit, of {self.tried:,} tried. {_LOOSEN}"

    def _standing(self, settings: str, keeps: str, breaks: str) -> str:
        faults = [
            f"{SIZE_NAMES[column]} {number_text(row[column], digits=4)} on {row['task']}"
            for row in self.breaks_limits(settings)
            for key, limit in self.limits.items()
            if row[column := LIMITED[key]] > limit
        ]
        return f"{breaks}: {some_of(faults)}." if faults else f"{keeps}."

    def _gain_of(self, subject: str) -> Iterator[str]:
        gain, low = self.gain["gain"], self.gain["gain_low"]
        if self.is_in_score and self.measure != SCORE:
            yield f"{subject} does not converge on every task, so the gain is in final performance."
        interval = f"95% interval {interval_text(self.gain, 'gain', self.gain_text)}"
        unit = "in balanced accuracy" if self.aim == BALANCED else "in score"
        claim = f"{self.gain_text(gain)} {unit if self.is_in_score else 'as fast'}"
        if math.isinf(gain):
            claim = f"at least {self.gain_text(low)} as fast, as the defaults never converged"
            interval = "95% bound"
        yield (
            f"Gain: {claim} ({interval}). {subject} did better on {self.gain['wins']} of "
            f"{self.gain['seeds']} fresh seeds, and worse on {self.gain['losses']}."
        )

    def _cautions(self) -> Iterator[str]:
        low, high = self.gain["gain_low"], self.gain["gain_high"]
        even = 0 if self.is_in_score else 1
        if self.breaks_limits("defaults"):
            if self.gain["gain"] < even:
                yield "The winner is behind the defaults, but they are over the limit."
        elif high < even:  # as an earlier release could store
            yield "The defaults are better: keep them, or search on with a larger budget."
        elif not low > even:
            rare = "" if self.is_in_score else ", which allows for failures too rare to have shown,"
            yield f"The interval{rare} does not rule out a tie. More seeds would narrow it."
        if "test_performance" in self.quoted:
            yield (
                "The gain is on the validation rows, which chose the winner and so flatter it. "
                f"Quote {'the test rows' if self.aim == BALANCED else 'test_performance'}."
            )
        if self.bounds:
            keys = ", ".join(f"{key} ({end})" for key, end in self.bounds.items())
            yield f"On a bound of the search: {keys}. Better values may lie beyond."
        if self.bounds.get("population_size") == "upper" and self.aim == "ert":
            yield "More rules save trials but cost time: aim=ert_seconds weighs that."


def measure_of(aim: str) -> str:
    """The column that holds it. Balanced accuracy stands in for performance, as in `ranked_by`."""
    return SCORE if aim == BALANCED else aim


def cost_text(amount: float, unit: str) -> str:
    return f"{duration(amount)} of CPU time" if unit == "cpu_seconds" else f"{amount:,.0f} trials"


def limits_text(limits: dict[str, float]) -> str:
    return " and ".join(setting(key, limit) for key, limit in limits.items())


def figure_text(name: str, value: float) -> str:
    if math.isinf(value):
        return "∞"
    forms = {"success_rate": ".0%", "ert": ",.0f", "ert_seconds": ".3g", "macroclassifiers": ",.0f"}
    return format(value, forms.get(name, ".3f"))
