import io
from pathlib import Path
from random import Random

import numpy as np
import pytest

import lcscore
from lcscore.runs import checkpoint
from lcscore.runs.experiment import Experiment
from lcscore.runs.readiness import digest

RUN = "0123456789abcdef"
NOISY = {"trials": 1500, "reward_noise": 50.0}
MAZE = {"layout": "maze4", "trials": 60, "slip": 0.1, "record_every": 7, "window": 10}
CASES = [
    *((learner, "multiplexer", NOISY) for learner in lcscore.LEARNERS),
    *((learner, "maze", MAZE) for learner in lcscore.LEARNERS if learner != "ucs"),
    ("xcs", "maze", MAZE | {"memory_bits": 1}),
    ("xcs", "checkerboard", NOISY | {"selection": "tournament"}),
    ("ucs", "real_multiplexer", NOISY | {"dimensions": 11, "population_size": 1200}),
]


def through_checkpoints(learner, family, settings):
    """Each leg is done by a new experiment."""
    experiment, random = Experiment(learner, family, settings, 1), Random(0)
    while not experiment.recorder.finished:
        experiment.advance(random.randrange(settings["trials"] // 4))
        state = checkpoint.save(experiment, RUN)
        experiment = Experiment(learner, family, settings, 1)
        checkpoint.restore(experiment, state, RUN)
    return experiment.finish()


@pytest.mark.parametrize(("learner", "family", "settings"), CASES)
def test_a_restored_run_ends_as_an_undisturbed_one(learner, family, settings):
    undisturbed = lcscore.run(learner, family, settings, 1)
    assert digest(through_checkpoints(learner, family, settings)) == digest(undisturbed)


def test_a_plugins_fields_and_curves_are_restored():
    with lcscore.using_plugins([]):
        (name,) = lcscore.load_plugin(
            Path(__file__).parents[2] / "examples/self_adaptive_mutation.py"
        )
        restored = through_checkpoints(name, "multiplexer", NOISY)
        assert digest(restored) == digest(lcscore.run(name, "multiplexer", NOISY, 1))


def test_a_table_is_no_part_of_the_state(tmp_path):
    random, path = Random(0), tmp_path / "table.csv"
    rows = [[random.random() for _ in range(20)] for _ in range(5000)]
    lines = [",".join(map(str, [*row, row[0] > 0.5])) for row in rows]
    path.write_text("\n".join([",".join([*"abcdefghijklmnopqrst", "class"]), *lines]))
    settings = {"path": str(path), "trials": 400, "population_size": 50}
    assert len(checkpoint.save(Experiment("xcs", "table", settings, 1), RUN)) < 5000 * 20
    restored = through_checkpoints("xcs", "table", settings)
    assert digest(restored) == digest(lcscore.run("xcs", "table", settings, 1))


def test_damage_is_refused_or_harmless_and_a_refusal_changes_nothing():
    def experiment():
        return Experiment("q_learning", "multiplexer", NOISY, 1)

    saved, expected, random, refused = experiment(), digest(experiment().finish()), Random(0), 0
    saved.advance(700)
    state = checkpoint.save(saved, RUN)
    for _ in range(60):
        damaged, resumed = bytearray(state), experiment()
        damaged[random.randrange(len(state))] ^= 1 << random.randrange(8)
        try:
            checkpoint.restore(resumed, bytes(damaged[: random.choice([None, None, 100, 0])]), RUN)
        except lcscore.InputError:
            refused += 1
        assert digest(resumed.finish()) == expected
    assert refused > 30


def test_the_state_of_another_run_or_other_code_is_refused(monkeypatch):
    """Another seed has arrays of the same shapes."""
    state = checkpoint.save(Experiment("xcs", "multiplexer", NOISY, 1), RUN)
    with pytest.raises(lcscore.InputError, match="another run"):
        checkpoint.restore(Experiment("xcs", "multiplexer", NOISY, 2), state, "f" * 16)
    assert checkpoint.standing(io.BytesIO(state), RUN).trials == NOISY["trials"]
    assert checkpoint.standing(io.BytesIO(state), "f" * 16) is None
    monkeypatch.setattr("lcscore.runs.checkpoint.code_digest", lambda: "edited")
    with pytest.raises(lcscore.InputError, match="other code"):
        checkpoint.restore(Experiment("xcs", "multiplexer", NOISY, 1), state, RUN)


@pytest.mark.parametrize(
    ("run_id", "edit"),
    [
        ("f" * 16, {"run_id": "f" * 16}),
        (RUN, {"cpu_seconds": 7.0}),
        (RUN, {"learner.rules": np.zeros(10**7, np.int64)}),
    ],
)
def test_a_file_that_was_edited_and_saved_anew_is_refused(run_id, edit):
    state, edited = checkpoint.save(Experiment("xcs", "multiplexer", NOISY, 1), RUN), io.BytesIO()
    np.savez_compressed(edited, **{**np.load(io.BytesIO(state)), **edit})
    with pytest.raises(lcscore.InputError, match="damaged"):
        checkpoint.restore(Experiment("xcs", "multiplexer", NOISY, 1), edited.getvalue(), run_id)
