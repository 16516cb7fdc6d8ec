"""Signals that end a sweep raise KeyboardInterrupt, but never in the middle of a write."""

import os
import signal
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

# Slurm, Grid Engine and LSF send these when a job's time is nearly up.
WARNINGS = (signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU)


def interruptible() -> AbstractContextManager[None]:
    return _handled_by(_interrupt)


def _interrupt(number: int, _: FrameType | None) -> None:
    if number == signal.SIGHUP:  # the terminal is gone: writing to it would fail the saving
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the shell and the kernel each send one
        for stream in 1, 2:
            if stat.S_ISCHR(os.fstat(stream).st_mode):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    raise KeyboardInterrupt


@contextmanager
def uninterrupted() -> Iterator[None]:
    received: list[int] = []
    with _handled_by(lambda number, _: received.append(number)):
        yield
    if received:
        signal.raise_signal(received[0])


@contextmanager
def _handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    # A program that calls us may have a use of its own for them.
    numbers += [
        number for number in WARNINGS if signal.getsignal(number) in (signal.SIG_DFL, _interrupt)
    ]
    previous = {number: signal.signal(number, handler) for number in numbers if in_main_thread}
    try:
        yield
    finally:
        for number, original in previous.items():
            signal.signal(number, original or signal.SIG_DFL)  # None if C code had set it


@contextmanager
def alarm(seconds: float, complaint: str) -> Iterator[None]:
    """Raises TimeoutError where the work then is, which may be a plugin's compiled loop."""
    is_free = signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
    if not is_free or threading.current_thread() is not threading.main_thread():
        yield
        return

    def ring(*_: object) -> None:
        raise TimeoutError(complaint)

    signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
