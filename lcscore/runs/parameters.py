"""Parameters of a run, whatever its learner and problem."""

from lcscore.errors import InputError
from lcscore.interface import HUGE, Parameter, Settings

MAX_CURVE_ROWS = 1_000_000
SEED = Parameter("seed", int, 0, "names the random streams, as in seed=7,8", high=2**53 - 1)

RUN_PARAMETERS = (
    Parameter(
        "trials", int, 10_000, "learning trials, each followed by a test trial", 1, structural=True
    ),
    Parameter("record_every", int, 50, "learning trials per row of curves", 1, structural=True),
    Parameter(
        "target",
        float,
        0.99,
        "performance that counts as converged",
        low=-HUGE,
        nullable=True,
        structural=True,
    ),
    Parameter("window", int, 500, "trailing test trials that must meet the target", 1),
    Parameter(
        "stop_at_convergence",
        bool,
        False,
        "whether a run ends once it has converged",
        matters=lambda target: target is not None,
    ),
    Parameter("save_curves", bool, True, "whether a run's curve is kept"),
    Parameter("save_population", bool, True, "whether a run's final rules are kept"),
)


def curve_rows(settings: Settings) -> int:
    return -(-settings["trials"] // settings["record_every"])


def check_run(settings: Settings, best_performance: float) -> None:
    if curve_rows(settings) > MAX_CURVE_ROWS:
        least = -(-settings["trials"] // MAX_CURVE_ROWS)
        raise InputError(
            f"record_every={settings['record_every']} with trials={settings['trials']} is past the"
            f" limit of {MAX_CURVE_ROWS:,} curve rows a run: record_every must be at least {least}"
        )
    if settings["target"] is not None and settings["target"] > best_performance:
        raise InputError(
            f"target={settings['target']:g}: performance is a share on this problem,"
            f" so target must be at most {best_performance:g}"
        )
