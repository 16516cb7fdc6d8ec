"""What the close of a sweep says of tables: which rows gave a score, and the held-out one."""

from collections.abc import Callable

import pandas as pd

from lcscore.tables.spelling import listed
from sweep.analysis.held_out import (
    by_kind,
    fold_count,
    has_held_out,
    held_out,
    is_regression,
    scored_rows,
    was_oversampled,
)
from sweep.analysis.intervals import interval_text
from sweep.cli.output import entry_text, show, show_table
from sweep.wording import significant

MOST_ROWS = 30
Columns = dict[str, Callable[[pd.Series], str]]
OF_CLASSES: Columns = {
    "accuracy": lambda row: f"{row['accuracy']:.3f}",
    "95% interval": lambda row: interval_text(row, "accuracy"),
    "majority": lambda row: f"{row['majority']:.3f}",
    "one column": lambda row: entry_text(row["best_column_accuracy"], ".3f"),
    "balanced": lambda row: f"{row['balanced_accuracy']:.3f}",
    "unmatched": lambda row: f"{row['unmatched']:.1%}",
}
OF_NUMBERS: Columns = {
    "R²": lambda row: entry_text(row["r2"], ".3f"),
    "95% interval": lambda row: interval_text(row, "r2") if pd.notna(row["r2_low"]) else "-",
    "linear R²": lambda row: entry_text(row["linear_r2"], ".3f"),
    "RMSE": lambda row: significant(row["rmse"]),
    "linear": lambda row: significant(row["linear_rmse"]),
    "constant": lambda row: significant(row["constant_rmse"]),
}


def show_tables(runs: pd.DataFrame) -> None:
    rows = scored_rows(runs).dropna().unique()
    score = "measured" if is_regression(runs).any() else "accuracy"
    show(f"\nfinal: {score} on the {' or the '.join(rows)} rows.", "dim")
    if was_oversampled(runs[~is_regression(runs)]):
        show(
            "Rare classes were oversampled, which trades accuracy for balanced accuracy. To rank by"
            " that, give the report --rank-by balanced_accuracy."
        )
    if not has_held_out(runs):
        return
    scores = held_out(runs)
    names = ["task", "algorithm"] if scores["task"].nunique() > 1 else ["algorithm"]
    show("\nHeld out: the score on the test rows", "bold")
    of_classes, of_numbers = by_kind(scores)
    if len(of_classes):
        _show_scores(of_classes, names, OF_CLASSES)
        if best := listed(of_classes["best_column"].dropna().unique()):
            show(f"one column: the score of the best single column alone, which is {best}.", "dim")
    if len(of_numbers):
        _show_scores(of_numbers, names, OF_NUMBERS)
        show("linear, constant: a linear fit to the same training rows, and their mean.", "dim")
    if chosen_on := " or the ".join(scores["chosen_on"].dropna().unique()):
        within = ", within each fold" if fold_count(runs) else ""
        show(f"An algorithm's cell is chosen on the {chosen_on}{within}.", "dim")


def _show_scores(scores: pd.DataFrame, names: list[str], columns: Columns) -> None:
    cells = ["cell"] if (scores["cell"] != scores["algorithm"]).any() else []
    show_table(
        [*names, "rows", *columns, *cells],
        (
            [
                *row[names],
                f"{row['test_rows']:,}",
                *(of(row) for of in columns.values()),
                *row[cells],
            ]
            for _, row in scores.head(MOST_ROWS).iterrows()
        ),
        left=len(names),
        wrap_last=bool(cells),
    )
    if len(scores) > MOST_ROWS:
        show(f"These are the first {MOST_ROWS} of {len(scores):,}.")
