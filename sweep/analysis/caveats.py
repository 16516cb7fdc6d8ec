"""Where the runs are another experiment than their author probably meant."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd

from lcscore import fits_defaults
from lcscore.interface import TOP_REWARD, Settings
from sweep.analysis import declarations
from sweep.analysis.declarations import family_of, pair_of, with_role
from sweep.analysis.frame import distinct_settings
from sweep.analysis.groups import parameters
from sweep.analysis.labels import format_value
from sweep.store.records import Manifest
from sweep.study.catalog import BASE_COLUMNS, KIND
from sweep.wording import listed

_RETURNS = ["final_performance", "mean_performance", "mean_training_performance"]
_SETTINGS = ["epsilon0", "initial_prediction", "gamma", "reward_noise", "reward_scale"]
ERROR_COLUMNS = _SETTINGS + _RETURNS  # what bounds a run's errors
_TABLES_LISTED = 3
_NOISE_SPAN = 8  # standard deviations between the luckiest reward and the unluckiest


def caveats(runs: pd.DataFrame) -> list[str]:
    """Sentences for the table that closes a sweep, and for the report."""
    return [*_settings_by_problem(runs), *_settings_by_table(runs), *_unreachable_epsilon0(runs)]


def code_changes(manifests: Iterable[Manifest]) -> Iterator[tuple[str, str]]:
    """Each algorithm that ran as several codes, with a sentence that puts them in order."""
    codes: dict[str, dict[str, None]] = {}
    for block in (block for manifest in manifests for block in manifest.get("plan", ())):
        launched = codes.setdefault(block["algorithm"], {})
        code = block["core_version"].partition("+")[2] or "the release's"
        launched[code] = launched.pop(code, None)  # which moves it to the end
    for algorithm, (*earlier, latest) in codes.items():
        if earlier:
            before = ", ".join(reversed(earlier))
            yield algorithm, f"{algorithm} last ran as code {latest}, and before that as {before}."


def _settings_by_problem(runs: pd.DataFrame) -> Iterator[str]:
    """Settings that hold one value on each problem, but not the same one on all."""
    if runs["problem"].nunique() < 2:
        return
    kinds = distinct_settings(runs, [*KIND, *BASE_COLUMNS])
    has_labs = kinds["problem_base"].notna().any()
    for algorithm, values in _only_values(runs, ["algorithm", "problem"]).groupby("algorithm"):
        pairs = [pair_of(run) for _, run in kinds[kinds["algorithm"] == algorithm].iterrows()]
        defaults = [pair.defaults_at({}) if pair else None for pair in pairs]
        differing = [name for name in values.columns if values[name].nunique() > 1]
        differing = [name for name in differing if has_labs or not _one_default(defaults, name)]
        if set(differing) - declarations.RUN_PARAMETERS:
            listing = "; ".join(_by_value(values[name].droplevel(0)) for name in differing)
            yield (
                f"Problems bring their own defaults, and {algorithm} ran with different settings "
                f"on them: {listing}. To compare the problems alone, give each of these one value."
            )


def _settings_by_table(runs: pd.DataFrame) -> Iterator[str]:
    """The same for the files of one problem, to each of which defaults may be fitted."""
    if "path" not in runs or runs["path"].nunique() < 2:
        return
    algorithms: dict[tuple[str, str], list[str]] = {}
    for (algorithm, _), part in runs.groupby(["algorithm", "problem"]):
        pair, values = pair_of(part.iloc[0]), _only_values(part, ["path"])
        values.index = values.index.map(lambda path: PurePath(path).name)
        names = [name for name in values.columns if values[name].nunique() > 1]
        listing = "; ".join(_by_value(values[name]) for name in names)
        listing = listing if len(values) <= _TABLES_LISTED else ", ".join(names)
        if pair and fits_defaults(pair.learner, pair.family) and listing:
            kind = "map" if pair.family == "maze" else "table"
            algorithms.setdefault((kind, listing), []).append(str(algorithm))
    for (kind, listing), alike in algorithms.items():
        yield (
            f"Defaults are fitted to each {kind}, and {listed(alike)} ran with different settings "
            f"on them: {listing}. To compare the {kind}s alone, give each of these one value."
        )


def _only_values(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each group, the settings of the learner and of the run. Null for those that vary."""
    others = {"code", *declarations.PROBLEM_PARAMETERS, *with_role(runs, "task_columns")}
    groups = runs.groupby(by)[[name for name in parameters(runs) if name not in others]]
    return groups.first().astype(object).where(groups.nunique() == 1)


def _one_default(defaults: Iterable[Settings | None], name: str) -> bool:
    """Whether the problems are known to agree on it, so that a difference is not their doing."""
    values = {known.get(name) if known else ... for known in defaults}
    return len(values) == 1 and ... not in values


def _by_value(of_problem: pd.Series) -> str:
    problems = of_problem.dropna().map(format_value).to_frame("value").groupby("value", sort=False)
    parts = [f"{value} ({', '.join(part.index)})" for value, part in problems]
    return f"{of_problem.name}={' or '.join(parts)}"


def _unreachable_epsilon0(runs: pd.DataFrame) -> Iterator[str]:
    if "epsilon0" not in runs:
        return
    distinct = distinct_settings(runs, ["problem", "problem_base", *_SETTINGS])
    scores = runs.groupby("problem")[[name for name in _RETURNS if name in runs]]
    extremes = pd.concat([scores.min(), scores.max()], axis=1).abs().max(axis=1)
    for problem, part in distinct.groupby("problem"):
        if (family := family_of(part.iloc[0])) is None:
            continue
        payoff, proviso = pd.Series(TOP_REWARD, part.index), ""
        if not family.is_compiled:  # an environment declares no rewards, so its returns must do
            returns = max(1, extremes[str(problem)])
            payoff = returns * part["reward_scale"]
            proviso = f", if returns span at most {returns:.3g} before reward_scale"
        noise = _NOISE_SPAN * part["reward_noise"].fillna(0)
        if family.multi_step:  # the noise of all later steps adds up
            noise = noise.where(noise == 0, noise / (1 - part["gamma"]))
        largest = np.maximum(payoff, part["initial_prediction"].fillna(0).abs()) + noise
        beyond = part["epsilon0"] >= largest
        if beyond.any():
            least = part["epsilon0"][beyond].idxmin()
            yield (
                f"On {problem}, no error can exceed epsilon0={part['epsilon0'][least]:g}: errors "
                f"are in units of reward and stay within {largest[least]:g}{proviso}. "
                "So every rule counts as fully accurate, and fitness tells none from another."
            )
