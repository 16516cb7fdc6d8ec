"""Absolute paths cut down to their last part. They name a user, and reports go to referees."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

import pandas as pd

from sweep.analysis.groups import parameters
from sweep.store.records import Manifest
from sweep.wording import map_texts

_ROOT = r"(?:file://|~[\w.-]+)?/"  # a plain `~/` names nobody
_START = r"(?<![\w./~)}\]-])"  # not within a word, a URL or a relative path
# In quotes, a path may hold spaces: File "/a b/c.py", or 'path=/a b/c.csv'.
_QUOTED = [rf"(?<=[{q}=]){_ROOT}(?:(?!,/)[^{q}\n])+/(?=[^{q}/\n]*{q})" for q in "\"'"]
_FOLDERS = re.compile("|".join([*_QUOTED, rf"""{_START}{_ROOT}(?!/)[^\s'",]+/"""]))


def is_absolute(text: str) -> bool:
    return re.match(_ROOT, text) is not None


def folder_name(location: str) -> str:
    """A results folder as it was typed, unless that tells where it lies."""
    return PurePosixPath(location).name if is_absolute(location) or "://" in location else location


class Shortener:
    """Finds paths by their look, and the folders of `known` ones whatever characters they hold."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        paths = {PurePosixPath(path) for path in known if path.startswith("/")}
        folders = {str(folder) for path in paths for folder in [path, *path.parents][:-1]}
        longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
        self._known = re.compile(rf"{_START}(?:{longest_first or '(?!)'})/")

    def text(self, text: str) -> str:
        return _FOLDERS.sub("", self._plainly_named(text))

    def command(self, line: str) -> str:
        """A launch's command, which is a line of shell or a call of `sweep.run`."""
        try:
            words = shlex.split(line) if line.startswith("lcs-sweep ") else None
        except ValueError:
            words = None
        return self.text(line) if words is None else shlex.join(map(self._word, words))

    def manifest(self, manifest: Manifest) -> Manifest:
        return map_texts(self.value, manifest) | {"command": self.command(manifest["command"])}

    def value(self, text: str) -> str:
        """A setting, which may be one path as a whole."""
        return PurePosixPath(text).name if is_absolute(text) else self.text(text)

    def settings(self, runs: pd.DataFrame) -> pd.DataFrame:
        """Runs or failures. Values that differed still do, so that no two cells become one."""
        texts: pd.DataFrame = (
            runs[parameters(runs)].select_dtypes("str").drop(columns="error", errors="ignore")
        )
        names = {name: dict(self._distinct(texts[name].dropna().unique())) for name in texts}
        changed = [name for name in texts if any(a != b for a, b in names[name].items())]
        return runs.assign(**{name: texts[name].map(names[name]) for name in changed})

    def _distinct(self, values: Iterable[str]) -> Iterator[tuple[str, str]]:
        seen: Counter[str] = Counter()
        for value in values:
            short = self.value(value)
            seen[short] += 1
            yield value, short if seen[short] == 1 else f"{short} ({seen[short]})"

    def _word(self, word: str) -> str:
        if is_absolute(word):
            return PurePosixPath(word).name
        # After `=`, a list of paths runs from comma to comma, spaces and all.
        return self.text(re.sub(rf"(?<=[=,]){_ROOT}[^,]*/", "", self._plainly_named(word)))

    def _plainly_named(self, text: str) -> str:
        return self._known.sub("/folder/", text)


def texts_in(value: object) -> Iterator[str]:
    """All the strings in a manifest, or in a list of them."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
