"""Finds and reads a lab's YAML files, for Hydra to compose."""

import difflib
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import yaml

from lcscore.textfiles import read_text
from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.keys import known_keys
from sweep.study.references import resolve

SUFFIXES = (".yaml", ".yml")
STUDIES = catalog.CONF / "study"
_PACKAGE = re.compile(r"(?:[ \t\r]*(?:[#%].*|---\s*?)?\n)*?[ \t]*#\s*@package +(\S+)")
_NO_SINGLE_NAME = re.compile(r"[,(\[]|\$\{oc\.")  # as a list, glob(...) or ${oc.env:...}

Default = str | dict[str, Any]  # an entry of a defaults list: a config, or a group with its option


class File(NamedTuple):
    content: dict[str, Any]
    defaults: list[Default]
    folder: Path  # where the names in it start
    path: Path | None = None
    package: str | None = None


class _TextLoader(yaml.SafeLoader):
    """Leaves all but null as text. YAML's guesses make 010 eight, and a column named 'no' false."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        "<": yaml.SafeLoader.yaml_implicit_resolvers["<"],
        **{start: [("tag:yaml.org,2002:null", re.compile("(null|~)$"))] for start in "n~"},
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_file(path: Path, may_be_empty: bool = True) -> File:
    text = read_text(str(path)).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    try:
        content = yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        tabs = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{path}{line}: {error.problem}{tabs}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None
    if not isinstance(content := {} if content is None and may_be_empty else content, dict):
        raise InputError(f"{path}: a config is made of lines like 'problem: mux11'")
    defaults, given = list[Default](), content.pop("defaults", [])
    for entry in given if isinstance(given, list) else [given]:
        for key, option in entry.items() if isinstance(entry, dict) else [(entry, ...)]:
            if (group := group_of(key)) in catalog.BASE and _NO_SINGLE_NAME.search(str(option)):
                content = {f"+{group}": option} | content  # an axis, as `problem: [a, b]` is
            else:
                defaults.append(str(key) if option is ... else {str(key): option})
    defaults.sort(key=lambda entry: "override " in str(entry))  # Hydra wants those last
    header = _PACKAGE.match(text)
    return File(content, defaults, path.absolute().parent, path, header and header[1])


def group_of(entry: Default) -> str:
    """The group that an entry names, without keywords such as `override`."""
    key = next(iter(entry)) if isinstance(entry, dict) else entry
    return str(key).rpartition(" ")[2].lstrip("/")


def open_study(arguments: list[str], folders: list[Path]) -> tuple[File, list[Path], list[str]]:
    """The study that a command names, its whole search path, and the rest of the command."""
    path, words = _find_study(arguments, folders)
    study = read_file(path, may_be_empty=False) if path else File({}, [], Path.cwd())
    of_hydra = study.content.get("hydra")
    further = of_hydra.pop("searchpath", None) if isinstance(of_hydra, dict) else None
    for word in [word for word in words if word.lstrip("+").startswith("hydra.searchpath=")]:
        words.remove(word)
        further = re.findall(r"[^\[\],'\" ][^\[\],'\"]*", word.partition("=")[2])
    further = [further] if isinstance(further, str) else further or []
    folders = [*folders, *(search_folder(str(name), study.folder) for name in further)]
    return study, [study.folder, *folders] if path else folders, words


def _find_study(arguments: list[str], folders: Sequence[Path]) -> tuple[Path | None, list[str]]:
    for argument in arguments:
        key, equals, name = argument.lstrip("+").partition("=")
        rest = [other for other in arguments if other is not argument]
        if equals and key == "study":
            return _named(name, folders), rest
        is_override = key in known_keys() or key.startswith("~") or (equals and "/" not in key)
        if argument.lower().endswith(SUFFIXES) and (Path(argument).is_file() or not is_override):
            return Path(argument).expanduser(), rest
    if not arguments or "=" in arguments[0] or arguments[0].startswith("~"):
        return None, arguments
    name, *rest = arguments
    beside = next(filter(Path.is_file, (Path(name + suffix) for suffix in SUFFIXES)), None)
    if beside and name in studies([]):
        raise InputError(
            f"'{name}' is both a file here and a shipped study. Say {beside} for the file, or "
            f"study={name} for the shipped one"
        )
    return beside or _named(name, folders), rest


def studies(folders: Sequence[Path]) -> dict[str, Path]:
    """By name: those in the lab's folders or in their `study/`, and the shipped ones."""
    places = [*(folder / inner for folder in folders for inner in (".", "study")), STUDIES]
    files = (file for place in reversed(places) for file in place.glob("[!.]*"))
    return dict(sorted({file.stem: file for file in files if file.suffix in SUFFIXES}.items()))


def search_folder(typed: str, *starts: Path) -> Path:
    """A folder as `--config-dir` or `hydra.searchpath` names it."""
    name = str(resolve({"it": typed.replace("${hydra:runtime.cwd}", ".")})["it"])
    if name.startswith("pkg://"):
        package, *inner = re.split("[./]", name.removeprefix("pkg://"))
        try:
            name = str(resources.files(package).joinpath(*inner))
        except (ImportError, TypeError) as error:
            raise InputError(f"{typed}: {error}") from None
    for start in (Path.cwd(), *starts):
        if (folder := start / Path(name.removeprefix("file://")).expanduser()).is_dir():
            return folder
    raise InputError(f"{typed}: no such folder of configs")


def _named(name: str, folders: Sequence[Path]) -> Path:
    name = re.sub(r"\.ya?ml$", "", name)
    inner, _, name = name.rpartition("/")
    if name not in (known := studies([folder / inner for folder in folders])):
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]}?" if close else "`lcs-sweep list` shows them."
        raise InputError(f"'{name}' is no .yaml file and no shipped study. {hint}")
    return known[name]
