"""Puts stored rules back into a built-in learner, as far as its `evaluate` reads them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lcscore.catalog import LEARNERS
from lcscore.compiler import is_users, kernel
from lcscore.conditions.ternary import from_text
from lcscore.errors import InputError
from lcscore.interface import NO_ADVOCATE, BitStrings, RealVectors, Settings, Shape, Signals
from lcscore.learners.auction import AuctionLearner
from lcscore.learners.base import Learner, has_ellipsoids
from lcscore.learners.q_learning import QLearning
from lcscore.learners.ucs import UCS
from lcscore.learners.xcsf import XCSF
from lcscore.learners.zcs import ZCS

# A population's columns. A condition is its text if it is on bits, and else a row of levels: an
# ellipsoid's genes, or the lower and the upper bound of one attribute after another.
Rules = Mapping[str, np.ndarray]

# The stored intervals are bounds, whatever their genes were. A stored `vote` has any sharing in it.
# No covariances are stored, and under nlms they take no room.
AS_STORED = {"representation": "ordered", "fitness_sharing": False, "weight_update": "nlms"}
DRAFTS = 256
ONLY_MEANS = (
    "{} decides by the strongest copy of a rule, and this run stored only the copies' mean, as"
    " releases before 0.8.0 did. Launch it again, into another folder, to get a model"
)


def check_has_model(learner: str) -> None:
    built_in = [name for name, kind in LEARNERS.items() if not is_users(kind)]
    if learner not in built_in:
        raise InputError(
            f"{learner} gives no model: its own code may match or vote in any way. These do:"
            f" {', '.join(built_in)}"
        )


def check_rules(learner: str, actions: int, rules: Rules) -> None:
    """Refuse what would give wrong answers. A folder may come from anyone."""
    check_has_model(learner)
    if issubclass(LEARNERS[learner], AuctionLearner):
        _copies_strengths(learner, rules)
    if "message" not in rules and not np.isin(rules["action"], range(actions)).all():
        raise InputError(f"the stored rules do not fit the problem's {actions} actions")


def restored(
    name: str, shape: Shape, settings: Settings, rules: Rules, levels: Sequence[np.ndarray]
) -> tuple[Learner, np.ndarray]:
    """A learner that can only `evaluate`, and the slot of each rule. There must be a rule.

    `levels` may be those that each attribute can have.
    """
    kind = LEARNERS[name]
    defaults = {p.name: p.default for p in kind.parameters if settings.get(p.name) is None}
    kept = {"representation": "ellipsoid"} if has_ellipsoids(settings) else {}
    # Room is made later, for just these rules.
    settings = {**settings, **defaults, **AS_STORED, **kept, "population_size": shape.actions}
    shape = Shape(shape.inputs._replace(distinct=1), shape.actions)
    if issubclass(kind, AuctionLearner):
        return _with_bidders(kind, shape, settings, rules)
    slots = np.arange(len(rules["condition"]))
    if kind is QLearning:
        rules, slots = _whole_rows(rules, shape.actions)
    elif kind is UCS:
        rules = {**rules, "fitness": rules["vote"]}
    elif issubclass(kind, ZCS):  # copies vote by their sum, so one slot can stand for them all
        rules = {**rules, "strength": rules["strength"] * rules["numerosity"]}
    return _filled(kind, shape, settings, rules, levels), slots


def _filled(
    kind: type[Learner],
    shape: Shape,
    settings: Settings,
    rules: Rules,
    levels: Sequence[np.ndarray],
) -> Learner:
    """Each rule takes the slot of its row, so that sums are taken in the order of the run."""
    signals, count = Signals.blank(shape.inputs), len(rules["condition"])
    learner = kind.built(shape, settings, {}, 0, signals)
    learner.make_room(shape.inputs, settings, capacity=count, drafts=DRAFTS)
    if levels:
        learner.conditions.expect(levels)
    learner.conditions.input = signals.input
    if isinstance(learner, XCSF):
        learner.trial = settings["trials"]  # after `condense_after`, the nearest rules match
        rules = {**rules, "weights": learner.padded_weights(rules["weights"])}
    fields: Any = np.asarray(learner.rules)[:count]
    for name in rules.keys() & set(fields.dtype.names):
        fields[name] = rules[name]
    np.asarray(learner.conditions.entries)["action"] = rules["action"]
    genes = _genes(rules["condition"], shape.inputs)
    for first in range(0, count, DRAFTS):
        batch = genes[first : first + DRAFTS]
        np.asarray(learner.conditions.of)[-len(batch) :] = batch
        _add_drafts(learner.conditions, first, len(batch))
    return learner


def _genes(conditions: Any, space: BitStrings | RealVectors) -> np.ndarray:
    if isinstance(space, RealVectors):
        return conditions
    if set(map(len, conditions)) != {space.length}:
        raise InputError(f"the stored rules do not fit the problem's {space.length} bits")
    return from_text(conditions, space.length)


@kernel
def _add_drafts(conditions: Any, first: int, count: int) -> None:
    """Fill slots from the last drafts, each with the action that its entry has been given."""
    for slot in range(first, first + count):
        draft = conditions.of[len(conditions.of) - count + slot - first]
        conditions.add(slot, draft, conditions.entries[slot].action)


def _whole_rows(rules: Rules, actions: int) -> tuple[Rules, np.ndarray]:
    """Q-learning needs an input's entries side by side, even those that compaction has dropped."""
    inputs, row_of_rule = np.unique(rules["condition"], return_inverse=True)
    slots = row_of_rule * actions + rules["action"].astype(int)
    predictions = np.full(len(inputs) * actions, NO_ADVOCATE)
    predictions[slots] = rules["prediction"]
    entries = {"condition": inputs.repeat(actions), "action": np.arange(len(predictions)) % actions}
    return entries | {"prediction": predictions}, slots


def _with_bidders(
    kind: type[AuctionLearner], shape: Shape, settings: Settings, rules: Rules
) -> tuple[Learner, np.ndarray]:
    """As if from a rule file, with a line for each copy that could win."""
    strengths = _copies_strengths(kind.name, rules)
    copies = np.count_nonzero(strengths, axis=1)
    outcomes = rules["message"] if "message" in rules else rules["action"].astype(int)
    lines = np.array(list(map("{}:{}".format, rules["condition"], outcomes)), object)
    inputs = {"rules": " ".join(lines.repeat(copies))}
    learner = kind.built(shape, settings, inputs, 0, Signals.blank(shape.inputs))
    learner.start()
    np.asarray(learner.rules)["holding"][: learner.capacity] = strengths[strengths != 0]
    return learner, copies.cumsum() - copies


def _copies_strengths(learner: str, rules: Rules) -> np.ndarray:
    if "top_strengths" in rules:
        return rules["top_strengths"]
    if (rules["numerosity"] > 1).any():
        raise InputError(ONLY_MEANS.format(learner))
    return rules["strength"][:, None]
