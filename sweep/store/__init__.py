"""A results folder: four Parquet tables that stay correct whenever the writer is stopped.

Runs are stored in parts. A part is three files of one name, under `curves`, `populations` and
`runs`. The one under `runs` is written last and deleted first, so it is the commit record.

Start with `writer` and `reader`. `parts` decides which runs count, and `folder` hides whether the
files are on a disk or on S3. What only folders of earlier releases need is in `legacy`.
"""

from sweep.store.reader import StoreReader
from sweep.store.writer import StoreWriter
