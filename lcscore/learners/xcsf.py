"""XCSF (Wilson, 2002): XCS in which a rule computes its prediction from the input.

A rule predicts w·z, for its weights w and the input's features z. All else is XCS's, so only the
differences stand here. Least squares and compaction are as in Butz, Lanzi and Wilson (2008).
"""

from typing import Any, Literal

import numpy as np

from lcscore.compiler import Array, Random, formula, inline, kernel, select
from lcscore.compiler.algebra import (
    add_multiple,
    add_outer_product,
    dot,
    fill,
    multiply,
    padded,
    set_diagonal,
)
from lcscore.errors import InputError
from lcscore.interface import NO_ADVOCATE, TINY, Columns, Inputs, Settings, Shape
from lcscore.interface.parameters import parameter, probability
from lcscore.interface.spaces import Space
from lcscore.learners.base import MAX_POPULATION
from lcscore.learners.xcs import XCS, XCSRule
from lcscore.population.compaction import Compactor
from lcscore.population.rule_files import given_rules, weights_in
from lcscore.population.slots import ActionSet

MOST_BYTES = 2**31  # of a population's weights and covariances
MOST_FOR_RLS = 64  # inputs, in fitted defaults: the cost of least squares grows with their square


def count_features(predictor: str, inputs: int) -> int:
    counts = {"constant": 1, "linear": 1 + inputs, "quadratic": (1 + inputs) * (2 + inputs) // 2}
    return counts[predictor]


class XCSFRule(XCSRule):
    """Its `prediction` is that for the last input on which it was updated."""

    is_blank: bool  # it was made by covering, and has not yet seen a payoff
    spare_word: int  # so that the arrays start at a cache line
    weights: Array[float]
    covariance: Array[Array[float]]  # V, which has no rows under nlms


class XCSF(XCS):
    """XCS whose rules predict a linear or quadratic function of the input."""

    name = "xcsf"
    stored_fields = ("error",)
    reads_numbers = True
    computes_predictions = True

    predictor: Literal["constant", "linear", "quadratic"] = parameter(
        "linear", "the function of the input that a rule predicts", structural=True, builds=True
    )
    weight_update: Literal["rls", "nlms"] = parameter(
        "rls",
        "how weights learn: by recursive least squares, or by normalised least mean squares",
        structural=True,
        builds=True,
    )
    rls_delta: float = parameter(
        1000.0,
        "δ of a new rule's covariance δI; a small one keeps its weights near its parent's",
        TINY,
        1e6,
        matters=lambda weight_update: weight_update == "rls",
    )
    nlms_eta: float = probability(
        0.2, "learning rate η of the weights", matters=lambda weight_update: weight_update == "nlms"
    )
    nearest_copies: int = parameter(
        20,
        "copies in the nearest rules, which match after condense_after or where no rule does",
        high=MAX_POPULATION,
    )
    condense_after: int = parameter(
        None, "trial after which the rules are compacted, and no longer vary", nullable=True
    )
    advantage: float = probability(
        0.0,
        "share of an action's gap to the best that is taken from its reward, to widen the gap",
        matters=lambda multi_step: multi_step,
    )
    beta = 0.1
    epsilon0 = 5.0
    theta = 50.0
    mu = 0.25
    nu = 0.8
    population_size = 800
    accuracy = "power"
    ga_timing = "age"
    selection = "tournament"
    crossover = "uniform"
    mutate_after_crossover = True

    rules: Array[XCSFRule]
    features: Array[float]  # z
    feature_count: int
    unscaled_gain: Array[float]  # u
    compactor: Compactor
    action_gap: float  # of the last action
    # Of all payoffs so far.
    lowest_payoff: float
    highest_payoff: float

    def make_room(
        self, inputs: Space, settings: Settings, capacity: int, drafts: int, by_action: bool = False
    ) -> None:
        super().make_room(inputs, settings, capacity, drafts, by_action)
        self.feature_count = count = count_features(self.predictor, inputs.length)
        width, rows = padded(count), count if self.weight_update == "rls" else 0
        self.allocate(features=width, unscaled_gain=width)
        self.allocate_per_rule(weights=width, covariance=(rows, width))
        self.compactor = Compactor(capacity)

    @inline
    def begin_episode(self) -> None:
        if self.nearest_copies and self.trial == self.condense_after and not self.testing:
            self.compactor.merge(self)
        super().begin_episode()

    # Match.

    @inline
    def match(self) -> None:
        if self.nearest_copies and self.trial > self.condense_after:
            self.compactor.match_nearest(self, self.nearest_copies)
        else:
            super().match()

    @inline
    def evaluate(self, random: Random) -> None:
        """A function needs a value everywhere, so the nearest rules fill the gaps."""
        super().evaluate(random)
        if self.actions == 1 and self.values[0] == NO_ADVOCATE and self.nearest_copies:
            self.compactor.match_nearest(self, self.nearest_copies)
            self.predict()

    # Predict.

    @kernel
    def predict(self) -> None:
        self.compute_features()
        super().predict()

    @inline
    def compute_features(self) -> None:
        """z = 1, then each xᵢ, then each xᵢxⱼ with i ≤ j. x runs from −1 to 1, and a gap is 0."""
        z, inputs = self.features, len(self.input_values)
        z[0] = 1.0
        if self.predictor != "constant":
            for i in range(inputs):
                value = self.input_values[i]
                z[1 + i] = select(value == value, 2.0 * value - 1.0, 0.0)
        if self.predictor == "quadratic":
            position = 1 + inputs
            for i in range(inputs):
                for j in range(i, inputs):
                    z[position] = z[1 + i] * z[1 + j]
                    position += 1

    @formula()
    def prediction_of(self, rule: XCSFRule) -> float:  # type: ignore[override]
        """p = w·z."""
        return dot(self.features, rule.weights)

    @inline
    def next_value(self) -> float:
        """Held to the payoffs so far, or a rule that extrapolates could feed on its own excess."""
        return min(max(self.best_value(), self.lowest_payoff), self.highest_payoff)

    # Act, and learn the advantage (Bellemare et al., 2016). Two actions often differ in value by
    # less than the rules' errors. A wider gap keeps the best action the same, and easier to tell.

    @inline
    def form_action_set(self, action_set: ActionSet, action: int) -> None:
        super().form_action_set(action_set, action)
        if self.advantage:
            if self.step == 0:  # XCS makes no prediction for a random first action
                self.predict()
            self.action_gap = self.best_value() - self.values[action]

    @inline
    def learn(self, reward: float, done: bool) -> None:
        is_lone_step = done and self.step == 0
        super().learn(reward - select(is_lone_step, 0.0, self.advantage * self.action_gap), done)

    # Update.

    @kernel
    def update_action_set(self, action_set: ActionSet, payoff: float) -> None:
        """The weights learn first. XCS then updates the error, from each rule's `prediction`."""
        self.lowest_payoff = min(self.lowest_payoff, payoff)
        self.highest_payoff = max(self.highest_payoff, payoff)
        self.compute_features()
        for rule in self.members(action_set):
            if rule.is_blank:
                rule.weights[0], rule.is_blank = payoff, False
            rule.prediction = self.prediction_of(rule)
            miss = payoff - rule.prediction
            if self.gradient_descent:
                miss *= rule.fitness / self.set_fitness
            self.update_weights(rule, miss)
            if self.update_order == "prediction_first":
                rule.prediction = self.prediction_of(rule)
        super().update_action_set(action_set, payoff)

    @inline
    def update_weights(self, rule: XCSFRule, miss: float) -> None:
        """With e = P − p as the `miss`:

        NLMS   w ← w + η e z / z·z
        RLS    u = Vz;  g = u / (1 + z·u);  w ← w + e g;  V ← V − g uᵀ
        """
        z, u = self.features, self.unscaled_gain
        if self.weight_update == "nlms":
            add_multiple(rule.weights, self.nlms_eta * miss / dot(z, z), z)
            return
        multiply(u, rule.covariance, z)
        scale = 1.0 / max(1.0 + dot(z, u), 1.0)  # rounding may take z·u below zero
        add_multiple(rule.weights, miss * scale, u)
        add_outer_product(rule.covariance, -scale, u)

    @formula()
    def new_prediction(self, rule: XCSFRule, payoff: float) -> float:  # type: ignore[override]
        return rule.prediction

    # Cover and discover.

    @inline
    def initialise(self, rule: XCSFRule) -> None:  # type: ignore[override]
        """A covering rule predicts p_I until its first update, which starts it at the payoff."""
        super().initialise(rule)
        fill(rule.weights, 0.0)
        rule.weights[0], rule.is_blank = self.initial_prediction, True
        set_diagonal(rule.covariance, self.rls_delta)

    @inline
    def inherit(self, child: XCSFRule, mother: XCSFRule, father: XCSFRule) -> None:  # type: ignore[override]
        """A child keeps its mother's weights, but not her certainty of them."""
        super().inherit(child, mother, father)
        set_diagonal(child.covariance, self.rls_delta)

    # Before and after a run.

    @classmethod
    def check(cls, shape: Shape, settings: Settings, inputs: Inputs) -> None:
        super().check(shape, settings, inputs)
        predictor, size = settings["predictor"], settings["population_size"]
        count = count_features(predictor, shape.inputs.length)
        is_rls = settings["weight_update"] == "rls"
        needed = 8 * size * padded(count) * (1 + is_rls * count)
        if needed > MOST_BYTES:
            raise InputError(
                f"with predictor={predictor} a rule has {count:,} weights, and population_size="
                f"{size} would take {needed / 2**30:,.1f} GiB, past the limit of {MOST_BYTES >> 30}"
                f" GiB. Choose a simpler predictor{', weight_update=nlms' * is_rls} or fewer rules"
            )
        for rule in given_rules(inputs, shape)[:1]:
            _check_count(len(weights_in(rule)) or count, predictor, shape.inputs.length)

    def rule_columns(self) -> tuple[np.ndarray, Columns]:
        slots, columns = super().rule_columns()
        weights = np.asarray(self.rules)["weights"][slots, : self.feature_count]
        return slots, columns | {"weights": weights}

    def fields_from(self, columns: dict[str, Any]) -> dict[str, Any]:
        """A rule of XCS starts with its prediction as the constant term."""
        weights = weights_in(columns)
        if not weights and "prediction" in columns:
            weights = [columns["prediction"]] + [0.0] * (self.feature_count - 1)
        if not weights:
            return columns
        return columns | {"weights": self.padded_weights(np.array([weights]))[0], "is_blank": False}

    def padded_weights(self, weights: np.ndarray) -> np.ndarray:
        """For rules that were stored, a row each."""
        _check_count(weights.shape[1], self.predictor, self.conditions.attributes)
        return np.pad(weights, [(0, 0), (0, len(self.features) - self.feature_count)])


def _check_count(weights: int, predictor: str, inputs: int) -> None:
    if weights != (count := count_features(predictor, inputs)):
        raise InputError(
            f"the given rules have {weights} weights, but predictor={predictor} needs {count} here"
        )
