"""Learning classifier systems and their problems, compiled with numba."""

from lcscore.catalog import (
    FAMILIES,
    LEARNERS,
    check,
    core_version,
    fits_defaults,
    fitted_defaults,
    is_idle,
    own_columns,
    parameters_of,
    read_inputs,
)
from lcscore.compiler import PLAIN_PYTHON, Array
from lcscore.compiler.cache import cache_folder
from lcscore.conditions.ellipsoids import Ellipsoids
from lcscore.conditions.intervals import Intervals
from lcscore.conditions.ternary import Ternary
from lcscore.errors import InputError, PluginError, unknown_key
from lcscore.interface.columns import CURVE_COLUMNS, POPULATION_COLUMNS, SUMMARY_COLUMNS, Column
from lcscore.interface.component import column, curve
from lcscore.interface.parameters import Parameter, derived, parameter, probability
from lcscore.interface.spaces import BitStrings, RealVectors, Shape
from lcscore.learners.auction import Bidder
from lcscore.learners.base import Learner
from lcscore.learners.bucket_brigade import BucketBrigade
from lcscore.learners.holland import Holland
from lcscore.learners.message_list import MessageList
from lcscore.learners.q_learning import QEntry, QLearning
from lcscore.learners.ucs import UCS, UCSRule
from lcscore.learners.xcs import XCS, ButzWilsonXCS, XCSRule
from lcscore.learners.xcsf import XCSF, XCSFRule
from lcscore.learners.zcs import ZCS, ZCSRule
from lcscore.plugins.registry import load_plugin, use_plugins, using_plugins
from lcscore.plugins.source import PluginSource
from lcscore.problems.base import Problem
from lcscore.problems.maze import MazeProblem
from lcscore.problems.maze_map import Maze
from lcscore.problems.multiplexer import Multiplexer
from lcscore.problems.on_bits import BooleanFunction, Episodes
from lcscore.problems.on_reals import RealFunction
from lcscore.problems.regression import Regression
from lcscore.runs.agent import Agent
from lcscore.runs.experiment import Result, run
from lcscore.runs.parameters import RUN_PARAMETERS, SEED
from lcscore.runs.readiness import (
    compile_learner,
    fingerprint,
    fingerprint_kernels,
    gives_reals,
    is_compiled,
    try_out,
)
