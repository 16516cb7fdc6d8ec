from pathlib import Path

import pytest

import lcscore
from lcscore.runs.readiness import digest

PROBLEMS = {
    "multiplexer": {"bits": 11, "trials": 5000, "reward_noise": 20},
    "maze": {"layout": "maze4", "trials": 100},
}


@pytest.mark.parametrize("family", PROBLEMS)
@pytest.mark.parametrize(
    ("restated", "stock"), [("restated_xcs", "xcs_butz_wilson"), ("restated_bid", "bucket_brigade")]
)
def test_a_restated_formula_gives_the_built_in_numbers(restated, stock, family):
    lcscore.load_plugin(Path(__file__).with_name("restated.py"))
    ours, theirs = (lcscore.run(name, family, PROBLEMS[family]) for name in (stock, restated))
    assert digest(ours) == digest(theirs)
