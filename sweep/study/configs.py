"""A study's search path, as a source of configs from which Hydra composes.

Hydra gets each value of a lab's file as a token. So the value stays as it was typed, its `${key}`
waits for a cell, and a file's name stays relative to the config that holds it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import hydra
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
from sweep.study.files import STUDIES, SUFFIXES, File, group_of, read_file

STUDY, TOKEN, ORDER = "_study_", "_value_", "_order_"
EXTENDS = "_extends_"  # in a group's mapping: the last option there that is not the lab's

Choices = tuple[tuple[str, str], ...]  # groups with their options, and a lab's keys with values


class Tree(NamedTuple):
    config: dict[str, Any]  # a file's `hydra` and `problem: NAME` are under "+hydra", "+problem"
    files: dict[str, File]  # for each dotted key that the lab gave, the file that did
    order: list[File]  # those of the global package, as they were merged
    runtime: dict[str, Any]  # Hydra's
    is_conditional: bool  # a defaults list has a `${group}`


class Configs:
    def __init__(self, study: File, folders: list[Path]) -> None:
        self.study = study
        self.folders = [folder for folder in folders if folder.resolve() != catalog.CONF]
        self._values: dict[str, tuple[Any, File]] = {}  # by token
        self._composed: dict[Choices, Tree] = {}

    def find(self, name: str) -> Path | None:
        places = [
            *(folder / name for folder in self.folders),
            STUDIES / name.removeprefix("study/"),
        ]
        files = (Path(f"{place}{end}") for place in places for end in ("", *SUFFIXES))
        return next((file for file in files if file.suffix in SUFFIXES and file.is_file()), None)

    def is_labs(self, group: str, option: Any) -> bool:
        return self.find(f"{group}/{option}") is not None

    def options(self, group: str) -> list[str]:
        """Those that the lab has."""
        files = (file for at in self.folders for file in (at / group).glob("[!.]*"))
        return sorted({file.stem for file in files if file.suffix in SUFFIXES})

    def compose(self, chosen: Choices = ()) -> Tree:
        if chosen not in self._composed:
            tree: Any = OmegaConf.to_container(self._ask("load_configuration", chosen))
            runtime, files = tree.pop("hydra")["runtime"], dict[str, File]()
            config = self._restored(tree, "", files)
            order = [self._values[token][1] for token in tree[ORDER]]
            self._composed[chosen] = Tree(config, files, order, runtime, "${" in str(self._entries))
        return self._composed[chosen]

    def defaults_list(self, chosen: Choices) -> list[Any]:
        found = self._ask("compute_defaults_list", chosen).defaults
        return [default for default in found if not default.config_path.startswith("hydra/")]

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
        if name == "config" and (is_study or not path):  # ours, for which `_base` stands
            return {}, None
        if name != STUDY and not path:
            return catalog.shipped(group).get(option, {}) | {EXTENDS: option}, None
        file = read_file(path) if path else self.study
        config = self._defaults_of(file, [] if path else self._base)
        for key, value in file.content.items():
            is_aside = key == "hydra" or (key in catalog.BASE and not isinstance(value, dict))
            config[f"+{key}" if is_aside else str(key)] = self._tokens(value, file)
        return config | {ORDER: {self._tokens(None, file): None}}, file.package

    def _defaults_of(self, file: File, leading: list[str]) -> dict[str, Any]:
        """Its defaults list. What that says of Hydra's own groups becomes keys, to be judged."""
        defaults: list[Any] = [{group: catalog.BASE[group]} for group in leading]
        config: dict[str, Any] = {"defaults": defaults}
        for entry in file.defaults:
            if (group := group_of(entry)) == "hydra" and isinstance(entry, dict):
                name = f"hydra/{next(iter(entry.values()))}"
                own = read_file(self.find(name) or Path(name))
                config["++hydra"] = self._tokens(own.content, own)
                config |= {
                    f"hydra/{group_of(each)}": "" for each in own.defaults if each != "_self_"
                }
            elif group.startswith("hydra/"):
                config[group] = ""
            else:
                defaults.append(entry)
                self._entries.append(entry)
            if group in catalog.BASE:
                config[f"+{group}"] = None  # in place of an earlier file's `problem: NAME`
                self._listed |= set() if "override " in str(entry) else {group}
        if defaults and "_self_" not in defaults:
            defaults.append("_self_")
        return config

    def _ask(self, method: str, chosen: Choices, listed: frozenset[str] = frozenset()) -> Any:
        """Our three groups lead the defaults list, unless the lab's files turn out to list them."""
        overrides = [self._override(chosen[:place], *each) for place, each in enumerate(chosen)]
        self._base = [group for group in catalog.BASE if group not in listed]
        self._listed, self._entries = set[str](), list[Any]()
        try:
            with _own_hydra(self):
                loader = GlobalHydra.instance().config_loader()
                return getattr(loader, method)(STUDY, overrides, RunMode.MULTIRUN)
        except RecursionError:
            raise InputError("a config is in its own defaults list: give it another name") from None
        except (HydraException, ValueError) as error:
            if self._listed - listed:
                return self._ask(method, chosen, listed | self._listed)
            places = ", ".join([*map(str, self.folders), "the shipped configs"])
            cause, has_path, _ = str(error).partition("Config search path:")
            cause = cause.strip().replace(STUDY, str(self.study.path or "the study"))
            raise InputError(f"{cause}\nSearched: {places}" if has_path else cause) from None

    def _override(self, earlier: Choices, key: str, value: str) -> str:
        option = "[]" if value == "null" else value if value.startswith("[") else repr(value)
        if key in catalog.BASE or key in self.compose(earlier).runtime["choices"]:
            return f"{key}={option}"
        if self.options(key.partition("@")[0]):
            return f"+{key}={option}"
        return f"++{key}={self._tokens(value, self.study)}"

    def _tokens(self, node: Any, file: File) -> Any:
        if isinstance(node, dict):
            return {str(key): self._tokens(value, file) for key, value in node.items()}
        token = f"{TOKEN}{len(self._values)}"
        self._values[token] = node, file
        return node if node == MISSING else token

    def _restored(self, node: Any, key: str, files: dict[str, File]) -> Any:
        if isinstance(node, dict):
            given = {k: v for k, v in node.items() if v is not None or not k.startswith("+")}
            return {
                k: self._restored(v, f"{key}.{k}", files) for k, v in given.items() if k != ORDER
            }
        if node == MISSING:
            files[key[1:]] = self.study
        elif isinstance(node, str) and node.startswith(TOKEN):
            node, files[key[1:]] = self._values[node]
        return node


class _Source(ConfigSource, SearchPathPlugin):
    """Hydra makes its own instances of a plugin, so the class holds the study in hand."""

    configs: ClassVar[Any] = None

    def __init__(self, provider: str = "lcs-sweep", path: str = "lcs://") -> None:
        super().__init__(provider, path)

    def manipulate_search_path(self, search_path: Any) -> None:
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
        return ConfigResult(
            self.provider, self.path, OmegaConf.create(config), {"package": package}
        )

    def list(self, config_path: str, results_filter: Any) -> list[str]:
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
