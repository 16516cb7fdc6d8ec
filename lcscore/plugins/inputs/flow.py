"""Follows a string through a user's code, to tell whether a file of that name may be read.

It goes by names alone, and runs nothing. The guard refuses any read that this misses, but cannot
see one that a package does in C. So beside such a package, any unknown call is assumed to read.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lcscore.plugins.inputs.packages import may_open_in_c

Function = ast.FunctionDef | ast.AsyncFunctionDef
Name = tuple[ast.AST | None, str]  # with the function in which it is local, if any

OPENING = re.compile(r".*([oO]pen|File)")
WRITING_MODE = re.compile("[wax][bt+]*")
READING = re.compile(
    rf"{OPENING.pattern}|(read|load|from).*|connect|genfromtxt|memmap|parse|input|run|check_output"
    r"|get_data"
)
# Calls that write a file, or only look at it or at its name.
NOT_READING = re.compile(
    r"(write|save|to_|is_?(file|dir)$|print$|debug$|info$|warn|error$|mk|makedirs$).*"
    r"|.*(FileHandler|Writer|Error|Exception)|basicConfig|tofile|touch|exists|unlink|remove"
    r"|len|isinstance|startswith|endswith"
)
# Calls that make a path from a path, or keep it for later.
PASSING_ON = re.compile(
    r"(Pure)?Path|join(path)?|str|format|fspath|(abs|real|norm)path|dirname|expanduser|resolve"
    r"|absolute|replace|with_(name|suffix)|parameter"
)
# Methods that may read any file. What the first three return counts in an id, and no run renders.
OUTSIDE_RUNS = {"read_inputs", "describe", "fitted_defaults", "render"}


def walk(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, without what runs only when the file is run as a script."""
    yield node
    for child in node.orelse if _is_script(node) else ast.iter_child_nodes(node):  # type: ignore[attr-defined]
        yield from walk(child)


