"""The page as a whole: findings first, then each task's evidence, then how it was made."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

import pandas as pd

from sweep.analysis.caveats import caveats, code_changes
from sweep.analysis.cells import SIZES, Cells
from sweep.analysis.declarations import with_role
from sweep.analysis.groups import group_runs, with_code_in_names
from sweep.analysis.held_out import Rivals, fold_count, has_held_out, held_out
from sweep.analysis.tuning import Tuning
from sweep.plan.ids import among
from sweep.report.across import conclusion, safe_settings
from sweep.report.finding import finding
from sweep.report.markup import MOST_ROWS, Field, link_downloads, table, tag
from sweep.report.paths import Shortener, folder_name, texts_in
from sweep.report.rerun import rerun_advice, rerun_command
from sweep.report.searches import thresholds_and_laws, tunings
from sweep.report.sections import estimates, sections
from sweep.report.tables import held_out_tables, what_was_read
from sweep.report.task import Task
from sweep.results import Estimators, Results, Source
from sweep.store.records import Manifest
from sweep.study.compose import UNNAMED
from sweep.waiting import counted, waiting
from sweep.wording import duration, listed, quantity, spans

MOST_TASKS, MOST_VALUES = 8, 100
FIGURE_BYTES = 4_000_000  # once the figures take more, no further task has any
_HEADLINE = {"runs", "stopped", "success_rate", "reached_rate", "median_converged_at", "ert"}
_HEADLINE |= {"restricted_mean", "final_performance", "auc", "chance", *SIZES}
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


@waiting("Writing the report")
def write_report(results: Results, baselines: Estimators = False, table: Source = None) -> str:
    """Write report.html into the results folder, and say where. The rest is as for `held_out`."""
    results.store.check_file_is_ours("report.html")
    page = _page(results, results.rivals(baselines, table))
    results.store.write_exports(link_downloads(page))
    return results.store.write_file("report.html", _html(page).encode(errors="replace"))


def render_report(results: Results) -> str:
    link_downloads(page := _page(results, None))
    return _html(page)


def _html(page: Element) -> str:
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html")


def _page(results: Results, rivals: Rivals | None) -> Element:
    manifests = results.store.manifests()
    locations = (folder.location for folder in results.store.folders)
    paths = Shortener([str(Path.home()), *locations, *texts_in(manifests)])
    manifests = [*map(paths.manifest, manifests)]
    title, description = _title(results, manifests)
    assets, analysis = files(__package__), _analysis(results, paths, manifests, rivals)
    scripts = ((assets / name).read_text("utf-8") for name in ("report.js", "explorer.js"))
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
        *_gaps(results),
        *analysis.conclusion,
        *(tag("p", caveat, class_="caution") for caveat in caveats(results.runs)),
        *(tag("p", sentence) for _, sentence in code_changes(manifests)),
        *tunings(results.store),
        *analysis.details,
        _failures(results.failures, paths),
        _provenance(manifests),
        tag("script", "\n".join(scripts)),
    )
    return tag("html", head, body, lang="en")


def _title(results: Results, manifests: list[Manifest]) -> tuple[str, str | None]:
    """The study's, if all launches are of one that has a name. Else the folder's name must do."""
    studies = {manifest.get("study") for manifest in manifests}
    if len(studies) == 1 and studies.isdisjoint([None, UNNAMED]):
        return manifests[-1]["study"], manifests[-1].get("description")
    return Path(folder_name(results.store.location).partition("?")[0]).name or "Sweep", None


def _extent(results: Results) -> str:
    runs = results.runs
    seconds = runs["total_cpu_seconds"].fillna(runs["cpu_seconds"])
    return (
        f"{quantity(len(runs), 'run')} on {quantity(runs['seed'].nunique(), 'seed')}, "
        f"{duration(seconds.sum())} of CPU time, "
        f"stored in {results.store.describe(folder_name)}"
    )


def _gaps(results: Results) -> Iterator[Element]:
    planned, failed = results.store.planned_ids(), len(results.failures)
    missing = int((~among(planned, results.store.run_ids())).sum())
    texts = []
    if missing:
        texts.append(
            f"The sweep is not complete: there is no result for {missing:,} of the "
            f"{quantity(len(planned), 'run')} that its latest launch planned."
        )
    for array in results.store.arrays():
        if array.absent:
            texts.append(
                f"Of the job array's {array.among:,} shards, these are missing, with "
                f"{quantity(array.absent_runs, 'run')}: {spans(array.absent)}."
            )
    if failed:
        texts.append(
            f"{quantity(failed, 'run')} failed; failures count in no statistic."
            " If slow runs failed more, their cells look better than they are."
        )
    if texts:
        yield tag("p", " ".join(texts), class_="caution")


class _Analysis(NamedTuple):
    conclusion: list[Element]  # across tasks, if there are several
    details: list[Element]


def _analysis(
    stored: Results, paths: Shortener, manifests: list[Manifest], rivals: Rivals | None
) -> _Analysis:
    if stored.runs.empty:
        return _Analysis([], [tag("p", "No run has finished, so there is nothing to analyse.")])
    details = [*thresholds_and_laws(Results(stored.store, paths.settings(stored.runs)))]
    if stored.runs["chosen_by"].notna().all():
        return _Analysis([], details)
    results = Results(stored.store, paths.settings(with_code_in_names(stored.scored)))
    cells = Cells(results.runs)
    groups, names, summary = cells.groups, cells.groups.task_of_run, cells.summary()
    count, largest = names.nunique(), names.value_counts().index[:MOST_TASKS]
    ranges, safe = safe_settings(results, summary)
    tasks = [
        Task(
            name,
            Results(results.store, results.runs[names.to_numpy() == name].reset_index(drop=True)),
            groups.cell_columns if count > 1 else None,
            rivals,
            MOST_ROWS // len(largest),
            ranges if count == 1 == results.runs["algorithm"].nunique() else ranges[:0],
        )
        for name in groups.keys["task"].unique()
        if name in largest
    ]
    if count > 1:
        details += *safe, _overview(results, cells, summary, rivals)
    with waiting("ranking the cells"):
        details += [_finding(task, stored, manifests) for task in counted(tasks, "task")]
    details += safe if count == 1 else []
    with waiting("drawing"):
        details += _articles(tasks, has_headings=count > 1)
    has_rivals = rivals or len(groups.shared_cells.drop_duplicates("cell")) > 1
    return _Analysis([conclusion(results, rivals)] if count > 1 and has_rivals else [], details)


def _articles(tasks: list[Task], has_headings: bool) -> Iterator[Element]:
    room = FIGURE_BYTES
    for number, task in enumerate(counted(tasks, "task")):
        if room < 0:
            others = listed([other.name for other in tasks[number:]])
            yield tag("p", f"To keep this page small, it has no tables or figures of {others}.")
            return
        article = tag("article", tag("h2", task.name) if has_headings else None, *sections(task))
        room -= sum(len(image.attrib["src"]) for image in article.iter("img"))
        yield article


def _overview(
    results: Results, cells: Cells, summary: pd.DataFrame, rivals: Rivals | None
) -> Element:
    best = summary.query("rank == 1")
    text = (
        f"These runs are of {len(best):,} tasks, which differ in problem, budget, criterion or "
        "core version. Each is analysed on its own; this is the best cell of each."
    )
    if len(best) > MOST_TASKS:
        text += f" Only the {MOST_TASKS} with the most runs are shown in detail."
    unlearnt = cells.at_chance().groupby(cells.groups.task_of_run).all()
    names = cells.groups.shared_cells["cell"][best.index]
    best["cell"] = names.mask(best["task"].map(unlearnt), "none: nothing was learnt")
    headline = [column for column in estimates(best) if column.name in _HEADLINE]
    columns = [Field("task", "task"), Field("cell", "best cell"), *headline]
    overview = tag("section", tag("h2", "Tasks"), tag("p", text), table(best, columns, "tasks.csv"))
    if has_held_out(results.runs):
        overview.append(tag("p", "A table's score to quote is that on its test rows:"))
        overview.extend(held_out_tables(held_out(results.runs, rivals)))
    return overview


def _finding(task: Task, stored: Results, manifests: list[Manifest]) -> Element:
    run = task.results.runs.iloc[0]
    extent = f"{quantity(len(task.ranking), 'cell')}, {run['trials']:,} trials"
    if pd.notna(run["target"]) and "criterion" not in run:
        extent += f", target {run['target']:g} over {run['window']:,} trials"
    fewest, most = task.ranking["seeds"].agg(["min", "max"])
    if fewest < most:
        extent += f"; unbalanced, with {fewest:,} to {most:,} seeds per cell"
    tuned = [t.algorithm for t in map(Tuning.of, stored.store.findings("tune")) if t.best]
    is_tuned = len(task.ranking) == 2 and [name.partition("@")[0] for name in task.leaders] == tuned
    found = finding(task, is_tuned)
    entries = [(tag("dt", term), tag("dd", text)) for term, text in found.items()]
    if read := what_was_read(task, manifests):
        entries.append((tag("dt", "Read"), tag("dd", read)))
    if task.learnt:
        entries.append((tag("dt", "Rerun on fresh seeds"), _rerun(task, stored)))
    heading = tag("h2", task.name, " ", tag("small", extent))
    return tag("section", heading, tag("dl", *sum(entries, ())), class_="finding")


def _rerun(task: Task, stored: Results) -> Element:
    """From the runs as stored, whose paths still lead to their files."""
    best = stored.runs[stored.runs["run_id"].isin(task.of_ranks(1).runs["run_id"])]
    # A line may break at a space, but not at the hyphens of an option.
    words = re.split("( )", rerun_command(stored, best, task.settings))
    command = tag("pre", *(tag("span", w) if "-" in w else w for w in words), class_="command")
    advice = rerun_advice(best.iloc[0])
    if len(task.ranking) > 1 and fold_count(best):
        advice += " All folds had a part in picking this cell, so the rerun's test score is no"
        advice += " held-out one."
    return tag("dd", command, advice.strip())


def _failures(failures: pd.DataFrame, paths: Shortener) -> Element:
    if failures.empty:
        return tag("section", tag("h2", "Failures"), tag("p", "No run failed."))
    failures = paths.settings(failures).assign(error=failures["error"].map(paths.text))
    cells = group_runs(failures.drop(columns="error"))
    varying = [*cells.task_columns, *cells.cell_columns]
    replicates = ["seed", *with_role(failures, "replicate_columns")]
    names = dict.fromkeys(["run_id", "algorithm", "problem", *replicates, *varying, "error"])
    listing = table(failures, [Field(name, name) for name in names], "failures.csv")
    return tag("section", tag("h2", "Failures"), listing, class_="failures")


def _provenance(manifests: list[Manifest]) -> Element:
    launches = []
    for manifest in manifests:
        versions = ", ".join(f"{name} {number}" for name, number in manifest["versions"].items())
        summary = tag(
            "summary",
            tag("code", manifest["command"]),
            tag("small", f"{manifest['started']}; {versions}"),
        )
        config = tag("pre", json.dumps(_abridged(manifest), indent=2, ensure_ascii=False))
        launches.append(tag("details", summary, config))
    return tag("section", tag("h2", "Config and versions"), *launches)


def _abridged(data: object) -> object:
    """Without most values of a long axis. The folder's manifest has them all."""
    if isinstance(data, dict):
        return {key: _abridged(item) for key, item in data.items()}
    if not isinstance(data, list):
        return data
    is_axis = len(data) > MOST_VALUES and not isinstance(data[0], dict)
    more = [f"and {len(data) - MOST_VALUES:,} more"] if is_axis else []
    return [*map(_abridged, data[:MOST_VALUES] if is_axis else data), *more]
