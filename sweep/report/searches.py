"""What searches found: tunings, thresholds, and how those or times grow with a problem's size."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

import pandas as pd

from sweep import plots
from sweep.analysis.scaling import POINT_COLUMNS
from sweep.analysis.tuning import Tuning, figure_text
from sweep.errors import InputError
from sweep.report.markup import Field, figure, gallery, percent, table, tag, whole
from sweep.results import Results
from sweep.store import StoreReader
from sweep.wording import number_text

_HEADINGS = {
    "success_rate": "converged",
    "ert": "ERT",
    "ert_seconds": "ERT, CPU s",
    "final_performance": "final",
    "auc": "AUC",
    "test_performance": "test",
}
_MOST_FIGURES = 8
_SIZES = ("bits", "relevant_bits")
_FEWEST_SIZES = 3
_value = partial(number_text, digits=3)
_THRESHOLDS = (
    Field("task", "task"),
    Field("cell", "cell"),
    Field("parameter", "parameter"),
    Field("success", "success", percent),
    Field("threshold", "least value", _value),
    Field("runs", "runs", whole),
    Field("note", "note"),
)
_LAWS = (
    Field("series", "series"),
    Field("law", "law"),
    Field("exponent", "exponent", _value),
    Field("coefficient", "coefficient", _value),
    Field("support", "support", percent, "This law's share of the evidence for the two"),
    Field("verdict", "fit"),
    Field("sizes", "sizes", whole),
    Field("censored", "censored", whole, "Sizes at which only a bound is known"),
)


def tunings(store: StoreReader) -> Iterator[Element]:
    """The latest first."""
    for tuning in map(Tuning.of, reversed(store.findings("tune"))):
        heading = tag("h2", f"Tuning {tuning.algorithm} ", tag("small", tuning.extent()))
        sentences = [tag("p", sentence) for sentence in tuning.conclusions()]
        yield tag("section", heading, *sentences, *_evidence(tuning), class_="finding")


def _evidence(tuning: Tuning) -> Iterator[Element]:
    columns = [Field(name, name) for name in ("task", "settings")]
    names = _HEADINGS | tuning.names
    columns += [Field(n, names[n], partial(figure_text, n)) for n in tuning.quoted + tuning.sizes]
    yield table(tuning.estimates, columns, "tuning.csv")
    if tuning.best:
        columns = [Field(name, name) for name in ("parameter", "default", "tuned", "bound")]
        columns.append(Field("gain", "gain", tuning.gain_text))
        yield table(tuning.changes, columns, "changes.csv")
    caption = "The leader's figures are from the few runs that chose it: do not quote them."
    figures = [figure(plots.course(tuning), "The search's course", caption)]
    if len(tuning.ablation):
        figures.append(figure(plots.ablation(tuning), "Ablation", tuning.ablation_text()))
    yield gallery(figures)


def thresholds_and_laws(results: Results) -> Iterator[Element]:
    outcomes = ["median_converged_at"]
    if not results.bisected.empty:
        outcomes.insert(0, "threshold")
        yield _thresholds(results.thresholds())
    for x in _SIZES:
        if x in results.runs and results.runs[x].nunique() >= _FEWEST_SIZES:
            for y in outcomes:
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
    return tag("section", tag("h2", "Thresholds"), tag("p", text), listing, gallery(figures))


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
    yield tag("section", heading, tag("p", text), listing, gallery(figures))
