"""What the driver does before a sweep of code that is not the release's."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from threading import Timer

import numpy as np

import lcscore
from lcscore.catalog import plugin_marks
from lcscore.stamp import edit_mark
from sweep.execute.worker import load_kernels, overdue_alarm
from sweep.plan.plan import Plan, Runs, RunSpec
from sweep.study import catalog

PATIENCE_SECONDS = 10.0


def name_the_code(plan: Plan, say: Callable[[str], None]) -> None:
    """Runs of other code are stored and ranked apart, under these labels."""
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
    """Compile and start one run of each block that has a plugin's code, to show mistakes once."""
    if not plan.plugins or lcscore.PLAIN_PYTHON:
        return
    blocks = np.searchsorted(plan.starts, runs.positions, "right")
    for spec in plan.specs(runs[np.unique(blocks, return_index=True)[1]]):
        if plugin_marks(spec.identity["core_version"]):
            load_kernels([spec.kernels], say)
            _try_out(spec, time_limit, say)


def _try_out(spec: RunSpec, time_limit: float | None, say: Callable[[str], None]) -> None:
    text = f"Still trying {spec.learner} out on {spec.family}. Ctrl-C ends that, and says where."
    reminder = Timer(PATIENCE_SECONDS, say, [text])
    reminder.start()
    try:
        # In a plugin's own code, the alarm is a PluginError. Elsewhere the run is just slow.
        with suppress(TimeoutError), overdue_alarm(time_limit):
            lcscore.try_out(spec.learner, spec.family, spec.settings, spec.inputs)
    finally:
        reminder.cancel()
