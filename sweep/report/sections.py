"""The tables and figures of one task."""

import itertools
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from lcscore import CURVE_COLUMNS
from sweep import analysis, plots
from sweep.analysis.chance import NOTHING_LEARNT
from sweep.analysis.declarations import replicates_of
from sweep.analysis.frame import stopped_early
from sweep.analysis.models import for_reading
from sweep.analysis.survival import convergence_times
from sweep.plots.curves import CLASSIC_METRICS
from sweep.report.explorer import with_explorer
from sweep.report.finding import NOTABLE_SHARE
from sweep.report.markup import Field, figure, gallery, percent, table, tag, whole
from sweep.report.pictures import pictures
from sweep.report.tables import held_out_section
from sweep.report.task import Task
from sweep.results import Results
from sweep.wording import quantity, significant

_POINTS = 300
_MOST_PAIRS, _MOST_DOTS = 4, 2000
_decimal = "{:,.3f}".format


def _significant(number: float) -> str:
    return whole(number) if number >= 10 else f"{number:#.2g}"


_ESTIMATES = (
    Field("runs", "runs", whole),
    Field("stopped", "stopped", whole, "Runs that ended at convergence, short of the budget"),
    Field("success_rate", "converged", percent, "Share of runs that converged and ended on target"),
    Field("reached_rate", "reached", percent, "Share of runs that ever met the target"),
    Field("macroclassifiers", "rules", whole, "Distinct rules at the end"),
    Field("final_specificity", "specificity", _decimal, "Share of a condition that is specified"),
    Field("mean_converged_at", "mean if converged", whole, "Mean trials of the runs that did"),
    Field("median_converged_at", "median", whole, "Kaplan-Meier median of trials to converge"),
    Field("restricted_mean", "restricted mean", whole, "Mean trials, capped at the budget"),
    Field("ert", "ERT", whole, "Expected running time: all trials spent / successes"),
    Field("final_performance", "final", _decimal, "Performance of the final policy"),
    Field("final_error", "error", significant, "Its mean absolute error, in the target's units"),
    Field("chance", "chance", _decimal, "Score of random actions, or of the best constant answer"),
    Field("mean_steps", "steps", _decimal, "Steps per test episode over the whole run"),
    Field("auc", "AUC", _decimal, "Area under the performance curve, over the budget"),
    Field("peak_macroclassifiers", "peak rules", whole, "Most distinct rules at any time"),
    Field("cpu_seconds", "CPU s", _significant, "CPU seconds per run"),
)
_AT_THE_STOP = {"final_performance": "score at stop", "macroclassifiers": "rules at stop"}
_AT_THE_STOP |= {"final_specificity": "specificity at stop"}


def estimates(cells: pd.DataFrame) -> Iterator[Field]:
    """The columns that say something of these cells, under headings that are true of them."""
    stopped = cells["stopped"] > 0
    telling = {
        "stopped": stopped.any(),
        "reached_rate": (cells["reached_rate"] > cells["success_rate"]).any(),
    }
    for column in _ESTIMATES:
        if stopped.any() and column.name in _AT_THE_STOP:
            mixed = cells["task"].nunique() > 1
            heading = f"{column.heading} or at stop" if mixed else _AT_THE_STOP[column.name]
            yield column._replace(heading=heading)
        elif telling.get(column.name, True):
            yield column


def sections(task: Task) -> Iterator[Element]:
    contents = {
        "Held out": held_out_section(task),
        "Cells": _cells(task),
        "Learning": _learning(task),
    }
    if task.learnt:
        contents |= {"What matters": _parameters(task), "Rules of the best run": _rules(task)}
    for heading, parts in contents.items():
        if content := list(parts):
            yield tag("section", tag("h3", heading), *content)


