"""Holland's message list on its own, stepped a cycle at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.interface import resolve
from lcscore.interface.spaces import MAX_BITS, BitStrings, Shape, Signals, checked_reward
from lcscore.learners.holland import TAG_BITS, Holland, any_message
from lcscore.runs.parameters import SEED


class MessageList:
    """Rules are `condition:message` texts. No tags apply: a message is just its bits.

    Settings are those of `holland`, but bids are flat and free of noise and tax by default.
    """

    def __init__(self, rules: Sequence[str], seed: int = 0, **settings: Any) -> None:
        if isinstance(rules, str) or not isinstance(rules, Sequence | np.ndarray):
            raise InputError("rules must be a list of texts, such as ['01##:0000']")
        bits = len(str(rules[0]).partition(":")[0]) if len(rules) else 0
        if not TAG_BITS < bits <= MAX_BITS:
            raise InputError(f"a message list needs rules of {TAG_BITS + 1} to {MAX_BITS:,} bits")
        for number, rule in enumerate(rules, 1):
            any_message(bits).parse(f"rule {number}", rule)
        plain = {"bidding": "flat", "bid_noise": 0, "bid_tax": 0, "life_tax": 0}
        settings = resolve({p.name: p for p in Holland.parameters}, plain | settings)
        self.rules = list(rules)
        self._messages, payloads = BitStrings.of_length(bits), BitStrings.of_length(bits - TAG_BITS)
        shape, inputs = Shape(payloads, 2), {"rules": " ".join(rules)}
        signals = Signals.blank(payloads)
        self._system = Holland.built(shape, settings, inputs, SEED.parse(seed), signals)
        self._system.start()
        self._input = ""

    def post(self, message: str) -> None:
        """Put a message from the environment on the list, for one cycle."""
        self._system.detected[:] = self._messages.read(message)
        self._system.is_detecting, self._input = True, message

    def cycle(self) -> None:
        """Match, bid and pay. The winners' messages then replace the list."""
        system = self._system
        system.form_match_set()
        system.auction(True, system.random)
        system.clear_payments()
        system.posters.copy_from(system.winners)
        system.is_detecting = False

    def reward(self, amount: float) -> None:
        """Share a reward among the rules whose messages are on the list."""
        self._system.reward_posters(checked_reward(amount))

    @property
    def strengths(self) -> list[float]:
        return list(self._system.strengths().tolist())

    @property
    def bids(self) -> dict[int, float]:
        """What each winner of the last cycle paid, by its position in `rules`."""
        winners, bids = self._system.winners, self._system.payments
        return dict(sorted((int(winners.slots[i]), float(bids[i])) for i in range(winners.size)))

    @property
    def messages(self) -> list[str]:
        posted = [self.rules[rule].partition(":")[2] for rule in self.bids]
        return [self._input, *posted] if self._system.is_detecting else posted

    @property
    def paid_to_environment(self) -> float:
        return float(self._system.paid_to_environment)
