"""What a sweep shows while it runs: a bar on a terminal, and plain lines anywhere else."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from lcscore import PLAIN_PYTHON
from sweep.execute.protocol import Progress
from sweep.store.schema import RunRow
from sweep.wording import duration, per_time, printable, quantity, setting

LINE_SECONDS = 10.0
RATE_WINDOW_SECONDS = 60.0
FAILURES_SHOWN = 10


class Display:
    """Writes to standard error, which leaves standard output to the results."""

    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False, force_jupyter=False)
        self._said: set[str] = set()
        self._live: Live | None = None
        self._history: deque[tuple[float, float]] = deque()
        self._total = self.done = self.failed = 0

    def say(self, text: str, style: str = "", once: bool = False) -> None:
        if not (once and text in self._said):
            self._said.add(text)
            self._console.print(Text(printable(text), style), soft_wrap=True)

    @contextmanager
    def tracking(self, total: int, swept: Sequence[str]) -> Iterator[None]:
        self._total, self._labels = total, ["algorithm", "problem", *swept, "seed"]
        self.forget_rate()
        self._next_line = time.monotonic() + LINE_SECONDS / 5
        # A bar would be drawn over a debugger's prompt.
        if not self._console.is_terminal or self._console.is_dumb_terminal or PLAIN_PYTHON:
            yield
            return
        with Live(console=self._console, auto_refresh=False, transient=True) as self._live:
            yield

    def count(self, done: int, failures: Sequence[RunRow]) -> None:
        self.done += done
        for row in failures:
            self.failed += 1
            if self.failed <= FAILURES_SHOWN:
                which = " ".join(setting(k, row[k]) for k in self._labels if row[k] is not None)
                cause = row["error"] if PLAIN_PYTHON else row["error"].partition("\n")[0]
                self.say(f"Run {row['run_id']} failed ({which}): {cause}", "red")
            else:
                self.say("Further failures are only counted here.", "red", once=True)

    def refresh(self, workers: int, long_runs: Sequence[Progress]) -> None:
        completed = self.done + self.failed + sum(r.trials_done / r.trials for r in long_runs)
        parts = [f"{self.done + self.failed:,}/{self._total:,} runs"]
        if self.failed:
            parts.append(f"{self.failed:,} failed")
        if long_runs:
            slowest = min(long_runs, key=lambda run: run.trials_done / run.trials)
            parts.append(f"trial {slowest.trials_done:,}/{slowest.trials:,}")
        if workers and (rate := self._rate(completed)) > 0:
            parts += [per_time(rate), f"{duration((self._total - completed) / rate)} left"]
        parts.append(quantity(workers, "worker") if workers else "starting workers")
        self._show(completed, parts)

    def copied(self, runs: int, total: int) -> None:
        self._total = total
        self._show(runs, [f"{runs:,}/{total:,} runs copied"])

    def forget_rate(self) -> None:
        """After a leap in progress that took no time, and would make the end seem near."""
        self._history.clear()

    def _show(self, completed: float, parts: list[str]) -> None:
        if self._live:
            self._live.update(self._bar(completed, " · ".join(parts)), refresh=True)
        elif time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + LINE_SECONDS
            self.say(", ".join(parts))

    def _rate(self, completed: float) -> float:
        now = time.monotonic()
        self._history.append((now, completed))
        # The window stretches while nothing finishes, so that slow runs still have a rate.
        while len(self._history) > 2 and now - self._history[1][0] > RATE_WINDOW_SECONDS:
            if self._history[1][1] >= completed:
                break
            self._history.popleft()
        then, before = self._history[0]
        return (completed - before) / (now - then) if now > then else 0

    def _bar(self, completed: float, text: str) -> Table:
        row = Table.grid(padding=(0, 1))
        width = max(5, min(30, self._console.width - len(text) - 7))
        percent = f"{math.floor(100 * completed / self._total):3d}%"
        row.add_row(ProgressBar(self._total, completed, width), percent, Text(text, no_wrap=True))
        return row


class SearchDisplay(Display):
    """A search cannot count down its runs, as it has yet to choose them."""

    share = 0.0  # of the search that is done
    spent = ""  # of its budget, if it has one
    note = ""  # such as the best so far

    def refresh(self, workers: int, long_runs: Sequence[Progress]) -> None:
        parts = [self.spent, self.note, quantity(self.done, "run")]
        parts.append(quantity(workers, "worker") if workers else "starting workers")
        self._show(min(self.share, 1), list(filter(None, parts)))
