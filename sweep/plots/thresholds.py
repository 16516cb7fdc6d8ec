"""The runs behind each threshold."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sweep.analysis import with_interval
from sweep.analysis.intervals import clopper_pearson
from sweep.plots.style import (
    BLUE,
    CHANCE_LINE,
    ORANGE,
    WIDE,
    Style,
    facets,
    logarithmic_if_wide,
    require,
    symbolic,
    with_legend,
)

_POOLS, _MANY = 40, 5
_POOL: Style = {"color": BLUE, "marker": "o", "linestyle": "none", "ms": 4}
_SMALL_POOL: Style = _POOL | {"mfc": "white", "ms": 3}
_LEGEND: dict[str, Style] = {
    f"{_MANY} runs or more": _POOL,
    "fewer": _SMALL_POOL,
    "threshold": {"color": ORANGE},
    "share asked for": CHANCE_LINE,
}


def thresholds(table: pd.DataFrame, *, width: float = WIDE) -> Figure:
    """Draw `Results.thresholds()`. Runs at nearby values are pooled; bars and band are 95%."""
    require(table, "thresholds()", "task", "cell", "tallies", *with_interval("threshold"))
    figure, panels = facets(table, ["task", "cell", "parameter", "success"], width)
    for axes, part in panels:
        series = part.iloc[0]
        span = series[["searched_low", "searched_high"]].astype(float)
        value, runs, successes = _pooled(series["tallies"], *span)
        share, many = successes / runs, runs >= _MANY
        axes.vlines(value[many], *clopper_pearson(share[many], runs[many]), color=BLUE, alpha=0.4)
        axes.plot(value[many], share[many], **_POOL)
        axes.plot(value[~many], share[~many], **_SMALL_POOL)
        axes.axhline(series["success"], **CHANCE_LINE)
        if np.isfinite(series["threshold"]):
            ends = np.clip([series["threshold_low"], series["threshold_high"]], *span)
            axes.axvspan(*ends, color=ORANGE, alpha=0.2, linewidth=0)
            axes.axvline(series["threshold"], **_LEGEND["threshold"])
        logarithmic_if_wide(axes.xaxis, span, ratio=8)
        axes.set(xlabel=symbolic(series["parameter"]), ylabel="converged", ylim=(-0.03, 1.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return with_legend(figure, _LEGEND)


def _pooled(tallies: list, low: float, high: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    value, runs, successes = np.array(list(tallies), float).T
    edges = (np.geomspace if low > 0 else np.linspace)(low, high, _POOLS + 1)
    pool = np.unique(edges[1:-1].searchsorted(value), return_inverse=True)[1]
    total = np.bincount(pool, runs)
    return np.bincount(pool, value * runs) / total, total, np.bincount(pool, successes)
