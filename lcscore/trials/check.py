"""The check of the greedy policy. It changes nothing in the learner."""

from typing import Any

from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import larger
from lcscore.native.random import Random
from lcscore.native.structs import Array, Struct, zeros
from lcscore.problems.environment import FUNCTION, GOAL, MAZE, MOVES, Environment
from lcscore.rules.conditions import copy_bits

CHECKED_BITS = 12
CHECKED_CASES = 2**CHECKED_BITS
NO_TARGET = -1.0


class PolicyCheck(Struct):
    problem: Environment
    random: Random
    first_state: int  # every check draws the same cases, so none depends on an earlier one
    # Tied actions count for their share of `expected`, and for `certain` only if all are right:
    # a policy that tosses a coin on some input has not learnt it.
    expected: float
    certain: float
    policy: Array[Array[float]]  # in a maze, the chance of each move
    steps: Array[Array[float]]  # in a maze, two generations of the expected steps

    def __init__(self, problem: Environment, seed: int) -> None:
        self.problem, self.random = problem, Random(seed, "check")
        self.first_state = self.random.state
        if problem.kind == MAZE:
            self.policy = zeros(len(problem.moves), MOVES)
            self.steps = zeros(2, len(problem.moves))

    @inline
    def confirms(self, learner: Any, target: float) -> bool:
        self.run(learner, target, False)
        return self.certain >= target

    def performance(self, learner: Any, held_out: bool = False) -> float:
        self.run(learner, NO_TARGET, held_out)
        return self.expected

    @kernel
    def run(self, learner: Any, target: float, held_out: bool) -> None:
        """Gives up as soon as `target` is out of reach."""
        problem = self.problem
        self.random.state = self.first_state
        if problem.kind == MAZE:
            self.read_policy(learner)
            self.expected = self.certain = self.maze_performance()
            return
        rows = problem.held_out if held_out else problem.test_starts
        if problem.kind == FUNCTION:
            every_case = problem.bits <= CHECKED_BITS
            cases = 1 << min(problem.bits, CHECKED_BITS)
        else:
            every_case, cases = True, len(rows)
        expected, doubtful = 0.0, 0
        for case in range(cases):
            if problem.kind == FUNCTION and every_case:
                problem.input[0] = case
            else:
                problem.state = rows[case] if every_case else 0
                problem.observe(self.random)
            score = self.score_of_best(learner)
            expected += score
            doubtful += score < 1.0
            if (cases - doubtful) / cases < target:
                break
        self.expected, self.certain = expected / cases, (cases - doubtful) / cases

    @inline
    def score_of_best(self, learner: Any) -> float:
        learner.evaluate(self.random)
        best, score, ties = learner.best_value(), 0.0, 0
        for action in range(learner.actions):
            self.problem.answer(action)
            is_best = learner.values[action] == best
            score += is_best * self.problem.score
            ties += is_best
        return score / ties

    @inline
    def read_policy(self, learner: Any) -> None:
        problem = self.problem
        for state in range(len(problem.moves)):
            copy_bits(problem.input, problem.observations[state])
            learner.evaluate(self.random)
            best, ties, chances = learner.best_value(), 0, self.policy[state]
            for action in range(MOVES):
                ties += learner.values[action] == best
                chances[action] = 0.0
            for action in range(MOVES):
                if learner.values[action] == best:
                    chances[action] += (1.0 - problem.slip) / ties
                    chances[(action + 1) % MOVES] += 0.5 * problem.slip / ties
                    chances[(action - 1) % MOVES] += 0.5 * problem.slip / ties

    @kernel
    def maze_performance(self) -> float:
        """Optimal over expected steps from all cells: exact, where sampled episodes are not."""
        problem, states = self.problem, len(self.problem.moves)
        for state in range(states):
            self.steps[0][state] = 0.0
        total = 0.0
        for horizon in range(problem.max_steps):
            shorter, longer = self.steps[horizon & 1], self.steps[~horizon & 1]
            total = growth = 0.0
            for state in range(states):
                steps = 1.0
                for move in range(MOVES):
                    if problem.moves[state][move] != GOAL:
                        steps += self.policy[state][move] * shorter[problem.moves[state][move]]
                longer[state] = steps
                total += steps
                growth = larger(growth, steps - shorter[state])
            if growth < 1e-12:
                break
        optimal = 0.0
        for state in range(states):
            optimal += problem.optimal_steps[state]
        return optimal / total
