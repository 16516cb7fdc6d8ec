"""Weka's ARFF files, and KEEL's, which add ranges and name their inputs and outputs.

scipy reads neither KEEL's nor texts and accents, so the declarations are read here.
"""

import re

from lcscore.errors import InputError
from lcscore.tables.cells import Cells
from lcscore.tables.delimited import Text
from lcscore.tables.grid import fitted, without_blank_rows
from lcscore.tables.limits import check_size
from lcscore.tables.lines import divide
from lcscore.tables.sheet import Sheet

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
ATTRIBUTE = re.compile(rf"({QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|\w+.*)")
QUOTED_OR_COMMENT = re.compile(rf"(?<![^\s,])(?:{QUOTED}|%.*)")


def is_arff(text: Text) -> bool:
    statements = (line for line in map(str.strip, text) if line and not line.startswith("%"))
    return next(statements, "").lower().startswith(("@relation", "@attribute"))


def read_arff(text: Text) -> Sheet:
    lines = iter(text)
    columns: list[Cells] = []
    roles: dict[str, list[str]] = {}
    for number, line in enumerate(lines, 1):
        keyword, _, rest = " ".join(line.split()).partition(" ")
        keyword = keyword.lower()
        if keyword == "@data":
            break
        if keyword == "@attribute":
            if not (declared := ATTRIBUTE.match(rest)):
                raise InputError(f"line {number}: an @attribute needs a name and a type")
            check_size(text.line_count - number, len(columns) + 1)
            categories = None if declared[2] is None else tuple(_items(declared[2]))
            columns.append(Cells(_unquoted(declared[1]), text.line_count, categories))
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            roles[keyword.rstrip("s")] = _items(rest)
    else:
        raise InputError("the @data line is missing")
    if not columns:
        raise InputError("no @attribute comes before @data")
    batches = without_blank_rows(divide(map(_as_csv, lines), ",", len(columns), number + 1))
    sheet = Sheet.of(columns, fitted(batches, [c.name for c in columns], "line"), "line")
    if len(outputs := roles.get("@output", [])) == 1:
        sheet.declared_class = outputs[0]
    if outputs and "@input" in roles:
        used = sheet.select(roles["@input"] + outputs, "@inputs or @outputs")
        unused = [column.name for column in sheet.columns if column not in used]
        sheet.notes += [f"left out column '{name}': not among the @inputs" for name in unused]
        sheet.columns = [column for column in sheet.columns if column in used]
    return sheet


def _as_csv(line: str) -> str:
    """With CSV's quotes, and ? for the gaps that KEEL spells out."""
    if line.lstrip().startswith("{"):
        raise InputError(
            "sparse ARFF is not read; save every value, as Weka's SparseToNonSparse does"
        )

    def requoted(match: re.Match[str]) -> str:
        return "" if match[0][0] == "%" else '"' + _unquoted(match[0]).replace('"', '""') + '"'

    line = line.replace("\t", " ").replace("<null>", "?").replace(", unlabeled\n", ", ?\n")
    return QUOTED_OR_COMMENT.sub(requoted, line)


def _items(text: str) -> list[str]:
    return [_unquoted(item.strip()) for item in re.findall(rf"{QUOTED}|[^,\s][^,]*", text)]


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text
