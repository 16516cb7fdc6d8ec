"""A plugin's `**`, `math.exp` and `math.log`: for any argument, and alike on every CPU."""

import math
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

from numba.core import registry, types

from lcscore.compiler import maths
from lcscore.compiler.instructions import select, smaller
from lcscore.compiler.lanes import Number, are_numbers, floats
from lcscore.compiler.lowering import compiled_as
from lcscore.compiler.maths import arithmetic

LONGEST_PRODUCT = 1024  # a whole exponent up to this is multiplied out
SCALE = 2.0**200  # lifts the smallest floats into the range of `maths.log`
LOG_SCALE = 200 * 0.6931471805599453


@arithmetic
def _exp(x: Number) -> Number:
    """Beyond e^±700, infinity and zero."""
    value = select(x > 700.0, math.inf, select(x < -700.0, 0.0, maths.exp(smaller(x, 700.0))))
    return select(x == x, value, math.nan)


@arithmetic
def _log(x: Number) -> Number:
    is_tiny = x < 1e-300
    value = maths.log(select(is_tiny, x * SCALE, x)) - select(is_tiny, LOG_SCALE, 0.0)
    edge = select(x == 0.0, -math.inf, math.nan)
    return select(x > 0.0, select(x < math.inf, value, math.inf), edge)


@arithmetic
def _log_to_base(x: Number, base: Number) -> Number:
    return _log(x) / _log(base)


@arithmetic
def _float_power(base: Number, exponent: float) -> Number:
    if abs(exponent) <= LONGEST_PRODUCT and exponent == int(exponent):
        product = maths.whole_power(base * 1.0, abs(int(exponent)))
        return product if exponent >= 0 else 1.0 / product
    return _exp(exponent * _log(base * 1.0))


@arithmetic
def _int_power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("a whole number has no negative power: write 2.0 ** n, not 2 ** n")
    return int(base**exponent)


def _served_by(choose: Callable[..., Any]) -> Any:
    """In compiled code, the kernel that `choose` picks for the arguments' types."""

    def typing(*arguments: Any) -> Any:
        if not are_numbers(*arguments):
            return None
        context = registry.cpu_target.typing_context
        return choose(*arguments)._numba_type_.get_call_type(context, arguments, {})

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        target = choose(*signature.args)._numba_type_
        function = context.get_function(target, signature)
        return function(builder, values)

    return compiled_as(typing, emit)


def _are_plain_numbers(*values: Any) -> bool:
    return all(isinstance(value, int | float) for value in values)


@_served_by(lambda *kinds: _float_power if {types.float64, floats} & set(kinds) else _int_power)
def power(base: Any, exponent: Any) -> Any:
    is_float = isinstance(base, float) or isinstance(exponent, float)
    portable = is_float and _are_plain_numbers(base, exponent)
    return (_float_power if portable else operator.pow)(base, exponent)


@_served_by(lambda base, exponent: _float_power)
def float_power(base: float, exponent: float) -> float:
    return float(_float_power(float(base), float(exponent)))


@_served_by(lambda x: _exp)
def exp(x: float) -> float:
    return float(_exp(float(x)))


@_served_by(lambda x, *base: _log_to_base if base else _log)
def log(x: float, *base: float) -> float:
    return float(_log_to_base(float(x), float(*base)) if base else _log(float(x)))


# What `import math` gives a plugin.
MATH = ModuleType("math")
vars(MATH).update(vars(math), exp=exp, log=log, pow=float_power)
