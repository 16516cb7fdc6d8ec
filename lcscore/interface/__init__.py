"""What learners and problems have in common: parameters, inputs and actions, and result columns."""

from lcscore.interface.columns import (
    CURVE_COLUMNS,
    POPULATION_COLUMNS,
    SUMMARY_COLUMNS,
    Column,
    Columns,
    RawRows,
)
from lcscore.interface.component import Component, column, curve
from lcscore.interface.parameters import (
    HUGE,
    TINY,
    Inputs,
    Parameter,
    Settings,
    adapted,
    derived,
    parameter,
    probability,
    resolve,
)
from lcscore.interface.policy import NO_ADVOCATE, best_value
from lcscore.interface.spaces import (
    LEVELS,
    MAX_ACTIONS,
    MAX_BITS,
    TOP_REWARD,
    BitStrings,
    RealVectors,
    Shape,
    Signals,
)
