"""Rules that the user supplies, for a population to start from.

XCS, XCSF and UCS read CSV with a run's stored columns, of which two are enough. The bucket
brigades read a `condition:action` word from each line, or take one of Goldberg's two sets.
"""

import csv
import io
import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lcscore.compiler import kernel
from lcscore.conditions.ellipsoid_text import genes_as_text, genes_from_text
from lcscore.conditions.interval_text import level_text
from lcscore.errors import InputError
from lcscore.interface import HUGE, TINY, Inputs, Parameter, Settings, parameter
from lcscore.interface.spaces import LEVELS, RealVectors, Shape, Space
from lcscore.learners.base import MAX_POPULATION, has_ellipsoids
from lcscore.textfiles import numbered_lines, read_text

if TYPE_CHECKING:
    from lcscore.learners.niches import NicheLearner

INITIAL_RULES = parameter(
    None,
    "a CSV file of rules to start from",
    nullable=True,
    structural=True,
    file=True,
    neutral=None,
)
NUMBERS = (
    Parameter("numerosity", int, 1, "", low=1),
    Parameter("experience", int, 0, ""),
    Parameter("fitness", float, 0, ""),
    Parameter("action_set_size", float, 1, "", low=TINY),
    Parameter("prediction", float, 0, "", low=-HUGE, high=HUGE),
    Parameter("error", float, 0, ""),
    Parameter("accuracy", float, 0, "", high=1),
)
WEIGHT = Parameter("weights_0", float, 0, "", low=-HUGE, high=HUGE)
NUMBER = r"(0?\.\d+|0|1(\.0*)?)"
LABEL, INTERVAL = re.compile(r"\d{1,3}"), re.compile(f"{NUMBER}:{NUMBER}")
Rules = list[dict[str, Any]]


