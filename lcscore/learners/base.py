"""What every learner is: its kernels, and its entry in the catalog."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lcscore.native.compiler import inline
from lcscore.native.instructions import larger, select
from lcscore.native.random import Random
from lcscore.native.structs import Array, Struct, zeros
from lcscore.parameters import TINY, Inputs, Parameter, Settings, probability
from lcscore.problems.base import Shape
from lcscore.rules.conditions import Bits, words_for
from lcscore.rules.table import RuleTable

NO_ADVOCATE = -math.inf
MAX_POPULATION = 1_000_000

# Parameters that mean the same to several learners. Each learner sets its own defaults.
BETA = probability("beta", 0.2, "learning rate β", low=TINY)
GAMMA = probability(
    "gamma", 0.71, "discount γ in multi-step problems", matters=lambda multi_step: multi_step
)
MU = probability("mu", 0.1, "mutation probability μ per site")
NU = probability(
    "nu",
    0.2,
    "crossover probability ν (χ in most XCS libraries)",
    too_high="Here nu is the crossover probability; the accuracy exponent is accuracy_power,"
    " which applies under algorithm=xcs_butz_wilson or accuracy=power",
)
P_WILDCARD = probability("p_wildcard", 0.33, "chance of # at each position of a new rule")
GA = Parameter("ga", bool, True, "whether the genetic algorithm runs")
POPULATION_SIZE = Parameter(
    "population_size", int, 400, "most rules N, counting copies", 2, MAX_POPULATION, structural=True
)


class Learner(Struct):
    """A learner reads `input`, and implements these kernels:

    start()              once, before anything else
    begin_episode()      `testing` says which kind
    act() -> int         choose an action for `input`
    learn(reward, done)  the outcome of that action
    evaluate(random)     fill `values` for `input`, changing nothing else
    """

    rules: RuleTable
    random: Random
    actions: int
    input: Bits
    values: Array[float]  # per action; the greedy policy takes the highest
    testing: bool
    learns_in_tests: bool  # in multi-step problems only
    gamma: float
    macroclassifiers: int
    microclassifiers: int

    def __init__(self, shape: Shape, seed: int) -> None:
        self.random = Random(seed, "learner")
        self.actions = shape.actions
        self.input = zeros(words_for(shape.bits))
        self.values = zeros(shape.actions)

    def configure(self, parameters: tuple[Parameter, ...], settings: Settings) -> None:
        """Copy each setting into the field of its name."""
        for parameter in parameters:
            value = settings[parameter.name]
            if parameter.name in self._fields and not parameter.file and value is not None:
                choices = parameter.choices
                setattr(self, parameter.name, choices.index(value) if choices else value)

    def rule_columns(self) -> tuple[Any, dict[str, Any]]:
        """The slots of the distinct rules, and their columns."""
        raise NotImplementedError

    @inline
    def best_value(self) -> float:
        best = NO_ADVOCATE
        for action in range(self.actions):
            best = larger(best, self.values[action])
        return best

    @inline
    def best_action(self, random: Random) -> int:
        """Ties break at random."""
        best, chosen, ties = self.best_value(), 0, 0
        for action in range(self.actions):
            is_best = self.values[action] == best
            chosen = select(is_best, action, chosen)
            ties += is_best
        if ties > 1:
            skip, chosen = random.below(ties), 0
            while self.values[chosen] != best or skip > 0:
                skip -= self.values[chosen] == best
                chosen += 1
        return chosen

    @inline
    def roulette_action(self) -> int:
        """In proportion to the positive values; if there is none, the best action."""
        total = 0.0
        for action in range(self.actions):
            total += larger(self.values[action], 0.0)
        point = self.random.uniform() * total
        for action in range(self.actions):
            point -= larger(self.values[action], 0.0)
            if point < 0.0:
                return action
        return self.best_action(self.random)


@dataclass(frozen=True)
class LearnerKind:
    summary: str
    struct: Callable[[Shape, Settings, Inputs, int], Any]  # a `Learner`
    parameters: tuple[Parameter, ...]
    version: int  # raise it whenever results change
    check: Callable[[Shape, Settings, Inputs], object] = lambda shape, settings, inputs: None
    read_inputs: Callable[[Shape, Settings], Inputs] = lambda shape, settings: {}
    predicts_payoff: bool = False  # whether `values` are payoffs, and so have an error
    generalises_inputs: bool = True  # whether its rules can be compared with an optimal set