def _cells(task: Task) -> Iterator[Element]:
    columns = [Field("rank", "#", whole)] if task.learnt else []
    columns += [Field(name, name) for name in task.settings]
    is_ranked, outcome = len(task.ranking) > 1 and task.learnt, task.best["outcome"]
    text = "Small figures are 95% intervals over seeds, and ∞ is a time that was not reached."
    if is_ranked:
        columns.append(Field("verdict", "against the best"))
        order = "expected running time (ERT), then " if task.timed else ""
        score = "performance in test trials (AUC)" if outcome == "auc" else task.score_name
        text = (
            f"Ranked by {order}{score}. {text} Verdicts are from a rank test at the 5% "
            "level, corrected for all pairs of cells. Click a heading to sort."
        )
    yield tag("p", text)
    columns += estimates(task.ranking)
    measures = ["success_rate", "restricted_mean"] if task.timed else [outcome]
    axes = [*task.settings, *measures] if task.settings else []
    yield with_explorer(task.ranking, columns, axes, "cells.csv", task.most_rows, task.ranges)
    if not is_ranked:
        return
    caption = "Means over seeds, with 95% intervals."
    if task.timed:
        caption += " Where no run failed, they allow for failures too rare to have shown."
    best = plots.ranking(task.ranking, "restricted_mean" if task.timed else outcome)
    figures = [figure(best, "The best cells", caption)]
    if task.timed:
        caption = "No cell is both faster and smaller than one on the orange front."
        if task.stopped:
            caption += " Rules were counted at the stop, not at the budget."
        front = plots.tradeoff(analysis.tradeoff(task.ranking))
        figures.append(figure(front, "Time against rule count", caption))
    yield gallery(figures)


def _learning(task: Task) -> Iterator[Element]:
    ranks = task.showcase()
    shown = task.of_ranks(*ranks)
    which = "" if len(ranks) == len(task.ranking) else f" Shown are {len(ranks)} cells."
    figures = []
    if shown.runs["save_curves"].any():
        caption = f"Means over seeds, with 95% bands.{which}{_stopped(shown)}"
        titles = {"performance": "Learning curves", "macroclassifiers": "Rule count"}
        for metric, name in (titles | {own: own for own in _own_curves(shown)}).items():
            curves = shown.learning_curves(metric, by=task.settings, points=_POINTS)
            figures.append(figure(plots.learning_curves(_by_rank(task, curves)), name, caption))
    else:
        yield tag("p", "These runs were made with save_curves=false, so they have no curves.")
    if task.timed:
        steps = _by_rank(task, shown.survival(by=task.settings))
        caption = "Kaplan-Meier curves: runs that failed, or lost the target, stay in."
        caption += " Shading is a 95% band."
        figures.append(figure(plots.survival(steps), "Time to converge", caption))
    yield gallery([*figures, *_classic(task)])


def _own_curves(results: Results) -> list[str]:
    """Those that a plugin recorded in some of these runs."""
    stored = results.store.columns("curves")
    own = [name for name in stored if name not in {"run_id", *CURVE_COLUMNS}]
    return [name for name in own if results.curves(name)[name].notna().any()]


def _classic(task: Task) -> Iterator[Element]:
    """For learners that predict, on problems whose performance is a share and not a return."""
    best = task.of_ranks(1)
    is_share = best.runs["mean_performance"].between(0, 1).all()
    if task.learnt and is_share and best.runs["save_curves"].all():
        curves = best.learning_curves(CLASSIC_METRICS, points=_POINTS)
        caption = f"{task.best['cell']}, over {quantity(len(best.runs), 'run')}.{_stopped(best)}"
        if curves["metric"].nunique() == len(CLASSIC_METRICS):
            yield figure(plots.classic(curves), "The classic plot", caption)


def _parameters(task: Task) -> Iterator[Element]:
    for algorithm, shares in task.importance.items():
        swept = task.swept(algorithm)
        if len(task.leaders) > 1:
            yield tag("h4", algorithm)
        if shares["note"].iloc[0] == NOTHING_LEARNT:
            yield tag("p", NOTHING_LEARNT)
            continue
        results, value = task.results.where(algorithm=algorithm), shares["outcome"].iloc[0]
        caption = "Brighter is better."
        if len(swept) > 2:
            caption += " Means over the other parameters."
        figures = [
            figure(plots.heat_map(_means(results, x, y), x, y, value), f"{x} and {y}", caption)
            for x, y in _pairs(shares)
        ]
        notes = " ".join(shares["note"].dropna().unique()[:3])
        if shares["share"].notna().any():
            caption = f"Dark blue is a main effect, and light blue an interaction. {notes}"
            figures.append(figure(plots.importance(shares), "Importance", caption))
        else:
            yield tag("p", notes)
        effects = plots.effects({name: _means(results, name) for name in swept}, value)
        caption = "Means over the runs at each value, with 95% intervals on axes of few values."
        yield gallery([*figures, figure(effects, "One parameter at a time", caption)])


