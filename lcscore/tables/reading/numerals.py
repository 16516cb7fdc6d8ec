"""Numbers as people write them: with decimal commas, thousands separators, a currency or a unit."""

import unicodedata
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lcscore.tables.spelling import plain_digits

CURRENCY = r"\p{Sc}"
EXPONENT = "(?:[eE][+-]?[0-9]+)?"
PARTS = (
    rf"^(?P<sign>[+-]?)(?P<before>{CURRENCY}?) ?(?P<minus>-?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?[.,]?{EXPONENT}) ?(?P<after>[^0-9]{{0,7}})$"
)
WITH_POINT, WITH_COMMA = (
    rf"^([0-9]*|[1-9][0-9]{{0,2}}([{group}'’ ][0-9]{{3}})+)([{mark}][0-9]*)?{EXPONENT}$"
    for mark, group in (".,", ",.")
)


class Numerals(NamedTuple):
    numbers: Any  # null for a text that is none
    unit: str | None
    is_dressed: bool  # in a unit or thousands separators
    doubtful: int  # the first whose mark may mean thousands or decimals, or -1


def decimal_marks(texts: Any) -> set[str]:
    """Those that some text plainly has: 1.25 has a point, while 1.250 may be 1250."""
    return _plain_marks(*_readable(_parts(texts)[2]))


def read_numerals(texts: Any, marks: set[str], any_unit: bool) -> Numerals:
    """A column's distinct texts. `marks` are its source's, and count if it shows none itself."""
    is_negative, units, digits = _parts(texts)
    if not (unit := _shared_unit(units, digits, any_unit)):
        digits = pc.if_else(pc.equal(units, ""), digits, None)
    point, comma = _readable(digits)
    own = _plain_marks(point, comma)
    is_comma = comma if (own or marks) == {"comma"} else pc.and_not(comma, point)
    without_points, without_commas = (
        pc.replace_substring_regex(digits, f"[{group}'’ ]", "") for group in ".,"
    )
    bare = pc.if_else(is_comma, without_points, pc.if_else(point, without_commas, None))
    numbers = pc.replace_substring(bare, ",", ".").cast(pa.float64())
    if len(own or marks) == 1:
        doubtful = -1
    else:  # a point is taken for a decimal mark, unless the source may have decimal commas
        has_mark = pc.match_substring_regex(digits, "[.,]" if marks and not own else ",")
        doubtful = pc.index(pc.and_(has_mark, comma), True).as_py()
    return Numerals(
        pc.if_else(is_negative, pc.negate(numbers), numbers),
        unit,
        bool(unit or pc.not_equal(bare, digits).true_count),
        doubtful,
    )


def _parts(texts: Any) -> tuple[Any, Any, Any]:
    """Whether each is negative, its unit, and its digits with their marks."""
    if pc.string_is_ascii(texts).false_count:
        texts = pa.array([text and plain_digits(text) for text in texts.to_pylist()], pa.string())
    texts = pc.replace_substring_regex(texts, rf"^\((.*{CURRENCY}.*)\)$", r"-\1")  # a debt
    sign, before, minus, digits, after = pc.extract_regex(texts, PARTS).flatten()
    is_negative = pc.or_(pc.equal(sign, "-"), pc.equal(minus, "-"))
    return is_negative, pc.binary_join_element_wise(before, after, ""), digits


def _readable(digits: Any) -> list[Any]:
    """Whether each can be read with a decimal point, and whether with a decimal comma."""
    return [pc.match_substring_regex(digits, form) for form in (WITH_POINT, WITH_COMMA)]


def _plain_marks(point: Any, comma: Any) -> set[str]:
    only = {"point": pc.and_not(point, comma), "comma": pc.and_not(comma, point)}
    return {mark for mark, found in only.items() if found.true_count}


def _shared_unit(units: Any, digits: Any, any_unit: bool) -> str | None:
    unit, *others = {*pc.unique(units).to_pylist()} - {"", None} or {None}
    if unit is None or others:
        return None
    if unicodedata.category(unit[0]) == "Sc" and len(unit) == 1:
        return unit
    # Beside 4% or 6 mo, a plain number may be on another scale. 90+ is on the same.
    plain = digits.filter(pc.equal(units, ""))
    is_on_all = unit == "+" or not pc.match_substring_regex(plain, "[1-9]").true_count
    return unit if is_on_all and (any_unit or unit == "%") else None
