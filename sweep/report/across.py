"""What holds over all tasks: which algorithm is better, and which settings are safe."""

from functools import partial
from xml.etree.ElementTree import Element

import pandas as pd

from lcscore import InputError
from sweep import analysis, plots
from sweep.analysis.across import MOST_PAIRED, contender_in, names_in
from sweep.analysis.comparison import seeds_needed
from sweep.analysis.held_out import Rivals
from sweep.analysis.labels import format_value
from sweep.analysis.safe import NONE, SAFE
from sweep.analysis.shared import on_worst_task
from sweep.analysis.task_scores import task_scores
from sweep.report.explorer import LEAST_CELLS, with_explorer
from sweep.report.markup import MOST_ROWS, Field, figure, interval_note, percent, table, tag, whole
from sweep.results import Results
from sweep.waiting import waiting
from sweep.wording import listed, number_text, p_value_text, quantity

_OUTCOMES = {
    "ert": "expected running time",
    "auc": "performance in test trials",
    "r2": "held-out R²",
}
_OUTCOMES |= {"accuracy": "held-out accuracy", "balanced_accuracy": "held-out balanced accuracy"}
_CHOSEN = "An algorithm's cell was chosen on {}, which had no part in its score."
_DIAGRAM = (
    "Rank 1 is the best. A bar or a dotted line joins those that do not differ significantly."
)
_NAMED = 5  # more are only counted
_bound = partial(number_text, digits=3)

_RANKS = (
    Field("mean_rank", "mean rank", "{:.2f}".format),
    Field("wins", "wins", whole, "Tasks on which it ranks first, alone or not"),
    Field(
        "p_adjusted", "p against the best", p_value_text, "Wilcoxon's test, with Holm's correction"
    ),
    Field("verdict", "verdict"),
)


@waiting("ranking across tasks")
def conclusion(results: Results, rivals: Rivals | None) -> Element:
    try:
        scores = task_scores(results.scored, rivals=rivals)
        ranks = analysis.across_tasks(scores)
    except InputError as error:
        return tag("section", tag("h2", "Across tasks"), tag("p", str(error)), class_="across")
    best, name = ranks.iloc[0], contender_in(ranks)
    chosen_on = scores.reindex(columns=["chosen_on"])["chosen_on"].dropna().unique()
    outcomes = (_OUTCOMES.get(n, n.replace("_", " ")) for n in best["outcome"].split(" or "))
    found = {
        "Result": _result(ranks),
        "How sure": _certainty(ranks),
        "Ranked by": f"On each task, by {' or '.join(outcomes)}. "
        + (_CHOSEN.format(" or ".join(chosen_on)) if len(chosen_on) else ""),
        "Note": best["note"],
    }
    entries = [
        part for k, text in found.items() if text for part in (tag("dt", k), tag("dd", text))
    ]
    evidence = [table(ranks, [Field(name, name), *_RANKS], "across-tasks.csv")]
    if len(ranks) <= MOST_PAIRED:
        evidence.insert(0, figure(plots.critical_difference(ranks), "Mean ranks", _DIAGRAM))
    heading = tag("h2", f"Across {quantity(best['tasks'], 'task')}")
    return tag("section", heading, tag("dl", *entries), tag("div", *evidence), class_="across")


def _result(ranks: pd.DataFrame) -> str:
    first = _some(ranks[ranks["verdict"].isin(["best", "tied"])])
    verb = "has" if ranks["verdict"].iloc[0] == "best" else "share"
    rank = ranks["mean_rank"].iloc[0]
    return f"{first} {verb} the best mean rank: {rank:.2f} out of {len(ranks):,}."


def _certainty(ranks: pd.DataFrame) -> str:
    if ranks["tasks"].iloc[0] < seeds_needed(len(ranks)):
        return "With so few tasks, that may be chance."
    p_value, others, lead = ranks["p_value"].iloc[0], ranks[1:], names_in(ranks).iloc[0]
    worse, level = others[others["verdict"] == "worse"], others[others["verdict"] != "worse"]
    claims = [f"is significantly better than {_some(worse)}"] if len(worse) else []
    claims += [f"cannot be told from {_some(level)}"] if len(level) else []
    test, sign = "Friedman's" if len(ranks) > 2 else "Wilcoxon's", "" if p_value < 0.001 else "= "
    return f"{lead} {', but '.join(claims)}. {test} test gives p {sign}{p_value_text(p_value)}."


