"""Numbers and users' text as the terminal shows them."""

import re
import shlex
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape sequences in a name or an error stay text."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def quantity(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{_two_digits(seconds / length)} {unit}"
    return f"{_two_digits(max(seconds, 0))} s"


def size(count: float) -> str:
    for unit, length in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if count >= length:
            return f"{_two_digits(count / length)} {unit}"
    return f"{_two_digits(count / 1e3)} kB"


def value_text(value: Any) -> str:
    """A value as it would be typed."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return repr(value).removesuffix(".0") if type(value) is float else str(value)


def setting(key: str, value: Any) -> str:
    return f"{key}={value_text(value)}"


def command(*words: str) -> str:
    """A command to copy into a shell."""
    return shlex.join(["lcs-sweep", *words])


def _two_digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 9.95 else f"{number:.1f}"
