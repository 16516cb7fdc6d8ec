"""The command that runs one cell again, on seeds that had no part in choosing it."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from hydra.core.override_parser.types import Quote, QuotedString

from lcscore import InputError, core_version, read_inputs
from sweep.analysis.groups import format_value
from sweep.plan.ids import digest_of
from sweep.results import Results
from sweep.study import catalog
from sweep.wording import command

_FEWEST_SEEDS = 30


def rerun_command(results: Results, cell_runs: pd.DataFrame, swept: list[str]) -> str:
    """It writes to another folder, where the new seeds are not averaged with the flattered ones."""
    run = cell_runs.iloc[0]
    pair = catalog.pair(run["algorithm"], run["problem"])
    settings = {"algorithm": pair.algorithm, "problem": pair.problem}
    for name, default in pair.defaults.items():
        if name in swept or _spell(run[name]) != _spell(default):
            settings[name] = run[name]
    count = max(len(cell_runs), _FEWEST_SEEDS)
    used = [results.store.table("runs", ["seed"])["seed"].to_numpy(), results.failures["seed"]]
    first = _first_unused(np.concatenate(used), count)
    overrides = [f"{name}={_spell(value)}" for name, value in settings.items()]
    overrides.append(f"seed=range({first},{first + count})")
    folder = results.store.location.rstrip("/")
    out = f"{Path(folder).resolve() if folder.endswith('.') else folder}-confirm"
    return command("run", *overrides, "--out", out)


def is_current(run: pd.Series) -> bool:
    """Whether the installed learner and problem are those that made this run."""
    pair = catalog.pair(run["algorithm"], run["problem"])
    return run["core_version"] == core_version(pair.learner, pair.family)


def changed_file(run: pd.Series) -> bool:
    """Whether the file that this run read is now missing or different."""
    if pd.isna(run["input_digest"]):
        return False
    pair = catalog.pair(run["algorithm"], run["problem"])
    values = run[list(pair.parameters)].to_dict()
    settings = {str(name): None if pd.isna(value) else value for name, value in values.items()}
    try:
        return digest_of(read_inputs(pair.learner, pair.family, settings)) != run["input_digest"]
    except InputError:
        return True


def _first_unused(seeds: np.ndarray, count: int) -> int:
    """The start of the first `count` consecutive seeds that are all unused."""
    used = np.unique(np.append(seeds, -1))
    return int(used[np.append(np.diff(used) > count, True).argmax()]) + 1


def _spell(value: Any) -> str:
    """A value in Hydra's override grammar, exactly."""
    if isinstance(value, str):
        plain = re.fullmatch(r"(?!(null|true|false|inf|nan)$)[a-z_/][\w/.-]*", value, re.I | re.A)
        return value if plain else QuotedString(value, Quote.double).with_quotes()
    if isinstance(value, float) and value % 1 > 0:
        return repr(float(value))
    return format_value(value)
