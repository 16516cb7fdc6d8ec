"""Errors in what the user gave."""

import difflib
from collections.abc import Iterable
from typing import Any

# What other libraries and papers call our parameters.
OTHER_NAMES = {
    "chi": "nu",
    "χ": "nu",
    "p_crossover": "nu",
    "theta_ga": "theta",
    "epsilon_0": "epsilon0",
    "e0": "epsilon0",
    "eps0": "epsilon0",
    "n": "population_size",
    "pop_size": "population_size",
    "p_hash": "p_wildcard",
    "p_dontcare": "p_wildcard",
    "theta_sub": "subsumption_experience",
    "theta_del": "deletion_experience",
    "delta": "deletion_fraction",
    "learning_rate": "beta",
}
CAUTIONS: dict[str | None, str] = {
    "nu": " (here nu is the crossover probability)",
    "theta": " (and means θ_GA under algorithm=xcs_butz_wilson or ga_timing=age)",
}


class InputError(ValueError):
    """Bad input. The message names the cause and is ready to print."""


class PluginError(InputError):
    """A mistake in a user's code."""

    @classmethod
    def at(cls, place: tuple[str, int], cause: str) -> "PluginError":
        file, line = place
        return cls(f"{file}, line {line}: {cause}")

    @classmethod
    def of(cls, function: Any, cause: str) -> "PluginError":
        return cls.at((function.__code__.co_filename, function.__code__.co_firstlineno), cause)


def unknown_key(key: str, known_names: Iterable[str]) -> InputError:
    known = sorted(known_names)
    ours = OTHER_NAMES.get(key.lower())
    if ours in known:
        return InputError(f"unknown key '{key}': it is called '{ours}'{CAUTIONS.get(ours, '')}")
    if close := difflib.get_close_matches(key.lower(), known, n=1):
        return InputError(f"unknown key '{key}': did you mean '{close[0]}'?")
    return InputError(f"unknown key '{key}': the keys are {', '.join(known)}")
