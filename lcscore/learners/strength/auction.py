"""The economy of the two bucket brigades: bids, taxes, covering, and when the GA runs."""

from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.learners import base
from lcscore.learners.strength.base import INITIAL_STRENGTH, STRENGTH_FLOOR, StrengthLearner
from lcscore.learners.strength.crowding import Brood, run_ga, weakest_of_few
from lcscore.learners.strength.rule_sets import NAMED, RANDOM
from lcscore.native.compiler import inline, kernel
from lcscore.native.instructions import larger, wrapping_multiply
from lcscore.native.random import MIX_1, Normal
from lcscore.native.structs import Array, zeros
from lcscore.parameters import (
    TINY,
    Inputs,
    Parameter,
    Settings,
    choice,
    only_if,
    probability,
    with_defaults,
)
from lcscore.problems.base import TOP_REWARD, Shape
from lcscore.rules.conditions import Bits, Condition, copy_bits, cover, specificity
from lcscore.rules.packing import from_text
from lcscore.rules.rulebook import SlotList

SPECIFICITY, FLAT = range(2)
PERIOD, NO_MATCH, POOR_PERFORMANCE = range(3)
LEAST_DECAY = 1e-30

PARAMETERS = with_defaults(
    (
        Parameter(
            "theta",
            float,
            5000.0,
            "learning steps θ between generations",
            low=1,
            matters=lambda ga, ga_trigger: ga and ga_trigger != "no_match",
        ),
        *only_if(lambda ga, generation_gap: ga and generation_gap > 0, base.MU, base.NU),
        *only_if(lambda rules: rules == RANDOM, base.POPULATION_SIZE),
        *only_if(lambda rules, ga: rules == RANDOM or ga, base.P_WILDCARD),
        base.GA,
        Parameter(
            "rules",
            str,
            RANDOM,
            f"the first rules: {RANDOM}, {', '.join(NAMED)}, or a file (and as many as it holds)",
            structural=True,
            file=True,
        ),
        INITIAL_STRENGTH,
        probability("c_bid", 0.1, "share of strength that a rule bids", low=TINY, structural=True),
        choice("bidding", ("specificity", "flat"), "whether specific rules bid more"),
        Parameter("bid_noise", float, 0.075, "standard deviation σ of the noise on bids"),
        probability("bid_tax", 0.01, "share of strength paid for matching", structural=True),
        probability("life_tax", 0.0, "share of strength paid each step", high=0.5, structural=True),
        probability(
            "generation_gap",
            0.2,
            "share of the rules that a generation replaces",
            matters=lambda ga: ga,
        ),
        choice(
            "ga_trigger",
            ("period", "no_match", "poor_performance"),
            "the GA runs every theta steps, when nothing matches, or after theta poor steps",
            matters=lambda ga: ga,
        ),
        probability(
            "poor_reward",
            0.9,
            "share of the top reward per episode that is still poor",
            matters=lambda ga, ga_trigger: ga and ga_trigger == "poor_performance",
        ),
    ),
    mu=0.02,
    nu=1.0,
    population_size=100,
    p_wildcard=0.5,
)


