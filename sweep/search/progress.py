"""What a search shows while it runs. It cannot count down runs, as it has yet to choose them."""

from collections.abc import Sequence

from sweep.execute.protocol import Progress
from sweep.progress import Display
from sweep.wording import quantity


class SearchDisplay(Display):
    share = 0.0  # of the search that is done
    spent = ""  # of its budget, if it has one
    note = ""  # such as the best so far

    def refresh(self, workers: int, long_runs: Sequence[Progress]) -> None:
        parts = [self.spent, self.note, quantity(self.done, "run")]
        parts.append(quantity(workers, "worker") if workers else "starting workers")
        self._show(min(self.share, 1), list(filter(None, parts)))
