"""Which runs of a folder count. Readers share these rules with the writer, which tidies by them.

A part counts if its three files are whole, wherever in the folder they lie. So setting a file
aside loses nothing. A run that several parts hold counts in the one with the last name, and a
part is deleted only once parts with later names hold all its runs. So the last copy of a run is
never deleted, even by a writer that acts on what it saw an hour ago.
"""

import re
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from sweep.plan.ids import Ids, among, join_ids
from sweep.store.folder import TEMPORARY_NAME, Folder, is_hidden, is_missing
from sweep.store.layout import FAILURES, PART_TABLES, SET_ASIDE
from sweep.store.parquet import ids_of, is_damage, open_parquet, verify
from sweep.wording import quantity, some_of

PART_NAME = re.compile(r"part-[0-9a-f]{24}\.parquet")
# A part of this size on disk is never merged, so a busy driver writes each row only once.
FULL_PART_BYTES = 4 << 20

Copies = dict[str, dict[str, int]]  # the files with one part's name: table -> path -> size


@dataclass(frozen=True, eq=False)
class Part:
    folder: Folder
    name: str
    ids: Ids  # the runs that count here
    size: int  # bytes, in all its files
    schemas: dict[str, pa.Schema]
    paths: dict[str, str]
    has_others: bool = False  # whether its files also hold runs that are not in `ids`

    @property
    def is_in_place(self) -> bool:
        """False if one of its files has been set aside."""
        return self.paths == paths_of(self.name)


@dataclass
class Scan:
    live: list[Part] = field(default_factory=list)
    replaced: list[Part] = field(default_factory=list)  # later parts hold all their runs
    unusable: dict[str, str] = field(default_factory=dict)  # name -> what is wrong with it


class DamagedPartError(Exception):
    pass


def new_part_name(after: Iterable[Part]) -> str:
    """A name that sorts after these parts', even if this machine's clock is behind."""
    last = max((part.name for part in after), default=None)
    moment = max(time.time_ns(), int(last[5:21], 16) + 1 if last else 0)
    return f"part-{moment:016x}{secrets.token_hex(4)}.parquet"


def paths_of(name: str) -> dict[str, str]:
    return {table: f"{table}/{name}" for table in PART_TABLES}