def _means(results: Results, *by: str) -> pd.DataFrame:
    """Each value of a sampled parameter is a dot, and more of those would only hide each other."""
    for name in by:
        if len(values := results.runs[name].drop_duplicates()) > _MOST_DOTS:
            results = results.where(**{name: values.sample(_MOST_DOTS, random_state=0)})
    return results.summary(by=by)


def _pairs(shares: pd.DataFrame) -> list[tuple[str, str]]:
    """The pairs that explain the most, by both their main effects and their interaction."""
    share = shares.dropna(subset="share").set_index(["first", "second"])["share"]
    mains = shares[shares["kind"] == "main"].set_index("first")["share"]
    weight = {
        (x, y): mains[x] + mains[y] + share.get((x, y), 0) + share.get((y, x), 0)
        for x, y in itertools.combinations(mains.index, 2)
    }
    pairs = sorted(weight, key=lambda pair: -weight[pair])
    # After the first, a pair must show more than its stronger parameter does alone.
    more = [pair for pair in pairs[1:] if weight[pair] - mains[pair[0]] >= NOTABLE_SHARE]
    return (pairs[:1] + more)[:_MOST_PAIRS]


def _rules(task: Task) -> Iterator[Element]:
    for algorithm, rank in task.leaders.items():
        if len(task.leaders) > 1:
            yield tag("h4", algorithm)
        yield from _best_population(task.of_ranks(rank), rank, task.most_rows // len(task.leaders))


def _best_population(cell: Results, rank: int, most_rows: int) -> Iterator[Element]:
    spent, converged = convergence_times(cell.runs)
    order = np.lexsort((-cell.runs["final_performance"], np.where(converged == 1, spent, np.inf)))
    run = cell.runs.iloc[order[0]]
    ended = "stopped at convergence" if run["trials_run"] < run["trials"] else "ended"
    if not run["save_population"]:
        yield tag("p", "These runs were made with save_population=false, so they have no rules.")
        return
    rules = cell.rules(run["run_id"])
    if "strength" in rules:  # copies say little there: dead rules have them too
        rules = rules.sort_values("strength", ascending=False)
    more = "".join(f", {name} {run[name]:.0f}" for name in replicates_of(run))
    optimal = f", {rules['optimal'].sum():,} of them optimal" if "optimal" in rules else ""
    yield tag(
        "p",
        f"The best run of cell #{rank}, {run['run_id']} (seed {run['seed']}{more}), {ended} with "
        f"{quantity(len(rules), 'rule')}{optimal}.",
        " An exception and the more general rule beside it form a default hierarchy."
        if "exception_to" in rules and rules["exception_to"].count()
        else None,
    )
    yield from pictures(cell, run, rules)
    shows: dict[str, Callable] = dict.fromkeys(rules.select_dtypes("float").columns, _decimal)
    shows["action"] = whole
    shows["optimal"] = lambda optimal: "✓" if optimal else ""
    shown, style = for_reading(rules).columns, "worded" if "rule" in rules else "rules"
    columns = [Field(name, name.replace("_", " "), shows.get(name)) for name in shown]
    yield tag("div", table(rules, columns, "rules.csv", rules.head(most_rows)), class_=style)


def _by_rank(task: Task, frame: pd.DataFrame) -> pd.DataFrame:
    """Label the lines as the table does, and put them in its order."""
    keys = ["algorithm", *(name for name in task.settings if name != "algorithm")]
    ranks = task.ranking[[*keys, "rank", "cell"]]
    frame = frame.drop(columns="cell").merge(ranks, on=keys).sort_values("rank", kind="stable")
    if not task.learnt:
        return frame
    return frame.assign(cell="#" + frame["rank"].astype(str) + " " + frame["cell"])


def _stopped(results: Results) -> str:
    text = " A line ends where the first of its runs stopped: only the slower ones go on."
    return text if stopped_early(results.runs).any() else ""
