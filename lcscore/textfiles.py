"""Reads a user's small text files, such as mazes and rule sets, with errors ready to print."""

import os
from pathlib import Path

from lcscore.errors import InputError

MAX_FILE_BYTES = 64 * 2**20


def existing_file(path: str) -> Path:
    file = Path(os.path.expanduser(str(path)))
    if not file.is_file():
        raise InputError(f"{path}: no such file")
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return file


def read_text(path: str) -> str:
    try:
        return existing_file(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that are not blank, each without any of its white space."""
    lines = ("".join(line.split()) for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]
