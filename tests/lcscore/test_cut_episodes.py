"""An episode that is cut short learns from its last step, as Gymnasium's contract says."""

import random

import pytest

import lcscore

GUESS = """\
import lcscore

class Guess(lcscore.Episodes):
    name = "guess"
    bits = 1
    max_steps = 1
    hidden: int

    def reset(self, testing, random):
        self.hidden = random.below(2)

    def observe(self, random):
        self.set_bit(0, self.hidden)

    def step(self, action, random):
        self.score = 1.0 * (action == self.hidden)
        self.payoff = 1000 * self.score
"""


def cut_at_once(learner, **settings):
    """Every step pays 100, and leads to the same input."""
    agent = lcscore.Agent(learner, bits=1, actions=2, **settings)
    for _ in range(3000):
        agent.act("0")
        agent.learn(100, done=False, cut=True, observation="0")
    return agent


@pytest.mark.parametrize("learner", ["xcs", "q_learning"])
def test_the_value_is_that_of_going_on_for_ever(learner):
    assert cut_at_once(learner, gamma=0.5).values("0") == pytest.approx([200, 200], rel=0.01)


@pytest.mark.parametrize("learner", ["zcs", "bucket_brigade", "holland"])
def test_the_last_rules_of_a_bucket_brigade_are_paid_for_the_next_input(learner):
    """Without `observation`, they get the reward alone."""

    def strength(observation):
        agent, draw = lcscore.Agent(learner, bits=2, actions=2, ga=False), random.Random(0)
        for _ in range(20):
            agent.act(draw.choice(["00", "01"]))
            agent.learn(0, done=False, cut=True, observation=observation)
        return agent.rules()["strength"] @ agent.rules()["numerosity"]

    assert strength("11") > strength(None)


@pytest.mark.parametrize("learner", ["xcs", "q_learning"])
def test_a_plugins_episode_that_max_steps_cuts_keeps_its_last_reward(tmp_path, learner):
    (tmp_path / "guess.py").write_text(GUESS)
    with lcscore.using_plugins([]):
        lcscore.load_plugin(tmp_path / "guess.py")
        assert lcscore.run(learner, "guess", {"trials": 500}).summary["final_performance"] == 1
