"""A folder keeps only a table's heading, unless told otherwise. What needs rows reads the file."""

from typing import Any, NamedTuple

from lcscore import Problem
from lcscore.interface.parameters import Settings
from lcscore.tables.table import FrameName
from sweep.errors import InputError
from sweep.store.reader import StoreReader
from sweep.store.records import OtherContent
from sweep.study.paths import FRAME, with_frames_named


class TableFiles(NamedTuple):
    """Files or data frames, in place of those that a run names."""

    path: Any = None
    test_path: Any = None


def whole_inputs(
    store: StoreReader, digest: str, family: type[Problem], settings: Settings, files: TableFiles
) -> dict[str, Any]:
    """A run's inputs with every row, as their digest shows them to have been."""
    given = with_frames_named({k: v for k, v in files._asdict().items() if v is not None})
    named = {**settings, **{k: v if isinstance(v, FrameName) else str(v) for k, v in given.items()}}
    advice = (
        "This needs the table's rows, which the folder does not keep. Give the table as it was,"
        f" with --table FILE{' --test-table FILE' if named.get('test_path') else ''} (in Python,"
        f" table={', test_table=' if named.get('test_path') else ''})"
    )

    def read_again() -> Any:
        if any(str(named.get(key)).startswith(FRAME) for key in files._fields if key not in given):
            raise InputError(f"the run read a data frame. {advice}")
        try:
            return family.read_inputs(named)
        except InputError as error:
            raise InputError(f"{error}. {advice}") from None

    try:
        return store.inputs(digest, read_again)
    except OtherContent:
        raise InputError(f"{named['path']} is not the table that the run read. {advice}") from None
