"""Numbers and users' text as the terminal shows them."""

import math
import re
import shlex
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any
from urllib.parse import unquote

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_S3_URI = re.compile(r"\bs3[an]?(:|%3a)[/\\%]\S*", re.IGNORECASE)
_CREDENTIALS = re.compile(
    r"""
    ^\w+:[/\\]+ ( [^/?\s]*(@|:.)          # no bucket's name has these
                | [A-Z0-9]{16,}/.*@ )     # a key id where the bucket should be
    | \?.*@                               # in an endpoint
    | (?i: [?&;\#][\w.-]*(secret|key|token|passw|signature|credential)[\w.-]*= )
    """,
    re.VERBOSE,
)
NO_CREDENTIALS = (
    "an S3 location is printed and stored, so it must hold no credentials. Write "
    "s3://BUCKET/PREFIX, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE"
)


def printable(text: str) -> str:
    """Escape sequences in a name or an error stay text, and secrets stay secret."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], without_credentials(text))


def has_credentials(word: str) -> bool:
    """Whether one argument holds an S3 URI with credentials. The URI may have spaces."""
    uri = _S3_URI.search(word)
    return uri is not None and _CREDENTIALS.search(unquote(word[uri.start() :])) is not None


def without_credentials(text: str) -> str:
    return _S3_URI.sub(lambda uri: "s3://(hidden)" if has_credentials(uri[0]) else uri[0], text)


def map_texts(change: Callable[[str], str], data: Any) -> Any:
    """A copy of nested dicts and lists, in which each string has been changed."""
    if isinstance(data, dict):
        return {key: map_texts(change, item) for key, item in data.items()}
    if isinstance(data, list):
        return [map_texts(change, item) for item in data]
    return change(data) if isinstance(data, str) else data


def p_value_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def quantity(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def some_of(items: list[str], most: int = 3) -> str:
    more = f", and {len(items) - most:,} more" if len(items) > most else ""
    return "; ".join(items[:most]) + more


def spans(numbers: Iterable[int]) -> str:
    """Rising numbers as `sbatch --array` takes them: 1,3-5."""
    runs = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ends = ([number for _, number in run] for _, run in runs)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in ends)


def per_time(rate: float) -> str:
    if rate >= 1:
        return f"{rate:,.0f} runs/s" if rate >= 10 else f"{rate:.1f} runs/s"
    return f"{60 * rate:.1f} runs/min" if rate >= 1 / 60 else f"{3600 * rate:.2g} runs/h"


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


def value_text(value: object, digits: int | None = None) -> str:
    """A value as it would be typed. A fraction is exact, unless it is cut to so many digits."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if digits and isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.{digits}g}"
    return repr(value).removesuffix(".0") if type(value) is float else str(value)


def number_text(number: float, digits: int = 4) -> str:
    """A measured number: whole from 1,000 on, and to so many digits below."""
    if math.isinf(number):
        return "∞" if number > 0 else "−∞"
    return f"{number:,.0f}" if abs(number) >= 1000 else value_text(float(number), digits)


def setting(key: str, value: object) -> str:
    return f"{key}={value_text(value)}"


def command(*words: str) -> str:
    """A command to copy into a shell."""
    return shlex.join(["lcs-sweep", *words])


def _two_digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 9.95 else f"{number:.1f}"


def significant(number: float) -> str:
    """For a number in a user's own units, which may be of any size."""
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e9 else f"{number:#.3g}".removesuffix(".")
