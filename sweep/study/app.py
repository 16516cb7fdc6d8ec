"""The config of a caller's own Hydra app, as a study."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigKeyError, InterpolationKeyError

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.configs import EXTENDS, Configs
from sweep.study.files import File, search_folder
from sweep.study.references import escape


def from_app(config: DictConfig, folders: list[Path]) -> Configs:
    """Its groups come composed. Each goes by its option's name, with what the app has changed."""
    runtime: Any = HydraConfig.get().runtime if HydraConfig.initialized() else None
    for source in runtime.config_sources if runtime else ():
        if source.provider not in ("hydra", "schema") and source.schema in ("file", "pkg"):
            with suppress(InputError):  # Hydra passes over one that is absent, too
                found = search_folder(f"{source.schema}://{source.path}", Path(runtime.cwd))
                folders = [*folders, found]
    content: Any = OmegaConf.to_container(config)
    with suppress(ConfigKeyError):  # a whole config has no parent
        OmegaConf.select(config, "..")
        _resolve_outside(config, content)
    study = File(content, [], Path(runtime.cwd) if runtime else Path.cwd())
    known = Configs(File({}, [], study.folder), folders)
    for group in (group for group in catalog.BASE if isinstance(content.get(group), dict)):
        choices = runtime.choices.items() if runtime else ()
        names = [name for key, name in choices if name and key.partition("@")[0] == group]
        if chosen := _option_of(content[group], group, names, known):
            name, option = chosen
            study.defaults.append({group: name})
            content[group] = _changed(content[group], option)
    return Configs(study, folders)


def _resolve_outside(config: Any, raw: Any) -> None:
    """In part of a config, resolve what refers to the rest. Other references wait for a cell."""
    for key, value in raw.items() if isinstance(raw, dict) else enumerate(raw):
        if isinstance(value, dict | list):
            _resolve_outside(config[key], value)
        elif isinstance(value, str) and re.search(r"\$\{(?!\.\w)", value):
            with suppress(InterpolationKeyError):
                found = config[key]
                is_node = OmegaConf.is_config(found)
                found = OmegaConf.to_container(found, resolve=True) if is_node else found
                raw[key] = escape(found) if isinstance(found, str) else found


def _option_of(
    node: dict[str, Any], group: str, chosen: list[str], known: Configs
) -> tuple[str, dict[str, Any]] | None:
    """The option that the app chose, a shipped one of its description, or the general one."""
    kind, shipped = catalog.KIND.get(group, "description"), catalog.shipped(group)
    alike = [n for n, c in shipped.items() if c.get("description") == node.get("description")]
    candidates = (n for n in [*chosen, *alike] if n in shipped or known.is_own(group, n))
    for name in candidates:
        option = known.compose(((group, name),)).config[group]
        if option.keys() - {EXTENDS} <= node.keys() and option.get(kind) == node.get(kind):
            return name, option
    general = catalog.general_option(group, node.get(kind, "")) if group in catalog.KIND else None
    return (general, {}) if general else None


def _changed(node: dict[str, Any], option: dict[str, Any]) -> dict[str, Any]:
    changed = {}
    for key, value in node.items():
        before = option.get(key, ...)
        if isinstance(value, dict) and isinstance(before, dict):
            changed[key] = _changed(value, before)
        elif value != before and not (isinstance(before, str) and value == _typed(before)):
            changed[key] = value
    return changed


def _typed(text: str) -> Any:
    return OmegaConf.from_dotlist([f"it={text}"]).it if re.fullmatch(r"[\w.+-]+", text) else text
