"""A results folder: four Parquet tables that stay right whenever the writer is stopped.

Runs are stored in parts. A part is three files of one name, under `curves`, `populations` and
`runs`. The one under `runs` is written last and deleted first, so it is the commit record.
"""

from sweep.store.reader import StoreReader
from sweep.store.writer import StoreWriter

__all__ = ["StoreReader", "StoreWriter"]
