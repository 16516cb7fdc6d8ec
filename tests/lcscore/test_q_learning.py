from random import Random

import numpy as np
import pytest

from lcscore import Agent, InputError, Maze
from lcscore.problems.maze_map import GOAL


@pytest.mark.parametrize("layout", ["woods1", "maze4"])
def test_specific_xcs_is_q_learning_and_both_reach_the_optimum(layout):
    maze, random = Maze.named(layout), Random(0)
    inputs = maze.inputs()
    table = Agent("q_learning", maze.bits, 8)
    xcs = Agent("xcs", maze.bits, 8, p_wildcard=0, ga=False, mam=False)

    def values(agent):
        return np.array([agent.values(observation) for observation in inputs])

    for episode in range(1, 3001):
        state = random.randrange(len(inputs))
        for step in range(50):
            xcs.act(inputs[state], action := table.act(inputs[state]))
            state = maze.moves[state, action]
            for agent in table, xcs:
                agent.learn(1000 * (state == GOAL), done=state == GOAL, cut=step == 49)
            if state == GOAL:
                break
        if episode in (100, 300, 3000):
            np.testing.assert_allclose(values(xcs), values(table), rtol=0, atol=1e-9)
    for agent in table, xcs:
        np.testing.assert_allclose(values(agent), maze.optimal_values(0.71), rtol=0, atol=1e-6)


def test_value_iteration_discounts_by_distance():
    maze = Maze.named("maze5")
    best = maze.optimal_values(0.7).max(axis=1)
    np.testing.assert_allclose(best, 1000 * 0.7 ** (maze.distances - 1))
    with pytest.raises(InputError, match="gamma=1"):
        maze.optimal_values(1.5)


@pytest.mark.parametrize(
    ("exploration", "share_of_best"),
    [("uniform", 0.5), ("epsilon_greedy", 0.85), ("roulette", 0.75)],
)
def test_learning_trials_explore_as_asked(exploration, share_of_best):
    agent = Agent("q_learning", 1, 2, beta=1, exploration=exploration)
    actions = []
    for step in range(5000):
        actions.append(agent.act("0", action=step if step < 2 else None))
        agent.learn(900 if actions[-1] else 300)
    assert np.mean(actions) == pytest.approx(share_of_best, abs=0.025)
