"""What every problem is: its shape, and its entry in the catalog."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lcscore.parameters import Inputs, Parameter, Settings

TOP_REWARD = 1000.0
MAX_BITS = 4096
MAX_ACTIONS = 256

REWARD_NOISE = Parameter("reward_noise", float, 0.0, "standard deviation added to each reward")
MAX_STEPS = Parameter(
    "max_steps", int, 50, "steps after which an episode is cut", 1, 1_000_000, structural=True
)
PATH = Parameter("path", str, None, "the file to read", nullable=True, structural=True, file=True)


class Shape(NamedTuple):
    bits: int
    actions: int
    distinct_inputs: int  # at most


def coin_toss(settings: Settings, inputs: Inputs) -> float:
    """The chance level where one of two actions is right."""
    return 0.5


@dataclass(frozen=True)
class Family:
    """Problems that differ only in their parameters."""

    summary: str
    parameters: tuple[Parameter, ...]
    version: int  # raise it whenever results change
    shape: Callable[[Settings, Inputs], Shape]  # raises InputError for a problem that cannot be
    environment: Callable[[Settings, Inputs, int], Any]
    read_inputs: Callable[[Settings], Inputs] = lambda settings: {}
    # As `condition:action` texts; empty where there is no single optimal set.
    optimal_rules: Callable[[Settings], tuple[str, ...]] = lambda settings: ()
    # Lines that say what a run's input bits and actions stand for, where that depends on a file.
    legend: Callable[[Settings, Inputs, int], list[str]] = lambda settings, inputs, seed: []
    # The performance that takes no learning, or None if unknown. It must build no environment.
    chance: Callable[[Settings, Inputs], float | None] = lambda settings, inputs: None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    multi_step: bool = False
    best_performance: float = 1.0
    # Where the environment runs in Python: settings of a small problem, to compile ahead with.
    interpreted_sample: Mapping[str, Any] = field(default_factory=dict)
