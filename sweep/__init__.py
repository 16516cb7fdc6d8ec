"""Parameter sweeps of learning classifier systems.

Data moves one way: study -> plan -> execute -> store -> analysis -> report.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sweep.launch import run
    from sweep.results import Results, load
    from sweep.search.bisect import bisect
    from sweep.search.tuning.command import tune

__all__ = ["Results", "bisect", "load", "run", "tune"]
__version__ = "0.11.0"

_HOMES = {
    "Results": "sweep.results",
    "load": "sweep.results",
    "run": "sweep.launch",
    "bisect": "sweep.search.bisect",
    "tune": "sweep.search.tuning.command",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a worker starts without pandas and Hydra."""
    if name not in _HOMES:
        raise AttributeError(f"module 'sweep' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
