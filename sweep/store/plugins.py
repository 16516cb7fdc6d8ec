"""The source of the plugins that made a folder's runs. It is kept as text, and never run here."""

from collections.abc import Iterable

from lcscore import PluginSource
from lcscore.plugins.source import MAIN
from sweep.errors import InputError
from sweep.store import layout
from sweep.store.folder import Folder


def write_plugins(folder: Folder, sources: Iterable[PluginSource]) -> None:
    for source in sources:
        for name, text in source.files.items():
            folder.write(f"{layout.PLUGINS}/{source.mark}/{name}", text.encode())


def read_plugin(folder: Folder, mark: str) -> PluginSource:
    place = f"{layout.PLUGINS}/{mark}"
    try:
        paths = folder.tree(place) if mark.isalnum() else []
        names = [path.removeprefix(f"{place}/") for path in paths]
        files = {n: folder.read(f"{place}/{n}").decode() for n in names if n.endswith(".py")}
        source = PluginSource(f"{place}/{MAIN}", files)
        if source.mark == mark:
            return source
    except (FileNotFoundError, SyntaxError, ValueError):
        pass
    raise InputError(
        f"{folder.where(place)} is missing or has been changed. Launching the same sweep with the "
        "same plugin writes it again, and redoes no run"
    )
