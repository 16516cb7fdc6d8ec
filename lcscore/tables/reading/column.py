"""A column's cells, sorted out into numbers, words and gaps."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lcscore.tables.reading.numerals import decimal_marks, read_numerals
from lcscore.tables.reading.sheet import MISSING, Kind, Sheet, setting
from lcscore.tables.spelling import NUMBER, is_number, quoted, spell

MAX_CLASSES = 256
WITH_UNIT = r"^[($€£¥ ]*[+-]?[0-9]+([\p{Zs},.'’][0-9]{3})*([.,][0-9]+)?[^0-9]{0,7}$"
OPEN_ENDED = r"^([<>≤≥]=? ?[0-9]+|[0-9]+ ?(\+|(or )?more))$"  # as in 0, 1, 2, 3+


class Column:
    def __init__(
        self,
        sheet: Sheet,
        name: str,
        wanted: Kind,
        missing: Sequence[str] | None,
        any_unit: bool = False,
    ) -> None:
        """It takes its cells out of the sheet, so that they are not held twice."""
        cells, declared, self.unit = sheet.columns.pop(name)
        self.name, self.place, self.kind = name, sheet.place, wanted or declared
        self.is_wanted, self._markers = wanted is not None, sheet.markers
        self.gaps = Counter({sheet.null: cells.null_count})  # how often each marker occurs
        self.is_dressed = False  # in a unit or thousands separators
        self.doubt: str | None = None  # of what a mark means
        self.texts: Any = None  # null for a gap; None if the numbers say all
        self.numbers: Any  # NaN for a gap or a word
        if cells.type == pa.string():
            markers = _usual_markers(cells, wanted, declared) if missing is None else missing
            self.texts = self._without(cells, ["", *markers])
            self.numbers = self._parsed(sheet.decimal_marks, any_unit)
        else:
            self.numbers = cells.cast(pa.float64(), safe=False).to_numpy()
            self.gaps[sheet.null] = int(np.isnan(self.numbers).sum())
        for marker in filter(is_number, missing or ()):  # among numbers, -999 is also -999.0
            is_gap = self.numbers == float(marker.replace(",", "."))
            if (self.texts is None or self.kind in (None, "numbers")) and is_gap.any():
                self.gaps[marker] += int(is_gap.sum())
                self.numbers = np.where(is_gap, np.nan, self.numbers)
                self.texts = self.texts and pc.if_else(is_gap, None, self.texts)
        sheet.markers.update(self.gaps.keys() - {"empty", sheet.null})
        if self.is_numeric and not self.word_count and self.has_many_values:
            self.texts = None
        del cells
        pa.default_memory_pool().release_unused()

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def words(self) -> Any:
        """With null for each number and gap. Empty, if no cell is a word."""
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
        """Too many for classes. The first rows mostly show that, and save counting."""
        firsts = np.unique(self.numbers[:2000])
        return len(firsts) > MAX_CLASSES + 1 or self.distinct > MAX_CLASSES

    @cached_property
    def is_whole(self) -> bool:
        return not (self.numbers > np.floor(self.numbers)).any()

    @cached_property
    def is_numeric(self) -> bool:
        """Mostly numbers. Among words, whole numbers may be labels: 2, 3, 4, 5more, or tickets."""
        if self.kind:
            return self.kind == "numbers"
        if self.is_dressed and not self._is_finely_graded(self.texts):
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

    def _is_finely_graded(self, texts: Any) -> bool:
        has_mark = pc.match_substring_regex(pc.unique(texts), r"[0-9][\p{Zs},.'’][0-9]")
        return self.distinct > 12 or bool(has_mark.true_count)

    def fault_as_numbers(self, advice: str = "") -> str | None:
        if self.word_count:
            row, word = self.first_word()
            cause = f"{quoted(word)} is no plain number, in a column of numbers"
            is_short = len(word) < 12 and not re.match(r"\W*\d", word)
            as_gap = f"add {self.missing_with(word)} if it marks a gap, or " if is_short else ""
            return self.at(row, f"{cause}; {as_gap}correct it{advice}")
        if (infinite := np.isinf(self.numbers)).any():
            return self.at(int(infinite.argmax()), "the number is infinite")
        return self.doubt

    def spellings(self) -> tuple[Any, list[str]]:
        """Each row's position in the list of what the cells say, or -1 for a gap."""
        if self.texts is None:
            positions, numbers = _encoded(pa.array(self.numbers + 0.0, from_pandas=True))
            return positions, list(map(spell, numbers.to_pylist()))
        positions, texts = _encoded(self.texts)
        return positions, texts.to_pylist()

    def first_word(self) -> tuple[int, str]:
        row = pc.index(self.words.is_valid(), True).as_py()
        return row, self.words[row].as_py()

    def missing_with(self, marker: str) -> str:
        """The setting replaces the usual markers, so it must repeat those that the file has."""
        return setting("missing", *sorted({*self._markers, marker}))

    def release(self) -> None:
        """Once the table has its values, so that a large one is not in memory twice."""
        self.numbers = self.texts = None
        pa.default_memory_pool().release_unused()

    def at(self, row: int, text: str) -> str:
        return f"{self.place(row)}, column '{self.name}': {text}"

    def _without(self, cells: Any, markers: list[str]) -> Any:
        is_gap = pc.is_in(cells, pa.array(markers))
        found = pc.value_counts(cells.filter(is_gap)).to_pylist()
        self.gaps.update({gap["values"] or "empty": gap["counts"] for gap in found})
        return pc.if_else(is_gap, None, cells) if found else cells

    def _parsed(self, marks: set[str], any_unit: bool) -> Any:
        with suppress(pa.ArrowInvalid):  # most columns of numbers are plain, and Arrow reads those
            numbers = _with_points(self.texts, marks).cast(pa.float64()).to_numpy()
            if np.count_nonzero(~np.isfinite(numbers)) == self.texts.null_count:
                return numbers
        if not pc.match_substring_regex(pc.unique(self.texts), r"^\PL*\pN").true_count:
            return np.full(len(self.texts), np.nan)
        positions, texts = _encoded(self.texts)
        numbers, unit, self.is_dressed, doubtful = read_numerals(texts, marks, any_unit)
        self.unit = unit or self.unit
        if doubtful >= 0:
            self.doubt = self.at(
                int(np.argmax(positions == doubtful)),
                f"in {quoted(texts[doubtful].as_py())} the mark may mean thousands or decimals;"
                " write all numbers alike, and add decimal_mark=point or decimal_mark=comma",
            )
        return np.append(numbers.to_numpy(zero_copy_only=False), np.nan)[positions]


