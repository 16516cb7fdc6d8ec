"""No argument of the documented library crashes or hangs the process."""

import itertools
import math
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from random import Random

import numpy as np
import pytest

import lcscore
from lcscore import LEARNERS, Agent, InputError, Maze, MessageList
from lcscore.interface.spaces import MAX_REWARD, RealVectors
from tests.lcscore.support import random_input

SHORT = {"trials": 5}
ODD_VALUES = [
    *(None, True, -1, 0, 2**63, 10**400, 1e308, math.nan, 1j, Decimal("nan"), Decimal(2)),
    *("", "x", "\0", "~nobody-at-all/x", "x" * 5000, b"010", Path("/"), object(), int),
    *([], [[0, 1, 0]], {}, {1: 2}, range(10**12), itertools.repeat(0)),
    *(np.int64(64), np.int8(2), np.float32(2), np.True_, np.array([1, 0, 1]), np.zeros((3, 3))),
]


def acted(learner="xcs"):
    agent = Agent(learner, 3, 2)
    agent.act("010", 0 if LEARNERS[learner].is_supervised else None)
    return agent


def cycled():
    system = MessageList(["01##:0000"])
    system.post("0111")
    system.cycle()
    return system


CALLS = {
    "learner": lambda x: lcscore.run(x, "multiplexer", SHORT),
    "family": lambda x: lcscore.run("xcs", x, SHORT),
    "settings": lambda x: lcscore.run("q_learning", "multiplexer", x),
    "a number": lambda x: lcscore.run("xcs", "multiplexer", SHORT | {"population_size": x}),
    "a choice": lambda x: lcscore.run("xcs", "multiplexer", SHORT | {"selection": x}),
    "a switch": lambda x: lcscore.run("xcs", "multiplexer", SHORT | {"ga": x}),
    "a path": lambda x: lcscore.run("xcs", "maze", SHORT | {"path": x}),
    "seed": lambda x: lcscore.run("xcs", "multiplexer", SHORT, x),
    "inputs": lambda x: lcscore.run("xcs", "maze", SHORT | {"path": "a"}, 0, x),
    "a map": lambda x: lcscore.run("xcs", "maze", SHORT, 0, {"path": x}),
    "a table": lambda x: lcscore.run("xcs", "table", SHORT, 0, {"path": x}),
    "first rules": lambda x: lcscore.run("holland", "multiplexer", SHORT, 0, {"rules": x}),
    "on_progress": lambda x: lcscore.run("xcs", "multiplexer", SHORT, 0, None, x),
    "an agent's learner": lambda x: Agent(x, 3, 2),
    "bits": lambda x: Agent("q_learning", x, 2).rules(),
    "actions": lambda x: Agent("xcs", 3, x).act("010"),
    "observation": lambda x: Agent("xcs", 3, 2).act(x),
    "numbers": lambda x: Agent("xcs", RealVectors.of_length(3), 2).act(x),
    "action": lambda x: Agent("xcs", 3, 2).act("010", x),
    "values": lambda x: Agent("xcs", 3, 2).best_action(x),
    "reward": lambda x: acted().learn(x),
    "rules": MessageList,
    "a rule": lambda x: MessageList([x]),
    "message": lambda x: cycled().post(x),
    "amount": lambda x: cycled().reward(x),
    "layout": Maze.named,
    "map file": Maze.read,
    "gamma": lambda x: Maze.named("woods1").optimal_values(x),
    "slip": lambda x: Maze.named("woods1").optimal_values(1, x),
}


def test_an_odd_argument_works_or_raises_an_input_error():
    """In a process of its own, which a fault may end. Its last line then names the call."""
    command = [sys.executable, "-m", "tests.lcscore.test_library"]
    root = Path(__file__).parents[2]
    outcome = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=600)
    lines = outcome.stdout.splitlines()
    assert outcome.returncode == 0, (lines[-1:], outcome.stderr)
    assert [line for line in lines if line.startswith("raised")] == []
    assert len(lines) == len(CALLS) * len(ODD_VALUES)


def test_a_numpy_length_is_taken_at_its_value():
    with pytest.raises(InputError, match="64 bits with 2 actions are past its limit"):
        Agent("q_learning", bits=np.int64(64), actions=2)
    assert Agent("xcs", np.int64(64), np.uint8(2)).act(np.ones(64, bool), np.int8(1)) == 1


