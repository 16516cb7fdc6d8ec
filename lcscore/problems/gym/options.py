"""`env_options`: the keywords of `gymnasium.make`, written as `name:value` words."""

import json
import re
from collections.abc import Callable
from typing import Any

from lcscore.errors import InputError

WORDS = {
    **dict.fromkeys(("true", "yes", "on"), "true"),
    **dict.fromkeys(("false", "no", "off"), "false"),
    **dict.fromkeys(("null", "~"), "null"),
}
SCALAR = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|[^][{},:]+""")
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def keywords_of(options: str, on_text: Callable[[str], str] = str) -> dict[str, Any]:
    """Each string in a value passes through `on_text`."""
    keywords = {}
    for key, colon, text in (option.partition(":") for option in options.split()):
        if not colon:
            raise InputError(
                f"env_options='{options}': '{key}' is not name:value. A space separates "
                "options, so write none inside one"
            )
        keywords[key] = _mapped(_option(text), on_text)
    return keywords


def strings_of(options: str) -> dict[str, list[str]]:
    """The strings in each keyword's value, any of which may name a file."""
    strings: dict[str, list[str]] = {}
    for key, value in keywords_of(options).items():
        _mapped(value, strings.setdefault(key, []).append)
    return strings


def _mapped(value: Any, on_text: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(item, on_text) for key, item in value.items()}
    if isinstance(value, list):
        return [_mapped(item, on_text) for item in value]
    return on_text(value) if isinstance(value, str) else value


def _option(text: str) -> Any:
    """JSON, whose text needs no quotes. `no` must not arrive as a string, which would be true."""
    try:
        return json.loads(SCALAR.sub(_as_json, text))
    except ValueError:
        return text


def _as_json(found: re.Match[str]) -> str:
    scalar = found[0]
    if scalar.startswith('"') or NUMBER.fullmatch(scalar):
        return scalar
    return WORDS.get(scalar.lower()) or json.dumps(re.sub(r"^'(.*)'$", r"\1", scalar))
