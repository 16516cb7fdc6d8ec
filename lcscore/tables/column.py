"""A whole column, read as numbers or as labels."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lcscore.errors import InputError
from lcscore.tables.cells import Cells
from lcscore.tables.spelling import case_matters, fold, is_number, listed, spell, tidy

# A number with a currency, a unit or thousands separators, or with its minus out of place.
DRESSED_NUMBER = r"^[($€£¥ ]*[+-]?[0-9]+([\p{Zs},.'’][0-9]{3})*([.,][0-9]+)?[^0-9]{0,7}$"


@dataclass(eq=False)
class Column:
    name: str
    numbers: Any  # NaN where the cell is a word or a gap
    words: pa.ChunkedArray | None  # null where it is a number or a gap; None if no cell is a word
    is_declared: bool  # as categorical, by the source or the user
    doubtful: tuple[int, str] | None
    place: Callable[[int], str]  # where a row is in the source

    @classmethod
    def of(cls, cells: Cells, place: Callable[[int], str]) -> Self:
        words = None
        if any(batch.null_count < len(batch) for batch in cells.words):
            words = pa.chunked_array([batch.cast(pa.string()) for batch in cells.words])
        numbers, is_declared = cells.numbers[: cells.rows], cells.categories is not None
        return cls(cells.name, numbers, words, is_declared, cells.doubtful_number(), place)

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def number_count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.numbers)))

    @property
    def word_count(self) -> int:
        return 0 if self.words is None else len(self) - self.words.null_count

    @property
    def filled(self) -> int:
        return self.number_count + self.word_count

    @cached_property
    def distinct_words(self) -> int:
        return 0 if self.words is None else pc.count_distinct(self.words).as_py()

    @cached_property
    def distinct(self) -> int:
        return len(np.unique(self.numbers[~np.isnan(self.numbers)])) + self.distinct_words

    @cached_property
    def is_whole(self) -> bool:
        return not (self.numbers > np.floor(self.numbers)).any()

    @cached_property
    def is_numeric(self) -> bool:
        """Mostly numbers. Among words, whole numbers may be labels: 2, 3, 4, 5more, or tickets."""
        if self.is_declared:
            return False
        distinct_numbers = self.distinct - self.distinct_words
        if distinct_numbers > 10 and self.distinct_words <= 2:
            return True  # however often a word such as - stands for a gap
        like_labels = self.is_whole and (distinct_numbers <= 5 or self.distinct_words > 20)
        return self.number_count > (10 if like_labels else 1) * self.word_count

    def check_is_not_dressed(self) -> None:
        """Measurements such as 2.5 cm would otherwise pass for labels, or for identifiers."""
        if self.words is None or self.is_declared or self.is_numeric:
            return
        dressed = pc.match_substring_regex(self.words, DRESSED_NUMBER)
        is_long = pc.match_substring_regex(self.words, r"[0-9][\p{Zs},.'’][0-9]")
        if pc.mean(dressed).as_py() > 0.5 and (self.distinct > 12 or pc.any(is_long).as_py()):
            units = pc.replace_substring_regex(self.words, r"[-+0-9\p{Zs},.'’]", "")
            if pc.count_distinct(units).as_py() <= 3:  # more make labels: 1Story, 1.5Fin, SLvl
                self._refuse_first_word()

    def as_numbers(self) -> Any:
        if self.word_count:
            self._refuse_first_word()
        if self.doubtful:
            row, cell = self.doubtful
            raise self._fault(row, f"in '{cell}' the mark may mean thousands or decimals")
        if (infinite := np.isinf(self.numbers)).any():
            raise self._fault(int(infinite.argmax()), "the number is infinite")
        return self.numbers

    def spellings(self) -> tuple[Any, list[str]]:
        """Each row's position in the list of what the cells say, or -1 for a gap."""
        positions, known = np.full(len(self), -1, np.int32), ~np.isnan(self.numbers)
        numbers, positions[known] = np.unique(self.numbers[known], return_inverse=True)
        texts = [spell(number) for number in numbers]
        if self.words is not None:
            words = pc.unique(self.words).drop_null()
            found = pc.index_in(self.words, words).fill_null(-1).to_numpy()
            positions = np.where(found < 0, positions, found + len(texts))
            texts += [tidy(word) for word in words.to_pylist()]
        return positions, texts

    def _refuse_first_word(self) -> None:
        assert self.words is not None
        row = pc.index(self.words.is_valid(), True).as_py()
        raise self._fault(
            row,
            f"'{self.words[row].as_py()[:40]}' is no plain number, in a column of numbers; correct"
            " it, or name the column in categorical_columns or ignore_columns",
        )

    def _fault(self, row: int, text: str) -> InputError:
        return InputError(f"{self.place(row)}, column '{self.name}': {text}")


def labelled(parts: Sequence[Column], notes: list[str]) -> tuple[Any, tuple[str, ...]]:
    """The rows of all parts as positions (-1 for a gap) in their sorted labels, and those."""
    spelt = [part.spellings() for part in parts]
    counts: dict[str, int] = {}
    for positions, texts in spelt:
        for text, count in zip(texts, np.bincount(positions[positions >= 0]), strict=True):
            counts[text] = counts.get(text, 0) + count
    key = tidy if case_matters(list(counts)) else fold
    usual: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        if usual.setdefault(key(text), text) != text:
            notes.append(f"column '{parts[0].name}': '{text}' is read as '{usual[key(text)]}'")
    labels = sorted(usual.values(), key=_order)
    rank = {key(label): position for position, label in enumerate(labels)}
    ranks = [
        np.array([*(rank[key(t)] for t in texts), -1], np.int16)[found] for found, texts in spelt
    ]
    return np.concatenate(ranks), tuple(labels)


def matched(column: Column, labels: Sequence[str]) -> Any:
    """Each row's position among labels that are already fixed, or NaN."""
    key = tidy if case_matters(labels) and len(labels) > 1 else fold
    rank = {key(label): position for position, label in enumerate(labels)}
    positions, texts = column.spellings()
    if unknown := [f"'{text}'" for text in texts if key(text) not in rank]:
        message = f"column '{column.name}': unknown labels count as missing: {listed(unknown)}"
        warnings.warn(message, stacklevel=1)
    return np.array([*(rank.get(key(text), np.nan) for text in texts), np.nan])[positions]


def _order(label: str) -> tuple[float, str, str]:
    return float(label) if is_number(label) else np.inf, fold(label), label
