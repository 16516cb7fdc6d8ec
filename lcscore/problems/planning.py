"""Value iteration: the exact optimum of a maze, to measure learners against."""

from typing import Any

import numpy as np

from lcscore.interface.spaces import TOP_REWARD

GOAL = -1  # in place of a state, where a move finds food
SETTLED = 1e-12


def expectation(per_move: Any, slip: float) -> Any:
    """Per action, where a slip turns the move 45° to either side."""
    if not slip:
        return per_move
    beside = np.roll(per_move, 1, axis=1) + np.roll(per_move, -1, axis=1)
    return (1 - slip) * per_move + slip / 2 * beside


def optimal_steps(moves: Any, slip: float, max_steps: int) -> Any:
    """The least expected steps from each state, when episodes are cut at `max_steps`."""
    steps = np.zeros(len(moves))
    for _ in range(max_steps):
        shorter = steps
        steps = 1 + expectation(np.where(moves == GOAL, 0, shorter[moves]), slip).min(axis=1)
        if (steps - shorter).max() < SETTLED:
            break
    return steps


def random_steps(moves: Any, max_steps: int) -> Any:
    """A random walk's expected steps from each state. A slip leaves its moves equally likely."""
    steps = np.zeros(len(moves))
    for _ in range(max_steps):
        shorter = steps
        steps = 1 + np.where(moves == GOAL, 0, shorter[moves]).mean(axis=1)
        if (steps - shorter).max() < SETTLED:
            break
    return steps


def optimal_values(moves: Any, slip: float, gamma: float) -> Any:
    """Q*, with a row per state. V* is each row's largest value."""
    values = np.zeros(moves.shape)
    while True:
        previous = values
        payoffs = np.where(moves == GOAL, TOP_REWARD, gamma * previous.max(axis=1)[moves])
        values = expectation(payoffs, slip)
        if (values - previous).max() < SETTLED:
            return values
