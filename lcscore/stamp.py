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


@cache
def _sources() -> dict[str, str]:
    files = [*PACKAGE.rglob("[!.]*.py"), *PACKAGE.glob("problems/mazes/[!.]*.txt")]
    return {file.relative_to(PACKAGE).as_posix(): file.read_text("utf-8") for file in files}


@cache
def text_digest() -> str:
    return digest_of_text(_sources())


def current_stamp() -> dict[str, str]:
    return {"text": text_digest(), "code": digest_of_code(_sources())}


@cache
def edit_mark() -> str:
    """Empty for the released code, and else a short name for the edited one."""
    released = json.loads(STAMP.read_bytes())
    if text_digest() == released["text"]:  # which spares parsing it all
        return ""
    code = digest_of_code(_sources())
    return "" if code == released["code"] else code[:MARK_DIGITS]


text_digest()  # now, while the files are those that were imported

if __name__ == "__main__":
    STAMP.write_text(json.dumps(current_stamp(), indent=1) + "\n", "utf-8")
