"""The keys that a study may set, and the right spelling for those it may not."""

import difflib
import re
import unicodedata
from itertools import chain

import lcscore
from lcscore import SEED, Parameter
from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.values import MAX_AXIS_VALUES

MAX_RUNS = 10_000_000

SEEDS = Parameter("seeds", int, 1, "replicates: seeds=30 is seeds 0 to 29", low=1, high=MAX_RUNS)
SAMPLES = Parameter(
    "samples", int, None, "Sobol points over all interval(...) keys", low=1, high=MAX_AXIS_VALUES
)
KEEP_TABLE = Parameter(
    "keep_table", bool, False, "store every row of a table, so that the folder stands alone"
)
EXECUTOR_KEYS = (
    Parameter("executor.workers", int, None, "most workers at once", 1, 100_000, nullable=True),
    Parameter(
        "executor.time_limit", float, None, "seconds that one run may take", 0.001, nullable=True
    ),
    Parameter(
        "executor.checkpoint_every",
        float,
        180.0,
        "seconds between saves of a long run's state; null saves none",
        0.1,
        nullable=True,
    ),
    Parameter("executor.address", str, None, "the Ray cluster: HOST:PORT or auto", nullable=True),
)
SEARCH_SEED = Parameter("search_seed", int, 0, "names a search's random choices", high=1_000_000)
AIMS = ("ert", "ert_seconds", "final_performance", "balanced_accuracy")
# The keys that steer a search, by its command.
SEARCH_KEYS: dict[str, tuple[Parameter, ...]] = {
    "tune": (
        Parameter("budget", str, None, "learning trials, as in 5e6, or CPU time, as in 10min"),
        Parameter("aim", str, None, "what to improve", choices=AIMS),
        Parameter(
            "max_specificity",
            float,
            None,
            "limit on the mean `final_specificity`",
            0.001,
            1,
            nullable=True,
        ),
        Parameter(
            "max_rules",
            int,
            None,
            "limit on the mean number of distinct rules at the end",
            1,
            nullable=True,
        ),
        Parameter("ablation", bool, True, "whether each of the winner's changes is undone in turn"),
        SEARCH_SEED,
    ),
    "bisect": (
        Parameter("success", float, 0.9, "share of runs that must converge", 0.01, 0.99),
        Parameter(
            "precision", float, 0.1, "a threshold's interval is to be ± this share", 0.001, 10
        ),
        Parameter("max_runs", int, 400, "most runs spent on locating one threshold", 8, 100_000),
        SEARCH_SEED,
    ),
}
SEARCH_NAMES = {key.name for key in chain(*SEARCH_KEYS.values())}

GREEK = {
    **{"α": "alpha", "β": "beta", "γ": "gamma", "θ": "theta", "μ": "mu", "ν": "nu"},
    **dict.fromkeys(("ε0", "ε_0"), "epsilon0"),
}
SWEPT = "hydra.sweeper.params."
# In a file, these only concern the logs and the jobs of Hydra's own launcher.
HARMLESS = re.compile(r"hydra[./](\w+_logging|verbose|mode|output_subdir|run|job\.(name|chdir))\b")
HYDRA_HABITS = {
    ("hydra.run.dir", "hydra.sweep.", "out"): "the results folder is given as --out DIR",
    ("hydra.launcher",): "use executor=local or executor=ray, with executor.workers=N",
    ("hydra.sweeper",): "list values as beta=0.1,0.2, or sample 'beta=interval(0.1,1)' samples=64",
    ("hydra.",): "of Hydra's own settings, only hydra.sweeper.params and hydra.searchpath apply",
}


@catalog.cached_per_plugins
def known_keys() -> dict[str, Parameter]:
    """One declaration for each key. It tells a parameter's type; its range depends on the pair."""
    groups = [Parameter(g, str, None, g, choices=tuple(catalog.options(g))) for g in catalog.BASE]
    zipped = Parameter("zip", str, None, "keys whose lists move together, as in zip=[beta,mu]")
    keys = (*catalog.declarations(), *groups, SEED, SEEDS, SAMPLES, zipped, KEEP_TABLE)
    return {key.name: key for key in chain(keys, EXECUTOR_KEYS, *SEARCH_KEYS.values())}


def is_key(typed: str) -> bool:
    return _spelt(typed) in known_keys()


def is_like_a_key(typed: str) -> bool:
    last = _spelt(typed.rpartition(".")[2])
    return bool(difflib.get_close_matches(last, known_keys(), cutoff=0.8))


def canonical_key(typed: str) -> str:
    if (key := _spelt(typed)) in known_keys():
        return key
    dotted = key.replace("/", ".")
    for prefixes, advice in HYDRA_HABITS.items():
        if dotted.startswith(prefixes):
            raise InputError(f"unknown key '{typed}': {advice}")
    last = dotted.rpartition(".")[2]
    for spelling in (last, f"executor.{last}"):
        if spelling in known_keys():
            if difflib.get_close_matches(dotted.partition(".")[0], ["grid"], cutoff=0.7):
                raise InputError(f"unknown key '{typed}': a study file lists axes under 'grid:'")
            header = ". A file in a group of your own starts with '# @package _global_'"
            advice = f"it is spelt '{spelling}'{header if '.' in key else ''}"
            raise InputError(f"unknown key '{typed}': {advice}")
    key = last if dotted.partition(".")[0] in catalog.KIND else key
    raise lcscore.unknown_key(key, [*known_keys(), "plugins"])


def _spelt(typed: str) -> str:
    key = unicodedata.normalize("NFKC", typed.strip()).lstrip("+")
    key = key.removeprefix(SWEPT).lstrip("+")
    group, _, name = key.rpartition(".")
    name = GREEK.get(name, name)
    is_parameter = group in catalog.KIND and any(p.name == name for p in catalog.declarations())
    return name if is_parameter or not group else key
