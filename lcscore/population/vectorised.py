"""Compiles a learner's plain loops over a set of rules so that they take eight rules at a time.

In a `@vectorised` method, each top-level loop reads `for rule in self.members(chosen)` or
`for i, rule in enumerate(...)`, and all go over the same set. A loop may:

- read and assign the rule's floats, call formulas, `min` and `max`, and use `array[i]`;
- add up a sum that starts at 0.0 (`total += x`), or keep a minimum (`low = min(low, x)`);
- branch on anything but the rule;
- call `part.method(self, rule)` as a statement, if the part also has `method_in_lanes`.

Anything else does not compile. A sum is added up in four parts, so its last digit may differ from
that of the loop as written. A variant whose formulas depend on the order of the rules does not
have `updates_in_lanes`, and runs the method as written.
"""

import ast
from copy import deepcopy
from functools import cached_property
from types import MethodType
from typing import TYPE_CHECKING, Any, cast

from lcscore.compiler import PLAIN_PYTHON, Function, Kernel, inline
from lcscore.compiler.groups import COPIED_FIELDS, Group, group, put_back, take_out, unless_spare
from lcscore.compiler.instructions import larger, smaller
from lcscore.compiler.lanes import LANES, load_lanes, spread, store_lanes
from lcscore.compiler.maths import added, lane_min, total_of
from lcscore.compiler.syntax import definition, function_from
from lcscore.population.slots import SlotList

if TYPE_CHECKING:
    from lcscore.learners.niches import NicheLearner


class Vectorised(Kernel):
    def __get__(self, instance: Any, owner: type) -> Any:
        if PLAIN_PYTHON and instance is not None and instance.updates_in_lanes:
            return MethodType(self.in_lanes.function, instance)
        return super().__get__(instance, owner)

    def chosen_for(self, argument_types: tuple[Any, ...]) -> Kernel:
        return self.in_lanes if argument_types[0].cls.updates_in_lanes else self

    @cached_property
    def in_lanes(self) -> Kernel:
        tree = cast(ast.FunctionDef, definition(self.function))
        tree.body, tree.decorator_list = _Rewriter(tree.body).rewritten(), []
        return Kernel(function_from(tree, self.function, _NAMES))


def vectorised(function: Function) -> Function:
    return cast(Function, Vectorised(function))


def scratch_for(capacity: int) -> tuple[int, int]:
    """The shape of a learner's `lane_scratch`, which holds a set's rules between its loops."""
    return capacity + LANES, COPIED_FIELDS


@inline
def in_place(learner: "NicheLearner", chosen: SlotList, first: int) -> Group:
    return group(learner.rules, chosen.slots, first, chosen.size)


@inline
def in_scratch(learner: "NicheLearner", chosen: SlotList, first: int) -> Group:
    return group(learner.rules, chosen.slots, first, chosen.size, learner.lane_scratch)


@inline
def into_scratch(learner: "NicheLearner", chosen: SlotList, first: int) -> Group:
    """It also has the CPU fetch what later groups, and the last loop, will need."""
    rules = in_scratch(learner, chosen, first)
    chosen.fetch_ahead(learner.rules, first, LANES)
    chosen.fetch(learner.deletion_wheel.bounds, first, LANES)
    take_out(rules)
    return rules


# What the rewritten code calls.
_NAMES = {"min": smaller, "max": larger, "LANES": LANES} | {
    getattr(called, "function", called).__name__: called
    for called in (
        *(in_place, in_scratch, into_scratch, put_back, unless_spare),
        *(load_lanes, store_lanes, spread, added, total_of, lane_min),
    )
}


def _code(text: str) -> Any:
    return ast.parse(text).body[0]


class _Rewriter(ast.NodeTransformer):
    """A sum or a minimum stays in lanes throughout, and is reduced wherever it is read."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.body, self.loops = body, [s for s in body if isinstance(s, ast.For)]
        self.reducers: dict[str, str] = {}
        for node in (node for loop in self.loops for node in ast.walk(loop)):
            match node:
                case ast.AugAssign(ast.Name(name), ast.Add()):
                    self.reducers[name] = "total_of"
                case ast.Assign([ast.Name(name)], ast.Call(ast.Name("min"), [ast.Name(first), _])):
                    self.reducers |= {name: "lane_min"} if name == first else {}
        self.rule = self.chosen = self.index = ""

    def rewritten(self) -> list[ast.stmt]:
        body = [self.visit(statement) for statement in self.body]
        start = [_code(f"{self.chosen}.pad(self.capacity)"), _code(f"end = {self.chosen}.size")]
        if len(self.loops) == 1:
            return [*start, *body]
        # Most sets are one group. Given a constant end, the compiler drops the loops.
        is_one_group = _code("end <= LANES").value
        return [*start, ast.If(is_one_group, [_code("end = LANES"), *deepcopy(body)], body)]

    def visit_For(self, loop: Any) -> ast.For:
        *index, self.rule = ast.unparse(loop.target).strip("()").split(", ")
        self.index = index[0] if index else "first"
        self.chosen = ast.unparse((loop.iter.args[0] if index else loop.iter).args[0])
        number, last = self.loops.index(loop), len(self.loops) - 1
        opened = "in_place" if last == 0 else "into_scratch" if number == 0 else "in_scratch"
        made = _code(
            f"for {self.index} in range(0, end, LANES):"
            f" {self.rule} = {opened}(self, {self.chosen}, {self.index})"
        )
        made.body += map(self.visit, loop.body)
        if number == last:
            made.body.append(_code(f"put_back({self.rule})"))
        return cast(ast.For, made)

    def text(self, node: ast.expr) -> str:
        return ast.unparse(self.visit(node))

    def visit(self, node: Any) -> Any:
        reducers, rule = self.reducers, self.rule
        match node:
            case ast.AugAssign(ast.Name(name), _, value) if name in reducers:
                return _code(
                    f"{name} = added({name}, unless_spare({rule}, {self.text(value)}, 0.0))"
                )
            case ast.Assign([ast.Name(name)], ast.Call(_, [_, value])) if name in reducers:
                return _code(
                    f"{name} = min({name}, unless_spare({rule}, {self.text(value)}, 1e308))"
                )
            case ast.Assign([ast.Subscript(array, ast.Name(self.index))], value):
                return _code(f"store_lanes({self.text(array)}, {self.index}, {self.text(value)})")
            case ast.Assign([ast.Name(name), *_], value) if name in reducers:
                node.value = _code(f"spread({self.text(value)})").value
                return node
            case ast.Subscript(array, ast.Name(self.index)):
                return _code(f"load_lanes({self.text(array)}, {self.index})").value
            case ast.Expr(ast.Call(method, [_, ast.Name(self.rule)])):
                call = f"{self.text(method)}_in_lanes(self, {rule}, {self.chosen}, {self.index})"
                return _code(call)
            case ast.Name(name) if name in reducers:
                return _code(f"{reducers[name]}({name})").value
            case ast.BinOp(ast.Name(one), ast.Sub(), ast.Name(other)) if {one, other} <= {
                *reducers
            }:
                return _code(f"total_of({one} - {other})").value
        return super().visit(node)
