"""Whether a state from a file is one that a run can be in. Stock kernels check no index.

A stock field that is not named here must be as it was built. So a new field that changes in a run
fails the tests of checkpoints, until it is named here and any index in it is checked.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lcscore.compiler.formulas import LARGEST
from lcscore.compiler.lanes import LANES
from lcscore.compiler.random import BATCH, Batched, Geometric
from lcscore.compiler.structs import HEADER, Struct, header_of, reachable
from lcscore.conditions.bits import pack, unpack
from lcscore.conditions.ellipsoids import Ellipsoids
from lcscore.conditions.hash_table import SLOT_BITS
from lcscore.conditions.interval_index import IntervalIndex
from lcscore.conditions.mutation import Mutator
from lcscore.conditions.ternary import Ternary
from lcscore.learners.auction import AuctionLearner
from lcscore.learners.base import Learner
from lcscore.learners.bucket_brigade import BucketBrigade
from lcscore.learners.niches import NicheLearner
from lcscore.learners.q_learning import QLearning
from lcscore.learners.strength import StrengthLearner
from lcscore.learners.zcs import ZCS
from lcscore.population.idleness import MOST_LIVES
from lcscore.population.macroclassifiers import FREE_SLOT
from lcscore.population.slots import SlotList
from lcscore.population.wheel import LARGEST_TOTAL, NODE_WORDS, Wheel
from lcscore.runs.recorder import Recorder

# The checks below cover these.
CHECKED = """
    rules macroclassifiers microclassifiers top having of entries links slots size bounds nodes
    total units left batch mean_gap next_site rings candidates sector_starts messages decay
    trial row_count next_row windows_opened next_window_start finished births total_holding
    total_strength lives hand margins new_margins
"""
# No index follows from these, or each trial writes them before it reads them.
HARMLESS = """
    state chance input niches matching blocks input_rows values label testing born time step
    total_fitness fitness_floor fitness_ceiling pending_votes action reward copies scratch
    total_last_ga log_alpha last_alpha set_fitness lowest_error lane_scratch sums weights entry
    drawn_input summed_at steps running_sums sectors_per_holding next_generation
    recent_reward recent_episodes is_first_step detected is_detecting offers payments
    paid_to_environment bucket is_new episodes_begun is_settling bred_at is_advocated
    payoff done cut score possible_score is_checking case needed expected certain shortfall
    input_values observed_values entry_values policy row answers unmatched content written seen
    error peak rows window_starts converged_at features unscaled_gain lowest_payoff highest_payoff
    action_gap distances waiting transforms offsets axes inner_axes truths guesses
    specificities bounded rejecting changed_rows
