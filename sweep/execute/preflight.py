"""Checks a user's plugins and environments before a sweep: that they run, and are repeatable."""

import ast
import hashlib
import os
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from tempfile import TemporaryFile
from threading import Timer

import lcscore
from lcscore import PluginError, PluginSource
from lcscore.catalog import sources_of
from lcscore.plugins.importer import blamed_on_plugins
from lcscore.plugins.inputs import copies
from lcscore.plugins.inputs.data_files import DECLARATION
from lcscore.plugins.inputs.flow import walk
from lcscore.plugins.inputs.guard import UnknownInputError
from lcscore.plugins.source import sources_among
from lcscore.problems.gym.problem import PACKAGES, recipe_of
from lcscore.problems.gym.survey import random_play
from lcscore.runs.readiness import digest
from lcscore.stamp import edit_mark
from sweep.execute.backlog import by_block
from sweep.execute.child import CLOSING_SECONDS, Child, leave, listen
from sweep.execute.protocol import Compiling, Ready
from sweep.execute.worker import load_kernels, overdue_alarm
from sweep.plan.plan import Plan, Runs, RunSpec
from sweep.study import catalog

REMINDER_SECONDS = 10.0
SHORT_RUN = {"trials": 100, "check_episodes": 10}
PATIENCE_SECONDS = 30.0  # a run that takes longer, or never ends, is left to the workers
CLOCK_SHIFT_SECONDS = 40_000_019
MOST_RUNS_SEARCHED = 1000  # in each block, for those that differ in their inputs
# Code without these names, and with no imports but these, has no way to vary.
SUSPECT_NAMES = {"set", "frozenset", "hash", "id", "set_up", "__init__", "shape", "__import__"}
PLAIN_IMPORTS = {"lcscore", "math", "typing", "__future__"}

Outcome = str | Exception | None  # a digest of the numbers, or what ended the run, if known


def name_the_code(plan: Plan, say: Callable[[str], None]) -> None:
    """Tell the user the code hashes under which these runs are stored and ranked apart."""
    used = {name for kernels in plan.kernels for name in (kernels.learner, kernels.family)}
    classes = catalog.plugin_classes()
    for cls in (cls for cls in classes if cls.name in used):
        say(f"{cls.name} is code {cls.code_mark}.")
    if classes and used.isdisjoint(cls.name for cls in classes):
        names = ", ".join(cls.name for cls in classes)
        warnings.warn(f"no run uses {names}: choose with algorithm= or problem=", stacklevel=1)
    if edit_mark():
        say(f"lcscore has been edited: its runs are of code core-{edit_mark()}.")


def try_out_plugins(
    plan: Plan, runs: Runs, time_limit: float | None, say: Callable[[str], None]
) -> None:
    """Compile and start one run of each block with a plugin, so that a mistake is shown once."""
    if not plan.plugins or lcscore.PLAIN_PYTHON:
        return
    for block in by_block(plan, runs):
        if (spec := next(plan.specs(block[:1]))).has_plugin:
            load_kernels([spec.kernels], say)
            _try_out(spec, time_limit, say)


def _try_out(spec: RunSpec, time_limit: float | None, say: Callable[[str], None]) -> None:
    text = f"Still trying {spec.learner} out on {spec.family}. Ctrl-C ends that, and says where."
    reminder = Timer(REMINDER_SECONDS, say, [text])
    reminder.start()
    try:
        # In a plugin's own code, the alarm is a PluginError. Elsewhere the run is just slow.
        with suppress(TimeoutError), overdue_alarm(time_limit):
            lcscore.try_out(spec.learner, spec.family, spec.settings, spec.inputs)
    finally:
        reminder.cancel()


def check_repeatable(
    plan: Plan, runs: Runs, time_limit: float | None, say: Callable[[str], None]
) -> None:
    """Refuse code that does not give the same numbers twice.

    Two processes do the same short runs. The first stays in the user's folder. The second has only
    the files that the runs' ids cover, another clock, another order of sets and other values in the
    environment variables that the code names, and it does another run before each.
    """
    if not (specs := _suspects(plan, runs)):
        return
    patience = min(time_limit or PATIENCE_SECONDS, PATIENCE_SECONDS)
    with ExitStack() as stack:
        log = stack.enter_context(TemporaryFile())
        children = []
        for number, place in enumerate(["original", "copy"]):
            children.append(child := Child(__name__, log=log, hash_seed=number))
            stack.callback(child.end, CLOSING_SECONDS)
            child.send((place, plan.plugins, specs))
        for spec in specs:
            first, second = (_outcome(child, patience, say) for child in children)
            if first is None or second is None:
                return
            _compare(spec, first, second)


