"""XCS's formulas, each for one rule (Wilson, 1995; Butz and Wilson, 2001)."""

from typing import Literal

from lcscore.learners.base import BETA
from lcscore.learners.exploration import Explorer
from lcscore.learners.niches.population import NicheRule
from lcscore.learners.niches.seeding import Seeding
from lcscore.native.compiler import inline
from lcscore.native.formulas import formula
from lcscore.native.maths import exp, power
from lcscore.native.structs import Array
from lcscore.parameters import TINY, parameter, probability

# Added to what would otherwise decay towards zero for ever, turn subnormal and slow the CPU.
NEGLIGIBLE = 1e-100


class XCSRule(NicheRule):
    """A rule of XCS. With the inherited ones, its eight numbers fill one cache line."""

    prediction: float
    error: float


class Formulas(Seeding, Explorer):
    beta: float = BETA
    epsilon0: float = parameter(
        10.0, "error ε₀ up to which a rule is fully accurate", low=TINY, span=(1, 200)
    )
    alpha: float = probability(0.1, "fall α of accuracy beyond epsilon0", low=TINY, span=(0.01, 1))
    accuracy: Literal["exponential", "power"] = parameter(
        "exponential", "accuracy beyond ε₀: 0.1 α^((ε−ε₀)/ε₀), or α (ε/ε₀)^−accuracy_power"
    )
    accuracy_power: float = parameter(
        5.0,
        "exponent of power accuracy (ν elsewhere)",
        high=1000,
        matters=lambda accuracy: accuracy == "power",
    )
    mam: bool = parameter(True, "whether young rules learn at rate 1/experience, if above beta")
    fitness_weighting: bool = parameter(True, "whether fitness weights the rules' predictions")
    gradient_descent: bool = parameter(False, "scale a prediction's step by its share of fitness")

    rules: Array[XCSRule]
    log_alpha: float
    # Of the action set that is being updated.
    set_fitness: float  # under gradient_descent only
    lowest_error: float

    @formula()
    def prediction_of(self, rule: XCSRule) -> float:
        """The payoff that the rule expects for the present input."""
        return rule.prediction

    @formula(least=0)
    def weight_of(self, rule: XCSRule) -> float:
        """In the mean that predicts its action's payoff (GENERATE PREDICTION ARRAY)."""
        return rule.fitness if self.fitness_weighting else rule.numerosity

    @formula(0, 1)
    def learning_rate(self, rule: XCSRule) -> float:
        """A young rule averages all that it has seen, and an older one forgets at rate β."""
        return max(self.beta, 1.0 / rule.experience) if self.mam else self.beta

    @formula()
    def new_prediction(self, rule: XCSRule, payoff: float) -> float:
        """p ← p + β (P − p) (UPDATE SET). The gradient is Butz, Goldberg and Lanzi's (2005)."""
        miss = payoff - rule.prediction
        if self.gradient_descent:
            miss *= rule.fitness / self.set_fitness
        return rule.prediction + self.learning_rate(rule) * miss

    @formula(least=0)
    def new_error(self, rule: XCSRule, payoff: float) -> float:
        """ε ← ε + β (|P − p| − ε) (UPDATE SET)."""
        miss = payoff - rule.prediction
        distance = max(miss, NEGLIGIBLE - miss)  # |P − p|, but never quite zero
        return rule.error + self.learning_rate(rule) * (distance - rule.error)

    @formula(least=0)
    def new_action_set_size(self, rule: XCSRule, copies: float) -> float:
        """as ← as + β (|A| − as) (UPDATE SET)."""
        return rule.action_set_size + self.learning_rate(rule) * (copies - rule.action_set_size)

    @formula(least=0)
    def accuracy_of(self, rule: XCSRule) -> float:
        """κ = 1 up to ε₀. Beyond, 0.1 α^((ε − ε₀)/ε₀) (Wilson), or α (ε/ε₀)^−ν (UPDATE FITNESS).

        Only ratios within an action set count. So where no rule is accurate, κ is given relative
        to the best rule's, which keeps it from underflowing.
        """
        if rule.error <= self.epsilon0:
            return 1.0
        if self.lowest_error > self.epsilon0:
            start, height = self.lowest_error, 1.0
        else:
            start, height = self.epsilon0, self.alpha if self.accuracy == "power" else 0.1
        if self.accuracy == "power":
            return height * power(start / rule.error, self.accuracy_power)
        return height * exp(self.log_alpha / self.epsilon0 * (rule.error - start))

    @formula()
    def new_fitness(self, rule: XCSRule, share: float) -> float:
        """F ← F + β (κ′ − F), with κ′ its copies' share of the set's accuracy (UPDATE FITNESS)."""
        return rule.fitness + self.beta * (share - rule.fitness)

    @inline
    def is_accurate(self, rule: XCSRule) -> bool:  # type: ignore[override]
        return rule.error < self.epsilon0

    @inline
    def initialise(self, rule: XCSRule) -> None:  # type: ignore[override]
        super().initialise(rule)
        rule.prediction = self.initial_prediction

    @inline
    def inherit(self, child: XCSRule, mother: XCSRule, father: XCSRule) -> None:  # type: ignore[override]
        super().inherit(child, mother, father)
        child.prediction = 0.5 * (mother.prediction + father.prediction)
        child.error = 0.5 * (mother.error + father.error)
