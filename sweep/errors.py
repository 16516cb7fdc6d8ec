"""The two ways in which a sweep says no. Each message is ready to print."""

from lcscore import InputError

__all__ = ["InputError", "SweepError"]


class SweepError(RuntimeError):
    """A sweep that had started cannot go on. What it stored so far is safe."""
