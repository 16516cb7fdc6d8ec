from pathlib import Path

import pytest

import lcscore
import sweep

PROBLEMS = sorted(file.stem for file in Path("conf/problem").glob("*.yaml"))
BUILT_IN = [name for name in PROBLEMS if name not in ("maze", "table", "gymnasium")]
NUMBERS = dict.fromkeys(["checkerboard", "real_multiplexer", "rmux6", "rmux11"], "needs bits")
REGRESSIONS = dict.fromkeys(["sine", "oblique_sine", "crossed_ridge"], "use algorithm=xcsf")
REFUSED = {
    **{name: {} for name in ("xcs", "xcs_butz_wilson", "xcsf")},
    **dict.fromkeys(["bucket_brigade", "holland", "zcs"], NUMBERS),
    "ucs": {name: "right action" for name in BUILT_IN if name.startswith(("maze", "woods"))},
    "q_learning": NUMBERS | dict.fromkeys(["mux37", "mux70", "mux135"], "past its limit"),
}


@pytest.mark.parametrize("algorithm", lcscore.LEARNERS)
def test_every_learner_runs_on_every_built_in_problem_or_says_why_not(algorithm, tmp_path):
    def run(problems):
        arguments = (
            f"algorithm={algorithm}",
            f"problem={','.join(problems)}",
            "trials=10",
            "seeds=1",
        )
        return sweep.run(*arguments, out=str(tmp_path / "out"), quiet=True)

    refused = REFUSED[algorithm] | ({} if algorithm == "xcsf" else REGRESSIONS)
    for problem, cause in refused.items():
        with pytest.raises(lcscore.InputError, match=cause):
            run([problem])
    problems = [problem for problem in BUILT_IN if problem not in refused]
    assert sorted(run(problems).runs.problem) == problems
