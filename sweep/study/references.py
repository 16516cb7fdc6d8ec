"""`${key}`, which resolves last: after the command line, and for each cell on its own.

OmegaConf resolves every other `${...}` as a study is read. To get a key past it, the reference is
first rewritten as the key between two marks.
"""

import re
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from sweep.errors import InputError
from sweep.study import catalog
from sweep.study.keys import SEEDS, canonical_key, known_keys
from sweep.study.paths import NamedFile, locate, name_of
from sweep.study.values import Interval, Spaced, Values, listed, parse_text
from sweep.wording import map_texts, value_text

MARK = "\0"  # no command line and no file name can hold it
# A variable of the environment is marked too, so that a file's stored name need not hold its value.
ENVIRONMENT = "oc.env:"
_INTERPOLATION = re.compile(r"(\\*)\$\{((?:[^{}]|\{[^{}]*\})*)\}")


@dataclass(frozen=True)
class Reference:
    """A value that refers to keys."""

    parts: tuple[str, ...]  # text and references take turns, and text is first and last
    folder: Path  # where a relative file name starts

    @property
    def keys(self) -> list[str]:
        return [name for name in self.parts[1::2] if not name.startswith(ENVIRONMENT)]

    @property
    def copies(self) -> str | None:
        """The key, if the value is one reference and nothing else."""
        return self.keys[0] if self.keys and self.parts == ("", self.keys[0], "") else None

    def __str__(self) -> str:
        """As it would be typed."""
        texts, names = self.parts[:-1:2], self.parts[1::2]
        doubled = (re.sub(r"(\\+)\Z", r"\1\1", escape(text)) for text in texts)
        pieces = (f"{text}${{{name}}}" for text, name in zip(doubled, names, strict=True))
        return "".join(pieces) + escape(self.parts[-1])

    def given(self, values: Mapping[str, Any]) -> "Reference":
        """With those references replaced that `values` has."""
        parts = [self.parts[0]]
        for name, text in zip(self.parts[1::2], self.parts[2::2], strict=True):
            if name in values:
                parts[-1] += value_text(name_of(rounded(name, values[name]))) + text
            else:
                parts += name, text
        return replace(self, parts=tuple(parts))

    def with_environment(self) -> "Reference":
        names = [name for name in self.parts[1::2] if name.startswith(ENVIRONMENT)]
        return self.given({name: resolve({"it": f"${{{name}}}"})["it"] for name in names})

    def values(self, key: str, known: Mapping[str, Any]) -> Values:
        """What it gives `key`, once every key that it refers to is known."""
        declared = known_keys()[key]
        if source := self.copies:
            value = rounded(source, known[source])
            is_file = declared.file and isinstance(value, NamedFile)
            if value is None or is_file or not (declared.type is str or isinstance(value, str)):
                return [value]
        typed = self.given(known)
        (text,) = typed.with_environment().parts
        if declared.file:
            return [locate(text, self.folder, str(typed) if len(typed.parts) > 1 else None)]
        if declared.type is str and not declared.choices:
            return [text]
        return parse_text(declared, text)


def interpolate(config: dict[str, Any], unless_used: Container[str] = ()) -> dict[str, Any]:
    """Mark the references to keys, and resolve the rest. Some keys serve only to be referred to."""
    marked, keys = map_texts(_marked, config), [key for key in config if key not in unless_used]
    return resolve(marked, keys) if "${" in repr(config) else {key: config[key] for key in keys}


def escape(text: str) -> str:
    """So that it loads as this very text."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def references_in(values: Values) -> list[Reference]:
    return [v for v in values if isinstance(v, Reference)] if type(values) is list else []


def copied(values: Values) -> str | None:
    """The key that these values are a plain copy of, if any."""
    references = references_in(values)
    return references[0].copies if references and values == references[:1] else None


def substituted(key: str, values: Mapping[str, Values]) -> Values:
    """The values of `key`, with each reference to a key that has a single value replaced.

    A parameter may still refer to another, or to the algorithm or problem. The plan resolves that.
    """
    parameters = {parameter.name for parameter in catalog.declarations()}
    per_cell = {*parameters, *catalog.KIND}
    base: dict[str, Values] = {name: [value] for name, value in catalog.BASE.items()}
    base["seeds"] = [SEEDS.default]
    if "seed" in values:
        base["seeds"] = [len(listed("seed", _substitute("seed", {**base, **values})))]
    found = _substitute(key, {**base, **values})
    for reference in references_in(found):
        for source in reference.keys:
            if key not in parameters or source not in per_cell:
                raise InputError(
                    f"{key}={reference}: for this, {source} must be given a single value"
                )
    # A plain copy stays one, so that the printed study still follows an override.
    return values[key] if key in parameters and copied(values[key]) in per_cell else found


def _substitute(key: str, values: Mapping[str, Values], trail: tuple[str, ...] = ()) -> Values:
    if key in trail:
        raise InputError(f"{' refers to '.join((*trail, key))}: give one of them a value")
    given = values[key]
    if isinstance(given, Interval) or not (references := references_in(given)):
        return given
    known = {}
    for source in {source for each in references for source in each.keys} & values.keys():
        found = _substitute(source, values, (*trail, key))
        if not isinstance(found, Interval) and len(found) == 1 and not references_in(found):
            known[source] = found[0]
    result: list[Any] = []
    for value in given:
        if not isinstance(value, Reference):
            result.append(value)
        elif not known.keys() >= set(value.keys):
            result.append(value.given(known))
        elif len(given) == 1:
            return value.values(key, known)
        else:
            result.append(one_value(key, value, known))
    return result


def one_value(key: str, reference: Reference, known: Mapping[str, Any]) -> Any:
    values = reference.values(key, known)
    if isinstance(values, Interval) or len(values) != 1:
        raise InputError(f"{key}={reference}: in a list, it must give a single value")
    return values[0]


def _marked(text: str) -> str:
    if MARK in text:
        raise InputError(f"{text!r} holds a null character")
    return _INTERPOLATION.sub(_mark, text)


def _mark(found: re.Match[str]) -> str:
    backslashes, name = found[1], found[2].strip()
    if len(backslashes) % 2:  # escaped, though what it encloses may not be
        return f"{backslashes}${{{_marked(found[2] + '}')}"
    if name.startswith(ENVIRONMENT) and "$" not in name:
        return f"{backslashes[::2]}{MARK}{name}{MARK}"
    with suppress(InputError):
        key = canonical_key(re.sub(r"^\.*(grid\.|hydra:runtime\.choices\.)?", "", name))
        if key != "zip":
            return f"{backslashes[::2]}{MARK}{key}{MARK}"
    return found[0].replace("${hydra:", "${hydra.")  # its resolver serves only Hydra's own jobs


def resolve(config: dict[str, Any], keys: Sequence[str] = ("it",)) -> dict[str, Any]:
    try:
        whole = OmegaConf.create(config)
        found = {key: MISSING if config[key] == MISSING else whole[key] for key in keys}
        return {
            key: OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node
            for key, node in found.items()
        }
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{cause}. Write ${{key}} for a key's value, and \\${{ for text") from None


def rounded(key: str, value: Any) -> Any:
    """A point of a span, as a whole number if the key takes only those."""
    return round(value) if isinstance(value, Spaced) and known_keys()[key].type is int else value
