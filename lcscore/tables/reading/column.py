"""Parses a column's cells into numbers, words (any other text) and gaps (missing values).

Numbers are read as people write them: with decimal commas, thousands separators or a unit.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lcscore.tables.reading.raw_table import MISSING, Kind, RawTable
from lcscore.tables.spelling import NUMBER, is_number, plain_digits, quoted, spell

MAX_CLASSES = 256
WITH_UNIT = r"^[($€£¥ ]*[+-]?[0-9]+([\p{Zs},.'’][0-9]{3})*([.,][0-9]+)?[^0-9]{0,7}$"
OPEN_ENDED = r"^([<>≤≥]=? ?[0-9]+|[0-9]+ ?(\+|(or )?more))$"  # as in 0, 1, 2, 3+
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


class ParsedColumn:
    def __init__(
        self,
        raw: RawTable,
        name: str,
        wanted: Kind,
        missing: Sequence[str] | None,
        any_unit: bool = False,
    ) -> None:
        """Takes the cells out of `raw`, so that they are not held twice.

        `wanted` is a type that the user gave, and `missing` replaces the usual markers of gaps.
        Currency and percent signs are dropped from numbers, and other units only with `any_unit`.
        """
        cells, declared, self.unit = raw.columns.pop(name)
        self.raw, self.name, self.kind = raw, name, wanted or declared
        self.type_is_given = wanted is not None
        self.gaps = Counter({raw.null: cells.null_count})  # how often each marker occurs
        self.is_formatted = False  # whether its numbers have a unit or thousands separators
        self._ambiguity: str | None = None  # the message for a number such as 1,250
        self.texts: pa.ChunkedArray = None  # null for a gap; None if the numbers suffice
        self.numbers: np.ndarray  # NaN for a gap or a word
        if cells.type == pa.string():
            markers = _usual_markers(cells, wanted, declared) if missing is None else missing
            self.texts = self._without(cells, ["", *markers])
            self.numbers = self._parsed(raw.decimal_marks, any_unit)
        else:
            self.numbers = cells.cast(pa.float64(), safe=False).to_numpy()
            self.gaps[raw.null] = int(np.isnan(self.numbers).sum())
        for marker in filter(is_number, missing or ()):  # among numbers, -999 is also -999.0
            is_gap = self.numbers == float(marker.replace(",", "."))
            if (self.texts is None or self.kind in (None, "numbers")) and is_gap.any():
                self.gaps[marker] += int(is_gap.sum())
                self.numbers = np.where(is_gap, np.nan, self.numbers)
                self.texts = self.texts and pc.if_else(is_gap, None, self.texts)
        raw.markers.update(self.gaps.keys() - {"empty", raw.null})
        if self.is_numeric and not self.word_count and self.has_many_values:
            self.texts = None
        del cells
        pa.default_memory_pool().release_unused()

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def words(self) -> pa.ChunkedArray:
        """The cells, with null for each number and gap; or an empty array if none is a word."""
        is_nan = np.isnan(self.numbers)
        if self.texts is None or np.count_nonzero(is_nan) == self.texts.null_count:
            return pa.array([], pa.string())
        return pc.if_else(is_nan, self.texts, None)

    @property
    def word_count(self) -> int:
        return len(self.words) - self.words.null_count

    @cached_property
    def filled(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.numbers))) + self.word_count

    @cached_property
    def distinct_words(self) -> int:
        return pc.count_distinct(self.words).as_py()

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.numbers[~np.isnan(self.numbers)])) + self.distinct_words

    @cached_property
    def has_many_values(self) -> bool:
        """Whether it has too many to be the class. The first rows often spare a full count."""
        firsts = np.unique(self.numbers[:2000])
        return len(firsts) > MAX_CLASSES + 1 or self.distinct > MAX_CLASSES

    @cached_property
    def is_whole(self) -> bool:
        return not (self.numbers > np.floor(self.numbers)).any()

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is mostly numbers. Beside words they may be labels, as in 2, 3, 4, 5more."""
        if self.kind:
            return self.kind == "numbers"
        if self.is_formatted and not self._is_finely_graded(self.texts):
            return False  # such as 25%, 50% and 75%
        if not self.word_count:
            return True
        numbers = self.distinct - self.distinct_words
        if not numbers:
            return False
        if numbers > 10 and self.distinct_words <= 2:
            return True  # however often a word such as - stands for a gap
        if self.is_whole and pc.all(pc.match_substring_regex(self.words, OPEN_ENDED)).as_py():
            return False
        like_labels = self.is_whole and (numbers <= 5 or self.distinct_words > 20)
        return self.filled - self.word_count > (10 if like_labels else 1) * self.word_count

    @cached_property
    def may_be_measurements(self) -> bool:
        """Whether these labels are such as 2.5 cm, or are numbers that a source holds as text."""
        if self.kind == "text":
            return self.distinct - self.distinct_words > 12 and self.distinct_words <= 5
        if self.kind or self.is_numeric or not self.word_count:
            return False
        sample = self.words.drop_null()[:1000]
        if pc.mean(pc.match_substring_regex(sample, WITH_UNIT)).as_py() <= 0.5:
            return False
        units = pc.replace_substring_regex(self.words, r"[-+0-9\p{Zs},.'’]", "")
        has_few_units = pc.count_distinct(units).as_py() <= 3  # unlike 1Story, 1.5Fin, 2Unf, SLvl
        return has_few_units and self._is_finely_graded(self.words)

    def _is_finely_graded(self, texts: pa.ChunkedArray) -> bool:
        """Whether the values are too many, or too precise, to be labels."""
        has_mark = pc.match_substring_regex(pc.unique(texts), r"[0-9][\p{Zs},.'’][0-9]")
        return self.distinct > 12 or bool(has_mark.true_count)

    def fault_as_numbers(self, advice: str = "") -> str | None:
        if self.word_count:
            row, word = self.first_word()
            cause = f"{quoted(word)} is no plain number, in a column of numbers"
            is_short = len(word) < 12 and not re.match(r"\W*\d", word)
            as_gap = (
                f"add {self.raw.missing_setting(word)} if it marks a gap, or " if is_short else ""
            )
            return self.at(row, f"{cause}; {as_gap}correct it{advice}")
        if (infinite := np.isinf(self.numbers)).any():
            return self.at(int(infinite.argmax()), "the number is infinite")
        return self._ambiguity

    def spellings(self) -> tuple[np.ndarray, list[str]]:
        """Each row's position among the distinct texts (-1 for a gap), and those texts."""
        if self.texts is None:
            positions, numbers = _encoded(pa.array(self.numbers + 0.0, from_pandas=True))
            return positions, list(map(spell, numbers.to_pylist()))
        positions, texts = _encoded(self.texts)
        return positions, texts.to_pylist()

    def first_word(self) -> tuple[int, str]:
        row = pc.index(self.words.is_valid(), True).as_py()
        return row, self.words[row].as_py()

    def release(self) -> None:
        """Free the cells once the table has their values, so that they are not held twice."""
        del self.numbers, self.texts
        pa.default_memory_pool().release_unused()

    def at(self, row: int, text: str) -> str:
        return f"{self.raw.place(row)}, column '{self.name}': {text}"

    def _without(self, cells: pa.ChunkedArray, markers: list[str]) -> pa.ChunkedArray:
        is_gap = pc.is_in(cells, pa.array(markers))
        found = pc.value_counts(cells.filter(is_gap)).to_pylist()
        self.gaps.update({gap["values"] or "empty": gap["counts"] for gap in found})
        return pc.if_else(is_gap, None, cells) if found else cells

    def _parsed(self, marks: set[str], any_unit: bool) -> np.ndarray:
        with suppress(pa.ArrowInvalid):  # most columns of numbers are plain, and Arrow reads those
            numbers = _with_points(self.texts, marks).cast(pa.float64()).to_numpy()
            if np.count_nonzero(~np.isfinite(numbers)) == self.texts.null_count:
                return numbers
        if not pc.match_substring_regex(pc.unique(self.texts), r"^\PL*\pN").true_count:
            return np.full(len(self.texts), np.nan)
        positions, texts = _encoded(self.texts)
        is_negative, units, digits = _parts(texts)
        if not (unit := _shared_unit(units, digits, any_unit)):
            digits = pc.if_else(pc.equal(units, ""), digits, None)
        bare, ambiguous = _without_separators(digits, marks)
        self.unit = unit or self.unit
        self.is_formatted = bool(unit or pc.not_equal(bare, digits).true_count)
        if ambiguous >= 0:
            self._ambiguity = self.at(
                int(np.argmax(positions == ambiguous)),
                f"in {quoted(texts[ambiguous].as_py())} the mark may mean thousands or decimals;"
                " write all numbers alike, and add decimal_mark=point or decimal_mark=comma",
            )
        numbers = pc.replace_substring(bare, ",", ".").cast(pa.float64())
        numbers = pc.if_else(is_negative, pc.negate(numbers), numbers)
        return np.append(numbers.to_numpy(zero_copy_only=False), np.nan)[positions]


