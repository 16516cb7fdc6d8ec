import struct
from dataclasses import replace

import numpy as np
import pytest

from lcscore import InputError
from lcscore.tables import Attribute, Table

TABLE = Table(
    (Attribute("größe"), Attribute("colour", ("blue", "red"))),
    np.array([[0.0, 1], [np.nan, 0], [2.5, 1]]),
    "class",
    ("no", "yes"),
    np.array([0, 1, 1]),
    test_rows=1,
)


def test_the_bytes_never_change():
    """Run ids depend on them."""
    assert TABLE.to_bytes() == (
        b'lcstab1\n[[["gr\\u00f6\\u00dfe",[]],["colour",["blue","red"]]],"class",["no","yes"],3,1]'
        b"  \n" + struct.pack("<6d3q", 0, 1, float("nan"), 0, 2.5, 1, 0, 1, 1)
    )
    other_bits = np.asfortranarray([[-0.0, 1], [-np.nan, 0], [2.5, 1]])
    assert replace(TABLE, values=other_bits).to_bytes() == TABLE.to_bytes()


def test_loading_copies_nothing():
    content = TABLE.to_bytes()
    table = Table.from_bytes(content)
    assert table.to_bytes() == content and table.attributes == TABLE.attributes
    for array in (table.values, table.labels):
        assert array.flags.aligned and np.shares_memory(array, np.frombuffer(content, np.uint8))


@pytest.mark.parametrize("length", [0, 20, -1])
def test_cut_bytes_are_refused(length):
    with pytest.raises(InputError, match="stored table"):
        Table.from_bytes(TABLE.to_bytes()[:length])


def test_the_description_gives_rows_and_classes():
    assert TABLE.describe() == [
        "rows: 3, of which 1 from the test file",
        "attributes: 1 numeric, 1 categorical; missing values: 1",
        "numeric: größe",
        "categorical: colour (2 labels)",
        "class column: class",
        "classes: no 33.3%, yes 66.7%",
    ]
