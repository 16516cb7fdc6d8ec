"""The columns of a run's result, and its rows before they are split into those columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Column(NamedTuple):
    type: type
    meaning: str
    is_list: bool = False  # of numbers of that type


# A learner or a problem leaves out those that it lacks.
SUMMARY_COLUMNS = {
    "trials_run": Column(int, "learning trials done"),
    "mean_performance": Column(float, "performance over all test trials"),
    "mean_training_performance": Column(float, "performance over all learning trials"),
    "mean_steps": Column(float, "steps per test episode over the whole run"),
    "final_performance": Column(float, "the final greedy policy, checked on every input or start"),
    "final_error": Column(float, "a regression's mean absolute error in that check, in its units"),
    "test_performance": Column(float, "a table's held-out rows, scored once at the end"),
    "test_balanced_accuracy": Column(float, "the mean over the classes, on those test rows"),
    "validation_balanced_accuracy": Column(float, "the same, on the rows of final_performance"),
    "test_unmatched": Column(float, "share of the test rows that no rule matched"),
    "confusion": Column(str, "counts of the test rows as JSON: true class by predicted class"),
    "test_r2": Column(float, "a regression's R² on the test rows"),
    "test_rmse": Column(float, "its root mean squared error there, in the target's units"),
    "test_errors": Column(str, "what held_out() needs of those errors and the baselines', as JSON"),
    "error_profile": Column(str, "the errors behind final_error, by the true value, as JSON"),
    "best_column": Column(str, "the attribute that alone does best on the validation rows"),
    "best_column_accuracy": Column(float, "its accuracy on the test rows"),
    "test_copies": Column(float, "mean size of a test row's group of copies; 1 without groups"),
    "coding": Column(
        str, "what a model needs of a table's training rows, or of a function, as JSON"
    ),
    "converged_at": Column(int, "first recorded trial at which window and check meet the target"),
    "macroclassifiers": Column(int, "distinct rules at the end"),
    "peak_macroclassifiers": Column(int, "most distinct rules after any trial"),
    "final_specificity": Column(float, "mean share of a condition that is specified at the end"),
    "cpu_seconds": Column(float, "CPU time of the trials, without set-up or storage"),
}

CURVE_COLUMNS = {
    "trial": Column(int, "learning trials done"),
    "performance": Column(float, "score / possible_score"),
    "training_performance": Column(float, "the same ratio over the learning trials"),
    "error": Column(float, "total_error / test_trials"),
    "steps": Column(float, "total_steps / test_trials"),
    "training_steps": Column(float, "total_training_steps / test_trials"),
    "macroclassifiers": Column(int, "distinct rules"),
    "microclassifiers": Column(int, "rules, counting copies"),
    "optimal_share": Column(float, "share of the optimal rule set present (Kovacs's %[O])"),
    "test_trials": Column(int, "test trials (as many as learning trials) since the previous row"),
    "score": Column(float, "correct test trials; optimal steps in a maze; return in Gymnasium"),
    "possible_score": Column(int, "test trials; steps taken in a maze"),
    "training_score": Column(float, "score of the learning trials"),
    "possible_training_score": Column(int, "possible_score of the learning trials"),
    "total_error": Column(float, "sum of |first prediction - discounted payoff| / 1000"),
    "total_steps": Column(int, "steps of the test episodes"),
    "total_training_steps": Column(int, "steps of the learning episodes"),
    "optimal_rules": Column(int, "rules of the optimal set that are present"),
    "specificity": Column(float, "mean share of a condition that is specified, counting copies"),
}

POPULATION_COLUMNS = {
    "condition": Column(
        str, "0, 1 or # for each bit; low:high, a category or # per attribute; or an ellipsoid"
    ),
    "bounds": Column(str, "a table's intervals in its own units: low < number ≤ high"),
    "rounded_bounds": Column(str, "the same, for reading: low ≤ number ≤ high"),
    "action": Column(int, "the action; null for a rule that posts an internal message"),
    "message": Column(str, "the message that a rule of holland posts"),
    "numerosity": Column(int, "copies of the rule"),
    "optimal": Column(bool, "whether the rule is in the problem's optimal set"),
    "prediction": Column(float, "expected payoff"),
    "weights": Column(float, "a list: those of a computed prediction", is_list=True),
    "error": Column(float, "mean absolute error of the prediction"),
    "fitness": Column(float, "share of its action sets' accuracy, all copies together"),
    "accuracy": Column(float, "share of the inputs that it matched on which it was right"),
    "vote": Column(float, "what it adds to its class when it matches"),
    "experience": Column(int, "updates so far"),
    "action_set_size": Column(float, "mean size of its action sets, counting copies"),
    "strength": Column(float, "strength, as the mean over its copies"),
    "top_strengths": Column(
        float,
        "a list: those of its strongest copies, as many as can win one auction; 0 pads it",
        is_list=True,
    ),
}


Columns = dict[str, Any]


class RawRows(NamedTuple):
    """numpy takes as long over a few rows as over hundreds, so a sweep splits many runs at once."""

    # Turns the `content` of some runs into their columns, end to end. Runs whose `split` is
    # equal can be split in one call.
    split: Callable[[Sequence[Any]], Columns]
    content: Any
    length: int
    text_bytes: int = 0

    @classmethod
    def of(cls, columns: Columns) -> "RawRows":
        """For rows that are in columns already."""
        text_bytes = sum(column.nbytes for column in columns.values() if column.dtype.kind == "S")
        rows = len(next(iter(columns.values())))
        widths = tuple(column.shape[1:] for column in columns.values())
        return cls(
            _Concatenation(tuple(columns), widths), tuple(columns.values()), rows, text_bytes
        )

    def columns(self) -> Columns:
        return self.split([self.content])


@dataclass(frozen=True)
class Fields:
    """Splits the bytes of arrays of structs."""

    dtype: np.dtype[Any]
    names: tuple[str, ...]

    def __call__(self, contents: Sequence[bytes]) -> Columns:
        records = np.frombuffer(bytearray().join(contents), self.dtype)
        return {name: records[name] for name in self.names}


@dataclass(frozen=True)
class _Concatenation:
    names: tuple[str, ...]
    widths: tuple[tuple[int, ...], ...]  # lists of unequal lengths cannot be joined

    def __call__(self, contents: Sequence[tuple[Any, ...]]) -> Columns:
        return {
            name: (np.ma if np.ma.isMaskedArray(parts[0]) else np).concatenate(parts)
            for name, parts in zip(self.names, zip(*contents, strict=True), strict=True)
        }
