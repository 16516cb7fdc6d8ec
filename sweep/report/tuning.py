"""What each tuning in the folder found, and how."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from sweep import plots
from sweep.analysis.tuning import Tuning, figure_text
from sweep.report.markup import Column, figure, table, tag
from sweep.store import StoreReader

_HEADINGS = {
    "success_rate": "converged",
    "ert": "ERT",
    "ert_seconds": "ERT, CPU s",
    "final_performance": "final",
    "auc": "AUC",
    "test_performance": "test",
}


def tunings(store: StoreReader) -> Iterator[Element]:
    """The latest first."""
    for tuning in map(Tuning.of, reversed(store.findings("tune"))):
        heading = tag("h2", f"Tuning {tuning.algorithm} ", tag("small", tuning.extent()))
        sentences = [tag("p", sentence) for sentence in tuning.conclusions()]
        yield tag("section", heading, *sentences, *_evidence(tuning), class_="finding")


def _evidence(tuning: Tuning) -> Iterator[Element]:
    columns = [Column(name, name) for name in ("task", "settings")]
    columns += [Column(n, _HEADINGS[n], partial(figure_text, n)) for n in tuning.quoted]
    yield table(tuning.estimates, columns, "tuning.csv")
    if tuning.best:
        columns = [Column(name, name) for name in ("parameter", "default", "tuned", "bound")]
        columns.append(Column("gain", "gain", tuning.gain_text))
        yield table(tuning.changes, columns, "changes.csv")
    caption = "The leader's figures are from the few runs that chose it: do not quote them."
    figures = [figure(plots.course(tuning), "The search's course", caption)]
    if len(tuning.ablation):
        figures.append(figure(plots.ablation(tuning), "Ablation", tuning.ablation_text()))
    yield tag("div", *figures, class_="gallery")
