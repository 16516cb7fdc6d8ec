"""Shows what a long analysis is doing, on standard error. One that ends soon shows nothing."""

import threading
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.live import Live
from rich.text import Text

from sweep.wording import printable, quantity

PATIENCE, LINE_SECONDS, LIVE_SECONDS = 2.0, 3.0, 0.2
Item = TypeVar("Item")
Steps = dict[object, str]  # those under way, from the outermost in

_steps: ContextVar[Steps] = ContextVar("steps")


@contextmanager
def waiting(what: str) -> Iterator[None]:
    """Also a decorator. Within another wait, `what` is shown as a step of that."""
    steps, key, done = _steps.get({}), object(), threading.Event()
    clock = None if steps else threading.Thread(target=_show, args=(steps, done), daemon=True)
    steps[key], token = what.lower() if steps else what, _steps.set(steps)
    if clock:
        clock.start()
    try:
        yield
    finally:
        done.set()
        if clock:
            clock.join()
        del steps[key]
        _steps.reset(token)


def counted(items: Iterable[Item], noun: str, total: int = 0) -> Iterator[Item]:
    """The items, whose count so far is shown as a step of the present wait."""
    steps, key = _steps.get({}), object()
    whole = quantity(len(items) if isinstance(items, Sized) else total, noun)
    try:
        for done, item in enumerate(items):
            steps[key] = f"{done:,}/{whole}"
            yield item
    finally:
        steps.pop(key, None)


def _show(steps: Steps, done: threading.Event) -> None:
    started = time.monotonic()
    if done.wait(PATIENCE):
        return
    console = Console(stderr=True, highlight=False, force_jupyter=False, soft_wrap=True)
    is_live = console.is_terminal and not console.is_dumb_terminal
    with Live(console=console, transient=True) if is_live else nullcontext() as live:
        while True:
            parts = [*steps.copy().values(), f"{time.monotonic() - started:.0f} s"]
            (live.update if live else console.print)(Text(printable(" · ".join(parts))))
            if done.wait(LIVE_SECONDS if live else LINE_SECONDS):
                return
