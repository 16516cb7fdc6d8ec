"""A run's final rules, put back into their learner to answer any input. Nothing here learns."""

from lcscore.model.classifier import Model, RuleList
from lcscore.model.maze import MazePolicy
from lcscore.model.policy import GymPolicy, Policy
from lcscore.model.regression import FunctionModel, RegressionModel
from lcscore.model.restoring import check_has_model
from lcscore.model.table import TableModel, with_bounds
