"""A structure is a combination of the values that decide what a run reads, and if it can run."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from lcscore import RealVectors
from lcscore.catalog import checked_shape, learner_inputs, settle
from lcscore.interface.parameters import Inputs
from sweep.plan.ids import digest_of, parameter_term, term
from sweep.plan.inputs import Reading, located, name_of, read_once
from sweep.plan.plan import Account, Kernels
from sweep.study.catalog import Pair
from sweep.wording import setting

Row = dict[str, Any]


class Structure(NamedTuple):
    input_digest: str | None
    file_term: int  # what its file parameters add to an id
    kernels: Kernels
    account: Account | None


def read_structures(
    pair: Pair, some_run: Row, axes: list[list[Row]], fitted: list[str], inputs: dict[str, Inputs]
) -> Iterator[Structure]:
    """One for each combination of the axes. Adds the content of their files to `inputs`."""
    digests: dict[tuple[Any, ...], str | None] = {(): None}  # a long file of rules is hashed once
    for rows in product(*axes):
        named = some_run | {key: value for row in rows for key, value in row.items()}
        reading, settings = read_once(pair.family, named), located(named)
        of_learner = learner_inputs(pair.learner, pair.family, settings, reading.contents)
        contents = {**reading.contents, **of_learner}
        kernels = _checked_kernels(pair, settings, contents)
        if (key := tuple(contents.items())) not in digests:
            digests[key] = digest_of({**reading.outline, **of_learner})
        if digest := digests[key]:
            inputs[digest] = contents
        account = _account(pair, named, reading, digest, fitted)
        yield Structure(digest, _file_term(pair, settings, contents, digest), kernels, account)


def _checked_kernels(pair: Pair, settings: Row, contents: Inputs) -> Kernels:
    """Refuses what cannot run."""
    settled = settle(pair.learner, pair.family, settings, contents)
    shape = checked_shape(pair.learner, pair.family, settled, contents)
    return Kernels(pair.learner, pair.family, isinstance(shape.inputs, RealVectors))


def _file_term(pair: Pair, settings: Row, contents: Inputs, digest: str | None) -> int:
    """A file counts by its content. A parameter that names none counts by its value."""
    unread = (p for p in pair.parameters.values() if p.file and p.name not in contents)
    total = sum(parameter_term(p, settings[p.name]) for p in unread)
    return (total + term("inputs", digest) if digest else total) % 2**64


def _account(
    pair: Pair, settings: Row, reading: Reading, digest: str | None, fitted: list[str]
) -> Account | None:
    if not reading.lines:
        return None
    read = (p.name for p in pair.parameters.values() if p.name in reading.contents)
    files = " and ".join(str(name_of(settings[name])) for name in read)
    defaults = " ".join(setting(name, settings[name]) for name in fitted)
    notes = (f"defaults fitted for {pair.algorithm}: {defaults}",) * bool(fitted)
    return Account(files, digest, (*reading.lines, *notes))
