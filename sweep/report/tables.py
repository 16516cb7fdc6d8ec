"""What the report says of a user's table: what was read, and the score on its test rows."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import pandas as pd

from lcscore import InputError
from sweep.analysis import with_interval
from sweep.analysis.held_out import SPLIT_ANEW, was_split_anew
from sweep.plan.plan import Account, lines_by_files
from sweep.report.markup import Column, percent, table, tag, whole
from sweep.report.task import Task
from sweep.wording import quantity

MOST_CLASSES = 30  # beyond these, the confusion matrix is in the CSV alone
_decimal = "{:.3f}".format
_SCORES = (
    Column("accuracy", "accuracy", _decimal, "Share of the test rows classified rightly"),
    Column("majority", "majority", _decimal, "Share of the commonest class in the test rows"),
    Column("best_column_accuracy", "one column", _decimal, "Accuracy of the best single column"),
    Column("best_column", "that column"),
    Column("balanced_accuracy", "balanced", _decimal, "Mean accuracy over the classes"),
    Column("balanced_majority", "its chance", _decimal, "Balanced accuracy of any one answer"),
    Column("unmatched", "unmatched", "{:.1%}".format, "Test rows that no rule matched"),
)


def what_was_read(task: Task, manifests: list[dict[str, Any]]) -> str:
    digests = set(task.results.runs["input_digest"].dropna())
    try:
        accounts = [Account(**entry) for m in manifests for entry in m.get("read", [])]
        ours = lines_by_files(account for account in accounts if account.input_digest in digests)
        return "\n".join(line for files, lines in ours.items() for line in (files, *lines))
    except TypeError:  # a manifest that another release wrote, or an editor
        return ""


def held_out_finding(task: Task) -> str:
    if task.held_out.empty:
        return SPLIT_ANEW if was_split_anew(task.results.runs) else ""
    lines = [
        f"{row['algorithm']}: accuracy {_estimate(row, 'accuracy')}, where the majority's share is "
        f"{row['majority']:.3f}{_one_column(row)}; balanced accuracy "
        f"{_estimate(row, 'balanced_accuracy')}, where chance is {row['balanced_majority']:.3f}."
        + " Neither is clearly above its baseline."
        * _at_baseline(row)
        for _, row in task.held_out.iterrows()
    ]
    return "\n".join([*lines, _method(task)])


def held_out_section(task: Task) -> Iterator[Element]:
    if task.held_out.empty:
        return
    yield tag(
        "p",
        f"{_method(task)} Small figures are 95% intervals, which allow for the rows as well as the "
        "seeds. A row that no rule matches gets the commonest class.",
    )
    yield held_out_table(task.held_out)
    try:
        counts = task.results.confusion()
    except InputError as error:
        yield tag("p", f"The classes cannot be named: {str(error).rpartition('/')[2]}.")
        return
    for algorithm, part in counts.groupby("algorithm", sort=False):
        yield tag("h4", f"Confusion matrix of {algorithm}")
        yield tag("p", "Test rows by their true class and the answer, as a mean over seeds.")
        yield _matrix(part)


def held_out_table(scores: pd.DataFrame) -> Element:
    columns = [Column("algorithm", "algorithm"), *_SCORES]
    if scores["task"].nunique() > 1:
        columns.insert(0, Column("task", "task"))
    if (scores["cell"] != scores["algorithm"]).any():
        columns.append(Column("cell", "chosen" if scores["chosen_on"].count() else "cell"))
    return table(scores, columns, "held-out.csv")


def _matrix(counts: pd.DataFrame) -> Element:
    names = list(counts["true"].unique())
    cells = counts["rows"].to_numpy().reshape(len(names), -1)
    answers = [f"as {name}" for name in names]  # so that no class takes another column's name
    sizes = pd.Series(cells.sum(axis=1))
    known = pd.DataFrame({"true": names, "rows": sizes, "recall": cells.diagonal() / sizes})
    columns = [Column("true", "true class"), Column("rows", "rows", whole)]
    columns.append(Column("recall", "recognised", percent))
    if len(names) <= MOST_CLASSES:
        columns += [Column(name, name, _count) for name in answers]
    frame = pd.concat([known, pd.DataFrame(cells, columns=answers)], axis=1)
    return table(frame, columns, "confusion.csv")


def _count(rows: float) -> str:
    return f"{rows:,.1f}".removesuffix(".0") if rows else "·"


def _method(task: Task) -> str:
    first, folds = task.held_out.iloc[0], task.results.runs["folds"].iloc[0]
    text = f"Scored on {quantity(first['test_rows'], 'test row')}"
    if pd.notna(folds):
        part = f"{first['folds_tested']} of " * int(first["folds_tested"] < folds)
        text += f", in {part}{folds:.0f} folds"
    if (chosen_on := task.held_out["chosen_on"].dropna()).empty:
        return f"{text}."
    chooser = (
        "Each fold chose its own cell, on its" if pd.notna(folds) else "The cell was chosen on"
    )
    return f"{text}. {chooser} {chosen_on.iloc[0]} alone."


def _estimate(row: pd.Series, name: str) -> str:
    return "{:.3f} (95% interval {:.3f} to {:.3f})".format(*row[list(with_interval(name))])


def _one_column(row: pd.Series) -> str:
    if pd.isna(row["best_column"]):
        return ""
    return f" and the column {row['best_column']} alone scores {row['best_column_accuracy']:.3f}"


def _at_baseline(row: pd.Series) -> bool:
    plain, balanced = row["accuracy_low"], row["balanced_accuracy_low"]
    return bool(plain <= row["majority"] and balanced <= row["balanced_majority"])
