"""Refuses, by their names, the calls in a user's code that give other numbers each time."""

import ast
import re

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


def check_source(source: PluginSource) -> None:
    is_plugin = MAIN in source.files
    advice = (
        "Use self.random in a learner, and the argument `random` in a problem, or a fixed seed"
        if is_plugin
        else "Use self.np_random, or a fixed seed"
    )
    for name, text in source.files.items():
        calls = _calls(ast.parse(text))
        for call, called in calls.items():
            unseeded = SEEDABLE.fullmatch(called) and not _has_seed(call, calls)
            if unseeded or ENTROPY.fullmatch(called) or (is_plugin and GLOBAL.fullmatch(called)):
                raise PluginError.at(
                    (source.shown_as(name), call.lineno),
                    f"{ast.unparse(call.func)} ignores the run's seed. {advice}",
                )


def _calls(tree: ast.Module) -> dict[ast.Call, str]:
    """Each call of something imported, with that thing's full name."""
    imported: dict[str, str] = {}
    for node in walk(tree):
        if isinstance(node, ast.ImportFrom):
            imported |= {(a.asname or a.name): f"{node.module}.{a.name}" for a in node.names}
        elif isinstance(node, ast.Import):
            tops = (alias.name.partition(".")[0] for alias in node.names if not alias.asname)
            imported |= {top: top for top in tops} | {
                a.asname: a.name for a in node.names if a.asname
            }
    calls = {}
    for call in (node for node in walk(tree) if isinstance(node, ast.Call)):
        first, dot, rest = ast.unparse(call.func).partition(".")
        if first in imported:
            calls[call] = imported[first] + dot + rest
    return calls


def _has_seed(call: ast.Call, calls: dict[ast.Call, str]) -> bool:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    inner = (calls.get(node, "") for node in ast.walk(call) if isinstance(node, ast.Call))
    return any(ast.unparse(value) != "None" for value in given) and not any(
        map(NO_SEED.fullmatch, inner)
    )
