"""The command that runs one cell again, on seeds that had no part in choosing it."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from hydra.core.override_parser.types import Quote, QuotedString

import lcscore
from lcscore import InputError
from lcscore.catalog import plugin_marks
from lcscore.interface import Settings
from lcscore.plugins.source import MAIN
from sweep.analysis import declarations
from sweep.analysis.declarations import family_of, pair_of, replicates_of, settings_of
from sweep.analysis.groups import parameters
from sweep.analysis.labels import format_value
from sweep.plan.ids import digest_of
from sweep.report.paths import Shortener, folder_name, is_absolute
from sweep.results import Results
from sweep.store.layout import PLUGINS
from sweep.study.catalog import AS, KIND, Pair, base_of, general_option
from sweep.study.paths import FRAME
from sweep.study.references import escape
from sweep.wording import command, map_texts

_FEWEST_SEEDS = 30


def rerun_command(results: Results, cell_runs: pd.DataFrame, swept: list[str]) -> str:
    """It writes to another folder, where the new seeds are not averaged with the flattered ones."""
    run = cell_runs.iloc[0]
    settings: dict[Any, Any] = {group: base_of(run, group) for group in KIND}
    settings["algorithm"] = settings["algorithm"].partition("@")[0]
    if pd.notna(run.get("problem_base")) and (family := family_of(run)):
        # The option that a lab's problem extends may stand for values that it has changed.
        settings["problem"] = general_option("problem", family.name)
        run = pd.Series({**run, "problem_base": settings["problem"]})
    for group in (group for group in KIND if pd.notna(run.get(f"{group}_base"))):
        settings[group] += AS + run[group].partition("@")[0]
    folder = folder_name(results.store.location).rstrip("/")
    if pair := pair_of(run):
        stored = settings_of(run, pair.parameters.values())
        fitted = _fitted_defaults(results, run, pair, stored)
        for name, default in pair.defaults.items():
            default = fitted.get(name, default)
            matters = not lcscore.is_idle(pair.parameters[name], pair.family, stored)
            matters &= stored[name] is not None or pair.parameters[name].nullable  # or it is newer
            if matters and (name in swept or _spell(run[name]) != _spell(default)):
                settings[name] = run[name]
        for name in replicates_of(run):  # their count stands for all of them
            settings.pop(name, None)
    else:  # no default is known, so every setting is spelt out
        given = run[parameters(cell_runs)].dropna()
        settings |= given.drop(["criterion", "code"], errors="ignore").to_dict()
    for key, value in settings.items():
        # A file's name may hold a variable of the environment, which the command is to resolve.
        if isinstance(value, str) and key not in declarations.FILE_PARAMETERS:
            settings[key] = escape(value)
    count = max(cell_runs["seed"].nunique(), _FEWEST_SEEDS)
    used = [results.store.table("runs", ["seed"])["seed"].to_numpy(), results.failures["seed"]]
    first = _first_unused(np.concatenate(used), count)
    settings = map_texts(Shortener().value, settings)
    overrides = [f"{name}={_spell(value)}" for name, value in settings.items()]
    overrides.append(f"seed=range({first},{first + count})")
    if marks := plugin_marks(run["core_version"]):
        files = (_spell(escape(_kept(results, f"{PLUGINS}/{mark}/{MAIN}"))) for mark in marks)
        overrides.insert(0, f"plugins={','.join(files)}")
    out = f"../{Path(folder).resolve().name}" if folder in (".", "") else folder.removesuffix("/.")
    return command("run", *overrides, "--out", f"{out}-confirm")


def _kept(results: Results, name: str) -> str:
    folders = results.store.folders
    holder = next((folder for folder in folders if folder.is_file(name)), folders[0])
    return f"{folder_name(holder.location).rstrip('/')}/{name}"


def _fitted_defaults(results: Results, run: pd.Series, pair: Pair, stored: Settings) -> Settings:
    """The fitted defaults that the command will get. An unknown one is `...`, like no value."""
    if not lcscore.fits_defaults(pair.learner, pair.family):
        return {}
    if run["core_version"] == lcscore.core_version(pair.learner, pair.family):
        with suppress(InputError):
            inputs = results.store.inputs_of(run)
            return lcscore.fitted_defaults(pair.learner, pair.family, stored, inputs)
    return {name: ... for name in pair.parameters if pd.notna(run[name])}


def rerun_advice(run: pd.Series) -> str:
    """What its reader must see to before the command will repeat this run."""
    advice = []
    if plugin_marks(run["core_version"]):
        advice.append(
            "It runs the plugin that the folder keeps: read that first, unless it is yours."
        )
    elif (pair := pair_of(run)) is None:
        advice.append(
            f"This installation does not know {run['algorithm']} on {run['problem']}: "
            "the command also needs the code that defines them."
        )
    elif run["core_version"] != lcscore.core_version(pair.learner, pair.family):
        advice.append("It will run under a different core version.")
    paths = run.filter(declarations.FILE_PARAMETERS).dropna()
    if names := [Path(path).name for path in paths if is_absolute(path)]:
        advice.append(f"Run it in a folder that holds {' and '.join(names)}, or complete the path.")
    if any(path.startswith(FRAME) for path in paths):
        advice.append("These runs read a data frame: save it, and name that file in its place.")
    elif changed_file(run):
        advice.append(
            "The input file of these runs has changed or moved, as seen from the folder where this "
            "report was made. The command needs it as it was."
        )
    return " ".join(advice)


def changed_file(run: pd.Series) -> bool:
    """Whether the file that this run read is known to be missing or different now."""
    pair, family = pair_of(run), family_of(run)
    # An outside environment would have to be made first, which runs whatever module it names.
    if pd.isna(run["input_digest"]) or not pair or not family or not family.is_compiled:
        return False
    settings = settings_of(run, pair.parameters.values())
    if str(run["core_version"]).split("+")[0].rpartition(".")[2] != str(family.version):
        return False  # it was read in another way, so the digests say nothing
    try:
        inputs = lcscore.read_inputs(pair.learner, pair.family, settings)
    except InputError:
        return True
    return digest_of(inputs) != run["input_digest"]


def _first_unused(seeds: np.ndarray, count: int) -> int:
    """The start of the first `count` consecutive seeds that are all unused."""
    used = np.unique(np.append(seeds, -1))
    return int(used[np.append(np.diff(used) > count, True).argmax()]) + 1


def _spell(value: object) -> str:
    """A value in Hydra's override grammar, exactly."""
    if isinstance(value, str):
        plain = re.fullmatch(r"(?!(null|true|false|inf|nan)$)[a-z_/][\w/.-]*", value, re.I | re.A)
        return value if plain else QuotedString(value, Quote.double).with_quotes()
    return format_value(value, digits=None)
