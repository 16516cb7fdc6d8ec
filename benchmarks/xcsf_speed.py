"""The CPU time of XCSF, beside the library xcsf in one run. Needs `pip install xcsf`."""

import time
from functools import partial

import numpy as np
import xcsf
from peers import Timing, print_side_by_side

import lcscore
from lcscore.sklearn import LCSRegressor

TRIALS, SEEDS, AGENT_STEPS = 20_000, 5, 5000
# The defaults of our xcsf, for targets from 0 to 1.
PEER = {"omp_num_threads": 1, "pop_init": False, "pop_size": 800, "e0": 0.005, "beta": 0.1}
PEER |= {"theta_sub": 20, "y_dim": 1, "n_actions": 1, "perf_trials": TRIALS, "max_trials": TRIALS}
AS_PEER = {"population_size": 800, "epsilon0": 5, "beta": 0.1, "theta": 50, "trials": TRIALS}
AS_PEER |= {"accuracy_power": 5, "p_wildcard": 0}
AS_PEER_TOO = {"tournament_size": 0.4, "subsumption_experience": 20, "rls_delta": 1000}
AS_PEER_TOO |= {"cover_spread": 1, "mutation_switch": 0}


def oblique_sine(rows, inputs, seed):
    x = np.random.default_rng(seed).random((rows, inputs))
    return x, 0.5 + 0.5 * np.sin(4 * np.pi * x.mean(axis=1))


def peer(inputs, predictor, seed):
    return xcsf.XCS(
        **PEER,
        **{"x_dim": inputs, "random_state": seed + 1},
        ea={"select_type": "tournament", "select_size": 0.4, "theta_ea": 50, "subsumption": True},
        condition={"type": "hyperrectangle_ubr", "args": {"min": 0, "max": 1, "spread_min": 0.1}},
        prediction={"type": f"rls_{predictor}"},
    )


def timed(call, *arguments, **keywords):
    started = time.process_time()
    answer = call(*arguments, **keywords)
    return 1e6 * (time.process_time() - started), answer


def our_trial(inputs, predictor, seed):
    settings = {"dimensions": inputs, "predictor": predictor, "trials": TRIALS}
    summary = lcscore.run("xcsf", "oblique_sine", settings, seed).summary
    return Timing(1e6 * summary["cpu_seconds"] / TRIALS, summary["final_error"])


def peers_trial(inputs, predictor, tests, seed):
    (x, y), (new, truths) = (oblique_sine(TRIALS, inputs, seed + part) for part in (0, 100))
    learning, model = timed(peer(inputs, predictor, seed).fit, x, y[:, None], verbose=False)
    testing, answers = timed(model.predict, new)
    return Timing((learning + tests * testing) / TRIALS, 2 * np.abs(answers[:, 0] - truths).mean())


def estimator(is_ours, rows, predicts, seed):
    """Microseconds for each trial of `fit`, or for each of as many new rows in `predict`."""
    (x, y), (new, truths) = (oblique_sine(rows, 4, seed + part) for part in (0, 100))
    if is_ours:
        regressor = LCSRegressor(**AS_PEER, settings=AS_PEER_TOO, random_state=seed)
        fitting, model = timed(regressor.fit, x, y)
    else:
        fitting, model = timed(peer(4, "linear", seed).fit, x, y[:, None], verbose=False)
    model.predict(new[:1])  # ours puts its rules back into a learner at the first call
    predicting, answers = timed(model.predict, new)
    error = 2 * np.abs(answers.ravel() - truths).mean()
    return Timing(predicting / rows if predicts else fitting / TRIALS, error)


def by_steps(is_ours, inputs, seed):
    x, y = oblique_sine(AGENT_STEPS, inputs, seed)
    if is_ours:
        agent = lcscore.Agent("xcsf", lcscore.RealVectors.of_length(inputs), 1, seed, p_wildcard=0)
        spent, _ = timed(
            list, ((agent.act(a), agent.learn(1000 * b)) for a, b in zip(x, y, strict=True))
        )
        answers = np.ravel([agent.values(row) for row in x]) / 1000
    else:
        model = peer(inputs, "linear", seed)
        spent, _ = timed(list, (model.fit(a, 0, b) for a, b in zip(x, y, strict=True)))
        answers = model.predict(x).ravel()
    return Timing(spent / AGENT_STEPS, 2 * np.abs(answers - y).mean())


def compare(name, measure, *arguments):
    timers = {
        "ours": partial(measure, True, *arguments),
        "xcsf": partial(measure, False, *arguments),
    }
    print_side_by_side(name, timers, SEEDS)


if __name__ == "__main__":
    print("| Case | Implementation | µs | Ratio | Error |\n|---|---|---|---|---|")
    for inputs in 2, 8:
        for predictor in "linear", "quadratic":
            timers = {
                "ours": partial(our_trial, inputs, predictor),
                "xcsf": partial(peers_trial, inputs, predictor, True),
                "xcsf, learning alone": partial(peers_trial, inputs, predictor, False),
            }
            print_side_by_side(f"a trial: {inputs} inputs, {predictor}", timers, SEEDS)
    for rows in 100, 100_000:
        compare(f"fit: {rows:,} rows", estimator, rows, False)
        compare(f"predict: {rows:,} rows", estimator, rows, True)
    for inputs in 2, 32:
        compare(f"Agent: {inputs} inputs", by_steps, inputs)
