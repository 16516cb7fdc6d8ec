from fractions import Fraction
from random import Random

import numpy as np
import pytest

import lcscore
from lcscore import FAMILIES, InputError, Maze
from lcscore.compiler.random import Random as Stream
from lcscore.runs.experiment import Experiment
from tests.lcscore.support import assert_drawn_from, random_input


def problem_of(family, **settings):
    return Experiment("xcs", family, settings, 0).problem


def payoff(problem, observation, action):
    problem.input[:] = problem.space.read(observation)
    problem.take_action(action, Stream(0, "test"))
    return problem.payoff


def multiplexer(text):
    k = len(text).bit_length() - 1
    return int(text[k + int(text[:k], 2)])


@pytest.mark.parametrize(
    ("family", "settings", "answer"),
    [
        *(("multiplexer", {"bits": bits}, multiplexer) for bits in (3, 6, 11, 20, 37, 70, 135)),
        ("multiplexer", {"bits": 6, "variant": "mirrored"}, lambda x: int(x[3 - int(x[4:], 2)])),
        ("parity", {"bits": 70, "relevant_bits": 66}, lambda x: x[:66].count("1") % 2),
        ("majority", {"bits": 6}, lambda x: x.count("1") > 3),
        ("count_ones", {"bits": 11, "relevant_bits": 5}, lambda x: x[:5].count("1") > 2),
        ("carry", {"bits": 8}, lambda x: int(x[:4], 2) + int(x[4:], 2) > 15),
        ("carry", {"bits": 130}, lambda x: int(x[:65], 2) + int(x[65:], 2) >= 2**65),
    ],
)
def test_a_boolean_problem_pays_for_its_definition(family, settings, answer):
    problem, random = problem_of(family, **settings), Random(0)
    for _ in range(200):
        observation, action = random_input(random, settings["bits"]), random.randrange(2)
        assert payoff(problem, observation, action) == 1000 * (action == answer(observation))


def test_the_layered_multiplexer_pays_by_address_and_bit():
    problem = problem_of("multiplexer", variant="layered")
    cases = ("000111", 1), ("000111", 0), ("100010", 1), ("110001", 0), ("110001", 1)
    assert [payoff(problem, *case) for case in cases] == [0, 300, 800, 700, 1000]


@pytest.mark.parametrize(
    ("family", "settings", "size"),
    [
        ("multiplexer", {"bits": 6, "variant": "plain"}, 16),
        ("multiplexer", {"bits": 6, "variant": "mirrored"}, 16),
        ("multiplexer", {"bits": 11, "variant": "plain"}, 32),
        ("parity", {"bits": 6, "relevant_bits": 3}, 16),
    ],
)
def test_optimal_rules_are_accurate_and_xcs_finds_them_all(family, settings, size):
    problem, random = problem_of(family, **settings), Random(0)
    rules = FAMILIES[family].optimal_rules(settings)
    assert len(set(rules)) == size
    for condition, action in (rule.split(":") for rule in rules):
        inputs = [
            "".join(random.choice("01") if c == "#" else c for c in condition) for _ in range(20)
        ]
        assert len({payoff(problem, x, int(action)) for x in inputs}) == 1
    result = lcscore.run("xcs", family, settings | {"population_size": 800, "trials": 30_000})
    assert result.curve["optimal_share"][0] < result.curve["optimal_share"][-1] == 1
    assert result.population["optimal"].sum() == size


def test_reward_noise_is_normal():
    problem, stream, noise = problem_of("multiplexer", reward_noise=50), Stream(0, "test"), []
    for _ in range(20_000):
        problem.take_action(0, stream)
        noise.append(problem.reward - problem.payoff)
    counts = np.histogram(noise, [-1e9, -100, -50, 0, 50, 100, 1e9])[0]
    assert_drawn_from(counts, [0.02275, 0.135905, 0.341345, 0.341345, 0.135905, 0.02275])


@pytest.mark.parametrize(
    ("layout", "bits", "optimum"),
    [
        ("woods1", 16, "27/16"),
        ("woods2", 24, "27/16"),
        ("maze4", 16, "91/26"),
        ("maze5", 16, "166/36"),
        ("maze6", 16, "187/36"),
        ("woods14", 16, "171/18"),
    ],
)
def test_a_maze_has_its_published_optimum(layout, bits, optimum):
    problem = problem_of("maze", layout=layout)
    assert problem.bits == bits
    assert problem.optimal_steps.mean() == pytest.approx(float(Fraction(optimum)), rel=1e-12)


def test_sensors_run_clockwise_from_north_and_wrap_around():
    maze = Maze.named("woods1")
    assert maze.inputs()[maze.cells.index((2, 3))] == "00" * 5 + "10" + "11" + "00"
    assert maze.inputs()[maze.cells.index((0, 0))] == "10" + "10" + "00" * 6


def test_slips_turn_either_way_and_performance_allows_for_them():
    problem, stream, reached = problem_of("maze", layout="woods1", slip=0.3), Stream(0, "t"), []
    for _ in range(10_000):
        problem.state = 4
        problem.take_action(0, stream)
        reached.append(problem.state)
    counts = [reached.count(problem.moves[4, move]) for move in (7, 0, 1)]
    assert_drawn_from(counts, [0.15, 0.7, 0.15])
    settings = {"layout": "woods1", "slip": 0.3, "beta": 0.01, "trials": 30_000}
    result = lcscore.run("q_learning", "maze", settings)
    assert 0.99 < result.summary["final_performance"] <= 1 + 1e-12
    assert result.curve["performance"][-200:].mean() == pytest.approx(1, abs=0.03)


def read_maze(tmp_path, text, **settings):
    (tmp_path / "map.txt").write_bytes(text.encode())
    return lcscore.read_inputs("xcs", "maze", {"path": str(tmp_path / "map.txt"), **settings})


def test_a_map_as_people_save_it_runs_as_a_clean_one_without_its_file(tmp_path):
    inputs = read_maze(tmp_path, "\ufeff\r\n.....\r\n.....  \r\n\r\no o f . .\r\nooo..\r\nOOO..")
    own = lcscore.run("xcs", "maze", {"path": "gone.txt", "trials": 100}, 1, inputs)
    built_in = lcscore.run("xcs", "maze", {"layout": "woods1", "trials": 100}, 1)
    assert own.summary["mean_steps"] == built_in.summary["mean_steps"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("OOOO\n\nO.F\nOOOO", "map.txt, line 3: the row has 3 cells"),
        ("OOOOO\nO.OFO\nOOOOO", "map.txt, line 2: no food .* from cell 2"),
        ("...\n...", "line 1: no food"),
        ("OOO\n0.F", "line 2: '0' is no map symbol"),
        ("", "no empty cell"),
        (("." * 200 + "\n") * 200, "past the limit"),
        ("OF" + "." * 40, "max_steps must be at least 80"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_maze(tmp_path, text)


def test_stars_and_trees_are_the_same_map(tmp_path):
    assert read_maze(tmp_path, "TTtT\nT*FT") == read_maze(tmp_path, "OOOO\nO.FO")


def test_cells_that_look_alike_are_named_if_they_need_different_moves(tmp_path):
    corridor = read_maze(tmp_path, "OOOOOOOOOOO\nO....F....O\nOOOOOOOOOOO")
    said = lcscore.FAMILIES["maze"].describe({}, corridor)[1]
    assert said.startswith("4 cells look alike but need different moves")
    assert "(2, 3), (2, 4), (2, 8), (2, 9)." in said
    for layout in "woods1", "woods2", "maze4", "maze5", "maze6", "woods14":
        assert not Maze.named(layout).aliased()
