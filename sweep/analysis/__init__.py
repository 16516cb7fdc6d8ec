"""Statistics of a sweep: pure functions from a frame of runs to tidy frames."""

from sweep.analysis.across import across_tasks
from sweep.analysis.cells import summary, tradeoff
from sweep.analysis.comparison import compare, ranking
from sweep.analysis.export import to_csv
from sweep.analysis.held_out import held_out
from sweep.analysis.importance import importance
from sweep.analysis.intervals import with_interval
from sweep.analysis.latex import to_latex
from sweep.analysis.safe import safe_ranges
from sweep.analysis.survival import survival