def read_initial_rules(path: str | None, shape: Shape) -> Inputs:
    if path is None:
        return {}
    text = read_text(path)
    try:
        rules = parse_rules(text, shape)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    content = io.StringIO()
    writer = csv.DictWriter(content, list(rules[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rules)
    marks = {row["trained_on"] for _, row in _rows(text) if row.get("trained_on")}
    trained_on = {"trained_on": " ".join(sorted(marks))} if marks else {}
    return {"initial_rules": content.getvalue(), **trained_on}


def check_initial_rules(inputs: Inputs, shape: Shape, settings: Settings) -> None:
    rules, population_size = given_rules(inputs, shape), settings["population_size"]
    wants_ellipsoids = has_ellipsoids(settings) and isinstance(shape.inputs, RealVectors)
    if any(("~" in rule["condition"]) != wants_ellipsoids for rule in rules):
        kind = "no ellipsoids" if wants_ellipsoids else "ellipsoids"
        raise InputError(
            f"initial_rules holds {kind}, which do not fit representation="
            f"{settings['representation']}"
        )
    copies = sum(rule["numerosity"] for rule in rules)
    if copies > population_size:
        raise InputError(
            f"initial_rules holds {copies:,} rules, counting copies, so population_size="
            f"{population_size} must be at least that"
        )


def add_initial_rules(learner: "NicheLearner", inputs: Inputs, shape: Shape) -> None:
    for rule in given_rules(inputs, shape):
        slot = _begin_draft(learner)
        learner.conditions.write(slot, rule["condition"])
        draft = np.asarray(learner.rules)[slot]
        for name, value in learner.fields_from(rule).items():
            if name in draft.dtype.names:
                draft[name] = value
        _store_draft(learner)


@kernel
def _begin_draft(learner: "NicheLearner") -> int:
    """Returns its slot. What the file does not say is as in a rule made by covering."""
    rule = learner.blank_draft()
    rule.numerosity = 1.0
    learner.initialise(rule)
    return learner.slot_of(rule)


@kernel
def _store_draft(learner: "NicheLearner") -> None:
    draft = learner.draft(0)
    rule = learner.store(draft)
    rule.numerosity = draft.numerosity
    learner.microclassifiers += int(draft.numerosity) - 1


def given_rules(inputs: Inputs, shape: Shape) -> Rules:
    return parse_rules(inputs["initial_rules"], shape) if "initial_rules" in inputs else []


@lru_cache(4)
def parse_rules(text: str, shape: Shape) -> Rules:
    """Rules that match alike and act alike become one. Kernels check nothing, so this must."""
    action = Parameter("action", int, 0, "", high=shape.actions - 1)
    rules: dict[tuple[str, int], dict[str, Any]] = {}
    for line, row in _rows(text):
        try:
            rule: dict[str, Any] = {"condition": _condition(row["condition"], shape.inputs)}
            weights = (replace(WEIGHT, name=name) for name in _weight_names(row))
            columns = (action, *NUMBERS, *weights)
            rule |= {p.name: _number(p, row[p.name]) for p in columns if p.name in row}
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        rule.setdefault("numerosity", 1)
        first = rules.setdefault((rule["condition"], rule["action"]), rule)
        if first is not rule:
            first |= {n: first[n] + rule[n] for n in ("numerosity", "fitness") if n in rule}
    if not rules:
        raise InputError("the file holds no rules")
    return list(rules.values())


def weights_in(rule: dict[str, Any]) -> list[float]:
    return [rule[name] for name in _weight_names(rule)]


def _weight_names(columns: dict[str, Any]) -> list[str]:
    return list(takewhile(columns.__contains__, (f"weights_{k}" for k in count())))


def _rows(text: str) -> list[tuple[int, dict[str, str]]]:
    reader = csv.reader(io.StringIO(text), skipinitialspace=True)
    try:
        lines = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    names = [name.strip().lower() for name in lines[0][1]] if lines else []
    if not {"condition", "action"} <= set(names):
        raise InputError(
            "the first line must name the columns condition and action, with a comma between;"
            " `lcs-sweep rules DIR RUN_ID --csv` prints such a file"
        )
    for line, cells in lines:
        if len(cells) != len(names):
            raise InputError(f"line {line}: {len(cells)} cells, for {len(names)} columns")
    return [(line, dict(zip(names, cells, strict=True))) for line, cells in lines[1:]]


def _number(column: Parameter, cell: str) -> Any:
    try:
        value: Any = float(cell)
    except ValueError:
        value = cell
    return column.parse(value)


def _condition(cell: str, space: Space) -> str:
    if not isinstance(space, RealVectors):
        if not re.fullmatch(f"[01#]{{{space.length}}}", bits := "".join(cell.split())):
            raise InputError(f"the condition '{cell}' must be {space.length} of 0, 1 and #")
        return bits
    if "~" in cell:
        return str(genes_as_text(genes_from_text([cell], space.length), space.length)[0].decode())
    with suppress(ValueError):
        pairs = zip(cell.split(), space.categorical, strict=True)
        return " ".join(
            [word if word == "#" else _word(word, is_label) for word, is_label in pairs]
        )
    raise InputError(
        f"the condition '{cell}' must have a word for each of the {space.length} attributes: #, or"
        " a category's position, or an interval within 0 to 1 such as 0.25:0.5"
    )


def _word(text: str, is_label: bool) -> str:
    """As a run would write it."""
    if not (LABEL if is_label else INTERVAL).fullmatch(text):
        raise ValueError
    if is_label:
        return str(int(text))
    low, high = (round(float(end) * LEVELS) for end in text.split(":"))
    if low > high:
        raise ValueError
    return "#" if high - low == LEVELS else f"{level_text(low)}:{level_text(high)}"


# For the bucket brigades.

RANDOM = "random"
NAMED = {
    "perfect": "###000:0 ###100:1 ##0#01:0 ##1#01:1 #0##10:0 #1##10:1 0###11:0 1###11:1"
    " ######:0 ######:1",
    "hierarchy": "###000:0 ##0#01:0 #0##10:0 0###11:0 ######:1 0###11:1 ######:0",
}
FIRST_RULES = Parameter(
    "rules",
    str,
    RANDOM,
    f"the first rules: {RANDOM}, {', '.join(NAMED)}, or a file (and as many as it holds)",
    structural=True,
    file=True,
)


class RuleFormat(NamedTuple):
    """Rules are `condition:outcome` words."""

    bits: int
    outcome: str  # a pattern
    outcome_is: str  # in words

    def read(self, name: str) -> Inputs:
        if name == RANDOM:
            return {}
        if name in NAMED:
            lines = [
                (f"rules={name} (made for mux6_mirrored)", rule) for rule in NAMED[name].split()
            ]
        else:
            lines = [(f"{name}, line {n}", line) for n, line in numbered_lines(read_text(name))]
        if not 1 <= len(lines) <= MAX_POPULATION:
            raise InputError(
                f"{name}: the file must hold 1 to {MAX_POPULATION:,} rules, one a line"
            )
        for place, rule in lines:
            self.parse(place, rule)
        return {"rules": " ".join(rule for _, rule in lines)}

    def parse(self, place: str, rule: str) -> tuple[str, str]:
        parts = re.fullmatch(r"([01#]+):(.+)", str(rule))
        if not parts:
            raise InputError(f"{place}: '{rule}' is no rule; write 0, 1 and #, a colon, the action")
        if len(parts[1]) != self.bits:
            raise InputError(
                f"{place}: the condition {parts[1]} has {len(parts[1])} symbols, but this learner"
                f" needs {self.bits} on this problem"
            )
        if not re.fullmatch(self.outcome, parts[2]):
            raise InputError(f"{place}: '{parts[2]}' must be {self.outcome_is}")
        return parts[1], parts[2]

    @lru_cache(4)  # noqa: B019
    def split(self, rules: str) -> tuple[list[str], list[str]]:
        """Conditions and outcomes. They are checked again, as kernels check no index."""
        pairs = [self.parse(f"rule {n}", rule) for n, rule in enumerate(rules.split(), 1)]
        return [condition for condition, _ in pairs], [outcome for _, outcome in pairs]