@pytest.mark.parametrize("reward", [1e308, -1e308, math.inf, math.nan, np.float32("inf"), "1"])
def test_a_reward_out_of_range_is_refused_and_changes_nothing(reward):
    agent, system = acted("zcs"), cycled()
    before = agent.values("010"), system.strengths
    for give in agent.learn, system.reward:
        with pytest.raises(InputError, match="a reward must be a finite number"):
            give(reward)
    assert (agent.values("010"), system.strengths) == before
    agent.learn(0)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_largest_rewards_leave_every_number_finite(learner):
    random, declared = Random(0), {p.name for p in LEARNERS[learner].parameters}
    settings = {name: value for name, value in (("gamma", 1), ("theta", 5)) if name in declared}
    agent = Agent(learner, 4, 3, **settings)
    assert not np.isnan(agent.values("0000")).any()
    for _ in range(3000):
        label = random.randrange(3) if LEARNERS[learner].is_supervised else None
        agent.act(random_input(random, 4), label)
        reward = random.choice([MAX_REWARD, MAX_REWARD, -MAX_REWARD, 5e-324, 0])
        agent.learn(reward, done=random.random() < 0.1)
    for name, values in agent.rules().items():
        assert values.dtype.kind != "f" or np.isfinite(values).all(), name
    assert math.isfinite(max(agent.values("0000")))


@pytest.mark.parametrize("learner", LEARNERS)
def test_neither_the_form_of_an_observation_nor_a_question_changes_what_is_learnt(learner):
    def rules(form, asks=False):
        agent, random = (
            Agent(learner, 70, 2) if learner != "q_learning" else Agent(learner, 9, 2),
            Random(0),
        )
        for _ in range(200):
            bits, other = (random_input(random, agent.shape.inputs.length) for _ in range(2))
            action = agent.act(form(bits), int(bits[-1]) if learner == "ucs" else None)
            if asks:
                agent.values(other)
            agent.learn(1000 * (action == int(bits[-1])))
        return {name: column.tolist() for name, column in agent.rules().items()}

    def numbers(bits):
        return [int(bit) for bit in bits]

    forms = list, numbers, lambda bits: np.array(numbers(bits), float)
    expected = repr(rules(str))
    assert [repr(rules(form)) == expected for form in forms] == [True] * 3
    assert repr(rules(str, asks=True)) == expected


@pytest.mark.parametrize(
    "bits", ["012", "0é", [0, 1, 2], [0, 1, 256], [0, 1, 0.5], b"010", [0, 1], {0: 1, 1: 0, "1": 0}]
)
def test_what_is_not_bits_is_refused_and_the_agent_goes_on(bits):
    agent = Agent("xcs", 3, 2)
    with pytest.raises(InputError, match="the input must be 3 zeros and ones"):
        agent.act(bits)
    assert not len(agent.rules()["condition"])
    assert agent.act("010") in (0, 1)


def test_covering_ends_in_a_population_with_one_place_for_each_action():
    agent, random = Agent("xcs", 20, 256, population_size=256), Random(0)
    for _ in range(20):
        agent.learn(1000 * (agent.act(random_input(random, 20)) == 0))
    assert agent.rules()["numerosity"].sum() == 256


@pytest.mark.parametrize(
    ("learner", "family", "settings", "inputs", "message"),
    [
        ("bucket_brigade", "multiplexer", {"rules": "perfect"}, {}, "lacks the content of `rules`"),
        ("bucket_brigade", "multiplexer", {}, {"rules": "######:7"}, "an action from 0 to 1"),
        ("holland", "multiplexer", {}, {"rules": "#:1"}, "has 1 symbols"),
        ("xcs", "maze", {}, {"path": "...\n.F"}, "equally long"),
        ("xcs", "maze", {}, {"path": "..."}, "no food"),
        ("xcs", "table", {}, {}, "not a stored table"),
    ],
)
def test_inputs_are_checked_as_files_are(learner, family, settings, inputs, message):
    with pytest.raises(InputError, match=message):
        lcscore.run(learner, family, settings, 0, inputs)


def test_a_stored_table_with_an_unknown_class_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("x,class\n" + "0,a\n1,b\n" * 20)
    content = lcscore.read_inputs("xcs", "table", {"path": str(tmp_path / "t.csv")})["path"]
    with pytest.raises(InputError, match="damaged"):
        lcscore.run("xcs", "table", SHORT, 0, {"path": content[:-8] + (99).to_bytes(8, "little")})


if __name__ == "__main__":
    for (name, call), value in itertools.product(CALLS.items(), ODD_VALUES):
        print(case := f"{name}: {ascii(value).splitlines()[0][:40]}", flush=True)
        try:
            call(value)
        except InputError:
            pass
        except Exception as error:
            print(f"raised {type(error).__name__} for {case}")
