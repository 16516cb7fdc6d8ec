"""Builds one block: canonical values, the content of input files, and run ids."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

import lcscore
from lcscore import Parameter
from sweep.errors import InputError
from sweep.plan.axes import Axis
from sweep.plan.ids import Ids, digest_of, seed_terms, term
from sweep.plan.plan import Block
from sweep.study.catalog import Pair
from sweep.study.keys import SEED
from sweep.study.values import Spaced

Row = dict[str, Any]


def build_block(
    pair: Pair, axes: list[Axis], seeds: Sequence[Any], inputs: dict[str, dict[str, str]]
) -> tuple[Block, Ids]:
    """A block and its ids, by position. Adds the content of its files to `inputs`."""
    declared = pair.parameters
    parsed = [_parse_axis(axis, declared) for axis in axes]
    _check_name_stays_true(pair, parsed)
    fixed = pair.defaults | {k: v for rows in parsed if len(rows) == 1 for k, v in rows[0].items()}
    swept = [rows for rows in parsed if len(rows) > 1]
    leading = [rows for rows in swept if any(declared[key].structural for key in rows[0])]
    trailing = [rows for rows in swept if not any(declared[key].structural for key in rows[0])]
    fixed = {k: v for k, v in fixed.items() if not any(k in rows[0] for rows in swept)}
    labels = {
        "algorithm": pair.algorithm,
        "problem": pair.problem,
        "learner": pair.learner,
        "family": pair.family,
        "core_version": lcscore.core_version(pair.learner, pair.family),
    }
    some_run = fixed | {k: v for rows in swept for k, v in rows[0].items()}
    digests, file_terms = _read_inputs(pair, some_run, leading, inputs)

    ids = np.array([sum(term(*label) for label in labels.items()) % 2**64], np.uint64)
    for rows in ([fixed], *leading):
        ids = np.add.outer(ids, _terms(rows, declared)).ravel()
    ids += file_terms
    seeds = _parse_seeds(seeds)
    for terms in (*(_terms(rows, declared) for rows in trailing), seed_terms(seeds)):
        ids = np.add.outer(ids, terms).ravel()
    axes_in_order = [*leading, *trailing]
    return Block(**labels, fixed=fixed, axes=axes_in_order, seeds=seeds, input_digests=digests), ids


def _check_name_stays_true(pair: Pair, parsed: list[list[Row]]) -> None:
    for name in pair.fixed:
        for row in (row for rows in parsed if name in rows[0] for row in rows):
            if row[name] != pair.defaults[name]:
                raise InputError(
                    f"{name}={row[name]}: problem={pair.problem} has {name}={pair.defaults[name]},"
                    f" and its results go by that name. Use problem={pair.family} for another"
                )


def _read_inputs(
    pair: Pair, some_run: Row, leading: list[list[Row]], inputs: dict[str, dict[str, str]]
) -> tuple[list[str | None], Ids]:
    """Check each structure. For each, the digest of its files and what they add to an id."""
    files = [parameter for parameter in pair.parameters.values() if parameter.file]
    seen: dict[tuple[Any, ...], tuple[str | None, int]] = {}
    found = []
    for rows in product(*leading):
        settings = some_run | {key: value for row in rows for key, value in row.items()}
        contents = dict(lcscore.read_inputs(pair.learner, pair.family, settings))
        lcscore.check(pair.learner, pair.family, settings, contents)
        words = {p.name: settings[p.name] for p in files if p.name not in contents}
        key = (*contents.items(), *words.items())
        if key not in seen:
            digest = digest_of(contents) if contents else None
            total = sum(_term(pair.parameters[name], word) for name, word in words.items())
            if digest:
                inputs[digest] = contents
                total += term("inputs", digest)
            seen[key] = digest, total % 2**64
        found.append(seen[key])
    return [digest for digest, _ in found], np.array([total for _, total in found], np.uint64)


def _terms(rows: list[Row], declared: Mapping[str, Parameter]) -> Ids:
    keys = [declared[key] for key in rows[0] if not declared[key].file]
    return np.array([sum(_term(p, row[p.name]) for p in keys) % 2**64 for row in rows], np.uint64)


def _term(parameter: Parameter, value: Any) -> int:
    return 0 if parameter.is_neutral(value) else term(parameter.name, value)


def _parse_axis(axis: Axis, declared: Mapping[str, Parameter]) -> list[Row]:
    columns = [[_parse(declared[key], value) for value in values] for key, values in axis.items()]
    distinct = dict.fromkeys(zip(*columns, strict=True))
    return [dict(zip(axis, row, strict=True)) for row in distinct]


def _parse(parameter: Parameter, value: Any) -> Any:
    rounds = parameter.type is int and isinstance(value, Spaced)
    return parameter.parse(round(value) if rounds else value)


def _parse_seeds(seeds: Sequence[Any]) -> Sequence[int]:
    if isinstance(seeds, range):
        SEED.parse(seeds[0]), SEED.parse(seeds[-1])
        return seeds
    return list(dict.fromkeys(_parse(SEED, seed) for seed in seeds))