"""
CHANGING = frozenset((CHECKED + HARMLESS).split())
LONGEST_GAP = 2**62  # that a `Geometric` can draw

Facts = Iterator[Any]


def is_sound(learner: Learner, problem: Struct, recorder: Recorder) -> bool:
    """Each fact is tested only if those before it hold, and so may rely on them."""
    parts = [part for _, part in reachable(learner=learner, problem=problem, recorder=recorder)]
    groups = [_of_learner(learner), *(_of_part(p, learner) for p in parts), _of_recorder(recorder)]
    with np.errstate(all="ignore"):
        return all(np.all(fact) for facts in groups for fact in facts)


def _within(values: Any, least: float, most: float) -> Any:
    return (least <= np.asarray(values)) & (np.asarray(values) <= most)


def _in_use(learner: Any) -> Any:
    """A flag for each slot."""
    if isinstance(learner, NicheLearner):
        return np.asarray(learner.rules)["numerosity"][: learner.capacity] != 0
    return np.arange(learner.capacity) < learner.conditions.top


def _of_learner(learner: Any) -> Facts:
    conditions, rules = learner.conditions, np.asarray(learner.rules)
    yield learner.capacity == len(conditions.entries) and learner.actions == len(learner.values)
    yield 0 <= conditions.top <= learner.capacity
    for name in learner.class_of("rules")._inner_arrays:
        yield rules[name + HEADER] == header_of(rules.dtype, name)
    in_use, actions = _in_use(learner), np.asarray(conditions.entries)["action"]
    yield from _of_hash_table(conditions, in_use)
    if isinstance(conditions, Ternary):
        words, all_bits = np.asarray(conditions.of), pack(np.ones((1, conditions.bits)))
        yield (words["care"] | words["value"]) & ~all_bits == 0
    if isinstance(conditions, Ellipsoids):  # kernels divide by the radii
        yield (
            np.asarray(conditions.of)[: len(in_use)][in_use, 1 : 2 * conditions.attributes : 2] > 0
        )
    if "action" in learner.class_of("rules")._hints:
        yield _within(actions, 0, learner.actions - 1)
        yield (rules["action"][: len(actions)] == actions)[in_use]
    if isinstance(learner, QLearning):
        yield conditions.top % learner.actions == 0
        yield actions[in_use] == np.flatnonzero(in_use) % learner.actions
    else:
        having = [in_use, *(in_use & (actions == a) for a in range(conditions.indexed_actions))]
        stored = unpack(conditions.having, 64 * len(conditions.matching))
        yield (
            np.array_equal(stored[:, : len(in_use)], having) and not stored[:, len(in_use) :].any()
        )
    if not learner.is_variant:  # a variant's numbers are its own, and its kernels check indices
        yield from _of_numbers(rules, rules[: len(in_use)][in_use])
    if isinstance(learner, NicheLearner):
        yield from _of_niches(learner, in_use)
    elif isinstance(learner, StrengthLearner):
        yield from _of_fixed_population(learner)


def _of_hash_table(conditions: Any, in_use: Any) -> Facts:
    """Each link of a chain leads to a rule that knows it as the one before, so no chain loops."""
    links, before = np.asarray(conditions.links), np.asarray(conditions.entries)["before"]
    targets, slots = links & SLOT_BITS, np.arange(len(before))
    yield _within(before, 0, len(links) - 1).all() and (targets < len(before)).all()
    is_linked = in_use & (links[before] != 0) & (targets[before] == slots)
    places = np.concatenate([slots[is_linked], np.arange(len(before), len(links))])
    places = places[links[places] != 0]
    yield in_use[targets[places]] & (before[targets[places]] == places)


def _of_numbers(rules: Any, population: Any) -> Facts:
    """Roulette turns these into indices."""
    for name in rules.dtype.names:
        yield _within(rules[name], -LARGEST, LARGEST)
    for name in {"fitness", "action_set_size", "holding", "strength"} & {*rules.dtype.names}:
        yield population[name] >= 1 / LARGEST
    for name in {"experience", "error", "bid_weight"} & {*rules.dtype.names}:
        yield rules[name] >= 0
    if "hits" in rules.dtype.names:
        yield _within(rules["hits"], 0, rules["experience"])


def _of_niches(learner: Any, in_use: Any) -> Facts:
    copies = np.asarray(learner.rules)["numerosity"][: learner.capacity + 1]
    yield (copies >= 0) & (copies % 1 == 0) & (copies[-1] == 0)
    yield learner.microclassifiers == copies.sum() and learner.macroclassifiers == in_use.sum()
    yield learner.microclassifiers <= learner.population_size or learner.is_variant
    yield 0 <= learner.rule_slots.births < FREE_SLOT // 2
    lists = filter(None, [learner.rule_slots.free, learner.rule_slots.vacated])
    unused = np.sort(np.concatenate([np.asarray(free.slots)[: free.size] for free in lists]))
    top = learner.conditions.top
    yield np.array_equal(unused, np.flatnonzero(~in_use[:top])) and not in_use[top:].any()
    yield ~np.asarray(learner.deletion_wheel.bounds)["units"].astype(bool) | (copies > 0)


def _of_fixed_population(learner: Any) -> Facts:
    slots, rings = np.arange(learner.capacity), np.asarray(learner.rule_slots.rings)
    yield learner.conditions.top == learner.microclassifiers == len(slots)
    yield np.array_equal(np.sort(rings["after"]), slots)
    yield rings["before"][rings["after"]] == slots
    yield _within(learner.idle_slots.lives, 0, MOST_LIVES)
    yield 0 <= learner.idle_slots.hand < len(slots)
    if isinstance(learner, AuctionLearner):
        yield (
            np.array_equal(np.sort(np.asarray(learner.crowded_slots.candidates)), slots)
            and 1 / LARGEST < learner.decay <= 1
        )
        yield _within(learner.parent_roulette.sector_starts, 0, len(slots) - 1)
        yield _within(learner.total_holding, -LARGEST, LARGEST)
    if isinstance(learner, ZCS):
        yield _within(learner.total_strength, -LARGEST, LARGEST)
    if isinstance(learner, BucketBrigade):
        yield _within(learner.messages, 0, learner.actions - 1)


def _of_part(part: Any, learner: Learner) -> Facts:
    switches = [part._fields[name][0] for name, hint in part._hints.items() if hint is bool]
    yield _within(np.frombuffer(part, np.int64)[switches], 0, 1)
    if isinstance(part, SlotList):
        yield 0 <= part.size <= len(part.slots) - LANES
        yield _within(np.asarray(part.slots)[: part.size], 0, learner.capacity - 1)
    elif isinstance(part, Wheel):
        yield from _of_wheel(part)
    elif isinstance(part, IntervalIndex):  # its arrays are padded with zeros
        margins = np.vstack([np.asarray(part.margins), np.asarray(part.new_margins)]).view(np.int16)
        yield not margins[:, 2 * len(part.ranges) :].any()
        yield _within(part.input_rows, 0, len(part.rejecting) - 1)
    elif isinstance(part, Mutator):
        yield 0 <= part.next_site <= LONGEST_GAP
    elif isinstance(part, Batched):
        yield 0 <= part.left <= BATCH
        yield _within(part.batch, -40, 40)  # no draw from 53 random bits lies further out
    if isinstance(part, Geometric):
        yield _within(part.batch, 0, 40) & (0 <= 40 * part.mean_gap <= LONGEST_GAP)


def _of_wheel(wheel: Wheel) -> Facts:
    """Its tree is added up again, from the leaves."""
    sums, nodes = np.asarray(wheel.bounds)["units"], np.asarray(wheel.nodes)
    yield (sums >= 0).all() and sums.sum(dtype=float) < 2 * LARGEST_TOTAL and wheel.units >= 0
    for start in np.asarray(wheel.level_starts)[::-1]:
        children = np.pad(sums, (0, -len(sums) % NODE_WORDS)).reshape(-1, NODE_WORDS)
        yield nodes[start : start + children.size] == (children.cumsum(1) - children).ravel()
        sums = children.sum(1)
    yield wheel.total == sums.sum()


def _of_recorder(recorder: Recorder) -> Facts:
    trial, trials, every = recorder.trial, recorder.trials, recorder.record_every
    opened, rows = recorder.windows_opened, len(recorder.rows)
    has_stopped = recorder.stop_at_convergence and recorder.converged_at != 0
    yield 0 <= trial <= trials and recorder.finished == (trial == trials or has_stopped)
    yield recorder.row_count == (rows if trial == trials else trial // every)
    yield recorder.next_row == min((recorder.row_count + 1) * every, trials)
    next_start = min((opened + 1) * every, trials) - recorder.window
    yield recorder.next_window_start <= trial or (
        0 <= opened < rows and recorder.next_window_start == next_start
    )
