"""Does a stored run again, and compares every number."""

import re
from collections.abc import Callable

import pyarrow as pa

import lcscore
from lcscore.catalog import plugin_marks, sources_of
from lcscore.interface import Inputs
from lcscore.plugins.inputs.isolation import Isolation
from lcscore.problems.gym.problem import SOURCE
from sweep.errors import InputError
from sweep.execute.rows import Rows
from sweep.execute.worker import load_kernels, run_spec
from sweep.plan.plan import RunSpec
from sweep.store import StoreReader, layout, legacy
from sweep.store.schema import COSTS, IDENTITY, RunRow
from sweep.store.tables import TableFiles, whole_inputs
from sweep.study import catalog

_TIMES = {"cpu_seconds", *COSTS}
# Gymnasium's own small environments, whose options are plain data.
_PLAIN_ENVIRONMENT = re.compile(
    r"(FrozenLake(8x8)?|CliffWalking(Slippery)?|Taxi|Blackjack)(-v\d+)?"
)


def differences(
    store: StoreReader,
    run_id: str,
    say: Callable[[str], None],
    allow_code: bool,
    files: TableFiles,
) -> list[str]:
    """How a fresh run differs from the stored one. The list is empty if it is reproduced."""
    stored = {table: store.table(table, run_ids=[run_id]) for table in layout.PART_TABLES}
    row = stored["runs"].to_pylist()[0]
    digest = row["input_digest"]
    inputs = store.outline(digest) if digest else {}
    if not allow_code and (code := code_named_by(row, inputs)):
        raise InputError(
            f"run {run_id} names {code}, which can run any code on this machine. If you trust "
            "whoever made the folder, add --allow-code"
        )
    with lcscore.using_plugins([store.plugin(mark) for mark in plugin_marks(row["core_version"])]):
        spec = _spec_of(row)
        if digest:
            family = lcscore.FAMILIES[spec.family]
            inputs = whole_inputs(store, digest, family, spec.settings, files)
        if SOURCE in inputs:
            inputs[SOURCE] = store.plugin(inputs[SOURCE])
        spec = spec._replace(inputs=inputs)
        with Isolation(sources_of(spec.learner, spec.family, inputs)).entered():
            kernels = spec.kernels  # a plugin's `shape` may read its files
        load_kernels([kernels], say)
        rows = Rows()
        rows.add(spec, run_spec(spec))
        fresh = rows.tables()
    return [
        f"{table}: {difference}"
        for table, old in stored.items()
        for difference in _compare(old, fresh.get(table, old[:0]))
    ]


def code_named_by(row: RunRow, inputs: Inputs) -> str | None:
    """The stored text, if any, that doing this run would import or hand to unknown code."""
    if marks := plugin_marks(row["core_version"]):
        return f"the code under {layout.PLUGINS}/{marks[0]}"
    if SOURCE in inputs:
        return f"the environment under {layout.PLUGINS}/{inputs[SOURCE]}"
    env, options = row["env"] or "", row["env_options"]
    if ":" in env:
        return f"the module of env={env}"
    if options and not _PLAIN_ENVIRONMENT.fullmatch(env):
        return f"env_options={options!r} for env={env}"
    return None


def _spec_of(row: RunRow) -> RunSpec:
    pair = catalog.pair(*(catalog.base_of(row, group) for group in catalog.KIND))
    version = lcscore.core_version(pair.learner, pair.family)
    if row["core_version"] != version:
        raise InputError(
            f"run {row['run_id']} was made by core version {row['core_version']}, and this is "
            f"{version}, which may give other numbers. The folder's manifests name the release"
        )
    settings = {name: legacy.stored_value(p, row[name]) for name, p in pair.parameters.items()}
    identity = {n: row[n] for n in (*IDENTITY, *catalog.ROLES) if row.get(n) is not None}
    return RunSpec(pair.learner, pair.family, settings, {}, identity)


def _compare(old: pa.Table, new: pa.Table) -> list[str]:
    if len(old) != len(new):
        return [f"{len(old):,} rows stored, {len(new):,} now"]
    found = []
    for name in [name for name in new.column_names if name in old.column_names]:
        # A column that is all null may have come with a release later than the run.
        if name not in _TIMES and old[name].null_count < len(old) and old[name] != new[name]:
            pairs = enumerate(zip(old[name].to_pylist(), new[name].to_pylist(), strict=True))
            row, (was, now) = next((i, pair) for i, pair in pairs if pair[0] != pair[1])
            found.append(f"{name} in row {row} is {was} stored, {now} now")
    return found
