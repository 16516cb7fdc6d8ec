"""What a task's runs show, in a few sentences."""

import math

import pandas as pd

from sweep.analysis.chance import NOTHING_LEARNT, RANKED_BY_TESTS, disagreement
from sweep.analysis.comparison import plain_verdicts, seeds_needed
from sweep.analysis.declarations import pair_of
from sweep.analysis.importance import MOST_LEVELS
from sweep.analysis.intervals import LEVEL
from sweep.analysis.labels import format_value
from sweep.report.markup import decimal, interval_note, percent, whole
from sweep.report.tables import held_out_finding
from sweep.report.task import Task
from sweep.wording import listed, quantity

NOTABLE_SHARE = 0.02
TUNED = "These are the fresh seeds of a tuning. Its gain, above, says how sure the lead is."
_OUTCOMES = {
    "restricted_mean": "time to converge",
    "final_performance": "final performance",
    "auc": "performance in test trials",
}


def finding(task: Task, is_tuned: bool = False) -> dict[str, str]:
    """Sentences, under their headings. `is_tuned`: its cells are a tuning's winner and defaults."""
    headline, *others = _of_cells(task, is_tuned).items()
    found = [headline, ("Held out", held_out_finding(task)), *others]
    return {heading: text for heading, text in found if text}


def _of_cells(task: Task, is_tuned: bool) -> dict[str, str]:
    if not task.learnt:
        return {"Result": NOTHING_LEARNT, "Score": _scores_at_chance(task)}
    result = {"Result": _result(task), "Time": _time(task), "Score": _score(task)}
    if len(task.ranking) == 1:
        return {"Only cell": task.best["cell"], **result}
    tied = len(task.tied)
    return {
        f"First of {tied:,} tied cells" if tied else "Best cell": task.best["cell"],
        **result,
        "How sure": TUNED if is_tuned else _certainty(task),
        "What matters": _what_matters(task),
        "Grid edge": "" if is_tuned else _edges(task),
    }


def _result(task: Task) -> str:
    best = task.best
    if math.isnan(best["success_rate"]):
        return "These runs have no target to converge to."
    if not task.timed:
        budget, window = task.results.runs[["trials", "window"]].iloc[0]
        if window > budget:
            return f"No run could converge, as window={window} is longer than trials={budget}."
        judged = _OUTCOMES[best["outcome"]]
        return (
            f"No run converged within {budget:,} trials, so only {judged} can be judged."
            f"{_relapses(task.ranking, 'run')}"
        )
    successes = round(best["success_rate"] * best["runs"])
    text = (
        f"It converged in {successes:,} of {quantity(best['runs'], 'run')}"
        f"{interval_note(best, 'success_rate', percent)}."
    )
    if task.stopped:
        return f"{text} Runs stopped there, so whether they would keep the target is not known."
    return text + _relapses(task.ranking.head(1), "more run")


def _relapses(cells: pd.DataFrame, noun: str) -> str:
    count = round(((cells["reached_rate"] - cells["success_rate"]) * cells["runs"]).sum())
    return f" {quantity(count, noun)} met the target, but ended below it again." if count else ""


def _time(task: Task) -> str:
    if not task.timed:
        return ""
    best = task.best
    return (
        f"The runs that converged took {whole(best['mean_converged_at'])} trials on average"
        f"{interval_note(best, 'mean_converged_at', whole)}. "
        f"Up to {percent(1 - best['success_rate_low'])} of runs may fail, each at the cost of the "
        f"whole budget. With failures, the expected running time is {whole(best['ert'])} trials"
        f"{interval_note(best, 'ert', whole)}."
    )


def _score(task: Task) -> str:
    best = task.best
    if best["measures_disagree"]:
        is_ranked = best["outcome"] == "auc" and len(task.ranking) > 1
        return f"{disagreement(best)} {RANKED_BY_TESTS}" if is_ranked else disagreement(best)
    name = "Performance at the stop" if task.stopped else task.score_name.capitalize()
    score = decimal(best["final_performance"]) + interval_note(best, "final_performance")
    if math.isnan(best["chance"]):
        return f"{name} is {score}. The chance level of this problem is unknown."
    return f"{name} is {score}, where chance is {decimal(best['chance'])}."


def _scores_at_chance(task: Task) -> str:
    ends = dict.fromkeys(map(decimal, task.ranking["final_performance"].agg(["min", "max"])))
    chance = decimal(task.best["chance"])
    return f"{task.score_name.capitalize()} is {' to '.join(ends)}, where chance is {chance}."


