"""The economy of the two bucket brigades: bids, payments and taxes (Goldberg, 1989)."""

from typing import Any, Literal

import numpy as np

from lcscore.errors import InputError
from lcscore.learners.base import Rule
from lcscore.learners.strength.base import STRENGTH_FLOOR, StrengthLearner
from lcscore.learners.variants import INNER_STEPS, names_used
from lcscore.native.compiler import inline, kernel
from lcscore.native.formulas import formula
from lcscore.native.instructions import larger
from lcscore.native.random import Normal
from lcscore.native.structs import Array
from lcscore.parameters import TINY, Inputs, Settings, parameter, probability
from lcscore.rules.slots import SlotList
from lcscore.spaces import Shape

LEAST_DECAY = 1e-30


class Bidder(Rule):
    # Its strength is this times the learner's `decay`, so the life tax touches one number.
    holding: float
    bid_weight: float


class Economy(StrengthLearner):
    """Strengths, bids and noise are in units of the top reward."""

    c_bid: float = probability(
        0.1, "share of strength that a rule bids", low=TINY, span=(0.01, 0.5), structural=True
    )
    bidding: Literal["specificity", "flat"] = parameter(
        "specificity", "whether specific rules bid more", span=True
    )
    bid_noise: float = parameter(
        0.075, "standard deviation σ of the noise on bids", span=(0.002, 0.5)
    )
    bid_tax: float = probability(
        0.01, "share of strength paid for matching", span=(0.0005, 0.2), structural=True
    )
    life_tax: float = probability(
        0.0, "share of strength paid each step", span=(1e-05, 0.02), high=0.5, structural=True
    )

    rules: Array[Bidder]
    decay: float = 1.0
    total_holding: float
    summed_at: int
    steps: int
    creditors: SlotList  # the rules that the next step's bids are owed to
    noise: Normal

    @classmethod
    def fit_to_plugin(cls) -> None:
        super().fit_to_plugin()
        cls.version_offset = int("pay" in names_used(cls, INNER_STEPS))

    @classmethod
    def check(cls, shape: Shape, settings: Settings, inputs: Inputs) -> None:
        shares = {name: settings[name] for name in ("c_bid", "bid_tax", "life_tax")}
        if sum(shares.values()) > 1:
            given = ", ".join(f"{name}={share:g}" for name, share in shares.items())
            raise InputError(
                f"{given}: a rule cannot pay more than it has; their sum must be at most 1"
            )

    @formula(least=0)
    def bid(self, rule: Bidder) -> float:
        """B = c_bid × k × S."""
        return self.share_of_strength(rule, self.c_bid * rule.bid_weight)

    @formula(least=0)
    def bid_weight_of(self, rule: Bidder) -> float:
        """k, which is fixed when the rule is made: specific rules may bid more."""
        if self.bidding == "flat":
            return 1.0
        return 0.25 + 0.75 * self.specified(rule) / self.conditions.bits

    @formula()
    def effective_bid(self, rule: Bidder) -> float:
        """What decides the auction of a learning step: the bid, with Gaussian noise."""
        return self.bid(rule) + (self.bid_noise * self.noise.draw() if self.bid_noise else 0.0)

    @formula(least=0)
    def payment(self, winner: Bidder) -> float:
        """What a winner hands to the rules that acted, or posted its messages, before it."""
        return self.bid(winner)

    @formula(0, 1)
    def bid_tax_rate(self, rule: Bidder) -> float:
        """The share of its strength that a rule pays for matching."""
        return self.bid_tax

    @inline
    def life_tax_rate(self) -> float:
        """The share of their strength that all rules pay each step."""
        return self.life_tax

    @inline
    def strength(self, rule: Bidder) -> float:
        return rule.holding * self.decay

    @inline
    def share_of_strength(self, rule: Bidder, share: float) -> float:
        return share * rule.holding * self.decay

    @inline
    def specified(self, rule: Bidder) -> float:
        """The number of its positions that are not #."""
        return self.conditions.specificity(self.condition_of(rule))

    @inline
    def pay(self, rule: Bidder, amount: float) -> None:
        """Add to a rule's strength or, with a negative amount, take from it."""
        if self.is_variant and not abs(amount) < 1e200:
            raise ValueError("a payment must be a finite number")
        holding = larger(rule.holding + amount / self.decay, STRENGTH_FLOOR)
        if not (self.is_variant and self.slot_of(rule) >= self.capacity):  # a draft counts nowhere
            self.total_holding += holding - rule.holding
        rule.holding = holding

    @inline
    def pay_creditors(self, amount: float) -> None:
        for rule in self.members(self.creditors):
            self.pay(rule, amount / self.creditors.size)

    @inline
    def levy_taxes(self) -> None:
        kept, total = 1.0 - self.life_tax_rate(), 0.0
        if self.is_variant and not 0.0 < kept <= 1.0:
            raise ValueError("life_tax_rate must be at least 0, and below 1")
        self.decay *= kept
        for rule in self.members(self.match_set):
            tax = self.bid_tax_rate(rule) / kept * rule.holding  # on the strength before this step
            rule.holding = larger(rule.holding - tax, STRENGTH_FLOOR)
            total += tax
        self.total_holding -= total
        if self.decay < LEAST_DECAY or self.steps - self.summed_at > self.capacity:
            self.settle()

    @kernel
    def settle(self) -> None:
        """Multiply `decay` into the holdings before it underflows, and add them up again."""
        self.total_holding = 0.0
        for slot in range(self.capacity):
            rule = self.rules[slot]
            rule.holding = larger(rule.holding * self.decay, STRENGTH_FLOOR)
            self.total_holding += rule.holding
        self.decay, self.summed_at = 1.0, self.steps

    def strengths(self) -> Any:
        return np.asarray(self.rules)["holding"][: self.capacity] * self.decay
