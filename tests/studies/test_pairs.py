from pathlib import Path

import pytest

import lcscore
import sweep

PROBLEMS = sorted(file.stem for file in Path("conf/problem").glob("*.yaml"))
BUILT_IN = [name for name in PROBLEMS if name not in ("maze", "table", "gymnasium")]
TOO_LARGE_FOR_A_TABLE = ["mux37", "mux70", "mux135"]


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

    refused = TOO_LARGE_FOR_A_TABLE if algorithm == "q_learning" else []
    for problem in refused:
        with pytest.raises(lcscore.InputError, match="past its limit"):
            run([problem])
    problems = [problem for problem in BUILT_IN if problem not in refused]
    assert sorted(run(problems).runs.problem) == problems
