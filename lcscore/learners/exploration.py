"""How the learners that predict payoffs choose an action."""

from lcscore.learners.base import Learner
from lcscore.native.compiler import inline
from lcscore.parameters import HUGE, Parameter, choice, probability
from lcscore.problems.base import Shape

UNIFORM, EPSILON_GREEDY, ROULETTE = range(3)
OWN_CHOICE = -1

PARAMETERS = (
    choice("exploration", ("uniform", "epsilon_greedy", "roulette"), "how learning trials act"),
    probability(
        "exploration_rate",
        0.3,
        "chance of a random action under epsilon_greedy",
        matters=lambda exploration: exploration == "epsilon_greedy",
    ),
    Parameter("initial_prediction", float, 10.0, "prediction of a new rule", low=-HUGE),
)


class Explorer(Learner):
    exploration: int
    exploration_rate: float
    initial_prediction: float
    imposed_action: int  # lets a caller replay given experience

    def __init__(self, shape: Shape, seed: int) -> None:
        super().__init__(shape, seed)
        self.imposed_action = OWN_CHOICE

    @inline
    def acts_blindly(self) -> bool:
        """Whether `choose_action` will not look at `values`."""
        return self.exploration == UNIFORM and not self.testing

    @inline
    def choose_action(self) -> int:
        if self.imposed_action != OWN_CHOICE:
            return self.imposed_action
        if not self.testing:
            if self.exploration == ROULETTE:
                return self.roulette_action()
            if self.exploration == UNIFORM or self.random.uniform() < self.exploration_rate:
                return self.random.below(self.actions)
        return self.best_action(self.random)
