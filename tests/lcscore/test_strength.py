from collections import Counter
from random import Random

import numpy as np
import pytest

import lcscore
from lcscore import Agent, InputError, MessageList
from lcscore.population.columns import population_of
from lcscore.runs.experiment import Experiment
from tests.lcscore import oracle
from tests.lcscore.support import assert_drawn_from, random_input, trained_agent


@pytest.fixture
def rule_file(tmp_path):
    def write(text):
        path = tmp_path / "rules.txt"
        path.write_bytes(text.encode())
        return str(path)

    return write


def strengths(agent):
    return agent.learner.strengths().tolist()


def test_the_worked_example_of_the_message_list():
    rules = ["01##:0000", "00#0:1100", "11##:1000", "##00:0001"]
    system = MessageList(rules, initial_strength=200)
    system.post("0111")
    assert system.messages == ["0111"]
    for expected, messages in [
        ([180, 200, 200, 200], ["0000"]),
        ([220, 180, 200, 180], ["1100", "0001"]),
        ([220, 218, 180, 162], ["1000", "0001"]),
        ([220, 218, 196.2, 145.8], ["0001"]),
    ]:
        system.cycle()
        assert system.strengths == pytest.approx(expected, abs=1e-12)
        assert (system.messages, system.paid_to_environment) == (messages, 20)
    assert system.bids == pytest.approx({3: 16.2})
    system.reward(50)
    assert system.strengths == pytest.approx([220, 218, 196.2, 195.8], abs=1e-12)


@pytest.mark.parametrize("tax", [0, 0.02])
def test_strength_flows_back_along_a_chain_of_messages(tax):
    system = MessageList([f"{i:03b}:{i + 1:03b}" for i in range(4)], bid_tax=tax)
    for _ in range(600):
        system.post("000")
        for _ in range(4):
            system.cycle()
        system.reward(50)
        system.cycle()
    last = 50 / (0.1 + tax)
    expected = [last * (0.1 / (0.1 + tax)) ** links for links in (3, 2, 1, 0)]
    assert system.strengths == pytest.approx(expected, rel=1e-9)


def test_a_full_list_takes_the_highest_bids():
    rules = ["###:001", "1##:010", "11#:011", "111:100"]
    system = MessageList(rules, list_size=2, bidding="specificity")
    system.post("111")
    system.cycle()
    assert system.messages == ["011", "100"]


def test_two_stages_of_rules_solve_the_multiplexer_through_internal_messages(rule_file):
    readers = [
        f"00{address:02b}{'#' * address}{bit}{'#' * (3 - address)}:01{bit}00000"
        for address in range(4)
        for bit in "01"
    ]
    effectors = [f"01{bit}#####:10{bit}00000" for bit in "01"]
    settings = {"rules": rule_file("\n".join(readers + effectors)), "ga": False, "trials": 2000}
    summary = lcscore.run("holland", "multiplexer", settings).summary
    assert summary["mean_performance"] == summary["final_performance"] == 1
    one_cycle = lcscore.run("holland", "multiplexer", settings | {"cycles": 1})
    assert one_cycle.summary["final_performance"] == 0.5


@pytest.mark.parametrize("life_tax", [0, 0.3])
def test_strength_passes_back_along_an_episode_and_settles(rule_file, life_tax):
    rules = rule_file("00:0\n01:1\n1#:0\n")
    agent = Agent("bucket_brigade", 2, 2, rules=rules, bidding="flat", life_tax=life_tax, ga=False)
    expected = np.full(3, 10.0)
    for _ in range(400):
        for step, observation in enumerate(["00", "01", "10"]):
            agent.act(observation)
            agent.learn(1000 * (step == 2), done=step == 2)
            bid, tax = 0.1 * expected[step], 0.01 * expected[step]
            expected *= 1 - life_tax
            expected[step] += (step == 2) - bid - tax
            expected[step - 1] += bid * (step > 0)
    assert strengths(agent) == pytest.approx(expected, rel=1e-9)
    if not life_tax:
        assert strengths(agent) == pytest.approx([(0.1 / 0.11) ** n / 0.11 for n in (2, 1, 0)])


def test_noise_decides_between_close_bids(rule_file):
    settings = {"rules": rule_file("0:0\n#:1"), "ga": False, "bid_tax": 0, "c_bid": 1e-12}
    agent = Agent("bucket_brigade", 1, 2, initial_strength=1e11, **settings)
    actions = []
    for _ in range(10_000):
        actions.append(agent.act("0"))
        agent.learn(0)
    # The bids are 0.1 and 0.025, so they lie one σ of 0.075 apart.
    assert_drawn_from(np.bincount(actions), [0.760250, 0.239750])


