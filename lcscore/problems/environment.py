"""The compiled side of every built-in problem.

A problem is either a function of random bits, called through a pointer, or a finite set of
states in tables. One struct serves both, so a learner is compiled once for all problems.
"""

from collections.abc import Callable

from lcscore.native.compiler import c_function, inline
from lcscore.native.instructions import call
from lcscore.native.random import Normal, Random
from lcscore.native.structs import Array, Struct, zeros
from lcscore.problems.base import TOP_REWARD
from lcscore.rules.conditions import Bits, copy_bits, draw_bits, words_for

FUNCTION, TABLE, MAZE = range(3)
GOAL = -1
MOVES = 8


class Environment(Struct):
    kind: int
    bits: int
    input: Bits
    reward_noise: float
    noise: Normal
    multi_step: bool
    max_steps: int

    # The last step.
    action: int
    payoff: float
    reward: float  # the payoff with its noise
    done: bool  # the episode reached its end
    cut: bool  # the environment stopped it short
    # The episode so far: performance is score / possible_score.
    score: float
    possible_score: int

    # A function: `judge` sets `score` and `payoff` from `input` and `action`.
    judge: int
    relevant_bits: int

    # A table or maze.
    state: int
    observations: Array[Bits]
    learning_starts: Array[int]
    test_starts: Array[int]
    held_out: Array[int]
    classes: Array[int]
    moves: Array[Array[int]]  # the state that each move leads to, or GOAL
    slip: float
    optimal_steps: Array[float]

    def __init__(self, kind: int, bits: int) -> None:
        self.kind, self.bits = kind, bits
        self.input = zeros(words_for(bits))
        self.max_steps = 1

    @inline
    def reset(self, testing: bool, random: Random) -> None:
        if self.kind != FUNCTION:
            starts = self.test_starts if testing else self.learning_starts
            self.state = starts[random.below(len(starts))]
        if self.kind == MAZE:
            self.score, self.possible_score = self.optimal_steps[self.state], 0

    @inline
    def observe(self, random: Random) -> None:
        if self.kind == FUNCTION:
            draw_bits(self.input, self.bits, random)
        else:
            copy_bits(self.input, self.observations[self.state])

    @inline
    def step(self, action: int, random: Random) -> None:
        if self.kind == MAZE:
            self.move(action, random)
        else:
            self.answer(action)
        self.reward = self.payoff
        if self.reward_noise > 0.0:
            self.reward += self.reward_noise * self.noise.draw()

    @inline
    def answer(self, action: int) -> None:
        self.action, self.done, self.possible_score = action, True, 1
        if self.kind == FUNCTION:
            call(self.judge, self)
        else:
            self.expect(self.classes[self.state])

    @inline
    def expect(self, right_action: int) -> None:
        self.score = self.action == right_action
        self.payoff = TOP_REWARD * self.score

    @inline
    def move(self, action: int, random: Random) -> None:
        if self.slip > 0.0 and random.uniform() < self.slip:
            action = (action + 2 * random.below(2) - 1) & (MOVES - 1)
        self.state = self.moves[self.state][action]
        self.done = self.state == GOAL
        self.payoff = TOP_REWARD * self.done
        self.possible_score += 1


def function_environment(
    judge: Callable[[Environment], None], bits: int, relevant_bits: int
) -> Environment:
    environment = Environment(FUNCTION, bits)
    environment.judge = c_function(judge, Environment).address
    environment.relevant_bits = relevant_bits
    return environment
