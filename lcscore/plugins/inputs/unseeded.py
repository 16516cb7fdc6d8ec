"""Refuses what would vary between runs of one id: unseeded generators and environment variables.

One case is mended instead: a generator that an environment's method makes is seeded from the run.
"""

import ast
import os
import re
from collections.abc import Iterator

from lcscore.errors import PluginError
from lcscore.plugins.inputs.flow import walk
from lcscore.plugins.source import MAIN, PluginSource

# These take a seed, and without one they ask the operating system.
SEEDABLE = re.compile(
    r"(numpy\.)?random\.(default_rng|seed|Random|RandomState|SeedSequence"
    r"|PCG64|PCG64DXSM|MT19937|Philox|SFC64)|gymnasium\.utils\.seeding\.np_random"
)
ENTROPY = re.compile(r"os\.(urandom|getrandom)|secrets\.\w+|random\.SystemRandom")
NO_SEED = re.compile(r"time\.\w+|datetime\.[\w.]*(now|today)|os\.getpid|uuid\.uuid[14]")
# Compiled code has global generators of its own, which a run cannot seed as it does Python's.
GLOBAL = re.compile(r"(numpy\.)?random\.(?!default_rng$)[a-z]\w*")
NEW_SEED = "__new_seed__"  # what a module calls for a seed from the run
# These describe the machine. `sweep.execute.repeatable` tests whether they change the numbers.
SYSTEM_VARIABLES = re.compile(
    r"HOME|USER|LOGNAME|HOSTNAME|LANG|TERM|DISPLAY|CI|PYTHON\w+|\w+_NUM_THREADS"
    r"|(SLURM|PBS|SGE|LSB|RAY|NUMBA|CUDA|SDL|MPL|XDG|LC|PYGAME|MUJOCO)\w*"
)


def check_source(source: PluginSource) -> None:
    is_plugin = MAIN in source.files
    advice = (
        "Use self.random in a learner, and the argument `random` in a problem, or a fixed seed"
        if is_plugin
        else "Use self.np_random, or a fixed seed"
    )
    for name, text in source.files.items():
        tree = ast.parse(text) if is_plugin else seed_generators(ast.parse(text))
        for line, variable in _variables_read(tree):
            raise PluginError.at(
                (source.shown_as(name), line),
                f"the environment variable {variable} is set, but is no part of a run's id. Unset"
                f" it, and use {'a parameter' if is_plugin else 'env_options'} instead",
            )
        calls = _calls(tree)
        for call, called in calls.items():
            unseeded = SEEDABLE.fullmatch(called) and not _has_seed(call, calls)
            if unseeded or ENTROPY.fullmatch(called) or (is_plugin and GLOBAL.fullmatch(called)):
                raise PluginError.at(
                    (source.shown_as(name), call.lineno),
                    f"{ast.unparse(call.func)} ignores the run's seed. {advice}",
                )


def seed_generators(tree: ast.Module) -> ast.Module:
    """Seed those made in methods. One at a module's top would carry state from run to run."""
    classes = (node for node in walk(tree) if isinstance(node, ast.ClassDef))
    methods = (node for c in classes for node in c.body if isinstance(node, ast.FunctionDef))
    inside = {node for method in methods for line in method.body for node in ast.walk(line)}
    for call, called in _calls(tree).items():
        if call in inside and SEEDABLE.fullmatch(called) and not (call.args or call.keywords):
            call.args = [ast.Call(ast.Name(NEW_SEED, ast.Load()), [], [])]
    return ast.fix_missing_locations(tree)


def _variables_read(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Those that are set, except by the code itself. If one holds a path, the guard checks that."""
    read, own = [], set()
    for node in walk(tree):
        match node:
            case ast.Subscript(holder, ast.Constant(str(name)), ast.Store()) | ast.Call(
                ast.Attribute(holder, "setdefault"), [ast.Constant(str(name)), *_]
            ) if ast.unparse(holder).endswith("environ"):
                own.add(name)
            case (
                ast.Subscript(holder, ast.Constant(str(name)))
                | ast.Call(ast.Attribute(holder, "get") | holder, [ast.Constant(str(name)), *_])
                | ast.Compare(ast.Constant(str(name)), _, [holder])
            ) if re.fullmatch(r"(os\.)?(environ|getenv)", ast.unparse(holder)):
                read.append((node.lineno, name))
    for line, name in read:
        is_exempt = name in own or SYSTEM_VARIABLES.fullmatch(name) or "/" in os.getenv(name, "")
        if name in os.environ and not is_exempt:
            yield line, name


def _calls(tree: ast.Module) -> dict[ast.Call, str]:
    """Each call of something imported, with that thing's full name."""
    imported: dict[str, str] = {}
    for node in walk(tree):
        if isinstance(node, ast.ImportFrom):
            imported |= {(a.asname or a.name): f"{node.module}.{a.name}" for a in node.names}
        elif isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                imported[alias.asname or top] = alias.name if alias.asname else top
    calls = {}
    for call in (node for node in walk(tree) if isinstance(node, ast.Call)):
        first, dot, rest = ast.unparse(call.func).partition(".")
        if first in imported:
            calls[call] = imported[first] + dot + rest
    return calls


def _has_seed(call: ast.Call, calls: dict[ast.Call, str]) -> bool:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    inner = (calls.get(node, "") for node in ast.walk(call) if isinstance(node, ast.Call))
    is_given = any(ast.unparse(value) != "None" for value in given)
    return is_given and not any(map(NO_SEED.fullmatch, inner))
