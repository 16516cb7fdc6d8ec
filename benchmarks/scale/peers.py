"""The same tiny run under Hydra's --multirun and under Ray Tune, which needs `ray[tune]`.

Each prints the seconds per job between its first job and its last, so start-up is left out.
"""

import sys
import tempfile
import time
from pathlib import Path

import lcscore

JOBS = 60


def tiny_run(seed, log):
    lcscore.run("xcs", "multiplexer", {"trials": 10}, seed)
    with open(log, "a") as file:
        print(time.time(), file=file)


def hydra_multirun(scratch, log):
    import hydra

    sys.argv[1:] = ["--multirun", f"+seed=range({JOBS})", f"hydra.sweep.dir={scratch}"]
    hydra.main(version_base="1.3")(lambda config: tiny_run(config.seed, log))()


def ray_tune(scratch, log):
    from sweep.execute.ray import settings

    settings.for_private_instance(scratch)
    import ray
    from ray import tune

    from sweep.execute.ray import private

    private.start(1)
    tune.Tuner(
        lambda config: tiny_run(config["seed"], log),
        param_space={"seed": tune.grid_search(list(range(JOBS)))},
        tune_config=tune.TuneConfig(reuse_actors=True),  # its quickest way
        run_config=tune.RunConfig(storage_path=scratch, verbose=0),
    ).fit()
    ray.shutdown()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        times_file = Path(folder, "times")
        {"hydra": hydra_multirun, "tune": ray_tune}[sys.argv[1]](folder, times_file)
        times = [float(line) for line in times_file.read_text().split()]
        assert len(times) == JOBS
        print((times[-1] - times[0]) / (JOBS - 1))
