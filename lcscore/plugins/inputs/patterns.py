"""Reads a computed file name, such as f"level{n}.txt", as the pattern that it fits: level*.txt."""

import ast
import re

LISTING = {"listdir", "scandir", "iterdir", "walk"}
GLOBBING = {"glob", "iglob", "rglob"}
ANY_FILE = "*"


def pattern_of(node: ast.AST) -> str | None:
    """None unless the expression computes a part of a name, or lists files."""
    match node:
        case ast.Call(ast.Attribute(attr=called) | ast.Name(called)) if called in LISTING:
            return ANY_FILE
        case ast.Call(ast.Attribute(attr=called) | ast.Name(called), [given, *_]) if (
            called in GLOBBING
        ):
            return ("**/" if called == "rglob" else "") + _relative(_text(given))
        case ast.JoinedStr() | ast.BinOp() | ast.Call(ast.Attribute(attr="format")):
            pattern = _relative(_text(node))
            name = pattern.rpartition("/")[2]
            return pattern if "*" in pattern and name.strip("*") else None
    return None


def _text(node: ast.AST) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(_text, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _text(left) + _text(right)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()):
            return re.sub(r"%(\(\w+\))?[-\d.]*\w", "*", text)
        case ast.Call(ast.Attribute(ast.Constant(str(text)), "format")):
            return re.sub(r"\{.*?\}", "*", text)
    return "*"


def _relative(text: str) -> str:
    """A computed start, as in f"{HERE}/map.txt", is taken to be one of the code's folders."""
    return re.sub(r"\*+", "*", text).removeprefix("*/").lstrip("/") or ANY_FILE
