"""Which code this is. A run's id follows its code, so an edit must never pass for the release.

Run as a script, this declares that the present source gives the released numbers. `make stamp`
does so once the tests have shown that it does.
"""

import ast
import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
STAMP = PACKAGE / "released.json"
MARK_DIGITS = 8


def digest_of_text(files: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()


def digest_of_code(files: Mapping[str, str]) -> str:
    """The same whatever the comments, docstrings and layout of the Python among `files`."""
    return digest_of_text(
        {
            name: " ".join(_words(ast.parse(text, name))) if name.endswith(".py") else text
            for name, text in files.items()
        }
    )


def _words(node: object) -> Iterator[str]:
    """As `ast.dump`, less what differs between versions of Python: the fields that are empty."""
    match node:
        case ast.Expr(ast.Constant(str())) | ast.Pass():
            return
        case ast.Constant(value):
            yield ascii(value)
        case ast.AST():
            yield f"{type(node).__name__}("
            for name, value in ast.iter_fields(node):
                if value is not None and (words := list(_words(value))):
                    yield from (f"{name}=", *words)
            yield ")"
        case list():
            for item in node:
                yield from _words(item)
        case _:
            yield ascii(node)


def _read_sources() -> dict[str, str]:
    files = [*PACKAGE.rglob("[!.]*.py"), *PACKAGE.glob("problems/mazes/[!.]*.txt")]
    return {file.relative_to(PACKAGE).as_posix(): file.read_text("utf-8") for file in files}


SOURCES = _read_sources()  # now, while the files are those that were imported
RELEASED = json.loads(STAMP.read_bytes())


@cache
def code_digest() -> str:
    """Of lcscore. The stamp also has a digest of the released text, which spares parsing it all."""
    is_released = digest_of_text(SOURCES) == RELEASED["text"]
    return str(RELEASED["code"]) if is_released else digest_of_code(SOURCES)


def edit_mark() -> str:
    """Empty for the released code, and else a short name for the edited one."""
    return "" if code_digest() == RELEASED["code"] else code_digest()[:MARK_DIGITS]


if __name__ == "__main__":
    stamp = {"text": digest_of_text(SOURCES), "code": digest_of_code(SOURCES)}
    STAMP.write_text(json.dumps(stamp, indent=1) + "\n", "utf-8")
