import numpy as np
from scipy import stats

from lcscore import Agent


def random_input(random, bits):
    return "".join(random.choices("01", k=bits))


def trained_agent(random, learner, bits, actions, steps, **settings):
    """Taught that the first two bits and the last, as a number, name the action."""
    agent = Agent(learner, bits, actions, seed=random.randrange(1000), **settings)
    for _ in range(steps):
        observation = random_input(random, bits)
        right = int(observation[:2] + observation[-1], 2) % actions
        agent.learn(1000 * (agent.act(observation) == right))
    return agent


def assert_drawn_from(counts, chances):
    """A chi-squared test, with the rare outcomes pooled."""
    counts = np.asarray(counts)
    expected = np.asarray(chances) * counts.sum()
    assert not counts[expected == 0].any()
    rare = expected < 10
    if expected[rare].sum() > 0:
        counts = np.append(counts[~rare], counts[rare].sum())
        expected = np.append(expected[~rare], expected[rare].sum())
    possible = expected > 0
    assert stats.chisquare(counts[possible], expected[possible]).pvalue > 1e-4
