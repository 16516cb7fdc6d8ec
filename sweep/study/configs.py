"""A study's search path, as a source of configs from which Hydra composes.

Hydra decides which files merge, and in what order, but never sees the values in a lab's files. It
gets a placeholder for each, and the values are put back afterwards. So a value stays as it was
typed, a `${key}` can wait for each cell, and we know the file that each value came from.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import hydra
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.default_element import ResultDefault
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from hydra.version import VersionBase
from omegaconf import MISSING, OmegaConf

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.files import STUDIES, SUFFIXES, Default, File, group_of, read_file

STUDY = "_study_"  # the name under which Hydra asks for the study itself
PLACEHOLDER = "_value_"  # followed by a number
ORDER = "_order_"  # each file adds one placeholder under this key, which shows the order of merging
EXTENDS = "_extends_"  # in a group's mapping: the shipped option, or plugin, that a lab's extends
# Hydra's own groups take half the time of a composition, and nothing here reads them.
_UNUSED = "output launcher sweeper help hydra_help hydra_logging job_logging env"

Choices = tuple[tuple[str, str], ...]  # groups with their options, and a lab's keys with values


class Composition(NamedTuple):
    """What Hydra composed, with the values put back."""

    config: dict[str, Any]  # a file's `hydra` and `problem: NAME` are under "+hydra", "+problem"
    files: dict[str, File]  # for each dotted key that the lab gave, the file that did
    order: list[File]  # the files of the global package, as they were merged
    runtime: dict[str, Any]  # Hydra's `hydra.runtime`
    is_conditional: bool  # a defaults list has a `${group}`


class Configs:
    """A study's file, and the folders that hold a lab's own configs."""

    def __init__(self, study: File, folders: list[Path]) -> None:
        self.study = study
        self.folders = [folder for folder in folders if folder.resolve() != catalog.CONF]
        self._values: dict[str, tuple[Any, File]] = {}  # by placeholder
        self._composed: dict[Choices, Composition] = {}
        # For the composition in hand: the groups that we add to the study's defaults list, and
        # the entries that have turned up in the lab's lists.
        self._added: list[str] = []
        self._entries: list[Default] = []

    def find(self, name: str) -> Path | None:
        """The file of a lab's config, or of a shipped study."""
        places = [*(at / name for at in self.folders), STUDIES / name.removeprefix("study/")]
        files = (Path(f"{place}{end}") for place in places for end in ("", *SUFFIXES))
        return next((file for file in files if file.suffix in SUFFIXES and file.is_file()), None)

    def is_own(self, group: str, option: str | None) -> bool:
        return self.find(f"{group}/{option}") is not None

    def options(self, group: str) -> list[str]:
        """The lab's own options in this group."""
        files = (file for at in self.folders for file in (at / group).glob("[!.]*"))
        return sorted({file.stem for file in files if file.suffix in SUFFIXES})

    # What we ask of Hydra.

    def compose(self, chosen: Choices = ()) -> Composition:
        if chosen not in self._composed:
            tree: Any = OmegaConf.to_container(self._ask("load_configuration", chosen))
            runtime, files = tree.pop("hydra")["runtime"], dict[str, File]()
            config = self._restored(tree, "", files)
            order = [self._values[placeholder][1] for placeholder in tree[ORDER]]
            is_conditional = "${" in str(self._entries)
            self._composed[chosen] = Composition(config, files, order, runtime, is_conditional)
        return self._composed[chosen]

    def defaults_list(self, chosen: Choices) -> list[ResultDefault]:
        found = self._ask("compute_defaults_list", chosen).defaults
        return [default for default in found if not default.config_path.startswith("hydra/")]

    def _ask(self, method: str, chosen: Choices, listed: frozenset[str] = frozenset()) -> Any:
        """Call Hydra's config loader, with our three groups at the head of the defaults list.

        Hydra refuses a group that comes twice. So if the lab's files turn out to list one of
        the three, we ask again without it.
        """
        overrides = [f"hydra/{group}=[]" for group in _UNUSED.split()]
        overrides += [self._override(chosen[:place], *each) for place, each in enumerate(chosen)]
        self._added, self._entries = [group for group in catalog.BASE if group not in listed], []
        try:
            with _own_hydra(self):
                loader = GlobalHydra.instance().config_loader()
                return getattr(loader, method)(STUDY, overrides, RunMode.MULTIRUN)
        except RecursionError:
            raise InputError("a config is in its own defaults list: give it another name") from None
        except (HydraException, ValueError) as error:
            groups = {group_of(entry) for entry in self._entries if "override " not in str(entry)}
            if twice := groups.intersection(self._added):
                return self._ask(method, chosen, listed | twice)
            places = ", ".join([*map(str, self.folders), "the shipped configs"])
            cause, has_path, _ = str(error).partition("Config search path:")
            cause = cause.strip().replace(STUDY, str(self.study.path or "the study"))
            raise InputError(f"{cause}\nSearched: {places}" if has_path else cause) from None

    def _override(self, earlier: Choices, key: str, value: str) -> str:
        """A choice in Hydra's syntax, which replaces an option, adds a group or sets a key."""
        option = "[]" if value == "null" else value if value.startswith("[") else repr(value)
        if key in catalog.BASE or key in self.compose(earlier).runtime["choices"]:
            return f"{key}={option}"
        if self.options(key.partition("@")[0]):
            return f"+{key}={option}"
        return f"++{key}={self._hidden(value, self.study)}"

    # What Hydra asks of us.

    def has(self, name: str) -> bool:
        group, _, option = name.rpartition("/")
        # Any algorithm or problem may be a plugin's, which is known only after composing.
        is_ours = group in catalog.KIND or (
            group == "executor" and option in catalog.shipped(group)
        )
        return name in (STUDY, "config") or is_ours or self.find(name) is not None

    def load(self, name: str) -> tuple[dict[str, Any], str | None]:
        """The config of that name, and the package in its header."""
        path, (group, _, option) = self.find(name), name.rpartition("/")
        is_study = path and self.study.path and path.samefile(self.study.path)
        if name == "config" and (is_study or not path):  # the shipped one lists the added groups
            return {}, None
        if name != STUDY and not path:
            return catalog.shipped(group).get(option, {}) | {EXTENDS: option}, None
        file = read_file(path) if path else self.study
        config = self._defaults_of(file, [] if path else self._added)
        for key, value in file.content.items():
            # A plus keeps these from merging with Hydra's own settings, or with a group's mapping.
            would_clash = key == "hydra" or (key in catalog.BASE and not isinstance(value, dict))
            config[f"+{key}" if would_clash else str(key)] = self._hidden(value, file)
        return config | {ORDER: {self._hidden(None, file): None}}, file.package

    def _defaults_of(self, file: File, added: list[str]) -> dict[str, Any]:
        """A file's defaults list. Entries for Hydra's own groups become keys, which we check."""
        defaults: list[Default] = [{group: catalog.BASE[group]} for group in added]
        config: dict[str, Any] = {"defaults": defaults}
        for entry in file.defaults:
            if (group := group_of(entry)) == "hydra" and isinstance(entry, dict):
                name = f"hydra/{next(iter(entry.values()))}"
                own = read_file(self.find(name) or Path(name))
                config["++hydra"] = self._hidden(own.content, own)
                config |= {f"hydra/{group_of(e)}": "" for e in own.defaults if e != "_self_"}
            elif group.startswith("hydra/"):
                config[group] = ""
            else:
                defaults.append(entry)
                self._entries.append(entry)
            if group in catalog.BASE:
                config[f"+{group}"] = None  # this choice beats an earlier file's `problem: NAME`
        if defaults and "_self_" not in defaults:
            defaults.append("_self_")
        return config

    def _hidden(self, node: Any, file: File) -> Any:
        """The node with a placeholder for each value. Hydra must see `???` to merge it rightly."""
        if isinstance(node, dict):
            return {str(key): self._hidden(value, file) for key, value in node.items()}
        placeholder = f"{PLACEHOLDER}{len(self._values)}"
        self._values[placeholder] = node, file
        return node if node == MISSING else placeholder

    def _restored(self, node: Any, key: str, files: dict[str, File]) -> Any:
        """The node with its values put back. Notes in `files` where each came from."""
        if isinstance(node, dict):
            kept = (k for k, v in node.items() if v is not None or not k.startswith("+"))
            return {k: self._restored(node[k], f"{key}.{k}", files) for k in kept if k != ORDER}
        if node == MISSING:
            files[key[1:]] = self.study
        elif isinstance(node, str) and node.startswith(PLACEHOLDER):
            node, files[key[1:]] = self._values[node]
        return node


