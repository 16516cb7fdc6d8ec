"""A user's table on its way to a learner.

`reading` makes a `Table` from a file or a data frame, and is the only part that needs pandas.
`splits` divides the rows, `encodings` turns them into inputs, and `examples` does both for a run.
`bounds` translates the rules that were learnt back into the table's units.
"""

from lcscore.tables.splits import split
from lcscore.tables.table import Attribute, Heading, Table