def find_decimal_marks(raw: RawTable, names: Iterable[str], usual: str | None = None) -> str | None:
    """Set `raw.decimal_marks` from these columns, and return the mark if there is just one."""
    texts = [v[:1000] for name in names if (v := raw.columns[name].values).type == pa.string()]
    head = pa.chunked_array([part for cells in texts for part in cells.chunks], pa.string())
    given = raw.form.decimal_mark
    shown = {given} if given else _certain_marks(*_readable(_parts(pc.unique(head))[2]))
    raw.decimal_marks = shown or ({usual} if usual else raw.decimal_marks)
    return min(raw.decimal_marks) if len(raw.decimal_marks) == 1 else None


def _usual_markers(cells: pa.ChunkedArray, wanted: Kind, declared: Kind) -> Sequence[str]:
    """The markers of gaps. Declared labels have fewer, since NA may be North America."""
    if wanted == "labels" and declared in (None, "numbers"):
        others = cells.filter(pc.invert(pc.is_in(cells, pa.array(["", *MISSING]))))
        are_codes = pc.all(pc.match_substring_regex(others, f"^{NUMBER}$"), min_count=0).as_py()
        return MISSING if are_codes else ("?",)
    return MISSING if (wanted or declared) in (None, "numbers") else ()


def _with_points(texts: pa.ChunkedArray, marks: set[str]) -> pa.ChunkedArray:
    """Prepare texts for Arrow's cast, which must fail on a point that may separate thousands."""
    if "comma" in marks:
        texts = pc.replace_substring(texts, ".", "_")
    return pc.replace_substring(texts, ",", ".") if marks == {"comma"} else texts


