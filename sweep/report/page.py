"""The page as a whole: findings first, then each task's evidence, then how it was made."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

import numpy as np
import pandas as pd

from sweep.analysis.groups import group_runs, parameters
from sweep.report.finding import finding
from sweep.report.markup import Column, table, tag
from sweep.report.rerun import changed_file, is_current, rerun_command
from sweep.report.sections import ESTIMATES, sections
from sweep.report.task import Task
from sweep.results import Results
from sweep.wording import duration, quantity

MOST_TASKS = 8
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def write_report(results: Results) -> str:
    """Write report.html into the results folder, and say where."""
    return results.store.write_file("report.html", render_report(results).encode(errors="replace"))


def render_report(results: Results) -> str:
    manifests = results.store.manifests()
    latest = manifests[-1] if manifests else {}
    title, description = latest.get("study", "Sweep"), latest.get("description")
    assets = files(__package__)
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name_="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", f"{title} · lcs-sweep"),
        tag("style", (assets / "report.css").read_text("utf-8")),
    )
    body = tag(
        "body",
        tag("header", tag("h1", title), tag("p", description), tag("p", _extent(results))),
        *_cautions(results),
        *_analysis(results),
        _failures(results.failures),
        _provenance(manifests),
        tag("script", (assets / "report.js").read_text("utf-8")),
    )
    page = tag("html", head, body, lang="en")
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html")


def _extent(results: Results) -> str:
    runs = results.runs
    return (
        f"{quantity(len(runs), 'run')} on {quantity(runs['seed'].nunique(), 'seed')}, "
        f"{duration(runs['cpu_seconds'].sum())} of CPU time, stored in {results.store.location}"
    )


def _cautions(results: Results) -> Iterator[Element]:
    planned, failed = results.store.planned_ids(), len(results.failures)
    missing = int(np.isin(planned, results.store.run_ids(), invert=True).sum())
    texts = []
    if missing:
        texts.append(
            f"The sweep is not complete: {missing:,} of the {quantity(len(planned), 'run')} that "
            "its latest launch planned have no result."
        )
    if failed:
        texts.append(
            f"{quantity(failed, 'run')} failed; failures count in no statistic."
            " If slow runs failed more, their cells look better than they are."
        )
    if texts:
        yield tag("p", " ".join(texts), class_="caution")


def _analysis(results: Results) -> Iterator[Element]:
    if results.runs.empty:
        yield tag("p", "No run has finished, so there is nothing to analyse.")
        return
    groups = group_runs(results.runs)
    names = groups.keys["task"].to_numpy()[groups.of_run]
    largest = pd.Series(names).value_counts().index[:MOST_TASKS]
    tasks = [
        Task(name, Results(results.store, results.runs[names == name].reset_index(drop=True)))
        for name in groups.keys["task"].unique()
        if name in largest
    ]
    count = groups.keys["task"].nunique()
    if count > 1:
        yield _overview(results, count)
    yield from map(_finding, tasks)
    for task in tasks:
        heading = tag("h2", task.name) if count > 1 else None
        yield tag("article", heading, *sections(task))


def _overview(results: Results, count: int) -> Element:
    text = (
        f"These runs are of {count:,} tasks, which differ in problem, budget, criterion or core "
        "version. Each is analysed on its own; this is the best cell of each."
    )
    if count > MOST_TASKS:
        text += f" Only the {MOST_TASKS} with the most runs are shown in detail."
    best = results.summary().query("rank == 1")
    columns = [Column("task", "task"), Column("cell", "best cell"), *ESTIMATES[:6]]
    return tag("section", tag("p", text), table(best, columns, "tasks.csv"))


def _finding(task: Task) -> Element:
    run = task.results.runs.iloc[0]
    extent = f"{quantity(len(task.ranking), 'cell')}, {run['trials']:,} trials"
    if pd.notna(run["target"]) and "criterion" not in run:
        extent += f", target {run['target']:g} over {run['window']:,} trials"
    fewest, most = task.ranking["seeds"].agg(["min", "max"])
    if fewest < most:
        extent += f"; unbalanced, with {fewest:,} to {most:,} seeds per cell"
    entries = [(tag("dt", term), tag("dd", text)) for term, text in finding(task).items()]
    best = task.of_ranks(1).runs
    # A line may break at a space, but not at the hyphens of an option.
    words = re.split("( )", rerun_command(task.results, best, task.settings))
    command = tag("pre", *(tag("span", w) if "-" in w else w for w in words), class_="command")
    outdated = None if is_current(best.iloc[0]) else "It will run under a different core version."
    restore = "The input file of these runs has changed or moved. Restore it first:"
    rerun = tag("dd", restore if changed_file(best.iloc[0]) else None, command, outdated)
    entries.append((tag("dt", "Rerun on fresh seeds"), rerun))
    heading = tag("h2", task.name, " ", tag("small", extent))
    return tag("section", heading, tag("dl", *sum(entries, ())), class_="finding")


def _failures(failures: pd.DataFrame) -> Element:
    if failures.empty:
        return tag("section", tag("h2", "Failures"), tag("p", "No run failed."))
    varying = [name for name in parameters(failures) if failures[name].nunique() > 1]
    names = dict.fromkeys(["run_id", "algorithm", "problem", "seed", *varying, "error"])
    listing = table(failures, [Column(name, name) for name in names], "failures.csv")
    return tag("section", tag("h2", "Failures"), listing, class_="failures")


def _provenance(manifests: list[dict]) -> Element:
    launches = []
    for manifest in manifests:
        versions = ", ".join(f"{name} {number}" for name, number in manifest["versions"].items())
        summary = tag(
            "summary",
            tag("code", manifest["command"]),
            tag("small", f"{manifest['started']}; {versions}"),
        )
        config = tag("pre", json.dumps(manifest, indent=2, ensure_ascii=False))
        launches.append(tag("details", summary, config))
    return tag("section", tag("h2", "Config and versions"), *launches)