def _some(ranks: pd.DataFrame) -> str:
    noun = contender_in(ranks)
    return listed(names_in(ranks).tolist()) if len(ranks) <= _NAMED else quantity(len(ranks), noun)


@waiting("finding safe ranges")
def safe_settings(results: Results, summary: pd.DataFrame) -> tuple[pd.DataFrame, list[Element]]:
    """The ranges of the algorithms that have a target and enough cells, and their section."""
    timed = summary.dropna(subset="success_rate")
    cells = on_worst_task(timed, "success_rate") if len(timed) else {}
    runs = results.runs
    runs = runs[runs["algorithm"].isin([name for name in cells if len(cells[name]) >= LEAST_CELLS])]
    runs = runs if "criterion" in runs else runs[runs["target"].notna()]
    ranges = analysis.safe_ranges(runs) if len(runs) else pd.DataFrame(columns=["algorithm"])
    return ranges, [_section(ranges, cells, summary["task"].nunique())] if len(ranges) else []


def _section(ranges: pd.DataFrame, cells: dict[str, pd.DataFrame], tasks: int) -> Element:
    """With one task, the ranges are drawn among its cells instead."""
    section = tag("section", tag("h2", "Safe settings"))
    for algorithm, own in ranges.groupby("algorithm", sort=False):
        section.extend([tag("h4", str(algorithm)), tag("p", _verdict(own.iloc[0]))])
        if own["verdict"].iloc[0] != NONE:
            section.append(_listing(own))
        if tasks > 1:
            # Shuffled first, so that ties favour no values.
            shown = cells[str(algorithm)].sample(frac=1, random_state=0)
            shown = shown.sort_values("success_rate", ascending=False, kind="stable")
            columns = [Field(name, name) for name in shown.columns[:-1]]
            columns.append(Field("success_rate", "converged", percent))
            most = MOST_ROWS // 2 // ranges["algorithm"].nunique()
            section.append(tag("p", "The share that converged is that of a cell's worst task."))
            section.append(
                with_explorer(shown, columns, [*map(str, shown)], "shared-cells.csv", most, own)
            )
    return section


def _verdict(found: pd.Series) -> str:
    if found["verdict"] == NONE or pd.isna(found["success_rate"]):
        return found["note"]
    text = (
        f"Within all these ranges at once, {percent(found['success_rate'])} of runs converge"
        f"{interval_note(found, 'success_rate', percent)}, against "
        f"{percent(found['overall_success_rate'])} in the whole sweep. "
    )
    if found["tasks"] > 1:
        text += (
            f"On the hardest task, {found['worst_task']}, {percent(found['worst_success_rate'])} do"
            f"{interval_note(found, 'worst_success_rate', percent)}. "
        )
    text += (
        f"This is from {quantity(int(found['runs']), 'run')}, on {found['held_out']} that had no"
    )
    text += " part in choosing the ranges."
    return text if found["verdict"] == SAFE else f"Not confirmed. {text} {found['note']}"


def _listing(ranges: pd.DataFrame) -> Element:
    def words(low: float, high: float, values: object = None) -> str:
        numbers = [" to ".join(dict.fromkeys(map(_bound, (low, high))))] if pd.notna(low) else []
        return ", ".join([*numbers, *map(format_value, values if isinstance(values, list) else ())])

    safe = list(map(words, ranges["low"], ranges["high"], ranges["values"]))
    swept = list(map(words, ranges["swept_low"], ranges["swept_high"]))
    columns = [Field("parameter", "parameter"), Field("safe", "safe"), Field("span", "swept")]
    listing = table(ranges.assign(safe=safe, span=swept), columns, "safe-ranges.csv")
    return tag("div", listing, class_="ranges")
