import pytest

import lcscore
from lcscore.compiler import Random
from lcscore.runs.experiment import Experiment

FUNCTIONS = lcscore.BooleanFunction, lcscore.RealFunction


def chance(family, **given):
    settings = {name: p.default for name, p in lcscore.parameters_of("xcs", family).items()} | given
    return lcscore.FAMILIES[family].chance(settings, lcscore.read_inputs("xcs", family, given))


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("multiplexer", {}),
        ("maze", {"layout": "woods1"}),
        ("maze", {"layout": "maze5", "slip": 0.3, "max_steps": 30}),
    ],
)
def test_chance_is_what_random_actions_score(family, settings):
    """The learning trials of XCS act at random."""
    run = lcscore.run("xcs", family, {**settings, "trials": 20_000, "population_size": 20})
    assert chance(family, **settings) == pytest.approx(
        run.summary["mean_training_performance"], rel=0.03
    )


@pytest.mark.parametrize("bits", [2, 6, 8])
def test_where_one_answer_is_commoner_chance_is_its_share(bits):
    half, inputs = bits // 2, range(2**bits)
    carries = sum((x >> half) + x % 2**half >= 2**half for x in inputs)
    assert chance("carry", bits=bits) == 1 - carries / len(inputs)
    majorities = sum(x.bit_count() > half for x in inputs)
    assert chance("majority", bits=bits) == 1 - majorities / len(inputs)
    assert chance("majority", bits=bits + 1) == 0.5


@pytest.mark.parametrize(
    "family",
    [
        n
        for n, c in lcscore.FAMILIES.items()
        if issubclass(c, FUNCTIONS) and not c.is_regression({}, {})
    ],
)
def test_every_function_states_what_its_best_constant_answer_scores(family):
    """If its classes are unequal, it needs a method `chance`. Real inputs are a sample."""
    problem = Experiment("xcs", family, {}, 0).problem
    scores = [problem.score_of_always(a, Random(0, "test")) for a in range(len(problem.values))]
    assert chance(family) == pytest.approx(max(scores), abs=0.025 * problem.real_inputs)


def test_a_plugins_chance_is_measured(tmp_path):
    (tmp_path / "rare.py").write_text(
        "import lcscore\n"
        "class Rare(lcscore.BooleanFunction):\n"
        "    name = 'rare'\n"
        "    def right_action(self):\n"
        "        return self.bit(0) & self.bit(1) & self.bit(2)\n"
    )
    with lcscore.using_plugins([]):
        lcscore.load_plugin(tmp_path / "rare.py")
        assert lcscore.run("xcs", "rare", {"trials": 10}).summary["chance"] == 7 / 8


def test_a_tables_chance_is_its_majority(tmp_path):
    (tmp_path / "t.csv").write_text("x,class\n" + "0,a\n1,b\n0,b\n1,b\n0,c\n" * 4)
    assert chance("table", path=str(tmp_path / "t.csv")) == 0.6


def test_gymnasiums_chance_is_unknown():
    assert lcscore.FAMILIES["gymnasium"].chance({}, {}) is None