@pytest.mark.parametrize(("gap", "replaced"), [(0, 0), (0.25, 25), (1, 100)])
def test_a_generation_replaces_its_gap(gap, replaced):
    settings = {"theta": 1, "generation_gap": gap, "p_wildcard": 1, "mu": 1}
    agent = Agent("bucket_brigade", 8, 2, **settings)
    for _ in range(2):  # the generation comes between these steps
        agent.act("0" * 8)
        agent.learn(0)
    children = [rule for rule in oracle.rules_of(agent) if "#" not in rule.condition]
    # Where no rule is left to match, covering takes one child's place.
    assert sum(rule.numerosity for rule in children) in (replaced, replaced - (gap == 1))


@pytest.mark.parametrize(
    ("trigger", "reward", "wildcards", "runs"),
    [
        ("period", 1000, 1, True),
        ("poor_performance", 1000, 1, False),
        ("poor_performance", 0, 1, True),
        ("no_match", 0, 1, False),
        ("no_match", 0, 0, True),
    ],
)
def test_the_ga_runs_on_its_trigger(trigger, reward, wildcards, runs):
    agent = Agent("bucket_brigade", 30, 2, theta=5, ga_trigger=trigger, p_wildcard=wildcards)
    for _ in range(20):
        agent.act("0" * 30)
        agent.learn(reward)
    assert (agent.learner.parent_roulette.running_sums[-1] > 0) == runs  # summed by a generation


def test_zcs_steps_follow_wilsons_payments():
    random = Random(0)
    agent = Agent("zcs", 4, 3, ga=False, p_wildcard=0.7, cover_threshold=0)
    rules, previous = oracle.rules_of(agent), []
    for _ in range(100):
        observation, reward, done = (
            random_input(random, 4),
            random.choice([0, 1000]),
            random.random() < 0.3,
        )
        action = agent.act(observation)
        agent.learn(reward, done)
        matching = oracle.match(rules, observation)
        acting = [rule for rule in matching if rule.action == action]
        bucket = 0.2 * sum(rule.strength * rule.numerosity for rule in acting)
        for rule in matching:
            rule.strength *= 0.8 if rule.action == action else 0.9
        for group, amount in (acting, 0.2 * reward), (previous, 0.71 * bucket):
            for rule in group:
                rule.strength += amount / sum(member.numerosity for member in group)
        previous = [] if done else acting
    assert agent.rules()["strength"] == pytest.approx([rule.strength for rule in rules], rel=1e-9)


@pytest.mark.parametrize("weakness", [False, True])
def test_zcs_draws_parents_by_strength_and_victims_by_its_inverse(weakness):
    zcs = trained_agent(Random(1), "zcs", 8, 2, 2000).learner
    drawn = Counter(zcs.draw(weakness) for _ in range(40_000))
    strengths = zcs.rules["strength"][:400]
    weights = 1 / strengths if weakness else strengths
    assert_drawn_from([drawn[slot] for slot in range(400)], weights / weights.sum())


def test_a_rule_file_as_people_save_it_reads_as_a_clean_one(rule_file):
    def read(text):
        return lcscore.read_inputs("bucket_brigade", "multiplexer", {"rules": rule_file(text)})

    assert read("\ufeff\r\n ###000 : 0\t\r\n\r\n######:1 \r\n") == read("###000:0\n######:1")


@pytest.mark.parametrize(
    ("learner", "text", "message"),
    [
        ("bucket_brigade", "###000:0\n\n##000:1", r"rules.txt, line 3: .* 5 symbols.* needs 6"),
        ("bucket_brigade", "###000:2", "line 1: '2' must be an action from 0 to 1"),
        ("bucket_brigade", "###000 0", "line 1: .* is no rule"),
        ("bucket_brigade", "\n", "must hold 1 to"),
        ("holland", "00###000:00000000", "line 1: .* must be a message"),
    ],
)
def test_a_bad_rule_is_refused_with_file_and_line(rule_file, learner, text, message):
    with pytest.raises(InputError, match=message):
        lcscore.run(learner, "multiplexer", {"rules": rule_file(text)})


def test_holland_shows_the_check_a_tie_between_actions(rule_file):
    agent = Agent("holland", 2, 2, rules=rule_file("00##:1000\n00##:1010"))
    first, second = agent.values("01")
    assert first == second > 0


@pytest.mark.parametrize("name", ["bucket_brigade", "holland", "zcs"])
def test_copies_of_a_rule_are_counted_once_and_do_not_lengthen_its_hash_chain(name):
    for seed, size in enumerate([2, 9, 60, 2000]):
        settings = {"bits": 3, "population_size": size, "theta": 2, "mu": 0.1}
        experiment = Experiment(name, "multiplexer", settings, seed)
        learner, conditions = experiment.learner, experiment.learner.conditions
        for _ in range(20):
            experiment.advance(5)
            distinct = len(population_of(learner)["condition"])
            chained = 0
            for link in conditions.links[size:].tolist():
                while link:
                    chained, link = chained + 1, int(conditions.links[link % 2**32])
            assert learner.macroclassifiers == chained == distinct
