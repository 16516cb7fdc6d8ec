"""The check of the greedy policy where the problem has no model: play it."""

from typing import Any

from lcscore.native.random import Random

EPISODES = 1000


class EpisodeCheck:
    def __init__(self, problem: Any, seed: int) -> None:
        self.problem, self.seed = problem, seed

    def confirms(self, learner: Any, target: float) -> bool:
        return self.performance(learner) >= target

    def performance(self, learner: Any) -> float:
        problem, random, total = self.problem, Random(self.seed, "check"), 0.0
        for _ in range(EPISODES):
            problem.reset(True, random)
            for _ in range(problem.max_steps):
                problem.observe(random)
                learner.evaluate(random)
                problem.step(learner.best_action(random), random)
                if problem.done or problem.cut:
                    break
            total += problem.score
        return total / EPISODES
