"""Reads Weka's ARFF files, and KEEL's, which add ranges and name their inputs and outputs.

The format is that of https://waikato.github.io/weka-wiki/formats_and_processing/arff_stable/.
scipy reads neither KEEL's files nor texts and accents, so they are read here.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lcscore.errors import InputError
from lcscore.tables.reading.layout import to_columns
from lcscore.tables.reading.raw_table import Cells, Format, Kind, RawTable, Row, check_size
from lcscore.tables.spelling import is_number, listed, quoted

QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
ATTRIBUTE = re.compile(rf"({QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|['\"]?(\w+).*)")
# Against the specification, some files declare values such as <5% without quotes.
COMMENT, COMMENT_AFTER_SPACE = (
    re.compile(rf"(?<![^\s,{{])({QUOTED})|{start}%.*") for start in ("", r"(?<![^\s,}'\"])")
)
WEIGHT = re.compile(r"[\s,]\{\s*[0-9.eE+-]+\s*\}$")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
KINDS: dict[str, Kind] = {"numeric": "numbers", "real": "numbers", "integer": "numbers"}
KINDS |= {"string": "text", "date": "text"}
GAP = "\0"  # stands for a bare ?, since a quoted one is a label. No text file holds it

Lines = Iterator[tuple[int, str]]


class Declaration(NamedTuple):
    name: str
    kind: Kind
    values: list[str]  # of a nominal attribute


def read_arff(lines: Lines, line_count: int, form: Format) -> RawTable:
    raw = RawTable(form, "line", null="?")
    declared: list[Declaration] = []
    roles: dict[str, list[str]] = {}
    for number, line in _without(COMMENT_AFTER_SPACE, lines):
        keyword, rest = [*line.split(maxsplit=1), ""][:2]
        if (keyword := keyword.lower()) == "@data":
            break
        if keyword == "@attribute":
            declared.append(_declaration(number, rest))
            check_size(line_count - number, len(declared))
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            roles[keyword.rstrip("s")] = list(map(_unquoted, _tokens(rest, ",")))
    else:
        raise InputError("the @data line is missing")
    if not declared:
        raise InputError("no @attribute comes before @data")
    has_percent = any("%" in value for *_, values in declared for value in values)
    data = _without(COMMENT_AFTER_SPACE if has_percent else COMMENT, lines)
    names, rows = [name for name, *_ in declared], _rows(raw, data, declared)
    for attribute, cells in zip(declared, to_columns(raw, rows, names, len(names)), strict=True):
        raw.add(attribute.name, Cells(_checked(raw, attribute, cells), attribute.kind))
    if len(outputs := roles.get("@output", [])) == 1:
        raw.declared_class = outputs[0]
    if outputs and "@input" in roles:
        used = raw.find(roles["@input"] + outputs, "@inputs or @outputs")
        for name in [name for name in raw.columns if name not in used]:
            raw.notes.append(f"left out column '{name}': not among the @inputs")
            del raw.columns[name]
    return raw


def _without(comment: re.Pattern[str], lines: Lines) -> Lines:
    for number, line in lines:
        if line := (comment.sub(r"\1", line) if "%" in line else line).strip():
            yield number, line


def _declaration(number: int, text: str) -> Declaration:
    found = ATTRIBUTE.match(text)
    if found and found[2] is not None:
        # Weka separates the values by spaces too, while KEEL's may hold some.
        values = [_unquoted(token) for seps in (",", r",\s") for token in _tokens(found[2], seps)]
        return Declaration(_unquoted(found[1]), "labels", list(dict.fromkeys(values)))
    if not found or found[3].lower() not in KINDS:
        raise InputError(
            f"line {number}: an @attribute needs a name, and then a list of values or one of the"
            f" types {listed(KINDS)}. Put a name that has spaces in quotes"
        )
    return Declaration(_unquoted(found[1]), KINDS[found[3].lower()], [])


def _rows(raw: RawTable, lines: Lines, declared: list[Declaration]) -> Iterator[Row]:
    zeros = [values[0] if values else "0" for *_, values in declared]
    weights = "the rows' weights are not used: every row counts once"
    for number, line in lines:
        if line.endswith("}") and (weight := WEIGHT.search(line)):
            line = line[: weight.start()].rstrip(", \t")
            if weights not in raw.notes:
                raw.notes.append(weights)
        if line.startswith("{"):
            yield number, _sparse_row(number, line, zeros)
            continue
        line = line.replace("<null>", "?").replace(", unlabeled", ", ?")  # KEEL's gaps
        has_quotes = "'" in line or '"' in line
        tokens = _tokens(line, ",") if has_quotes else line.split(",")
        if len(tokens) < len(declared):
            tokens = _tokens(line, r",\s")
        yield number, list(map(_cell, tokens)) if has_quotes or "?" in line else tokens


def _sparse_row(number: int, line: str, zeros: list[str]) -> list[str]:
    """Pairs of a column and a value. What is left out is 0, or the first declared value."""
    cells, tokens = zeros.copy(), _tokens(line[1:].removesuffix("}"), r",\s")
    try:
        for column, token in zip(tokens[::2], tokens[1::2], strict=True):
            cells[range(len(cells)).index(int(column))] = _cell(token)
    except ValueError:
        raise InputError(f"line {number}: a sparse row is pairs of a column and a value") from None
    return cells


def _checked(raw: RawTable, attribute: Declaration, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Check that each nominal cell is one of the declared values. KEEL may write 1.0 for 1."""
    cells = pc.if_else(pc.equal(cells, GAP), None, cells)
    if not attribute.values:
        return cells
    numbers = {float(v): v for v in attribute.values if re.fullmatch(r"-?[0-9]+(\.0)?", v)}
    allowed = pa.array([*attribute.values, *(raw.form.missing or ()), ""])
    undeclared = cells.filter(pc.invert(pc.is_in(cells, allowed)))
    for text in pc.unique(undeclared.drop_null()).to_pylist():
        if not (is_number(text) and "," not in text and float(text) in numbers):
            raw.faults.append(
                f"{raw.place(pc.index(cells, text).as_py())}, column '{attribute.name}':"
                f" {quoted(text)} is not among the declared values, {listed(attribute.values)}"
            )
            break
        cells = pc.if_else(pc.equal(cells, text), numbers[float(text)], cells)
    return cells


def _tokens(text: str, separators: str) -> list[str]:
    return [token.strip() for token in re.findall(rf"{QUOTED}|[^,\s][^{separators}]*", text)]


def _cell(token: str) -> str:
    return GAP if token.strip() == "?" else _unquoted(token.strip())


def _unquoted(text: str) -> str:
    if not text.startswith(("'", '"')) or text[0] != text[-1]:
        return text
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), text[1:-1]).strip()
