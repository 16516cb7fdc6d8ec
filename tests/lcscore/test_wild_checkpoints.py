"""A state with a wild number in it is refused, or does no harm.

test_fingerprints.py runs this with bounds checks, under which a gap is an IndexError.
"""

from contextlib import suppress
from random import Random

import numpy as np
import pytest

import lcscore
from lcscore.runs import checkpoint
from lcscore.runs.checkpoint import _fields
from lcscore.runs.experiment import Experiment
from lcscore.runs.readiness import digest
from lcscore.runs.soundness import is_sound

SMALL = {"population_size": 24, "trials": 300, "reward_noise": 20.0, "record_every": 70}
SMALL |= {"window": 30, "theta": 5}
MAZE = SMALL | {"layout": "woods1", "trials": 20, "record_every": 3, "window": 4}
CASES = [
    *((learner, "multiplexer", SMALL) for learner in lcscore.LEARNERS),
    ("xcs", "maze", MAZE | {"selection": "tournament", "action_set_subsumption": True}),
    ("xcs", "checkerboard", SMALL),
    ("xcs", "real_multiplexer", SMALL | {"dimensions": 11, "population_size": 1200}),
    ("xcsf", "oblique_sine", SMALL | {"representation": "ellipsoid", "condense_after": 200}),
]
WILD = [-1, 0, 1, 7, 23, 64, 10**6, 2**40, -(2**63), 2**63 - 1]
WILD += np.array([-1.0, 0.5, 1e300, np.inf, np.nan]).view(np.int64).tolist()


def half_done(learner, family, settings):
    known = lcscore.parameters_of(learner, family)
    experiment = Experiment(learner, family, {k: settings[k] for k in settings & known.keys()}, 1)
    experiment.advance(settings["trials"] // 2)
    return experiment


@pytest.mark.parametrize(("learner", "family", "settings"), CASES)
def test_no_sound_state_takes_a_kernel_out_of_its_arrays(learner, family, settings):
    run, random, verdicts = half_done(learner, family, settings), Random(0), []
    fields = [field for field in _fields(run) if field.may_change and field.words.size]
    saved = [field.words.copy() for field in fields]
    for wild in fields * 5:
        for field, words in zip(fields, saved, strict=True):
            field.words[...] = words
        wild.words.flat[random.randrange(wild.words.size)] = random.choice(WILD)
        verdicts.append(is_sound(run.learner, run.problem, run.recorder))
        if verdicts[-1]:
            with suppress(ValueError):  # a learner may find its rules at odds with their index
                run.advance(settings["trials"])
                assert run.recorder.trial == settings["trials"], wild.path
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(
    ("path", "word"),
    [
        ("learner.conditions.top", 10**9),
        ("learner.conditions.links", 2**40 + 10**9),
        ("learner.conditions.entries", -1),
        ("learner.rule_slots.free.size", -1),
        ("learner.deletion_wheel.nodes", 5),
        ("learner.mutator.next_site", -64),
        ("learner.capacity", 10**6),
        ("learner.crossover", 9),
        ("problem.moves", 10**6),
        ("recorder.row_count", 10**6),
    ],
)
def test_an_index_out_of_range_is_refused_and_changes_nothing(path, word):
    source = half_done("xcs", "maze", MAZE)
    (words,) = (field.words for field in _fields(source) if field.path == path)
    kept, words.flat[0] = words.flat[0], word
    state, words.flat[0] = checkpoint.save(source, "run"), kept  # a maze's moves are shared
    resumed = Experiment("xcs", "maze", source.settings, 1)
    with pytest.raises(lcscore.InputError, match="no run can be in the state"):
        checkpoint.restore(resumed, state, "run")
    assert digest(resumed.finish()) == digest(source.finish())
