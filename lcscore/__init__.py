"""Learning classifier systems and their problems, compiled with numba."""

from lcscore.agent import Agent
from lcscore.catalog import (
    FAMILIES,
    LEARNERS,
    check,
    core_version,
    is_idle,
    parameters_of,
    read_inputs,
)
from lcscore.columns import CURVE_COLUMNS, POPULATION_COLUMNS, SUMMARY_COLUMNS, Column
from lcscore.errors import InputError, unknown_key
from lcscore.experiment import Result, run
from lcscore.message_list import MessageList
from lcscore.native.cache import cache_folder
from lcscore.parameters import Parameter
from lcscore.problems.maze import Maze
from lcscore.readiness import compile_learner, fingerprint, is_compiled
from lcscore.trials.parameters import RUN_PARAMETERS, SEED

__all__ = [
    "CURVE_COLUMNS",
    "FAMILIES",
    "LEARNERS",
    "POPULATION_COLUMNS",
    "RUN_PARAMETERS",
    "SEED",
    "SUMMARY_COLUMNS",
    "Agent",
    "Column",
    "InputError",
    "Maze",
    "MessageList",
    "Parameter",
    "Result",
    "cache_folder",
    "check",
    "compile_learner",
    "core_version",
    "fingerprint",
    "is_compiled",
    "is_idle",
    "parameters_of",
    "read_inputs",
    "run",
    "unknown_key",
]
