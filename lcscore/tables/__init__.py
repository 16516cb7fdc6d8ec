"""Tables of examples: how they are split, what a learner sees of them, and what a folder keeps.

All this needs numpy alone. `lcscore.tables.reading` makes a table from a file or a data frame.
"""

from lcscore.tables.splits import split
from lcscore.tables.table import Attribute, Heading, Table

__all__ = ["Attribute", "Heading", "Table", "split"]
