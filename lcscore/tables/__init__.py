"""Tables of examples, and their splits. These need numpy alone.

`lcscore.tables.reading` makes a table from a file or a data frame, with pandas and pyarrow.
"""

from lcscore.tables.splits import split
from lcscore.tables.table import Attribute, Table

__all__ = ["Attribute", "Table", "split"]
