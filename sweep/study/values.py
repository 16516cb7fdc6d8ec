"""The values of one key, in Hydra's override grammar. Files and the command line share it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

from hydra.core.override_parser import types as hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from lcscore import Parameter
from sweep.errors import InputError

MAX_AXIS_VALUES = 100_000
FORMS = "0.1 or 0.1,0.2 or range(2,6) or geomspace(0.001,0.1,5) or interval(0,1)"
YAML_WORDS = {"yes": True, "on": True, "no": False, "off": False, "~": None}


@dataclass(frozen=True)
class Interval:
    """A span to be sampled."""

    low: float
    high: float
    log: bool


class Spaced(float):
    """A computed point of a span. A whole-number parameter rounds it instead of refusing it."""

    def __new__(cls, exact: float) -> "Spaced":
        # Short enough to type again, and free of a maths library's last digits.
        return super().__new__(cls, f"{exact:.6g}")


class DecimalRange(Sequence[float]):
    """range() with decimal steps: range(0.1, 0.4, 0.1) is exactly 0.1, 0.2, 0.3."""

    def __init__(self, start: float, stop: float, step: float) -> None:
        self.start, self.stop, self.step = (Decimal(repr(x)) for x in (start, stop, step))
        self._steps = range(math.ceil((self.stop - self.start) / self.step))

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: Any) -> Any:
        return float(self.start + self._steps[index] * self.step)


Values = Sequence[Any] | Interval


def listed(key: str, values: Values) -> Sequence[Any]:
    if isinstance(values, Interval):
        raise InputError(f"{key} cannot be sampled from an interval: list its values")
    return values


def check_lengths(zipped: Mapping[str, Sequence[Any]]) -> None:
    if len({len(values) for values in zipped.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(values)}" for key, values in zipped.items())
        raise InputError(f"zipped keys need equally many values, but {lengths}")


def parse_text(key: Parameter, text: str) -> Values:
    if not text.strip():
        raise InputError(f"{key.name} has no value: it must be {key.allowed}")
    if key.type is str:
        return parse_names(key.name, text, key.choices)
    return parse_values(key.name, text)


def parse_values(key: str, text: str) -> Values:
    """Numbers and switches: one, a list, a range or an interval."""
    text = text.strip()
    if text.lower() in YAML_WORDS:
        return [YAML_WORDS[text.lower()]]
    if re.fullmatch(r"0[0-9]{1,18}", text):
        return [int(text)]  # Hydra would take it for text
    if re.search(r"\d,0\d", text):
        raise InputError(f"{key}={text}: a comma separates values. Write numbers as 10000 or 0.025")
    if "logspace" in text or "logrange" in text:
        raise InputError(f"{key}={text}: a log-spaced axis is geomspace(FIRST,LAST,COUNT)")
    parsed = _parse(key, text)
    if isinstance(parsed, hydra.Sweep) and parsed.tags - {"log"}:
        raise InputError(f"{key}={text}: the only tag is log, as in tag(log,interval(0.001,1))")
    if isinstance(parsed, hydra.IntervalSweep):
        return _interval(key, text, parsed)
    if isinstance(parsed, hydra.Sweep) and parsed.tags:
        raise InputError(f"{key}={text}: a log-spaced axis is geomspace(FIRST,LAST,COUNT)")
    if isinstance(parsed, hydra.RangeSweep):
        return _range(key, text, parsed)
    return _elements(parsed)


def parse_names(key: str, text: str, options: Sequence[str] = ()) -> list[Any]:
    """Text values. They need no quotes here, though Hydra's lexer knows no 'é' or '('."""
    text = text.strip()
    if not text.startswith(("choice(", "glob(", "[", "'", '"')):
        return [None if name == "null" else name for name in map(str.strip, text.split(","))]
    parsed = _parse(key, text)
    if isinstance(parsed, hydra.Glob):
        if key == "path" and parsed.exclude:
            raise InputError(f"{key}={text}: a glob of files takes no exclude")
        return parsed.include if key == "path" else parsed.filter(list(options))
    return [name if name is None else str(name) for name in _elements(parsed)]


def geomspace(first: int | float, last: int | float, count: int) -> hydra.ChoiceSweep:
    if not (0 < first < math.inf and 0 < last < math.inf and 2 <= count <= MAX_AXIS_VALUES):
        raise ValueError(f"its ends must be above 0, and its count from 2 to {MAX_AXIS_VALUES:,}")
    inner = [Spaced(first * (last / first) ** (i / (count - 1))) for i in range(1, count - 1)]
    return hydra.ChoiceSweep(list=[first, *inner, last])


@cache
def _parser() -> OverridesParser:
    parser = OverridesParser.create()
    parser.functions.register("geomspace", geomspace)
    return parser


def _parse(key: str, text: str) -> Any:
    try:
        return _parser().parse_override(f"key={text}").value()
    except HydraException as error:
        cause = error.__cause__
        hint = str(cause) if isinstance(cause, ValueError) else f"write values like {FORMS}"
        if text.endswith(","):
            hint = f"a value is missing after the comma, or a space follows it; {hint}"
        raise InputError(f"{key}={text}: {hint}") from None


def _elements(parsed: Any) -> list[Any]:
    elements = parsed.list if isinstance(parsed, hydra.ChoiceSweep) else parsed
    items = elements if isinstance(elements, list) else [elements]
    return [item.text if isinstance(item, hydra.QuotedString) else item for item in items]


def _range(key: str, text: str, sweep: Any) -> Sequence[float]:
    bounds = (sweep.start, sweep.stop, sweep.step)
    if not all(abs(bound) < 2**62 for bound in bounds) or sweep.step == 0:
        raise InputError(f"{key}={text}: a range needs finite ends and a step other than 0")
    steps = (sweep.stop - sweep.start) / sweep.step
    if steps <= 0:
        raise InputError(
            f"{key}={text}: the range is empty. range(START,STOP,STEP) goes from START up to, "
            "but not including, STOP"
        )
    if steps > 2**62:
        raise InputError(f"{key}={text}: an axis has at most {MAX_AXIS_VALUES:,} values")
    return range(*bounds) if all(type(b) is int for b in bounds) else DecimalRange(*bounds)


def _interval(key: str, text: str, sweep: Any) -> Interval:
    log = "log" in sweep.tags
    if not (0 if log else -math.inf) < sweep.start < sweep.end < math.inf:
        above = ", both above 0" if log else ""
        raise InputError(f"{key}={text}: interval(LOW,HIGH) needs finite LOW below HIGH{above}")
    return Interval(sweep.start, sweep.end, log)