class Scanner:
    """Finds the parts of a folder that a sweep may be writing. It checks each part only once."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._known: dict[tuple[str, bool], Part] = {}

    def scan(self) -> Scan:
        listing = self._list()
        while True:
            whole, faults = self._inspect_all(listing, doubted=set())
            # Where parts overlap, check them in full: a damaged copy must not replace a good one.
            if len(repeated := _repeated_ids(whole)):
                doubted = {part.name for part in whole if among(part.ids, repeated).any()}
                whole, faults = self._inspect_all(listing, doubted)
            # A part that was merged away while we looked is no damage: look again.
            before, listing = listing, self._list() if faults else listing
            if all(before[name] == listing.get(name) for name in faults):
                break
        scan = deduplicate(whole)
        for name, fault in faults.items():
            if f"runs/{name}" in listing[name]["runs"]:  # else it has been set aside already
                scan.unusable[name] = fault
        return scan

    def _list(self) -> dict[str, Copies]:
        """The committed parts. SET_ASIDE is listed last, to catch files that move meanwhile."""
        found: dict[str, Copies] = defaultdict(lambda: {table: {} for table in PART_TABLES})
        for subfolder in (*PART_TABLES, SET_ASIDE):
            for path, size in self._folder.tree(subfolder).items():
                *parents, name = path.split("/")
                table = next((part for part in parents if part in PART_TABLES), None)
                if table and PART_NAME.fullmatch(name) and not is_hidden(path):
                    found[name][table][path] = size
        return {name: found[name] for name in sorted(found) if found[name]["runs"]}

    def _inspect_all(
        self, listing: dict[str, Copies], doubted: set[str]
    ) -> tuple[list[Part], dict[str, str]]:
        whole, faults = [], {}
        for name, copies in listing.items():
            sizes = {path: size for found in copies.values() for path, size in found.items()}
            # The curves and rules of full parts may run to many gigabytes: they are checked
            # when they are read.
            thorough = (
                name in doubted
                or sum(sizes.values()) < FULL_PART_BYTES
                or sizes.keys() != set(paths_of(name).values())
            )
            key = repr(sizes), thorough
            try:
                if key not in self._known:
                    self._known[key] = self._inspect(name, copies, thorough)
                whole.append(self._known[key])
            except DamagedPartError as damage:
                faults[name] = str(damage)
        return whole, faults

    def _inspect(self, name: str, copies: Copies, thorough: bool) -> Part:
        schemas, paths, ids = {}, {}, join_ids([])
        for table, home in paths_of(name).items():
            for path in sorted(copies[table], key=home.__ne__):
                try:
                    in_full = thorough or table == "runs"
                    with (self._folder.hold if in_full else self._folder.open)(path) as file:
                        parquet = open_parquet(file, table)
                        if in_full:
                            verify(parquet)
                        if table == "runs":
                            ids = ids_of(parquet.read(["run_id"], use_threads=False))
                        schemas[table], paths[table] = parquet.schema_arrow, path
                    break
                except Exception as error:
                    if not (is_missing(error) or is_damage(error)):
                        raise
            else:
                state = "empty, truncated or damaged" if home in copies[table] else "missing"
                raise DamagedPartError(f"{self._folder.where(home)} is {state}")
        size = sum(copies[table][path] for table, path in paths.items())
        return Part(self._folder, name, ids, size, schemas, paths)


def _repeated_ids(parts: list[Part]) -> Ids:
    everything = np.sort(join_ids(part.ids for part in parts))
    return everything[1:][everything[1:] == everything[:-1]]


def deduplicate(parts: list[Part]) -> Scan:
    """Let each run count only in the last part that holds it. `parts` are sorted by name."""
    if not len(_repeated_ids(parts)):
        return Scan(live=parts)
    everything = join_ids(part.ids for part in parts)
    counts = np.zeros(len(everything), bool)
    counts[::-1][np.unique(everything[::-1], return_index=True)[1]] = True
    ends = np.cumsum([len(part.ids) for part in parts])
    scan = Scan()
    for part, own in zip(parts, np.split(counts, ends[:-1]), strict=True):
        if own.any():
            scan.live.append(replace(part, ids=part.ids[own], has_others=not own.all()))
        else:
            scan.replaced.append(part)
    return scan


def recover(folder: Folder, confirm: Callable[[], None], say: Callable[[str], None]) -> list[Part]:
    """Tidy a folder, however its last writer ended, and return the parts that count.

    `confirm` checks the folder's lock.
    """
    present = [path for table in (*PART_TABLES, "failures") for path in folder.tree(table)]
    scan = Scanner(folder).scan()
    confirm()  # without the lock, an incomplete part might be one that is just being written
    for part in scan.replaced:
        delete_part(part)
    counted = {path for part in scan.live + scan.replaced for path in part.paths.values()}
    whole = {part.name for part in scan.live + scan.replaced}
    broken, orphans, strays = [], [], []
    for path in sorted(set(present) - counted - {FAILURES}):
        name = path.rpartition("/")[2]
        if TEMPORARY_NAME.fullmatch(name):
            folder.delete(path)
        elif is_hidden(path):
            continue
        elif name in scan.unusable:
            broken.append(path)
        elif PART_NAME.fullmatch(name) and name not in whole:
            orphans.append(path)
        else:
            strays.append(path)
    if broken:
        say(
            f"{some_of(list(scan.unusable.values()))}. What is left of "
            f"{quantity(len(scan.unusable), 'part')} is kept in {set_aside(folder, broken)}, "
            "and is taken back if good copies return. Until then those runs count as missing."
        )
    if orphans:
        say(
            f"No file in {folder.where('runs')} goes with {some_of(orphans)}: a sweep was killed "
            f"while writing, or files were moved. Kept in {set_aside(folder, orphans)}, to be "
            "taken back if the missing files return."
        )
    if strays:
        say(
            f"Moved {some_of(strays)} to {set_aside(folder, strays)}: a file that is no part of a "
            "table would spoil reading it."
        )
    return scan.live


def set_aside(folder: Folder, paths: Iterable[str]) -> str:
    """Move files to a new subfolder, where they overwrite nothing, and return its address."""
    place = f"{SET_ASIDE}/{datetime.now(UTC):%Y%m%dT%H%M%S}-{secrets.token_hex(4)}"
    for path in paths:
        folder.move(path, f"{place}/{path}")
    return folder.where(place)


def delete_part(part: Part) -> None:
    """Only for a part whose runs are all in parts with later names."""
    for table in PART_TABLES:
        part.folder.delete(part.paths[table])