class _Source(ConfigSource, SearchPathPlugin):
    """Hydra makes its own instances of a plugin, so the class holds the study in hand."""

    configs: ClassVar[Any] = None

    def __init__(self, provider: str = "lcs-sweep", path: str = "lcs://") -> None:
        super().__init__(provider, path)

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        if self.configs:
            search_path.prepend(self.provider, self.full_path())

    @staticmethod
    def scheme() -> str:
        return "lcs"

    def available(self) -> bool:
        return True

    def is_config(self, config_path: str) -> bool:
        return not config_path.startswith("hydra/") and self.configs.has(config_path)

    def is_group(self, config_path: str) -> bool:
        return bool(self.list(config_path, None))

    def load_config(self, config_path: str) -> ConfigResult:
        config, package = self.configs.load(config_path)
        header = {"package": package}
        return ConfigResult(self.provider, self.path, OmegaConf.create(config), header)

    def list(self, config_path: str, results_filter: object) -> list[str]:
        return [*self.configs.options(config_path), *catalog.shipped(config_path)]


@contextmanager
def _own_hydra(configs: Configs) -> Iterator[None]:
    """Hydra keeps its state in singletons, which a calling app gets back as they were."""
    theirs, version, job = GlobalHydra.instance(), VersionBase.instance(), JobRuntime()
    saved = theirs.hydra, version.version_base, deepcopy(job.conf)
    Plugins.instance().register(_Source)
    theirs.hydra, _Source.configs = None, configs
    try:
        hydra.initialize(config_path=None, job_name="lcs-sweep", version_base="1.3")
        yield
    finally:
        theirs.hydra, version.version_base, job.conf = saved
        _Source.configs = None
