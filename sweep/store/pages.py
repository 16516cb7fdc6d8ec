"""Writes a report or a study into a results folder, but never over one not as we wrote it."""

import hashlib
import re

from sweep.errors import InputError
from sweep.store.folder import Folder

# The last line is a comment that holds a digest of the rest.
_COMMENTS = {"html": (b"\n<!-- lcs-sweep ", b" -->\n"), "yaml": (b"\n# lcs-sweep ", b"\n")}
# Releases up to 0.1.1 sealed nothing, and are known by how their pages begin and end.
_UNSEALED = re.compile(
    '<!doctype html>\n<html lang="en"><head>(<meta [^>]*>){3}<title>[^<]* · lcs-sweep</title>'
    "<style>.*</script></body></html>".encode(),
    re.DOTALL,
)


def write_page(folder: Folder, name: str, page: bytes) -> None:
    check_page_is_ours(folder, name)
    folder.write(name, _sealed(name, page))


def check_page_is_ours(folder: Folder, name: str) -> None:
    try:
        present = folder.read(name)
    except FileNotFoundError:
        present = b""
    if present and not _is_ours(name, present):
        raise InputError(
            f"{folder.where(name)} was not written by lcs-sweep, or has been changed since. "
            "Rename or delete it, and try again"
        )


def _is_ours(name: str, page: bytes) -> bool:
    body = page.rpartition(_COMMENTS[name.rpartition(".")[2]][0])[0]
    return page == _sealed(name, body) or _UNSEALED.fullmatch(page) is not None


def _sealed(name: str, page: bytes) -> bytes:
    opening, closing = _COMMENTS[name.rpartition(".")[2]]
    return page + opening + hashlib.sha256(page).hexdigest()[:16].encode() + closing