def _certainty(task: Task) -> str:
    cells = len(task.ranking)
    verdicts = plain_verdicts(task.ranking["verdict"][1:]).value_counts()
    worse = verdicts.get("worse", 0)
    level = verdicts.get("not distinguishable", 0) + verdicts.get("tied", 0)
    unknown = cells - 1 - worse - level
    others = "the other cell" if cells == 2 else f"the other {cells - 1:,} cells"
    needed = f"telling {cells:,} cells apart takes at least {seeds_needed(cells)} seeds"
    if worse == cells - 1:
        text = f"It is significantly better than {others}."
    elif unknown == cells - 1:
        text = f"There are too few seeds to tell it from {others}: {needed}."
    elif level == cells - 1:
        text = f"It cannot be told from {others}."
    else:
        claims = [f"is significantly better than {quantity(worse, 'cell')}"] if worse else []
        claims += [f"cannot be told from {quantity(level, 'cell')}"] if level else []
        text = f"It {listed(claims)}."
        text += f" For {unknown:,} there are too few seeds to tell: {needed}." if unknown else ""
    quoted = "those of a rerun" if task.held_out.empty else "the held-out score"
    return f"{text} Being picked as the best flatters its own figures: quote {quoted}."


def _what_matters(task: Task) -> str:
    return "\n".join(
        f"{algorithm}: {_shares(shares)}" if len(task.leaders) > 1 else _shares(shares)
        for algorithm, shares in task.importance.items()
    )


def _shares(shares: pd.DataFrame) -> str:
    if shares["share"].isna().all():
        return shares["note"].iloc[0]
    outcome = _OUTCOMES[shares["outcome"].iloc[0]]
    effects = shares[shares["kind"].isin(["main", "pair"])]
    clear = effects["p_value"] * len(effects) <= LEVEL
    effects = effects[(effects["share"] >= NOTABLE_SHARE) & clear].head(3)
    text = f"These runs show no clear effect of any parameter on {outcome}."
    if not effects.empty:
        first, *others = effects.to_dict("records")
        lead = f"{first['term']} explains {percent(first['share'])} of the variance in {outcome}"
        text = lead + "".join(f"; {row['term']}, {percent(row['share'])}" for row in others) + "."
    noise = shares[shares["kind"] == "noise"].iloc[0]
    if math.isnan(noise["share"]):
        return f"{text} {noise['note']}"
    return f"{text} Seed noise makes up {percent(noise['share'])}."


def _edges(task: Task) -> str:
    best = task.best
    cells = task.ranking[task.ranking["algorithm"] == best["algorithm"]]
    declared = pair.parameters if (pair := pair_of(best)) else {}
    swept = task.swept(best["algorithm"])
    if len(cells) == 2 and len(swept) > 1:  # two settings side by side are no grid
        return ""
    numeric = [name for name in swept if cells[name].dtype.kind in "iuf"]
    edges, idle = [], []
    for name in numeric:
        # Of many sampled values, the outer twentieth on each side is the edge.
        rim = 0.05 if cells[name].nunique() > MOST_LEVELS else 0
        low, high = cells[name].quantile([rim, 1 - rim])
        least, most = (p.low, p.high) if (p := declared.get(name)) else (-math.inf, math.inf)
        value = f"{name}={format_value(best[name], 4)}"
        if _changes_nothing(cells, name, swept):
            idle.append(name)
        elif task.tied[name].nunique() > 1:  # no one value is the best
            continue
        elif least < best[name] <= low:
            edges.append(f"{value} (low end)")
        elif high <= best[name] < most:
            edges.append(f"{value} (high end)")
    note = f" {listed(idle)} changed no result under these settings." if idle else ""
    if edges:
        verb = "lies" if len(edges) == 1 else "lie"
        return f"{listed(edges)} {verb} on the grid's edge, so better values may lie beyond.{note}"
    return f"No best value lies on an edge that could be extended.{note}" if numeric else ""


def _changes_nothing(cells: pd.DataFrame, name: str, swept: list[str]) -> bool:
    """Whether cells that differ only in `name` exist, and all have the very same numbers."""
    others = [other for other in swept if other != name]
    settings = len(cells[others].drop_duplicates()) if others else 1
    outcomes = cells[[*others, "ert", "auc", "final_performance", "macroclassifiers"]]
    return settings < len(cells) and len(outcomes.drop_duplicates()) == settings