def find_decimal_marks(
    sheet: Sheet, names: Iterable[str], said: str | None, usual: str | None = None
) -> str | None:
    """Notes in the sheet which marks these columns show. Returns it, if there is just one."""
    texts = [v[:1000] for name in names if (v := sheet.columns[name].values).type == pa.string()]
    head = pa.chunked_array([part for cells in texts for part in cells.chunks], pa.string())
    shown = {said} if said else decimal_marks(pc.unique(head))
    sheet.decimal_marks = shown or ({usual} if usual else sheet.decimal_marks)
    return min(sheet.decimal_marks) if len(sheet.decimal_marks) == 1 else None


def _usual_markers(cells: Any, wanted: Kind, declared: Kind) -> Sequence[str]:
    """Among labels that are taken at their word, NA may be North America."""
    if wanted == "labels" and declared in (None, "numbers"):
        others = cells.filter(pc.invert(pc.is_in(cells, pa.array(["", *MISSING]))))
        are_codes = pc.all(pc.match_substring_regex(others, f"^{NUMBER}$"), min_count=0).as_py()
        return MISSING if are_codes else ("?",)
    return MISSING if (wanted or declared) in (None, "numbers") else ()


def _with_points(texts: Any, marks: set[str]) -> Any:
    """A mark that may part thousands becomes one that no number has."""
    if "comma" in marks:
        texts = pc.replace_substring(texts, ".", "_")
    return pc.replace_substring(texts, ",", ".") if marks == {"comma"} else texts


def _encoded(cells: Any) -> tuple[Any, Any]:
    distinct = pc.unique(cells).drop_null()
    return np.asarray(pc.index_in(cells, distinct).fill_null(-1)), distinct
