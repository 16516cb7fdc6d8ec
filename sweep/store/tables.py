"""Gets the rows of a user's table. Unless told to keep them, a folder has only its heading."""

from typing import Any, NamedTuple

from lcscore import Problem
from lcscore.interface import Inputs, Settings
from lcscore.tables.table import FrameName
from sweep.errors import InputError
from sweep.store.inputs import ContentChangedError
from sweep.store.reader import StoreReader
from sweep.study.paths import FRAME, with_frames_named


class TableFiles(NamedTuple):
    """Files or data frames, in place of those that a run names."""

    path: Any = None
    test_path: Any = None


def whole_inputs(
    store: StoreReader, digest: str, family: type[Problem], settings: Settings, files: TableFiles
) -> dict[str, Any]:
    """A run's inputs with all their rows. A file that is read again must match the digest."""
    given = with_frames_named({k: v for k, v in files._asdict().items() if v is not None})
    named = {**settings, **{k: v if isinstance(v, FrameName) else str(v) for k, v in given.items()}}
    advice = (
        "This needs the table's rows, which the folder does not keep. Give the table as it was,"
        f" with --table FILE{' --test-table FILE' if named.get('test_path') else ''} (in Python,"
        f" table={', test_table=' if named.get('test_path') else ''})"
    )

    def read_again() -> Inputs:
        if any(str(named.get(key)).startswith(FRAME) for key in files._fields if key not in given):
            raise InputError(f"the run read a data frame. {advice}")
        try:
            return family.read_inputs(named)
        except InputError as error:
            raise InputError(f"{error}. {advice}") from None

    try:
        return store.inputs(digest, read_again)
    except ContentChangedError:
        raise InputError(f"{named['path']} is not the table that the run read. {advice}") from None
