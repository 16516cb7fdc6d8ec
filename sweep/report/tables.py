"""What the report says of a user's table: what was read, and the score on its test rows."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import pandas as pd

from lcscore import InputError
from sweep.analysis.held_out import ACCURACIES, by_kind, fold_count
from sweep.plan.plan import InputNote, lines_by_files
from sweep.report.markup import Field, decimal, interval_note, percent, table, tag, whole
from sweep.report.task import Task
from sweep.store.legacy import SPLIT_ANEW, was_split_anew
from sweep.store.records import Manifest
from sweep.wording import quantity, significant

MOST_CLASSES = 30  # beyond these, the confusion matrix is in the CSV alone
_SCORES = (
    Field("accuracy", "accuracy", decimal, "Share of the test rows classified rightly"),
    Field("majority", "majority", decimal, "Share of the commonest class in the test rows"),
    Field("best_column_accuracy", "one column", decimal, "Accuracy of the best single column"),
    Field("best_column", "that column"),
    Field("balanced_accuracy", "balanced", decimal, "Mean accuracy over the classes"),
    Field("balanced_majority", "its chance", decimal, "Balanced accuracy of any one answer"),
    Field("unmatched", "unmatched", "{:.1%}".format, "Test rows that no rule matched"),
)
_REGRESSION_SCORES = (
    Field("r2", "R²", decimal, "Share of the test rows' variance that is explained"),
    Field("linear_r2", "linear R²", decimal, "The same, of a linear fit to the training rows"),
    Field("rmse", "RMSE", significant, "Root mean squared error, in the value column's units"),
    Field("linear_rmse", "linear RMSE", significant, "The same, of the linear fit"),
    Field("constant_rmse", "constant RMSE", significant, "The same, of the training rows' mean"),
)


def what_was_read(task: Task, manifests: list[Manifest]) -> str:
    digests = set(task.results.runs["input_digest"].dropna())
    try:
        notes = [InputNote(**entry) for m in manifests for entry in m.get("read", [])]
        ours = lines_by_files(note for note in notes if note.input_digest in digests)
        return "\n".join(line for files, lines in ours.items() for line in (files, *lines))
    except TypeError:  # a manifest that another release wrote, or an editor
        return ""


def held_out_finding(task: Task) -> str:
    if task.held_out.empty:
        return SPLIT_ANEW if was_split_anew(task.results.runs) else ""
    scores = _class_scores if "accuracy" in task.held_out else _regression_scores
    is_ours = task.held_out["algorithm"].isin(list(task.leaders))
    lines = [scores(row) for _, row in task.held_out[is_ours].iterrows()]
    if len(baselines := task.held_out[~is_ours]):
        name, score = ("accuracy", "accuracy") if "accuracy" in baselines else ("R²", "r2")
        each = map("{} {:.3f}".format, baselines["algorithm"], baselines[score])
        lines.append(f"The baselines' {name}: {', '.join(each)}.")
    return "\n".join([*lines, _method(task)])


def held_out_section(task: Task) -> Iterator[Element]:
    if task.held_out.empty:
        return
    has_classes = "accuracy" in task.held_out
    yield tag(
        "p",
        f"{_method(task)} Small figures are 95% intervals, which allow for the rows as well as the "
        "seeds.",
        " A row that no rule matches gets the commonest class." if has_classes else None,
    )
    yield from held_out_tables(task.held_out)
    if not has_classes:
        return
    try:
        counts = task.results.confusion()
    except InputError as error:
        yield tag("p", f"The classes cannot be named: {str(error).rpartition('/')[2]}.")
        return
    for algorithm, part in counts.groupby("algorithm", sort=False):
        yield tag("h4", f"Confusion matrix of {algorithm}")
        yield tag("p", "Test rows by their true class and the answer, as a mean over seeds.")
        yield _matrix(part)


def held_out_tables(scores: pd.DataFrame) -> Iterator[Element]:
    """One for classes and one for numbers, where there are any."""
    names = ["task", "algorithm"] if scores["task"].nunique() > 1 else ["algorithm"]
    for part, fields in zip(by_kind(scores), (_SCORES, _REGRESSION_SCORES), strict=True):
        columns = [*(Field(name, name) for name in names), *fields]
        if (part["cell"] != part["algorithm"]).any():
            columns.append(Field("cell", "chosen" if part["chosen_on"].count() else "cell"))
        if len(part):
            yield table(part, columns, "held-out.csv")


def _matrix(counts: pd.DataFrame) -> Element:
    names = list(counts["true"].unique())
    cells = counts["rows"].to_numpy().reshape(len(names), -1)
    answers = [f"as {name}" for name in names]  # so that no class takes another column's name
    sizes = pd.Series(cells.sum(axis=1))
    known = pd.DataFrame({"true": names, "rows": sizes, "recall": cells.diagonal() / sizes})
    columns = [Field("true", "true class"), Field("rows", "rows", whole)]
    columns.append(Field("recall", "recognised", percent))
    if len(names) <= MOST_CLASSES:
        columns += [Field(name, name, _count) for name in answers]
    frame = pd.concat([known, pd.DataFrame(cells, columns=answers)], axis=1)
    return table(frame, columns, "confusion.csv")


def _count(rows: float) -> str:
    return f"{rows:,.1f}".removesuffix(".0") if rows else "·"


def _method(task: Task) -> str:
    first, folds = task.held_out.iloc[0], fold_count(task.results.runs)
    text = f"Scored on {quantity(first['test_rows'], 'test row')}"
    if folds:
        part = f"{first['folds_tested']} of " if first["folds_tested"] < folds else ""
        text += f", in {part}{folds} folds"
    if (chosen_on := task.held_out["chosen_on"].dropna()).empty:
        return f"{text}."
    chooser = "Each fold chose its own cell, on its" if folds else "The cell was chosen on"
    return f"{text}. {chooser} {chosen_on.iloc[0]} alone."


def _regression_scores(row: pd.Series) -> str:
    error = (
        f"RMSE {significant(row['rmse'])}, where a constant has {significant(row['constant_rmse'])}"
    )
    if pd.isna(row["r2"]):
        return f"{row['algorithm']}: {error}. The test rows all have one value, so there is no R²."
    share = f"R² {decimal(row['r2'])}{interval_note(row, 'r2')}"
    return f"{row['algorithm']}: {share}, where a linear fit has {row['linear_r2']:.3f}; {error}."


def _class_scores(row: pd.Series) -> str:
    plain, balanced = (decimal(row[name]) + interval_note(row, name) for name in ACCURACIES)
    majority, chance = row["majority"], row["balanced_majority"]
    text = f"{row['algorithm']}: accuracy {plain}, where the majority's share is {majority:.3f}"
    if pd.notna(column := row["best_column"]):
        text += f" and the column {column} alone scores {row['best_column_accuracy']:.3f}"
    text += f"; balanced accuracy {balanced}, where chance is {chance:.3f}."
    if row["accuracy_low"] <= majority and row["balanced_accuracy_low"] <= chance:
        text += " Neither is clearly above its baseline."
    return text
