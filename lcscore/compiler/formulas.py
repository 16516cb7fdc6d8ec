"""Formulas: scalar methods of one rule, which a kernel may also apply to a `group` at once."""

from collections.abc import Callable
from types import MethodType
from typing import Any, cast

from numba.core import cgutils, registry, types
from numba.core.errors import NumbaError

from lcscore.compiler.groups import Group, GroupType, count_of, put_back, take_out, unless_spare
from lcscore.compiler.instructions import select
from lcscore.compiler.kernels import Function, Kernel
from lcscore.compiler.lanes import LANES, Number, floats, spread, true_lanes
from lcscore.compiler.lifting import Lifted, NotLiftable
from lcscore.compiler.lowering import WORD, compiled_as
from lcscore.compiler.syntax import is_users
from lcscore.errors import PluginError

LARGEST = 1e200  # sums and products of larger results could overflow


class Formula(Kernel):
    """A method `(self, rule, ...) -> float`. A plugin's results are held to a range."""

    def __init__(self, function: Callable[..., Any], least: float, most: float) -> None:
        super().__init__(function)
        self.least, self.most = least, most
        self._chosen: dict[tuple[Any, ...], Kernel] = {}

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *arguments: Any) -> Any:
        """Python applies it to one rule at a time."""
        learner, rule, *others = arguments
        if isinstance(rule, Group):
            return _in_turn(self)(learner, rule, *others)
        value = float(self.function(*arguments))
        if is_users(self.function) and not self.least <= value <= self.most:
            raise PluginError(self._complaint(self.function))
        return value

    def overridden_by(self, function: Callable[..., Any]) -> Kernel:
        return Formula(function, self.least, self.most)

    def chosen_for(self, argument_types: tuple[Any, ...]) -> Kernel:
        if argument_types not in self._chosen:
            in_lanes = len(argument_types) > 1 and isinstance(argument_types[1], GroupType)
            users_code = self.function if is_users(self.function) else None
            chosen = self._guarded(self, _is_within, users_code)
            if in_lanes:
                chosen = self.lifted(argument_types) or Kernel(_in_turn(chosen))
            self._chosen[argument_types] = chosen
        return self._chosen[argument_types]

    def lifted(self, argument_types: tuple[Any, ...]) -> Kernel | None:
        """The formula in lanes, or None if a variant's must be applied to one rule at a time."""
        varying = tuple(kind == floats or isinstance(kind, GroupType) for kind in argument_types)
        context = registry.cpu_target.typing_context
        try:
            lifted = Lifted(self.function, argument_types[0].cls, varying)
            in_lanes = _in_lanes(lifted.kernel)
            in_lanes._numba_type_.get_call_type(context, argument_types, {})
        except (NotLiftable, NumbaError, PluginError):
            if not argument_types[0].cls.is_variant:
                raise  # or a built-in learner would lose its speed unnoticed
            return None  # a real mistake shows in the scalar form
        return self._guarded(in_lanes, _are_within, lifted.users_code)

    def _guarded(self, body: Any, is_fit: Any, users_code: Any) -> Kernel:
        if users_code is None:
            return cast(Kernel, body)
        least, most, complaint = self.least, self.most, self._complaint(users_code)

        def guarded(learner: Any, *arguments: Any) -> Number:
            value = 1.0 * body(learner, *arguments)
            if not is_fit(arguments[0], value, least, most):
                raise PluginError(complaint)
            return value

        return Kernel(guarded)

    def _complaint(self, users_code: Any) -> str:
        code = users_code.__code__
        if self.most < LARGEST:
            allowed = f"from {self.least:g} to {self.most:g}"
        else:
            allowed = "a finite number of at least 0" if self.least == 0 else "a finite number"
        place = f"{code.co_filename}, line {code.co_firstlineno}"
        return f"{place}: {self.function.__name__} divided by zero, or its result is not {allowed}"


def formula(least: float = -LARGEST, most: float = LARGEST) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        return cast(Function, Formula(function, least, most))

    return decorate


def fields_read(cls: type, name: str) -> set[str] | None:
    """The attributes that a formula's result follows from; None if it may follow from more."""
    function = getattr(cls, name).function
    try:
        return Lifted(function, cls, (False,) * function.__code__.co_argcount).fields_read
    except NotLiftable:
        return None


@Kernel
def _is_within(rule: Any, value: float, least: float, most: float) -> bool:
    return least <= value <= most


@Kernel
def _are_within(rules: Any, values: Number, least: float, most: float) -> bool:
    values = unless_spare(rules, values, least)
    return true_lanes(select(values >= least, values <= most, False)) == 2**LANES - 1


def _in_lanes(body: Any) -> Kernel:
    def in_lanes(learner: Any, *arguments: Any) -> Number:
        return spread(body(learner, *arguments))

    return Kernel(in_lanes)


def _in_turn(body: Any) -> Callable[..., Any]:
    def in_turn(learner: Any, *arguments: Any) -> Number:
        values = spread(0.0)
        put_back(arguments[0])
        for lane in range(min(count_of(arguments[0]), LANES)):
            values = _with_lane(values, lane, body(learner, *_lane_of(arguments, lane)))
        take_out(arguments[0])
        return values

    return in_turn


@compiled_as(
    floats(floats, types.int64, types.float64),
    lambda c, builder, s, values: builder.insert_element(values[0], values[2], values[1]),
)
def _with_lane(values: Number, lane: int, value: float) -> Number:
    values[lane] = value
    return values


def _type_lane_of(arguments: Any, lane: Any) -> Any:
    scalars = [
        types.float64 if kind == floats else getattr(kind, "struct", kind) for kind in arguments
    ]
    return types.BaseTuple.from_types(scalars)(arguments, types.int64)


def _emit_lane_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kinds, lane, scalars = signature.args[0], values[1], []
    for kind, value in zip(
        kinds, cgutils.unpack_tuple(builder, values[0], len(kinds)), strict=True
    ):
        if isinstance(kind, GroupType):
            value, *others = cgutils.unpack_tuple(builder, value, LANES)
            for position, other in enumerate(others, 1):
                value = builder.select(
                    builder.icmp_signed("==", lane, WORD(position)), other, value
                )
        elif kind == floats:
            value = builder.extract_element(value, lane)
        scalars.append(value)
    return context.make_tuple(builder, signature.return_type, scalars)


@compiled_as(_type_lane_of, _emit_lane_of)
def _lane_of(arguments: tuple[Any, ...], lane: int) -> tuple[Any, ...]:
    rules, *numbers = arguments
    return rules.structs[lane], *(spread(number)[lane].item() for number in numbers)
