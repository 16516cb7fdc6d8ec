"""Which texts mean the same."""

import re
import unicodedata
from collections.abc import Iterable

NUMBER = r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"


def tidy(text: str) -> str:
    """For display. Programs differ in how they save accents, spaces, dates and truth values."""
    text = " ".join(unicodedata.normalize("NFC", text).split()).removesuffix(" 00:00:00")
    return text.capitalize() if text.lower() in ("true", "false") else text


def fold(text: str) -> str:
    """For comparison: spellings that look alike become one."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().removesuffix(".")


def plain_digits(text: str) -> str:
    """Full-width digits, no-break spaces and the typographic minus become ordinary ones."""
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def is_number(text: str) -> bool:
    return re.fullmatch(NUMBER, text) is not None


def spell(number: float) -> str:
    """In the fewest digits."""
    return repr(float(number) + 0.0).removesuffix(".0")


def quoted(text: str) -> str:
    """For a message."""
    return f"'{text[:40]}{'…' if text[40:] else ''}'"


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
