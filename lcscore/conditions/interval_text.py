"""Interval conditions as text, such as `0.1200:0.5000 # 3`: an interval, a wildcard, a category."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from lcscore.interface import LEVELS


class Words(NamedTuple):
    """The words of some conditions that are not #, which on a wide table are few."""

    rules: np.ndarray
    attributes: np.ndarray
    lows: np.ndarray
    highs: np.ndarray  # a category's is the same
    is_interval: np.ndarray

    def by_attribute(self, count: int) -> list[np.ndarray]:
        """The positions of each attribute's words."""
        order = np.argsort(self.attributes, kind="stable")
        return np.split(order, self.attributes[order].searchsorted(range(1, count)))


def words_in(texts: Sequence[str], attributes: int) -> Words:
    text = " ".join(["", *texts])
    letters = np.frombuffer(text.encode(), np.uint8)
    is_space = letters <= ord(" ")
    starts = 1 + np.flatnonzero(is_space[:-1] > is_space[1:])
    places = np.flatnonzero(letters[starts] != ord("#"))
    colons = np.flatnonzero(letters == ord(":"))
    counts = 1 + np.diff(colons.searchsorted(starts[places]), append=len(colons))
    numbers = np.array(text.replace("#", "").replace(":", " ").split(), float)
    if len(starts) != len(texts) * attributes or len(numbers) != counts.sum():
        raise ValueError("the conditions do not fit the inputs")
    lasts = counts.cumsum() - 1
    ends = numbers[lasts - counts + 1], numbers[lasts]
    return Words(*np.divmod(places, attributes), *ends, counts > 1)


def bounds_from_text(texts: Sequence[str]) -> tuple[Any, Any]:
    """The lowest and the highest levels that match, each by rule and attribute."""
    shape = len(texts), len(texts[0].split()) if len(texts) else 0
    words, lows, highs = words_in(texts, shape[1]), np.zeros(shape, int), np.full(shape, LEVELS)
    places = words.rules, words.attributes
    lows[places], highs[places] = levels_of(words)
    return lows, highs


def levels_of(words: Words) -> np.ndarray:
    """The lowest and the highest, for each."""
    ends = np.array([words.lows, words.highs])
    if not np.isfinite(ends).all():
        raise ValueError("a bound of a condition is no finite number")
    return np.where(words.is_interval, ends * LEVELS, ends).round().astype(int)


def bounds_as_text(lows: Any, highs: Any, is_category: Any) -> Any:
    """One ASCII string for each row of levels."""
    rules, attributes = np.nonzero(highs - lows < LEVELS)
    ends = lows[rules, attributes], highs[rules, attributes]
    words = interval_words(*ends, level_text)
    is_label = np.asarray(is_category, bool)[attributes]
    words[is_label] = list(map(str, ends[0][is_label].tolist()))
    return with_wildcards(lows.shape, rules, attributes, words)


def level_text(level: int) -> str:
    return f"{level / LEVELS:.4f}"


def interval_words(lows: Any, highs: Any, spell: Callable[[Any], str]) -> Any:
    """`low:high` for each pair. Ends repeat, so each is spelt only once."""
    ends, places = np.unique([lows, highs], return_inverse=True)
    texts = np.array([spell(end) for end in ends.tolist()], object)[places]
    return texts[0] + ":" + texts[1]


def with_wildcards(shape: tuple[int, int], rules: Any, attributes: Any, words: Any) -> Any:
    """One ASCII string for each rule, with # for the attributes that have no word.

    The words are in the order of the text. Each run of # is written at once, as most are long.
    """
    count, width = shape[0], shape[1] + 1  # a line break is each rule's last word
    ends = np.searchsorted(rules, np.arange(count), "right")
    places = np.insert(rules * width + attributes, ends, np.arange(1, count + 1) * width - 1)
    lengths, runs = np.unique(np.diff(places, prepend=-1) - 1, return_inverse=True)
    before = np.array([" " + "# " * length for length in lengths.tolist()], object)[runs]
    text = "".join(np.column_stack([before, np.insert(words, ends, "\n")]).ravel().tolist())
    return np.array(f"{text} "[1:].encode().split(b" \n ")[:-1], "S")
