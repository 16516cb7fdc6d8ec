"""A problem that changes during a run, to measure how fast a learner recovers."""

import lcscore


class ChangingMultiplexer(lcscore.Multiplexer):
    """A multiplexer whose answers are all inverted from one trial on."""

    name = "changing_mux"
    defaults = {"trials": 40_000}  # noqa: RUF012

    change_at: int = lcscore.parameter(20_000, "trials before the change")

    def right_action(self):
        answer = super().right_action()
        return 1 - answer if self.trial >= self.change_at else answer
