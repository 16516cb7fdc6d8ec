"""A function's syntax tree, and two rewrites that let ordinary Python compile alike anywhere."""

import ast
import copy
import sys
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FrameType, FunctionType
from typing import Any

PLUGIN_PREFIX = "lcs_plugin_"  # of the modules that hold a user's code
POWER = "__power__"  # the name under which a plugin's module holds `portable.power`
SUPER = " after "  # `self.<mutate after 3>` is the `mutate` that follows the class with id 3


def is_users(thing: Any) -> bool:
    """Whether a function or class comes from a plugin."""
    return str(getattr(thing, "__module__", "")).startswith(PLUGIN_PREFIX)


def is_users_frame(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(PLUGIN_PREFIX)


def stock_class(cls: type) -> Any:
    """The class itself or, for a plugin's, the nearest of ours that it extends."""
    return next(base for base in cls.__mro__ if not any(map(is_users, base.__mro__)))


class _PortablePower(ast.NodeTransformer):
    """`x ** y` would call the C library, whose last digit depends on the CPU."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return _power(node, node.left, node.right) if isinstance(node.op, ast.Pow) else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Pow):
            return node
        base = copy.copy(node.target)
        base.ctx = ast.Load()
        return ast.copy_location(ast.Assign([node.target], _power(node, base, node.value)), node)


def _power(place: ast.AST, base: ast.expr, exponent: ast.expr) -> ast.Call:
    if isinstance(exponent, ast.UnaryOp) and isinstance(exponent.op, ast.USub):
        base = ast.BinOp(ast.Constant(1.0), ast.Mult(), base)  # 2 ** -k is a fraction
    return ast.copy_location(ast.Call(ast.Name(POWER, ast.Load()), [base, exponent], []), place)


def portable_tree(text: str, file: str) -> ast.Module:
    return ast.fix_missing_locations(_PortablePower().visit(ast.parse(text, file)))


@lru_cache(64)
def _tree_of(module_name: str, file: str) -> ast.Module:
    loader: Any = sys.modules[module_name].__loader__
    text = loader.get_source(module_name)
    return portable_tree(text, file) if module_name.startswith(PLUGIN_PREFIX) else ast.parse(text)


def definition(function: Any) -> ast.FunctionDef | None:
    """A copy of the function's `def`, with `super().step` as an attribute of `self`."""
    code = function.__code__
    for node in ast.walk(_tree_of(function.__module__, code.co_filename)):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first_line = min([node.lineno, *(part.lineno for part in node.decorator_list)])
            if first_line == code.co_firstlineno:
                return _InheritedCalls(function).visit(copy.deepcopy(node))
    return None


class _InheritedCalls(ast.NodeTransformer):
    def __init__(self, function: Any) -> None:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        self.owner = next((cell.cell_contents for name, cell in cells if name == "__class__"), None)
        self.function = function

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        match node.value:
            case ast.Call(ast.Name("super")):
                node.value = ast.Name(self.function.__code__.co_varnames[0], ast.Load())
                node.attr += f"{SUPER}{id(self.owner)}"
        return node


def method_of(cls: type, name: str) -> Any:
    """What `self.name` is for an instance of `cls`, if the class holds it."""
    name, _, after = name.partition(SUPER)
    classes = list(cls.__mro__)
    start = [id(c) for c in classes].index(int(after)) + 1 if after else 0
    return next((vars(c)[name] for c in classes[start:] if name in vars(c)), None)


def with_super_resolved(function: Any) -> Callable[..., Any]:
    """numba knows no `super()`."""
    tree = definition(function) if "super" in function.__code__.co_names else None
    return function_from(tree, function, {}) if tree else function


def function_from(tree: ast.FunctionDef, original: Any, names: dict[str, Any]) -> Any:
    """A rewritten function, at the original's file and lines, which sees `names` as globals."""
    module = ast.fix_missing_locations(ast.Module([tree], []))
    constants = compile(module, original.__code__.co_filename, "exec").co_consts
    code = next(c for c in constants if isinstance(c, CodeType) and c.co_name == tree.name)
    function = FunctionType(code, original.__globals__ | names, argdefs=original.__defaults__)
    function.__qualname__ = original.__qualname__
    return function
