"""Text files whose cells are divided by a separator or by spaces."""

import gzip
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from lcscore.errors import InputError
from lcscore.tables.grid import read_grid
from lcscore.tables.limits import MAX_TEXT, check_size
from lcscore.tables.lines import divide
from lcscore.tables.sheet import Sheet

SEPARATORS = "\t;|,"  # the comma is last, since it may be a decimal mark
HEAD = 100  # lines that show what kind of file it is


class Text:
    """A text file that is within the limit, and readable in its encoding."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.encoding = path, encoding
        self.line_count = size = 0
        advice = (
            f"the file is not {encoding} text; name its encoding, such as encoding=cp1252 for"
            " Excel's CSV or encoding=utf-16 for its Unicode text"
        )
        try:
            with self._open() as file:
                while block := file.read(2**20):
                    self.line_count += block.count("\n")
                    size += len(block)
                    if "\0" in block:
                        raise InputError(f"it holds NUL characters, so {advice}")
                    if size > MAX_TEXT:
                        raise InputError(f"the text is past the limit of {MAX_TEXT >> 20} MiB")
        except UnicodeError:
            raise InputError(advice) from None
        except LookupError:
            raise InputError(f"encoding={encoding} is not known; try cp1252 or utf-16") from None

    def __iter__(self) -> Iterator[str]:
        with self._open() as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file

    def _open(self) -> TextIO:
        if self.path.suffix.lower() == ".gz":
            return gzip.open(self.path, "rt", encoding=self.encoding)
        return self.path.open(encoding=self.encoding)


def read_delimited(text: Text, header: bool) -> Sheet:
    lines: Iterator[str] = iter(text)
    first = next(lines)
    lines = chain(["\n" if re.fullmatch("sep=.\n", first) else first], lines)  # a hint for Excel
    start = list(islice(lines, HEAD))
    head = [line for line in re.sub(r'"[^"]*"', "_", "".join(start)).split("\n") if line.strip()]
    separator, lines = _separator(head), chain(start, lines)
    if separator == " ":
        head, lines = list(map(_single_spaced, head)), map(_single_spaced, lines)
    width = max((line.count(separator) for line in head), default=0) + 1
    check_size(text.line_count - header, width)
    batches = divide(lines, separator, width)
    return read_grid(batches, text.line_count + 1, header, "line", separator == ";")


def _separator(head: list[str]) -> str:
    """The one that divides most lines as it does the first. Spaces, if there is no other."""
    counts = {mark: [line.count(mark) for line in head] for mark in SEPARATORS}
    if in_first := [mark for mark in SEPARATORS if head and counts[mark][0]]:
        return max(in_first, key=lambda mark: counts[mark].count(counts[mark][0]))
    below_title = re.search(r"[;|]|\D,|,\D", "\n".join(head))
    return max(SEPARATORS, key=lambda mark: sum(counts[mark])) if below_title else " "


def _single_spaced(line: str) -> str:
    return " ".join(line.split()) + "\n"
