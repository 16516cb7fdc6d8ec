"""UCS's formulas, each for one rule (Bernadó-Mansilla and Garrell-Guiu, 2003).

Fitness sharing is that of Orriols-Puig and Bernadó-Mansilla (2008).
"""

from lcscore.learners.base import BETA
from lcscore.learners.niches.population import NicheRule
from lcscore.learners.niches.seeding import Seeding
from lcscore.native.compiler import inline
from lcscore.native.formulas import formula
from lcscore.native.maths import power
from lcscore.native.structs import Array
from lcscore.parameters import TINY, adapted, parameter, probability

LEAST_ACCURACY = 1e-10  # its powers are as good as zero, and never subnormal at the usual ones


def _shares(fitness_sharing: bool) -> bool:
    return fitness_sharing


class UCSRule(NicheRule):
    """With its inherited fields, one cache line. Its action is a class."""

    hits: float  # inputs that it matched and was right about
    share: float  # of the correct set's accuracy, during an update


class Formulas(Seeding):
    fitness_sharing: bool = parameter(
        False, "whether the rules of a correct set share fitness, as in XCS"
    )
    beta: float = adapted(BETA, matters=_shares)
    alpha: float = probability(
        0.1, "fall α of a rule's share below accuracy0", low=TINY, span=(0.01, 1), matters=_shares
    )
    accuracy0: float = probability(0.99, "accuracy acc₀ from which a rule is accurate", low=0.01)
    accuracy_power: float = parameter(
        10.0, "exponent of accuracy in fitness (ν elsewhere)", high=1000, span=(1, 30)
    )

    rules: Array[UCSRule]

    @formula(0, 1)
    def accuracy_of(self, rule: UCSRule) -> float:
        """acc = hits / experience."""
        return rule.hits / max(rule.experience, 1.0)

    @formula(least=0)
    def relative_accuracy(self, rule: UCSRule) -> float:
        """For sharing, in the correct set: k = 1 from acc₀ up, and α (acc / acc₀)^ν below."""
        ratio = max(self.accuracy_of(rule), LEAST_ACCURACY) / self.accuracy0
        return 1.0 if ratio >= 1.0 else self.alpha * power(min(ratio, 1.0), self.accuracy_power)

    @formula()
    def new_fitness(self, rule: UCSRule) -> float:
        """F = acc^ν for each copy. Shared, F ← F + β (k′ − F), with k′ its copies' share of k."""
        if self.fitness_sharing:
            return rule.fitness + self.beta * (rule.share - rule.fitness)
        accuracy = max(self.accuracy_of(rule), LEAST_ACCURACY)
        return rule.numerosity * power(accuracy, self.accuracy_power)

    @formula(least=0)
    def new_action_set_size(self, rule: UCSRule, copies: float) -> float:
        """The mean size of the correct sets that it was in."""
        return rule.action_set_size + (copies - rule.action_set_size) / rule.hits

    @formula(least=0)
    def vote_of(self, rule: UCSRule) -> float:
        """For its class: its copies' fitness, and under sharing that times its accuracy."""
        return rule.fitness * self.accuracy_of(rule) if self.fitness_sharing else rule.fitness

    @inline
    def is_accurate(self, rule: UCSRule) -> bool:  # type: ignore[override]
        return self.accuracy_of(rule) > self.accuracy0

    @inline
    def inherit(self, child: UCSRule, mother: UCSRule, father: UCSRule) -> None:  # type: ignore[override]
        super().inherit(child, mother, father)
        child.hits = 0.0
