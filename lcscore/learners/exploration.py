"""How the learners that predict payoffs choose an action."""

from typing import Literal

from lcscore.learners.base import GAMMA, Learner
from lcscore.native.compiler import inline
from lcscore.parameters import HUGE, parameter, probability

OWN_CHOICE = -1


class Explorer(Learner):
    predicts_payoff = True

    gamma: float = GAMMA
    exploration: Literal["uniform", "epsilon_greedy", "roulette"] = parameter(
        "uniform", "how learning trials act"
    )
    exploration_rate: float = probability(
        0.3,
        "chance of a random action under epsilon_greedy",
        matters=lambda exploration: exploration == "epsilon_greedy",
    )
    initial_prediction: float = parameter(10.0, "prediction of a new rule", low=-HUGE)

    imposed_action: int = OWN_CHOICE  # lets a caller replay given experience

    @inline
    def acts_blindly(self) -> bool:
        """Whether `choose_action` will not look at `values`."""
        return self.exploration == "uniform" and not self.testing

    @inline
    def choose_action(self) -> int:
        if self.imposed_action != OWN_CHOICE:
            return self.imposed_action
        return self.best_action(self.random) if self.testing else self.explore()

    @inline
    def explore(self) -> int:
        """The action of a learning step."""
        if self.exploration == "roulette":
            return self.roulette_action()
        if self.exploration == "uniform" or self.random.uniform() < self.exploration_rate:
            return self.random.below(self.actions)
        return self.best_action(self.random)
