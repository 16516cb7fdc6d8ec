"""Problems of one step, in which an input has a right answer."""

from collections.abc import Callable
from typing import Any

from lcscore.compiler import Random, inline, is_users, kernel
from lcscore.interface import TOP_REWARD, Inputs, Settings, best_value
from lcscore.problems.base import Problem


class Classification(Problem):
    """A subclass implements `draw_input` and `right_action`, and names the cases of a check."""

    multi_step = False
    best_performance = 1.0
    has_cases = True

    shortfall: float  # what the cases so far lack of a certain score of 1

    @classmethod
    def chance(cls, settings: Settings, inputs: Inputs) -> float | None:
        """Unknown for a single action, whose score follows from the prediction."""
        actions = cls.size_of("actions", settings)
        return 1 / actions if actions > 1 else None

    def final_scores(self, check: Callable[[], float]) -> dict[str, Any]:
        """A plugin's classes may be unequal, so its `chance` is measured, unless it states one."""
        owner = next(cls for cls in type(self).__mro__ if "chance" in vars(cls))
        if not is_users(self) or owner is not Classification or len(self.values) == 1:
            return {}
        actions = range(len(self.values))
        return {"chance": max(self.score_of_always(a, Random(0, "chance")) for a in actions)}

    @kernel
    def score_of_always(self, action: int, random: Random) -> float:
        total = 0.0
        for case in range(self.cases()):
            self.show_case(case, random)
            total += self.checked_score(action)
        return total / self.cases()

    @inline
    def draw_input(self, testing: bool, random: Random) -> None:
        raise NotImplementedError("a problem needs `draw_input`")

    @inline
    def right_action(self) -> int:
        """For the present input."""
        if len(self.values) > 1:
            raise NotImplementedError("a problem of several actions needs `right_action`")
        return 0

    @inline
    def score_of(self, action: int) -> float:
        """From 0 to 1. Performance is its mean."""
        if self.is_variant and len(self.values) == 1:
            raise ValueError("a single action is always right, so it needs `score_of`")
        right = self.right_action()
        if self.is_variant and not 0 <= right < len(self.values):
            raise IndexError("right_action gave an action that the problem does not have")
        return 1.0 * (action == right)

    @inline
    def checked_score(self, action: int) -> float:
        score = self.score_of(action)
        if self.is_variant and not 0.0 <= score <= 1.0:
            raise ValueError("score_of must give a number from 0 to 1")
        return score

    @inline
    def payoff_of(self, action: int) -> float:
        """What the learner is given. `score` is that of this action already."""
        return TOP_REWARD * self.score

    @inline
    def cases(self) -> int:
        raise NotImplementedError("a problem needs `cases`")

    @inline
    def show_case(self, case: int, random: Random) -> None:
        raise NotImplementedError("a problem needs `show_case`")

    @inline
    def reset(self, testing: bool, random: Random) -> None:
        self.draw_input(testing, random)

    @inline
    def step(self, action: int, random: Random) -> None:
        self.done, self.score = True, self.checked_score(action)
        self.payoff = self.payoff_of(action)
        if self.gives_labels:
            self.label = self.right_action()

    @kernel
    def next_case(self, random: Random) -> None:
        cases = self.cases()
        if self.case == 0:
            self.expected = self.shortfall = 0.0
        else:
            score = self.score_of_best()
            self.expected += score
            # A single action is never in doubt, so part of a score counts too.
            self.shortfall += 1.0 - score if len(self.values) == 1 else 1.0 * (score < 1.0)
        self.certain = (cases - self.shortfall) / cases
        if self.case < cases and not (self.case and self.certain < self.needed):
            self.show_case(self.case, random)
        else:
            self.expected /= cases
            self.is_checking = False

    @inline
    def score_of_best(self) -> float:
        best, score, ties = best_value(self.values), 0.0, 0
        for action in range(len(self.values)):
            is_best = self.values[action] == best
            score += is_best * self.checked_score(action)
            ties += is_best
        return score / ties
