"""Which shards of a folder count. Readers and the writer's recovery share this one rule.

A shard counts if its three files are whole and no larger shard holds any of its runs. So a merged
shard replaces its sources at the instant it is committed, whether or not they get deleted.
"""

import re
import secrets
import time
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from sweep.plan.ids import Ids, among, from_text, join_ids
from sweep.store.folder import Folder, is_missing
from sweep.store.layout import SHARD_TABLES
from sweep.store.parquet import is_damage, open_parquet

SHARD_NAME = re.compile(r"part-[0-9a-f]{24}\.parquet")


@dataclass(frozen=True, eq=False)
class Shard:
    name: str
    ids: Ids
    size: int  # bytes, in all its files
    schemas: dict[str, pa.Schema]


@dataclass
class Survey:
    live: list[Shard] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unusable: dict[str, str] = field(default_factory=dict)  # name -> what is wrong with it


class DamagedShardError(Exception):
    pass


def new_shard_name() -> str:
    return f"part-{time.time_ns():016x}{secrets.token_hex(4)}.parquet"


class Surveyor:
    """Surveys a folder that a sweep may be writing. It reads each shard only once."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._known: dict[tuple[str, int], Shard] = {}

    def survey(self) -> Survey:
        while True:
            files = {table: self._folder.files(table) for table in SHARD_TABLES}
            survey, whole = Survey(), []
            for name in sorted(filter(SHARD_NAME.fullmatch, files["runs"])):
                size = sum(found[name].size for found in files.values() if name in found)
                try:
                    if (name, size) not in self._known:
                        self._known[name, size] = self._inspect(name, size)
                    whole.append(self._known[name, size])
                except DamagedShardError as damage:
                    survey.unusable[name] = str(damage)
            # A shard that was merged away while we looked is no damage: look again.
            if not survey.unusable or survey.unusable.keys() <= self._folder.files("runs").keys():
                self._settle_overlaps(whole, survey)
                return survey

    def _inspect(self, name: str, size: int) -> Shard:
        schemas = {}
        for table in SHARD_TABLES:
            path = f"{table}/{name}"
            try:
                with self._folder.open(path) as file:
                    parquet = open_parquet(file)
                    schemas[table] = parquet.schema_arrow
                    if table == "runs":
                        ids = from_text(parquet.read(["run_id"])["run_id"].to_pylist())
            except Exception as error:
                if not (is_missing(error) or is_damage(error)):
                    raise
                state = "missing" if is_missing(error) else "empty, truncated or damaged"
                raise DamagedShardError(f"{self._folder.where(path)} is {state}") from None
        return Shard(name, ids, size, schemas)

    def _settle_overlaps(self, shards: list[Shard], survey: Survey) -> None:
        everything = np.sort(join_ids(shard.ids for shard in shards))
        repeated = everything[1:][everything[1:] == everything[:-1]]
        taken: set[int] = set()
        for shard in sorted(shards, key=lambda shard: -len(shard.ids)):
            shared = set(shard.ids[among(shard.ids, repeated)].tolist())
            if taken.isdisjoint(shared):
                taken |= shared
                survey.live.append(shard)
            elif len(taken & shared) == len(shard.ids):
                survey.replaced.append(shard.name)
            else:
                where = self._folder.where(f"runs/{shard.name}")
                survey.unusable[shard.name] = f"{where} repeats some runs of another shard"
        survey.live.sort(key=lambda shard: shard.name)