def _encoded(cells: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    distinct = pc.unique(cells).drop_null()
    return np.asarray(pc.index_in(cells, distinct).fill_null(-1)), distinct


def _without_separators(digits: pa.Array, marks: set[str]) -> tuple[pa.Array, int]:
    """Drop the separators of thousands. Also gives the first ambiguous number's position, or -1.

    `marks` are the decimal marks of the whole source, and count if the column shows none itself.
    """
    point, comma = _readable(digits)
    own = _certain_marks(point, comma)
    is_comma = comma if (own or marks) == {"comma"} else pc.and_not(comma, point)
    without_points, without_commas = (
        pc.replace_substring_regex(digits, f"[{group}'’ ]", "") for group in ".,"
    )
    bare = pc.if_else(is_comma, without_points, pc.if_else(point, without_commas, None))
    if len(own or marks) == 1:
        return bare, -1
    # A point is taken for a decimal mark, unless the source may have decimal commas.
    has_mark = pc.match_substring_regex(digits, "[.,]" if marks and not own else ",")
    return bare, pc.index(pc.and_(has_mark, comma), True).as_py()


def _parts(texts: pa.Array) -> tuple[pa.Array, pa.Array, pa.Array]:
    """For each text: whether it is negative, its unit, and its digits with their marks."""
    if pc.string_is_ascii(texts).false_count:
        texts = pa.array([text and plain_digits(text) for text in texts.to_pylist()], pa.string())
    texts = pc.replace_substring_regex(texts, rf"^\((.*{CURRENCY}.*)\)$", r"-\1")  # a debt
    sign, before, minus, digits, after = pc.extract_regex(texts, PARTS).flatten()
    is_negative = pc.or_(pc.equal(sign, "-"), pc.equal(minus, "-"))
    return is_negative, pc.binary_join_element_wise(before, after, ""), digits


def _readable(digits: pa.Array) -> list[pa.Array]:
    """Whether each can be read with a decimal point, and whether with a decimal comma."""
    return [pc.match_substring_regex(digits, form) for form in (WITH_POINT, WITH_COMMA)]


def _certain_marks(point: pa.Array, comma: pa.Array) -> set[str]:
    """The decimal marks that some number proves: 1.25 has a point, while 1.250 may be 1250."""
    only = {"point": pc.and_not(point, comma), "comma": pc.and_not(comma, point)}
    return {mark for mark, found in only.items() if found.true_count}


def _shared_unit(units: pa.Array, digits: pa.Array, any_unit: bool) -> str | None:
    unit, *others = {*pc.unique(units).to_pylist()} - {"", None} or {None}
    if unit is None or others:
        return None
    if unicodedata.category(unit[0]) == "Sc" and len(unit) == 1:
        return unit
    # A plain number beside 4% or 6 mo may be on another scale. One beside 90+ is not.
    plain = digits.filter(pc.equal(units, ""))
    is_on_all = unit == "+" or not pc.match_substring_regex(plain, "[1-9]").true_count
    return unit if is_on_all and (any_unit or unit == "%") else None
