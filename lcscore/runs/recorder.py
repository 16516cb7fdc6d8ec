"""Counts what happens in the trials, and keeps the curve."""

import math
from typing import Any

from lcscore.compiler import Array, Random, Struct, inline, kernel
from lcscore.interface import CURVE_COLUMNS, TOP_REWARD, Settings
from lcscore.runs.parameters import curve_rows


class Tally(Struct):
    """Totals since the run began."""

    score: float
    possible_score: int
    steps: int
    error: float

    @inline
    def copy_from(self, other: "Tally") -> None:
        self.score, self.possible_score = other.score, other.possible_score
        self.steps, self.error = other.steps, other.error


# A struct with a field for each column of the curve.
_fields = {name: column.type for name, column in CURVE_COLUMNS.items()}
Row: Any = type("Row", (Struct,), {"__annotations__": _fields, "__module__": __name__})


class Recorder(Struct):
    # Tests draw from a stream of their own, so that they cannot disturb learning.
    learning_random: Random
    test_random: Random
    learning: Tally
    test: Tally
    trial: int
    trials: int
    peak: int
    only_trains: bool  # with no test trials, and so no curve

    rows: Array[Row]
    row_count: int
    record_every: int
    next_row: int
    learning_at_row: Tally
    test_at_row: Tally
    optimal_set_size: int

    # Each row's window starts `window` trials before it, whether or not a row lies there.
    window: int
    window_starts: Array[Tally]
    windows_opened: int
    next_window_start: int
    target: float
    converged_at: int
    stop_at_convergence: bool
    finished: bool

    def __init__(self, settings: Settings, seed: int, optimal_set_size: int) -> None:
        self.learning_random, self.test_random = Random(seed, "learning"), Random(seed, "test")
        self.learning, self.test = Tally(), Tally()
        self.learning_at_row, self.test_at_row = Tally(), Tally()
        self.trials, self.record_every = settings["trials"], settings["record_every"]
        self.allocate(rows=curve_rows(settings), window_starts=curve_rows(settings))
        self.next_row = min(self.record_every, self.trials)
        self.optimal_set_size = optimal_set_size
        self.window = settings["window"]
        self.windows_opened = self.window // self.record_every  # these begin at or before zero
        first_end = min((self.windows_opened + 1) * self.record_every, self.trials)
        self.next_window_start = first_end - self.window
        self.target = math.inf if settings["target"] is None else settings["target"]
        self.stop_at_convergence = settings["stop_at_convergence"]

    @inline
    def trial_of_row(self, row: int) -> int:
        return min((row + 1) * self.record_every, self.trials)

    @kernel
    def open_window(self) -> None:
        self.window_starts[self.windows_opened].copy_from(self.test)
        self.windows_opened += 1
        self.next_window_start = self.trial_of_row(self.windows_opened) - self.window

    @kernel
    def add_row(self, learner: Any) -> None:
        row, test, learning = self.rows[self.row_count], self.test, self.learning
        row.trial = self.trial
        row.test_trials = self.trial - self.row_count * self.record_every
        row.score = test.score - self.test_at_row.score
        row.possible_score = test.possible_score - self.test_at_row.possible_score
        row.total_steps = test.steps - self.test_at_row.steps
        row.total_error = (test.error - self.test_at_row.error) / TOP_REWARD
        row.training_score = learning.score - self.learning_at_row.score
        row.possible_training_score = learning.possible_score - self.learning_at_row.possible_score
        row.total_training_steps = learning.steps - self.learning_at_row.steps
        row.macroclassifiers = learner.macroclassifiers
        row.microclassifiers = learner.microclassifiers
        row.specificity = learner.mean_specificity()
        if self.optimal_set_size:
            row.optimal_rules = learner.conditions.count_optimal()
            row.optimal_share = row.optimal_rules / self.optimal_set_size

        row.performance = row.score / row.possible_score
        row.training_performance = row.training_score / row.possible_training_score
        row.error = row.total_error / row.test_trials
        row.steps = row.total_steps / row.test_trials
        row.training_steps = row.total_training_steps / row.test_trials

        self.test_at_row.copy_from(test)
        self.learning_at_row.copy_from(learning)
        self.row_count += 1
        self.next_row = self.trial_of_row(self.row_count)
        self.finished = self.trial == self.trials

    @inline
    def window_meets_target(self) -> bool:
        if self.converged_at or self.trial < self.window:
            return False
        start = self.window_starts[self.row_count - 1]
        possible_score = self.test.possible_score - start.possible_score
        return (self.test.score - start.score) / possible_score >= self.target

    @inline
    def converge(self) -> None:
        self.converged_at = self.trial
        self.finished = self.finished or self.stop_at_convergence
