"""A column's cells, each sorted out as a number, a word or a gap."""

import unicodedata
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lcscore.tables.spelling import MISSING, NUMBER

THOUSANDS_OR_DECIMALS = r"^[+-]?[1-9][0-9]{0,2}[,.][0-9]{3}$"


@dataclass
class Cells:
    """Filled a batch at a time, so that a file's numbers are never all in memory as text."""

    name: str
    most_rows: int
    categories: tuple[str, ...] | None = None  # if the source declares the column categorical
    point_may_group: bool = False  # those who separate by semicolons also write 1.250 for 1250
    words: list[pa.Array] = field(default_factory=list)  # with null for a number or a gap
    marked: dict[str, tuple[int, str]] = field(default_factory=dict)  # a mark's first row and cell
    has_sure_decimals: bool = False
    rows: int = 0

    def __post_init__(self) -> None:
        self.numbers = np.empty(self.most_rows)  # with NaN for a word or a gap

    def add(self, batch: pa.Array) -> None:
        if pa.types.is_integer(batch.type) or pa.types.is_float64(batch.type):
            numbers, words = batch.cast(pa.float64(), safe=False), None
        else:
            numbers, words = self._parse(pc.utf8_trim_whitespace(batch.cast(pa.string())))
        self.numbers[self.rows : self.rows + len(batch)] = numbers.to_numpy(zero_copy_only=False)
        self.words.append(pa.nulls(len(batch)) if words is None else words)
        self.rows += len(batch)

    def doubtful_number(self) -> tuple[int, str] | None:
        """A row and cell in which the comma or point may mean thousands or decimals."""
        if len(self.marked) > 1:
            return self.marked[","]
        if self.has_sure_decimals:
            return None
        return self.marked.get("." if self.point_may_group and "." in self.marked else ",")

    def _parse(self, texts: pa.Array) -> tuple[pa.Array, pa.Array | None]:
        gaps = pa.array([gap for gap in MISSING if gap not in (self.categories or ())], pa.string())
        texts = pc.if_else(pc.is_in(texts, gaps), None, texts)
        plain = _ascii_digits(texts)
        is_number = pc.match_substring_regex(plain, f"^{NUMBER}$")
        numerals = pc.if_else(is_number, plain, None)
        self._note_marks(numerals)
        numbers = pc.replace_substring(numerals, ",", ".").cast(pa.float64())
        return numbers, pc.if_else(is_number, None, texts) if is_number.false_count else None

    def _note_marks(self, numerals: pa.Array) -> None:
        for mark in ",.":
            if mark in self.marked and self.has_sure_decimals:
                continue
            has_mark = pc.match_substring(numerals, mark)
            if has_mark.true_count:
                row = pc.index(has_mark, True).as_py()
                self.marked.setdefault(mark, (self.rows + row, numerals[row].as_py()))
                doubtful = pc.match_substring_regex(numerals, THOUSANDS_OR_DECIMALS)
                self.has_sure_decimals |= doubtful.true_count < has_mark.true_count


def _ascii_digits(texts: pa.Array) -> pa.Array:
    """Full-width digits and the typographic minus become plain ones."""
    if not pc.string_is_ascii(texts).false_count:
        return texts
    plain = [text and unicodedata.normalize("NFKC", text) for text in texts.to_pylist()]
    return pc.replace_substring(pa.array(plain, pa.string()), "−", "-")
