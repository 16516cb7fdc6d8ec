"""Rules to start from: CSV with a run's stored columns, of which two are enough."""

import csv
import io
import re
from functools import lru_cache
from typing import Any

from lcscore.errors import InputError
from lcscore.parameters import HUGE, TINY, Inputs, Parameter
from lcscore.rules.interval_text import bounds_as_text, bounds_from_text
from lcscore.spaces import LEVELS, RealVectors, Shape
from lcscore.textfiles import read_text

NUMBERS = (
    Parameter("numerosity", int, 1, "", low=1),
    Parameter("experience", int, 0, ""),
    Parameter("fitness", float, 0, ""),
    Parameter("action_set_size", float, 1, "", low=TINY),
    Parameter("prediction", float, 0, "", low=-HUGE, high=HUGE),
    Parameter("error", float, 0, ""),
    Parameter("accuracy", float, 0, "", high=1),
)
NUMBER = r"(0?\.\d+|0|1(\.0*)?)"
Rules = list[dict[str, Any]]


def read_rule_file(path: str, shape: Shape) -> Inputs:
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


@lru_cache(4)
def parse_rules(text: str, shape: Shape) -> Rules:
    """Rules that match alike and act alike become one. Kernels check nothing, so this must."""
    action = Parameter("action", int, 0, "", high=shape.actions - 1)
    rules: dict[tuple[str, int], dict[str, Any]] = {}
    for line, row in _rows(text):
        try:
            rule: dict[str, Any] = {"condition": _condition(row["condition"], shape.inputs)}
            rule |= {p.name: _number(p, row[p.name]) for p in (action, *NUMBERS) if p.name in row}
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        rule.setdefault("numerosity", 1)
        twin = rules.setdefault((rule["condition"], rule["action"]), rule)
        if twin is not rule:
            twin |= {n: twin[n] + rule[n] for n in ("numerosity", "fitness") if n in rule}
    if not rules:
        raise InputError("the file holds no rules")
    return list(rules.values())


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


def _condition(cell: str, space: Any) -> str:
    if not isinstance(space, RealVectors):
        if not re.fullmatch(f"[01#]{{{space.length}}}", bits := "".join(cell.split())):
            raise InputError(f"the condition '{cell}' must be {space.length} of 0, 1 and #")
        return bits
    words = [r"(#|\d{1,3})" if c else f"(#|{NUMBER}:{NUMBER})" for c in space.categorical]
    if len(cell.split()) == len(words) and all(map(re.fullmatch, words, cell.split())):
        lows, highs = bounds_from_text([cell])
        if ((lows <= highs) & (highs <= LEVELS)).all():
            return str(bounds_as_text(lows, highs, space.categorical)[0].decode())
    raise InputError(
        f"the condition '{cell}' must have a word for each of the {space.length} attributes: #, or"
        " a category's position, or an interval within 0 to 1 such as 0.25:0.5"
    )
