"""Writes a report into a results folder, but never over a page that is not as we wrote it."""

import hashlib
import re

from sweep.errors import InputError
from sweep.store.folder import Folder

_SEAL = b"\n<!-- lcs-sweep "
# Releases up to 0.1.1 sealed nothing, and are known by how their pages begin and end.
_UNSEALED = re.compile(
    '<!doctype html>\n<html lang="en"><head>(<meta [^>]*>){3}<title>[^<]* · lcs-sweep</title>'
    "<style>.*</script></body></html>".encode(),
    re.DOTALL,
)


def write_page(folder: Folder, name: str, page: bytes) -> None:
    try:
        present = folder.read(name)
    except FileNotFoundError:
        present = b""
    if present and not _is_ours(present):
        raise InputError(
            f"{folder.where(name)} was not written by lcs-sweep, or has been changed since. "
            "Rename or delete it, and try again"
        )
    folder.write(name, _sealed(page))


def _is_ours(page: bytes) -> bool:
    return page == _sealed(page.rpartition(_SEAL)[0]) or _UNSEALED.fullmatch(page) is not None


def _sealed(page: bytes) -> bytes:
    return page + _SEAL + hashlib.sha256(page).hexdigest()[:16].encode() + b" -->\n"
