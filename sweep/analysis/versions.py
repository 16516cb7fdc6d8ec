"""Which codes an algorithm has run as in a folder, from its launches' manifests."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

UNEDITED = "the release's"


def versions(manifests: Iterable[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    """Each algorithm that ran as several codes, with a sentence that puts them in order."""
    codes: dict[str, dict[str, None]] = {}
    for block in (block for manifest in manifests for block in manifest.get("plan", ())):
        launched = codes.setdefault(block["algorithm"], {})
        code = block["core_version"].partition("+")[2] or UNEDITED
        launched[code] = launched.pop(code, None)  # which moves it to the end
    for algorithm, (*earlier, latest) in codes.items():
        if earlier:
            before = ", ".join(reversed(earlier))
            yield algorithm, f"{algorithm} last ran as code {latest}, and before that as {before}."
