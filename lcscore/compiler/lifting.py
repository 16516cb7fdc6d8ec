"""Rewrites a scalar formula so that it works on a group of rules at once.

Where an `if` depends on the rule, both ways are computed and each lane takes its own. That is
sound only for pure arithmetic, so anything else (a loop, a random draw, an index, a changed
field) is `NotLiftable`, and its formula is then applied to one rule at a time.

A lane cannot raise an error. Where a plugin's formula divides by zero, its result is NaN instead.
"""

import ast
import builtins
import copy
import inspect
import math
from functools import reduce
from itertools import count, pairwise
from typing import Any

import numpy as np

from lcscore.compiler import portable
from lcscore.compiler.instructions import larger, select, smaller
from lcscore.compiler.kernels import Kernel
from lcscore.compiler.maths import Arithmetic
from lcscore.compiler.syntax import definition, function_from, is_users, method_of

MOST_PATHS = 32
DIVISIONS = (ast.Div, ast.FloorDiv, ast.Mod)
PURE = (abs, math.sqrt, np.sqrt, portable.exp, portable.log, portable.power, portable.float_power)

Names = dict[str, str]  # a variable of the formula -> the one that holds its value on this path


class NotLiftable(Exception):
    pass


class Lifted:
    """A method of `cls`, or a function, in lanes. `varying` says which arguments are lanes."""

    def __init__(self, function: Any, cls: type, varying: tuple[bool, ...], depth: int = 0) -> None:
        tree = definition(function) if depth < 8 else None
        if tree is None or len(tree.args.args) != len(varying):
            raise NotLiftable
        self.fields_read: set[str] = set()
        self.users_code = function if is_users(function) else None  # the first plugin code met
        self._function, self._cls, self._depth = function, cls, depth
        self.may_fail = False
        self._faults: list[ast.expr] = []  # on the present path, each true where it has failed
        self._globals: dict[str, Any] = {}
        self._numbers, self._paths = count(), count(1)
        names = {argument.arg: argument.arg for argument in tree.args.args}
        self._self = tree.args.args[0].arg if "." in function.__qualname__ else None
        self._varying = {name for name, varies in zip(names, varying, strict=True) if varies}
        tree.body = [*self._block(tree.body, names, "result 0"), ast.Return(_load("result 0"))]
        tree.decorator_list = []
        self.kernel = Kernel(function_from(tree, function, self._globals))
        self.kernel.checks_division = False  # the way that no lane takes is computed too

    def _block(self, statements: list[ast.stmt], names: Names, result: str) -> list[ast.stmt]:
        """Statements that leave in `result` what these would return."""
        if not statements:
            raise NotLiftable
        first, *rest = statements
        match first:
            case ast.Expr(ast.Constant()) | ast.Pass():
                return self._block(rest, names, result)
            case ast.Return(ast.expr() as value):
                if next(self._paths) > MOST_PATHS:
                    raise NotLiftable
                returned = self._value(value, names)
                for fault in self._faults:
                    self.may_fail = True
                    returned = self._choose(fault, ast.Constant(math.nan), returned)
                return [_assign(result, returned)]
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                return self._bind({name: value}, rest, names, result)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
                pairs = {_name_of(t): v for t, v in zip(targets, values, strict=True)}
                return self._bind(pairs, rest, names, result)
            case ast.AugAssign(ast.Name(name), operation, value):
                value = ast.BinOp(_load(name), operation, value)
                return self._bind({name: value}, rest, names, result)
            case ast.If(test, body, otherwise):
                return self._fork(
                    self._value(test, names), body + rest, otherwise + rest, names, result
                )
        raise NotLiftable

    def _bind(self, values: dict[str, Any], rest: Any, names: Names, result: str) -> list[ast.stmt]:
        fresh = {name: self._fresh(name) for name in values}
        assignments = [_assign(fresh[name], self._value(v, names)) for name, v in values.items()]
        for name, assignment in zip(fresh.values(), assignments, strict=True):
            if self._varies(assignment.value):
                self._varying.add(name)
        return [*assignments, *self._block(rest, names | fresh, result)]

    def _fork(self, test: ast.expr, yes: Any, no: Any, names: Names, result: str) -> list[ast.stmt]:
        faults = self._faults

        def way(statements: list[ast.stmt], its_result: str) -> list[ast.stmt]:
            self._faults = list(faults)
            return self._block(statements, names, its_result)

        if not self._varies(test):
            return [ast.If(test, way(yes, result), way(no, result))]
        one, other = self._fresh("result"), self._fresh("result")
        both = [*way(yes, one), *way(no, other)]
        return [*both, _assign(result, self._call(select, test, _load(one), _load(other)))]

    def _value(self, node: Any, names: Names) -> ast.expr:
        def value(part: ast.expr) -> ast.expr:
            return self._value(part, names)

        def value_if(test: ast.expr, outcome: bool, part: ast.expr) -> ast.expr:
            """Python computes the part, and can fail in it, only if the test has that outcome."""
            earlier, lifted = len(self._faults), value(part)
            for i in range(earlier, len(self._faults)):
                ways = self._faults[i], ast.Constant(False)
                self._faults[i] = self._choose(test, *(ways if outcome else ways[::-1]))
            return lifted

        match node:
            case ast.Constant():
                return copy.copy(node)
            case ast.Name(name):
                return _load(names.get(name, name))
            case ast.Attribute(owner, name):
                self.fields_read.add(name)
                return ast.Attribute(value(owner), name, ast.Load())
            case ast.BinOp(left, operation, right):
                left, right = value(left), value(right)
                if isinstance(operation, DIVISIONS) and is_users(self._function):
                    self._faults.append(ast.Compare(right, [ast.Eq()], [ast.Constant(0)]))
                return ast.BinOp(left, operation, right)
            case ast.UnaryOp(ast.Not(), operand):
                return self._choose(value(operand), ast.Constant(False), ast.Constant(True))
            case ast.UnaryOp(operation, operand):
                return ast.UnaryOp(operation, value(operand))
            case ast.IfExp(test, yes, no):
                test = value(test)
                return self._choose(test, value_if(test, True, yes), value_if(test, False, no))
            case ast.BoolOp(ast.And(), [first, *rest]):
                return reduce(
                    lambda a, b: self._choose(a, value_if(a, True, b), a), rest, value(first)
                )
            case ast.BoolOp(ast.Or(), [first, *rest]):
                return reduce(
                    lambda a, b: self._choose(a, a, value_if(a, False, b)), rest, value(first)
                )
            case ast.Compare(left, [relation], [right]):
                return ast.Compare(value(left), [relation], [value(right)])
            case ast.Compare(left, relations, rights):
                pairs = zip(pairwise([left, *rights]), relations, strict=True)
                return value(
                    ast.BoolOp(ast.And(), [ast.Compare(a, [r], [b]) for (a, b), r in pairs])
                )
            case ast.Call(callee, arguments, []):
                return self._apply(callee, list(map(value, arguments)), names)
        raise NotLiftable

    def _apply(self, callee: ast.expr, arguments: list[ast.expr], names: Names) -> ast.expr:
        match callee:
            case ast.Attribute(ast.Name(owner), name) if names.get(owner, "") == self._self:
                target, arguments = method_of(self._cls, name), [_load(owner), *arguments]
            case _:
                target = self._global(callee, names)
        varies = tuple(map(self._varies, arguments))
        if target in (min, max, float, int) and not any(varies):
            return self._call(target, *arguments)
        if target in (min, max):  # as in Python, the first of equals wins
            pick = smaller if target is min else larger
            return reduce(lambda best, other: self._call(pick, other, best), arguments)
        if target in (select, *PURE) or isinstance(target, Arithmetic):
            return self._call(target, *arguments)
        function = target.function if isinstance(target, Kernel) else target
        if not inspect.isfunction(function) or not _has_source(function):
            raise NotLiftable
        inner = Lifted(function, self._cls, varies, self._depth + 1)
        self.fields_read |= inner.fields_read
        self.users_code = self.users_code or inner.users_code
        call = self._call(inner.kernel, *arguments)
        if inner.may_fail:
            self._faults.append(ast.Compare(call, [ast.NotEq()], [call]))
        return call

    def _global(self, node: ast.expr, names: Names) -> Any:
        match node:
            case ast.Name(name) if name not in names:
                return self._function.__globals__.get(name, getattr(builtins, name, None))
            case ast.Attribute(owner, name):
                return getattr(self._global(owner, names), name, None)
        raise NotLiftable

    def _choose(self, test: ast.expr, yes: ast.expr, no: ast.expr) -> ast.expr:
        return self._call(select, test, yes, no) if self._varies(test) else ast.IfExp(test, yes, no)

    def _call(self, target: Any, *arguments: ast.expr) -> ast.expr:
        self._globals[name := self._fresh("function")] = target
        return ast.Call(_load(name), list(arguments), [])

    def _varies(self, node: ast.expr) -> bool:
        return any(isinstance(n, ast.Name) and n.id in self._varying for n in ast.walk(node))

    def _fresh(self, name: str) -> str:
        return f"{name} {next(self._numbers) + 1}"


def _has_source(function: Any) -> bool:
    """True of kernels and a plugin's functions. An instruction's Python is not what runs."""
    module = str(function.__module__)
    return is_users(function) or module.startswith(("lcscore.learners", "lcscore.conditions"))


def _name_of(target: ast.expr) -> str:
    if not isinstance(target, ast.Name):
        raise NotLiftable
    return target.id


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], value)