class Auction(StrengthLearner):
    """A rule is a condition and a message, which in the simple system is just an action.

    Subclasses add the kernels `first_message(slot)`, `draw_message(message)` and
    `mutate_message(message)`.
    """

    messages: Array[Bits]
    message: Bits  # scratch
    bid_shares: Array[float]
    # A strength is its entry in `strengths` times `decay`, so the life tax touches one number.
    decay: float
    total_strength: float  # of those entries
    summed_at: int
    creditors: SlotList  # the rules that the next step's bids are owed to
    brood: Brood
    noise: Normal
    given_conditions: Array[Condition]

    steps: int
    next_generation: float
    recent_reward: float
    recent_episodes: int
    is_first_step: bool

    c_bid: float
    bidding: int
    bid_noise: float
    bid_tax: float
    life_tax: float
    ga_trigger: int
    poor_reward: float

    def __init__(
        self, shape: Shape, settings: Settings, seed: int, bits: int, given: tuple[list[str], Any]
    ) -> None:
        """`given` is the supplied conditions, if any, and a row of words for each message."""
        conditions, messages = given
        size, message_words = len(conditions) or settings["population_size"], messages.shape[1]
        super().__init__(shape, bits, size, settings["mu"], seed)
        self.configure(PARAMETERS, settings)
        self.messages, self.message = zeros(size, message_words), zeros(message_words)
        self.messages[: len(messages)] = messages
        self.given_conditions = from_text(conditions, bits)
        self.bid_shares = zeros(size)
        self.noise = Normal(self.random)
        self.creditors = SlotList(size)
        self.brood = Brood(size, settings["generation_gap"], bits, message_words)
        self.decay, self.next_generation = 1.0, self.theta

    @kernel
    def start(self: Any) -> None:
        self.mutator.start()
        for slot in range(len(self.strengths)):
            if slot < len(self.given_conditions):
                condition = self.given_conditions[slot]
            else:
                condition = self.children[0]
                self.random_condition(condition)
                self.first_message(slot)
            self.replace(slot, condition, self.messages[slot], self.initial_strength)

    @kernel
    def replace(self, slot: int, condition: Condition, message: Bits, strength: float) -> None:
        label = 0  # the message itself, if it fits a word
        for w in range(len(message)):
            label = wrapping_multiply(label, MIX_1) ^ message[w]
        self.place(slot, condition, label)
        copy_bits(self.messages[slot], message)
        share = 0.25 + 0.75 * specificity(condition) / self.rules.bits
        self.bid_shares[slot] = self.c_bid * (share if self.bidding == SPECIFICITY else 1.0)
        self.total_strength += strength - self.strengths[slot]
        self.strengths[slot] = strength
        self.creditors.drop(slot)

    @inline
    def bid(self, slot: int) -> float:
        return self.bid_shares[slot] * self.strengths[slot] * self.decay

    @inline
    def pay(self, slot: int, amount: float) -> None:
        strength = larger(self.strengths[slot] + amount / self.decay, STRENGTH_FLOOR)
        self.total_strength += strength - self.strengths[slot]
        self.strengths[slot] = strength

    @inline
    def pay_creditors(self, amount: float) -> None:
        for i in range(self.creditors.size):
            self.pay(self.creditors.slots[i], amount / self.creditors.size)

    @inline
    def levy_taxes(self) -> None:
        self.decay *= 1.0 - self.life_tax
        share, total = self.bid_tax / (1.0 - self.life_tax), 0.0
        for i in range(self.match_set.size):
            slot = self.match_set.slots[i]
            tax = share * self.strengths[slot]
            self.strengths[slot] = larger(self.strengths[slot] - tax, STRENGTH_FLOOR)
            total += tax
        self.total_strength -= total
        if self.decay < LEAST_DECAY or self.steps - self.summed_at > len(self.strengths):
            self.settle()

    @kernel
    def settle(self) -> None:
        """Take `decay` into the strengths, and shed the running total's rounding errors."""
        self.total_strength = 0.0
        for slot in range(len(self.strengths)):
            self.strengths[slot] = larger(self.strengths[slot] * self.decay, STRENGTH_FLOOR)
            self.total_strength += self.strengths[slot]
        self.decay, self.summed_at = 1.0, self.steps

    @kernel
    def cover(self: Any, input: Bits) -> None:
        """A rule that matches takes a weak one's place, at the mean strength."""
        if self.ga_trigger == NO_MATCH:
            run_ga(self)
        size = len(self.strengths)
        cover(self.children[0], input, self.rules.bits, self.p_wildcard, self.random)
        self.draw_message(self.message)
        victim = self.brood.candidates[weakest_of_few(self, size)]
        mean = larger(self.total_strength / size, STRENGTH_FLOOR)
        self.replace(victim, self.children[0], self.message, mean)

    @inline
    def begin_episode(self) -> None:
        self.creditors.size, self.is_first_step = 0, True

    @inline
    def learn(self, reward: float, done: bool) -> None:
        """Strengths, bids and noise are in units of the top reward."""
        self.pay_creditors(reward / TOP_REWARD)
        self.recent_reward += reward / TOP_REWARD
        self.recent_episodes += self.is_first_step
        self.is_first_step = False
        self.steps += 1

    @inline
    def run_ga_if_due(self) -> None:
        """Before a step, not after: a run must not end on a generation that is yet untried."""
        if self.steps >= self.next_generation:
            is_poor = self.recent_reward <= self.poor_reward * max(self.recent_episodes, 1)
            is_due = self.ga_trigger == PERIOD or (self.ga_trigger == POOR_PERFORMANCE and is_poor)
            if self.ga and is_due:
                run_ga(self)
            self.next_generation += self.theta
            self.recent_reward, self.recent_episodes = 0.0, 0

    def true_strengths(self) -> Any:
        return np.asarray(self.strengths) * self.decay


def check(shape: Shape, settings: Settings, inputs: Inputs) -> None:
    shares = {name: settings[name] for name in ("c_bid", "bid_tax", "life_tax")}
    if sum(shares.values()) > 1:
        given = ", ".join(f"{name}={share:g}" for name, share in shares.items())
        raise InputError(
            f"{given}: a rule cannot pay more than it has; their sum must be at most 1"
        )
