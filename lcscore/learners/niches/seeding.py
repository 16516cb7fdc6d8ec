"""A population that starts from given rules, and not empty."""

from typing import Any

import numpy as np

from lcscore.errors import InputError
from lcscore.learners.niches.discovery import Discovery
from lcscore.learners.niches.rule_file import parse_rules, read_rule_file
from lcscore.native.compiler import kernel
from lcscore.parameters import Inputs, Settings, parameter
from lcscore.spaces import Shape


class Seeding(Discovery):
    initial_rules: str | None = parameter(
        None,
        "a CSV file of rules to start from",
        nullable=True,
        structural=True,
        file=True,
        neutral=None,
    )

    @classmethod
    def read_inputs(cls, shape: Shape, settings: Settings) -> Inputs:
        path = settings["initial_rules"]
        return {} if path is None else read_rule_file(path, shape)

    @classmethod
    def check(cls, shape: Shape, settings: Settings, inputs: Inputs) -> None:
        super().check(shape, settings, inputs)
        copies = sum(rule["numerosity"] for rule in _given(shape, inputs))
        if copies > settings["population_size"]:
            raise InputError(
                f"initial_rules holds {copies:,} rules, counting copies, so population_size="
                f"{settings['population_size']} must be at least that"
            )

    @classmethod
    def started(
        cls, shape: Shape, settings: Settings, inputs: Inputs, seed: int, input: Any
    ) -> Any:
        learner = super().started(shape, settings, inputs, seed, input)
        for rule in _given(shape, inputs):
            slot = learner.begin_given_rule()
            learner.conditions.write(slot, rule["condition"])
            draft = np.asarray(learner.rules)[slot]
            for name, value in learner.fields_from(rule).items():
                if name in draft.dtype.names:
                    draft[name] = value
            learner.store_given_rule()
        return learner

    def fields_from(self, columns: dict[str, Any]) -> dict[str, Any]:
        """The inverse of `rule_columns`, for one rule."""
        return columns

    @kernel
    def begin_given_rule(self) -> int:
        """The slot of a draft. What the file does not say is as in a rule made by covering."""
        rule = self.blank_draft()
        rule.numerosity = 1.0
        self.initialise(rule)
        return self.slot_of(rule)

    @kernel
    def store_given_rule(self) -> None:
        draft = self.draft(0)
        rule = self.store(draft)
        rule.numerosity = draft.numerosity
        self.microclassifiers += int(draft.numerosity) - 1


def _given(shape: Shape, inputs: Inputs) -> list[dict[str, Any]]:
    return parse_rules(inputs["initial_rules"], shape) if "initial_rules" in inputs else []
