"""Holland's message list on its own, stepped a cycle at a time."""

from collections.abc import Sequence
from typing import Any

from lcscore.errors import InputError
from lcscore.learners.strength import holland
from lcscore.learners.strength.holland import TAG_BITS, Holland
from lcscore.learners.strength.rule_sets import parse_rules
from lcscore.parameters import resolve
from lcscore.problems.base import Shape
from lcscore.rules.packing import read_bits


class MessageList:
    """Rules are `condition:message` texts. No tags apply: a message is just its bits.

    Settings are those of `holland`, but bids are flat and free of noise and tax by default.
    """

    def __init__(self, rules: Sequence[str], seed: int = 0, **settings: Any) -> None:
        bits = len(rules[0].partition(":")[0]) if rules else 0
        if bits <= TAG_BITS:
            raise InputError(f"a message list needs rules of more than {TAG_BITS} bits")
        places = [(f"rule {number}", rule) for number, rule in enumerate(rules, 1)]
        inputs = {"rules": parse_rules(places, bits, f"[01]{{{bits}}}", f"{bits} bits")}
        plain = {"bidding": "flat", "bid_noise": 0, "bid_tax": 0, "life_tax": 0}
        settings = resolve({p.name: p for p in holland.PARAMETERS}, plain | settings)
        self.rules = list(rules)
        self._system = Holland(Shape(bits - TAG_BITS, 2, 0), settings, inputs, seed)
        self._system.start()
        self._input = ""

    def post(self, message: str) -> None:
        """Put a message from the environment on the list, for one cycle."""
        self._system.detected[:] = read_bits(message, self._system.rules.bits)
        self._system.is_detecting, self._input = True, message

    def cycle(self) -> None:
        """Match, bid and pay. The winners' messages then replace the list."""
        system = self._system
        system.match()
        system.auction(system.bid_noise, system.random)
        system.clear_payments()
        system.posters.copy_from(system.winners)
        system.is_detecting = False

    def reward(self, amount: float) -> None:
        """Share a reward among the rules whose messages are on the list."""
        for rule in self.bids:
            self._system.pay(rule, amount / len(self.bids))

    @property
    def strengths(self) -> list[float]:
        return list(self._system.true_strengths().tolist())

    @property
    def bids(self) -> dict[int, float]:
        """What each winner of the last cycle paid, by its position in `rules`."""
        winners, bids = self._system.winners, self._system.bids
        return dict(sorted((int(winners.slots[i]), float(bids[i])) for i in range(winners.size)))

    @property
    def messages(self) -> list[str]:
        posted = [self.rules[rule].partition(":")[2] for rule in self.bids]
        return [self._input, *posted] if self._system.is_detecting else posted

    @property
    def paid_to_environment(self) -> float:
        return self._system.paid_to_environment
