"""Code that reads files runs in a copy of its folder, which holds those files as they were hashed.

So a cluster's nodes need no files, an edit during a sweep changes no run, and even a library that
opens files in C finds no others. Copies lie in the cache, named by their content.
"""

import atexit
import os
import secrets
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Literal

from lcscore.compiler.cache import cache_folder
from lcscore.plugins.inputs.data_files import key_elsewhere, leaves_folder
from lcscore.plugins.inputs.packages import may_open_in_c
from lcscore.plugins.source import PluginSource
from lcscore.stamp import digest_of_text

# Set by `sweep.execute.preflight`, which compares runs in the original folder and in a copy.
forced_place: Literal["original", "copy"] | None = None
originals: dict[Path, Path | None] = {}  # the folder that each copy stands for
_copies: dict[str, Path] = {}


def working_folder(sources: Sequence[PluginSource]) -> Path | None:
    """The copy to run these in, if they need one."""
    if not any(map(_needs_copy, sources)):
        return None
    return _copy(sources, next((s.origin.working_folder for s in sources if s.origin), None))


def module_path(source: PluginSource, name: str) -> Path:
    """A module's `__file__`, beside which it may look for its data."""
    path = source.origin.modules[name] if source.origin else None
    if path and not _needs_copy(source):
        return path
    copied = _copy([source], path.parents[name.count("/")] if path else None) / name
    copied.parent.mkdir(parents=True, exist_ok=True)
    return copied


def relocated(source: PluginSource, text: str) -> str:
    """If `text` names data outside the working folder, the path of their copy; else `text`."""
    if _needs_copy(source) and leaves_folder(text):
        path = PurePosixPath(os.path.normpath(text))
        for named in (path, *path.parents):
            key = key_elsewhere(named)
            if any(f"{held}/".startswith(f"{key}/") for held in source.data):
                copied = _copy([source], None) / key / path.relative_to(named)
                return f"{copied}/" if text.endswith("/") else str(copied)
    return text


def _needs_copy(source: PluginSource) -> bool:
    if forced_place:
        return forced_place == "copy"
    return bool(source.data) or may_open_in_c(source.packages)


def _copy(sources: Sequence[PluginSource], original: Path | None) -> Path:
    digests = {key: digest for source in sources for key, digest in source.data_digests.items()}
    name = digest_of_text({**digests, "": str(original)})[:16]
    if name not in _copies or not _copies[name].is_dir():
        data = {key: content for source in sources for key, content in source.data.items()}
        try:
            _copies[name] = _fill(cache_folder().resolve() / "data" / name, data)
        except OSError:
            _copies[name] = _fill(Path(tempfile.mkdtemp(prefix="lcs")).resolve(), data)
            atexit.register(shutil.rmtree, _copies[name], ignore_errors=True)
        originals[_copies[name]] = original
    return _copies[name]


def _fill(folder: Path, data: dict[str, bytes]) -> Path:
    """Several processes may do this at once."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for key, content in data.items():
        with suppress(OSError):
            if (folder / key).read_bytes() == content:
                continue
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        unfinished = folder / f".{secrets.token_hex(4)}"
        unfinished.write_bytes(content)
        unfinished.chmod(0o400)
        unfinished.replace(folder / key)
    return folder
