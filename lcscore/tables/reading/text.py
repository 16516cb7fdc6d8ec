"""Reads CSV and other text files, compressed or not, and finds their separator."""

import bz2
import csv
import gzip
import lzma
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, TextIO

from lcscore.errors import InputError
from lcscore.tables.reading.arff import read_arff
from lcscore.tables.reading.layout import find_table
from lcscore.tables.reading.raw_table import HEAD, MAX_BYTES, Format, RawTable, Row, check_size
from lcscore.tables.spelling import is_number, listed

MAX_LINE = 2**20
COMMENT = re.compile(r"\s*|#+(\s.*)?")
SEPARATORS = "\t;|,"  # the comma is last, since it may be a decimal mark


def _open_zip(path: Path, mode: str, **decoding: Any) -> TextIO:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        if len(names) != 1:
            raise InputError(f"it holds {len(names)} files; unpack the table from {listed(names)}")
        return zipfile.Path(archive, names[0]).open("r", **decoding)


OPENERS: dict[str, Callable[..., TextIO]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def read_text_table(path: Path, form: Format) -> RawTable:
    try:
        return _read(path, form, "strict")
    except UnicodeError:
        fault = (
            f"the file is not {form.encoding} text; name its encoding, such as encoding=cp1252 for"
            " Excel's CSV or encoding=utf-16 for its Unicode text"
        )
    with suppress(InputError, UnicodeError):  # read on, to list its other faults as well
        raw = _read(path, form, "replace")
        raw.faults.insert(0, fault)
        return raw
    raise InputError(fault)


def _read(path: Path, form: Format, errors: str) -> RawTable:
    def opened() -> TextIO:
        opener = OPENERS.get(path.suffix.lower(), open)
        return opener(path, "rt", encoding=form.encoding, errors=errors)

    with opened() as file:
        start = file.read(MAX_LINE)
        is_arff = re.match(r"(?i)(?:[\s\ufeff]|%.*+)*+@(relation|attribute)", start)
        skipped, head = _head(start.removeprefix("\ufeff").split("\n"), form)
        separator = _separator(head)
        widths = sorted(len(line.split(separator.strip(" ") or None)) for line in head) or [1]
        count = _count_lines(file, start, 1 if is_arff else widths[len(widths) // 2])
    with opened() as file:
        lines = islice(_lines(file), skipped, None)
        if is_arff:
            return read_arff(enumerate(lines, skipped + 1), count, form)
        raw = find_table(_rows(lines, separator, skipped), "line", form)
    if skipped > form.skip_rows:
        raw.notes.insert(0, f"skipped the comments above line {skipped + 1}")
    if separator == ";":  # usual where 1.250 means 1250, so neither mark can be assumed
        raw.decimal_marks = {"point", "comma"}
    return raw


def _count_lines(file: TextIO, block: str, width: int) -> int:
    """A first pass, which refuses a file that is past a limit before any of it is kept."""
    lines = size = 0
    while block:
        lines, size = lines + block.count("\n"), size + len(block)
        if "\0" in block:
            raise InputError(
                "it holds NUL characters: remove them or, for Unicode text, add encoding=utf-16"
            )
        if len(block) == MAX_LINE and "\n" not in block:
            raise InputError(f"line {lines + 1} is past the limit of {MAX_LINE >> 20} MiB")
        if size > MAX_BYTES:
            raise InputError(f"the text is past the limit of {MAX_BYTES >> 20} MiB")
        check_size(lines - 1, width)
        block = file.read(MAX_LINE)
    return lines


def _lines(file: TextIO) -> Iterator[str]:
    first = file.readline().removeprefix("\ufeff")
    return chain(["\n" if re.fullmatch("sep=.\n", first) else first], file)  # a hint for Excel


def _head(lines: list[str], form: Format) -> tuple[int, list[str]]:
    """How many lines to skip, and the first filled lines after those, with _ for quoted text."""
    comments = takewhile(COMMENT.fullmatch, lines[form.skip_rows : -1])
    marked = [number for number, line in enumerate(comments, form.skip_rows + 1) if line.strip()]
    skipped = max(marked, default=form.skip_rows)
    text = re.sub(r'"[^"]*"', "_", "\n".join(lines[skipped:]))
    head = [line for line in text.split("\n") if line.strip()][:HEAD]
    if marked and form.header and head:  # numpy writes the names as a last comment
        separator = _separator(head).strip(" ") or None
        last, first = (line.split(separator) for line in (lines[skipped - 1], head[0]))
        is_data = any(is_number(cell.strip()) for cell in first) or len(marked) == 1
        skipped -= is_data and len(last) == len(first) > 1
    return skipped, head


def _separator(head: list[str]) -> str:
    """The one that splits the most lines into equally many cells; failing that, a space."""

    def alike(counts: Iterable[int]) -> int:
        return max(Counter(filter(None, counts)).values(), default=0)

    scores = {mark: alike(line.count(mark) for line in head) for mark in SEPARATORS}
    if not re.search(r"[^0-9\n],|,[^0-9\n]", "\n".join(head)) and "," not in "".join(head[:1]):
        del scores[","]  # every comma stands between digits
    best = max(scores, key=scores.__getitem__)
    by_spaces = alike(len(line.split()) - 1 for line in head)
    if best == "\t" and by_spaces == len(head) > scores[best]:
        return " "  # the columns are aligned by several tabs
    if 2 * scores[best] >= len(head) or (scores[best] and by_spaces < len(head)):
        return best
    return "\t" if 0 < 2 * by_spaces < len(head) else " "  # a few spaces lie within cells


def _rows(lines: Iterable[str], separator: str, skipped: int) -> Iterator[Row]:
    if separator == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    else:
        padding = re.compile(f'" +(?=[{separator}\n]|$)')  # after a closing quote
        lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
    reader, number = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 0
    try:
        for cells in reader:
            yield skipped + number + 1, cells
            number = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {skipped + number + 1} has a stray quote ({error})") from None
