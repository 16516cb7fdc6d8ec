"""Runs that follow one another in the same memory: to build a short run costs more than its trials.

Whatever ran before, a run starts from the very bytes that building it would give.
"""

from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Any

from lcscore.catalog import FAMILIES, LEARNERS, parameters_of
from lcscore.compiler import Random, is_users
from lcscore.compiler.structs import memory_of, reachable
from lcscore.interface import Inputs, Settings
from lcscore.runs.experiment import Experiment
from lcscore.stamp import edit_mark

MOST_BYTES = 1 << 20  # more would take about as long to copy as to build
MOST_STRUCTURES = 8  # a worker gets a grid's cells in random order


class Experiments:
    """A source of experiments, each of which is good until the next is asked for."""

    def __init__(self) -> None:
        # By structure, the latest last. None stands for one that has had a single run so far.
        self._kept: dict[Any, _Renewable | _TooLarge | None] = {}

    def next(
        self, learner: str, family: str, settled: Settings, seed: int, inputs: Inputs
    ) -> Experiment:
        """`settled` has every parameter, and it and the seed have been checked."""
        if not _is_renewable(LEARNERS[learner], FAMILIES[family]):
            return Experiment(learner, family, settled, seed, inputs)
        structure = learner, family, _fixed_settings(learner, family)(settled), *inputs.items()
        is_new, kept = structure not in self._kept, self._kept.pop(structure, None)
        while len(self._kept) >= (1 if inputs else MOST_STRUCTURES):  # a table may be large
            del self._kept[next(iter(self._kept))]
        self._kept[structure] = kept
        if isinstance(kept, _Renewable):
            kept.renew(settled, seed)
            return kept
        if is_new or kept is not None:  # keeping has a cost, so it waits for a second run
            return Experiment(learner, family, settled, seed, inputs)
        experiment = _Renewable(learner, family, settled, seed, inputs)
        self._kept[structure] = experiment if experiment.image else _TooLarge()
        return experiment


class _TooLarge:
    """Stands for a structure whose runs are built afresh."""


class _Renewable(Experiment):
    """Keeps an image of its memory from before its learner started, unless that is large."""

    def _start(self) -> None:
        parts = self.parts() | {"check": self.check}
        memory = memory_of(**parts)
        is_small = sum(map(len, memory)) <= MOST_BYTES
        self.image = [(block, bytes(block)) for block in memory if is_small]
        self.streams = [part for _, part in reachable(**parts) if isinstance(part, Random)]
        super()._start()

    def renew(self, settings: Settings, seed: int) -> None:
        for block, content in self.image:
            block[:] = content
        if settings != self.settings:
            for name, value in settings.items():
                if value != self.settings[name]:
                    setattr(self.learner, name, value)
            own_fields, _ = self.image[0]  # the learner's, whose image now gets the new values
            self.image[0], self.settings = (own_fields, bytes(own_fields)), dict(settings)
        for random in self.streams:
            random.reseed(seed)
        self.check.first_state, self.cpu_seconds = self.check.random.state, 0.0
        super()._start()


@cache
def _is_renewable(learner: Any, family: Any) -> bool:
    """A plugin or an edit may build from the seed or any parameter, and Gymnasium has a state."""
    return family.is_compiled and not (is_users(learner) or is_users(family) or edit_mark())


@cache
def _fixed_settings(learner: str, family: str) -> Callable[[Settings], Any]:
    """Picks all but the learner's parameters that only its kernels read."""
    declared = LEARNERS[learner].parameters
    free = {p.name for p in declared if not (p.structural or p.builds or p.nullable)}
    return itemgetter(*parameters_of(learner, family).keys() - free)