def _suspects(plan: Plan, runs: Runs) -> list[RunSpec]:
    """A run for each block and input whose code might vary."""
    if not plan.plugins and not plan.has_environments:
        return []
    chosen = {
        (spec.learner, spec.family, spec.identity["input_digest"]): spec
        for block in by_block(plan, runs)
        for spec in plan.specs(block[:MOST_RUNS_SEARCHED])
    }
    return [
        spec
        for spec in chosen.values()
        if ":" in (spec.settings.get("env") or "")
        or any(map(_may_vary, sources_of(spec.learner, spec.family, spec.inputs)))
    ]


def _nodes(source: PluginSource) -> Iterator[ast.AST]:
    return (node for text in source.files.values() for node in walk(ast.parse(text)))


def _may_vary(source: PluginSource) -> bool:
    """A plugin that is all formulas and steps is spared the seconds that the check takes."""
    imported = set()
    for node in _nodes(source):
        match node:
            case ast.Import(names):
                imported |= {alias.name.partition(".")[0] for alias in names}
            case ast.ImportFrom(str(module), level=0):
                imported.add(module.partition(".")[0])
            case ast.Set() | ast.SetComp():
                return True
            case ast.Name(name) | ast.FunctionDef(name) if name in SUSPECT_NAMES:
                return True
    return not imported <= PLAIN_IMPORTS | source.top_modules


def _outcome(child: Child, patience: float, say: Callable[[str], None]) -> Outcome:
    with suppress(EOFError, OSError):
        while isinstance(message := child.connection.recv(), Compiling):
            say(message.text)
        if not isinstance(message, Ready):
            return message
        if child.connection.poll(patience):
            return child.connection.recv()
    return None


def _compare(spec: RunSpec, first: Outcome, second: Outcome) -> None:
    """Raise if the outcomes differ. If both are errors, the sweep's own runs will report that."""
    sources = sources_of(spec.learner, spec.family, spec.inputs)
    names = [source.file for source in sources if source.file]
    names += [f"env={spec.settings['env']}"] if PACKAGES in spec.inputs else []
    for outcome in second, first:
        if isinstance(outcome, UnknownInputError):
            raise outcome
    if isinstance(first, str) and isinstance(second, Exception):
        raise PluginError(
            f"{second}. This happens only without the files and environment variables that are no"
            f' inputs of the run. Declare a file in the Python file: {DECLARATION} = ["NAME"]'
        )
    if isinstance(first, str) and first != second:
        raise PluginError(
            f"{' or '.join(dict.fromkeys(names))} gave other numbers when a run was repeated. Look"
            " for a generator without a seed, the time, a loop over a set of strings, a variable of"
            " the environment, something that one run leaves for the next, such as a generator at"
            f" the top of a module, or a file that {DECLARATION} does not list"
        )


def main() -> None:
    """One of the two processes of `check_repeatable`."""
    inbox: SimpleQueue[bytes] = SimpleQueue()
    driver = listen(inbox.put, on_hangup=leave)
    copies.forced_place, plugins, specs = pickle.loads(inbox.get())
    is_second = copies.forced_place == "copy"
    if is_second:
        _change_surroundings([*plugins, *(s for spec in specs for s in sources_among(spec.inputs))])
    for spec in specs:
        try:
            lcscore.use_plugins(plugins)
            if spec.has_plugin:
                load_kernels([spec.kernels], lambda text: driver.send(Compiling(text)))
            driver.send(Ready())
            with blamed_on_plugins():
                if is_second:
                    _numbers(spec, seed=1)
                driver.send(_numbers(spec, seed=0))
        except Exception as error:
            # The driver could not unpickle an error of the user's own class.
            driver.send(error if isinstance(error, UnknownInputError) else Exception(str(error)))
    leave()


def _change_surroundings(sources: list[PluginSource]) -> None:
    lcscore.cache_folder()  # while the variables that decide it are there
    nodes = [node for source in sources for node in _nodes(source)]
    needed = {getattr(node.slice, "value", 0) for node in nodes if isinstance(node, ast.Subscript)}
    for name in os.environ.keys() & {str(n.value) for n in nodes if isinstance(n, ast.Constant)}:
        if "/" in os.environ[name]:  # a path, as for a log. Reading from it would be refused
            continue
        if name in needed:
            os.environ[name] += "1"
        else:
            del os.environ[name]
    clock = time.time_ns
    time.time_ns = lambda: clock() + CLOCK_SHIFT_SECONDS * 10**9
    time.time = lambda: time.time_ns() / 1e9


def _numbers(spec: RunSpec, seed: int) -> str:
    """A digest of a short run. Without a plugin, random play will do, and saves compiling."""
    if not spec.has_plugin:
        answers = list(random_play(recipe_of(spec.settings, spec.inputs), seed))
        return hashlib.sha256(repr(answers).encode()).hexdigest()
    short = {k: min(most, spec.settings[k]) for k, most in SHORT_RUN.items() if k in spec.settings}
    return digest(lcscore.run(spec.learner, spec.family, spec.settings | short, seed, spec.inputs))
