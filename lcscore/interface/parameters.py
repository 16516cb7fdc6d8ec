"""A parameter is declared once; validation, help, columns and docs follow from that."""

import inspect
import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from lcscore.errors import InputError, unknown_key

Settings = Mapping[str, Any]
Inputs = Mapping[str, Any]  # a file parameter's name -> its file's parsed content: text or bytes

NO_NEUTRAL = ...
# Bounds for what has no natural one. Within them no product or quotient overflows.
TINY, HUGE = 1e-12, 1e12


@dataclass(frozen=True)
class Parameter:
    name: str
    type: type
    default: Any
    meaning: str
    low: float = 0
    high: float = HUGE
    choices: tuple[str, ...] = ()
    nullable: bool = False
    structural: bool = False  # `check` and `read_inputs` depend on structural parameters alone
    builds: bool = False  # Python reads it to build the learner, so it cannot change afterwards
    file: bool = False  # the value may name a file
    reading: bool = False  # it only says how to read a file, whose content counts in its place
    names: bool = False  # the value is one list of names, so its commas make no sweep
    if_empty: str | None = None  # the value that an empty list of names becomes
    # It numbers the replicates of a cell from 0, as the seed does. This parameter counts them.
    replicate_of: str = ""
    for_learner: bool = False  # a problem's parameter that changes the learning, but not the task
    neutral: Any = NO_NEUTRAL  # added after a release: the value that leaves results as they were
    too_high: str = ""  # advice on a value above the range
    # What `tune` searches when it is given no space: (low, high), or True for all the choices.
    span: tuple[float, float] | bool = False
    # Whether it has any effect, as a function of the settings that its arguments name.
    matters: Callable[..., Any] | None = None

    @property
    def deciders(self) -> tuple[str, ...]:
        """The arguments of `matters`: other parameters, or the problem's `traits`."""
        return tuple(inspect.signature(self.matters).parameters) if self.matters else ()

    @property
    def allowed(self) -> str:
        if self.choices:
            text = "one of " + ", ".join(self.choices)
        elif self.type is int:
            text = f"a whole number from {int(self.low):,} to {int(self.high):,}"
        elif self.type is float:
            text = f"a number from {self.low:g} to {self.high:g}"
        else:
            text = "true or false" if self.type is bool else "text"
        return text + (", or null" if self.nullable else "")

    def is_neutral(self, value: Any) -> bool:
        return self.neutral is not NO_NEUTRAL and value == self.neutral

    def parse(self, value: Any) -> Any:
        """The canonical form of a value, so that equal settings get equal run ids."""
        if value is None and self.nullable:
            return None
        advice = ""
        if self.type in (bool, str):
            if isinstance(value, self.type) and (not self.choices or value in self.choices):
                return value
        elif isinstance(value, (int, float, Real)) and not isinstance(value, bool):
            number: Any = value
            if self.low <= number <= self.high and (self.type is float or number % 1 == 0):
                return self.type(number) + 0  # adding zero turns -0.0 into 0.0
            if self.too_high and self.high < number < math.inf:
                advice = f". {self.too_high}"
        shown = "null" if value is None else str(value).lower() if type(value) is bool else value
        raise InputError(f"{self.name}={shown}: {self.name} must be {self.allowed}{advice}")


def parameter(
    default: Any, meaning: str, low: float = 0, high: float = HUGE, **options: Any
) -> Any:
    """Declare one in a class, which gives it its name and type: `rate: float = parameter(...)`."""
    return Parameter("", type(default), default, meaning, low, high, **options)


def probability(
    default: float, meaning: str, low: float = 0, high: float = 1, **options: Any
) -> Any:
    return parameter(float(default), meaning, low, high, **options)


def adapted(shared: Parameter, **changes: Any) -> Any:
    """A parameter that several classes share, with this one's default or its `matters`."""
    return replace(shared, **changes)


@dataclass(frozen=True)
class Derived:
    function: Callable[..., int]

    @property
    def deciders(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.function).parameters)

    def value(self, settings: Settings) -> int:
        return operator.index(self.function(*(settings[name] for name in self.deciders)))


def derived(function: Callable[..., int]) -> Any:
    """Declare a whole number that follows from the parameters that the function's arguments name:
    `bits = derived(lambda side: side * side)`."""
    return Derived(function)


def resolve(parameters: Mapping[str, Parameter], given: Settings) -> dict[str, Any]:
    """Every parameter's value: the given one, checked, or else its default."""
    settings = {name: parameter.default for name, parameter in parameters.items()}
    for name, value in given.items():
        if name not in parameters:
            raise unknown_key(str(name), parameters)
        if type(value) is not type(settings[name]) or value != settings[name]:
            settings[name] = parameters[name].parse(value)
    return settings
