"""Which texts mean the same."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

MISSING = ("", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null")
NUMBER = r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?"


def tidy(text: str) -> str:
    """For display. Programs differ in how they save accents, spaces and truth values."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return text.capitalize() if text.lower() in ("true", "false") else text


def fold(text: str) -> str:
    """For comparison: spellings that look alike become one."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().removesuffix(".")


def is_number(text: str) -> bool:
    return re.fullmatch(NUMBER, text) is not None


def spell(number: float) -> str:
    """A number that serves as a label: 1, 1.0 and 01 are the same."""
    return repr(float(number) + 0.0).removesuffix(".0")


def case_matters(labels: Sequence[str]) -> bool:
    """Yes and YES are one label. The vowels hid and hId are two, as are the genes Aa and AA."""
    folded = [fold(label) for label in labels]
    alike = [label for label, key in zip(labels, folded, strict=True) if folded.count(key) > 1]
    return len(set(folded)) == 1 or any(re.match("[a-z]+[A-Z]", label) for label in alike)


def words_of(name: str) -> list[str]:
    """PatientID and patient_id both give patient and id."""
    return re.findall(r"[^\W_]+", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
