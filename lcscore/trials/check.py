"""The check of the greedy policy. It changes nothing in the learner."""

import math
from typing import Any

from lcscore.native.compiler import kernel
from lcscore.native.random import Random
from lcscore.native.structs import Struct
from lcscore.problems.base import Problem


class PolicyCheck(Struct):
    random: Random
    first_state: int  # every check draws the same cases, so none depends on an earlier one

    def __init__(self, seed: int) -> None:
        self.random = Random(seed, "check")
        self.first_state = self.random.state

    def performance(self, learner: Any, problem: Problem) -> float:
        self.confirms(learner, problem, -math.inf)
        return problem.expected

    @kernel
    def confirms(self, learner: Any, problem: Problem, target: float) -> bool:
        """Gives up as soon as `target` is out of reach."""
        self.random.state = self.first_state
        problem.is_checking, problem.case, problem.needed = True, 0, target
        problem.next_case(self.random)
        while problem.is_checking:
            learner.evaluate(self.random)
            problem.case += 1
            problem.next_case(self.random)
        return problem.certain >= target
