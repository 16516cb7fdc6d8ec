"""What bisections found, and how thresholds or times grow with the size of the problem."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import pandas as pd

from sweep import plots
from sweep.analysis.groups import format_value
from sweep.analysis.scaling import POINT_COLUMNS
from sweep.errors import InputError
from sweep.report.markup import Column, figure, percent, table, tag, whole
from sweep.results import Results

_MOST_FIGURES = 8
_SIZES = ("bits", "relevant_bits")
_FEWEST_SIZES = 3


def _value(number: float) -> str:
    if abs(number) == float("inf"):
        return "∞" if number > 0 else "−∞"
    return whole(number) if abs(number) >= 1000 else format_value(float(number), 3)


_THRESHOLDS = (
    Column("task", "task"),
    Column("cell", "cell"),
    Column("parameter", "parameter"),
    Column("success", "success", percent),
    Column("threshold", "least value", _value),
    Column("runs", "runs", whole),
    Column("note", "note"),
)
_LAWS = (
    Column("series", "series"),
    Column("law", "law"),
    Column("exponent", "exponent", _value),
    Column("coefficient", "coefficient", _value),
    Column("support", "support", percent, "This law's share of the evidence for the two"),
    Column("verdict", "fit"),
    Column("sizes", "sizes", whole),
    Column("censored", "censored", whole, "Sizes at which only a bound is known"),
)


def thresholds_and_laws(results: Results) -> Iterator[Element]:
    if bisected := not results.bisected.empty:
        yield _thresholds(results.thresholds())
    for x in _SIZES:
        if x in results.runs and results.runs[x].nunique() >= _FEWEST_SIZES:
            for y in ["threshold"] * bisected + ["median_converged_at"]:
                yield from _scaling(results, x, y)


def _thresholds(found: pd.DataFrame) -> Element:
    text = (
        "The least value at which the given share of runs converge, with its 95% interval. "
        "∞ lies beyond the values that were searched."
    )
    caption = "Runs at nearby values are pooled. Bars and the band are 95% intervals."
    figures = [
        figure(plots.thresholds(found.iloc[[row]]), f"{series['task']}, {series['cell']}", caption)
        for row, series in enumerate(found.head(_MOST_FIGURES).to_dict("records"))
    ]
    shown = found.drop(columns="tallies").assign(note=found["note"].replace("", None))
    listing = table(shown, _THRESHOLDS, "thresholds.csv")
    gallery = tag("div", *figures, class_="gallery")
    return tag("section", tag("h2", "Thresholds"), tag("p", text), listing, gallery)


def _scaling(results: Results, x: str, y: str) -> Iterator[Element]:
    try:
        laws = results.scaling(x, y).query(f"sizes >= {_FEWEST_SIZES}")
    except InputError:  # no such runs, no target, or too many series
        return
    if laws.empty:
        return
    name = "the threshold" if y == "threshold" else "the median time to converge"
    text = (
        f"The power law is coefficient × {x}^exponent, and the exponential one is coefficient × "
        f"e^(exponent × {x}). Small figures are 95% intervals."
    )
    figures = []
    for series in laws["series"].unique()[:_MOST_FIGURES]:
        own = laws[laws["series"] == series]
        caption = "Bars are 95% intervals."
        if len(own["points"].iloc[0][0]) > len(POINT_COLUMNS):
            caption += " Dotted lines are theory, from recalled formulas: guides, not predictions."
        figures.append(figure(plots.scaling(own), series, caption))
    listing = table(laws.drop(columns="points"), _LAWS, "scaling.csv")
    heading = tag("h2", f"How {name} grows with {x}")
    yield tag("section", heading, tag("p", text), listing, tag("div", *figures, class_="gallery"))
