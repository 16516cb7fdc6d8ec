"""Small helpers for text: comparing names and labels, and writing them in messages."""

import re
import unicodedata
from collections.abc import Iterable

NUMBER = r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"


def tidy(text: str) -> str:
    """Undo the differences in how programs save accents, spaces, dates and truth values."""
    text = " ".join(unicodedata.normalize("NFC", text).split()).removesuffix(" 00:00:00")
    return text.capitalize() if text.lower() in ("true", "false") else text


def comparable(text: str) -> str:
    """A key that is equal for spellings that look alike, such as `Yes.` and `YES`."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().removesuffix(".")


def plain_digits(text: str) -> str:
    """Full-width digits, no-break spaces and the typographic minus become ordinary ones."""
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def is_number(text: str) -> bool:
    return re.fullmatch(NUMBER, text) is not None


def spell(number: float) -> str:
    """Write a number in the fewest digits."""
    return repr(float(number) + 0.0).removesuffix(".0")


def quoted(text: str) -> str:
    return f"'{text[:40]}{'…' if text[40:] else ''}'"


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