def _is_script(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


class Flow:
    def __init__(self, trees: list[ast.Module], packages: Iterable[str]) -> None:
        self._is_wary = may_open_in_c(packages)
        nodes = [node for tree in trees for node in walk(tree)]
        scripts = (node for tree in trees for node in tree.body if _is_script(node))
        self._script_names = {getattr(n, "id", "") for script in scripts for n in ast.walk(script)}
        self._parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self._functions: dict[str, list[Function]] = defaultdict(list)
        self._initialisers = [n for n in nodes if isinstance(n, Function) and n.name == "__init__"]
        self._locals: set[Name] = set()
        for node in nodes:
            if isinstance(node, Function):
                owner = self._parents[node] if node.name == "__init__" else node
                self._functions[getattr(owner, "name", "")].append(node)
            elif isinstance(node, ast.arg):
                self._locals.add((self._function_around(node), node.arg))
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self._locals.add((self._function_around(node), node.id))
        self._uses: dict[Name, list[ast.AST]] = defaultdict(list)
        for node in nodes:
            if isinstance(getattr(node, "ctx", None), ast.Load) and (name := self._name_of(node)):
                self._uses[name].append(node)

    def may_read(self, start: ast.AST | str) -> bool:
        """Whether an expression, or the setting of this name, may reach a call that reads."""
        values, seen = self.uses_of_setting(start) if isinstance(start, str) else [start], set()
        if not values:
            return True  # the setting is for code that is not here
        while values:
            if (value := values.pop()) not in seen and not self._is_outside_runs(value):
                seen.add(value)
                if (onward := self._onward(value)) is None:
                    return True
                values += onward
        return False

    def uses_of_setting(self, key: str) -> list[ast.AST]:
        return [use for (_, name), uses in self._uses.items() if name == key for use in uses]

    def _onward(self, value: ast.AST) -> Iterable[ast.AST] | None:
        """The expressions that this one passes its value to, or None if it may be read here."""
        match parent := self._parents[value]:
            case ast.Call() if value is not parent.func or isinstance(value, ast.Attribute):
                is_result = value is parent.func and _called(parent) in self._functions
                return [parent] if is_result else self._into(parent, None)
            case ast.keyword(arg) if isinstance(call := self._parents[parent], ast.Call):
                return self._into(call, arg)
            case ast.Dict(keys, values) if value in values and self._is_registered(parent):
                key = getattr(keys[values.index(value)], "value", "")  # type: ignore[arg-type]
                return self.uses_of_setting(str(key)) or None
            case ast.Assign(targets):
                return self._uses_of_targets(targets)
            case ast.AnnAssign() | ast.AugAssign() | ast.For() | ast.comprehension():
                return self._uses_of_targets([parent.target])
            case ast.NamedExpr(target):
                return [parent, *self._uses_of_targets([target])]
            case ast.arguments():
                return self._uses_of_arguments([_argument_with(parent, value)])
            case ast.Return() | ast.Yield():
                return self._uses[None, getattr(self._function_around(parent), "name", "")]
            case ast.Compare():
                return []
        return [parent] if isinstance(parent, ast.expr) else []

    def _into(self, call: ast.Call, keyword: str | None) -> Iterable[ast.AST] | None:
        """As `_onward`, for a value that is an argument of this call."""
        called = _called(call)
        # In `def load(): np.load(...)`, the call is to numpy's function and not to the user's.
        is_foreign = isinstance(call.func, ast.Attribute) and READING.fullmatch(called)
        if not is_foreign and (functions := self._functions.get(called)):
            return self._uses_of_arguments(_arguments_of(functions, keyword))
        given = (*call.args, *(keyword.value for keyword in call.keywords))
        words = (str(value.value) for value in given if isinstance(value, ast.Constant))
        if OPENING.fullmatch(called) and any(map(WRITING_MODE.fullmatch, words)):
            return []
        if called == "parameter" and any(keyword.arg == "file" for keyword in call.keywords):
            return []
        if NOT_READING.fullmatch(called) or ast.unparse(call.func).startswith("sys.path."):
            return []
        if READING.fullmatch(called) or (self._is_wary and not PASSING_ON.fullmatch(called)):
            return None
        inherited = self._initialisers if called == "__init__" else []
        return [call, *self._uses_of_arguments(_arguments_of(inherited, keyword))]

    def _uses_of_arguments(self, arguments: Iterable[ast.arg]) -> list[ast.AST]:
        return [use for a in arguments for use in self._uses[self._function_around(a), a.arg]]

    def _uses_of_targets(self, targets: Iterable[ast.AST]) -> list[ast.AST]:
        nodes = (node for target in targets for node in walk(target))
        stored = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store))
        names = [self._name_of(n) or self._name_of(getattr(n, "value", n)) for n in stored]
        return [use for name in filter(None, names) for use in self._uses[name]]

    def _name_of(self, node: ast.AST) -> Name | None:
        """`path`, `self.path` and `settings["path"]` are all one name, unless it is local."""
        match node:
            case ast.Name(name):
                function = self._function_around(node)
                while function and (function, name) not in self._locals:
                    function = self._function_around(function)
                return function, name
            case ast.Attribute(ast.Name("os" | "sys")):
                return None
            case ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str(name))):
                return None, name
        return None

    def _ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            yield (node := self._parents[node])

    def _function_around(self, node: ast.AST) -> Function | None:
        return next((above for above in self._ancestors(node) if isinstance(above, Function)), None)

    def _is_registered(self, node: ast.AST) -> bool:
        calls = (above for above in self._ancestors(node) if isinstance(above, ast.Call))
        return "register" in map(_called, calls)

    def _is_outside_runs(self, node: ast.AST, callees: tuple[Function, ...] = ()) -> bool:
        """Whether it runs only in a method of `OUTSIDE_RUNS`, or when the file is a script."""
        if (function := self._function_around(node)) is None:
            return False
        if function.name in OUTSIDE_RUNS or function in callees:
            return True
        callers = self._uses.get((None, function.name), [])
        is_called = bool(callers) or function.name in self._script_names
        return is_called and all(self._is_outside_runs(c, (*callees, function)) for c in callers)


def _arguments_of(functions: list[Function], keyword: str | None) -> list[ast.arg]:
    """The parameters of these functions in which a value may arrive."""
    declared = [a for f in functions for a in walk(f.args) if isinstance(a, ast.arg)]
    others = [a for a in declared if a.arg not in ("self", "cls")]
    return [a for a in declared if a.arg == keyword] or others


def _argument_with(arguments: ast.arguments, default: ast.AST) -> ast.arg:
    if default in arguments.kw_defaults:
        return arguments.kwonlyargs[arguments.kw_defaults.index(default)]  # type: ignore[arg-type]
    from_end = len(arguments.defaults) - arguments.defaults.index(default)  # type: ignore[arg-type]
    return [*arguments.posonlyargs, *arguments.args][-from_end]


def _called(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")
