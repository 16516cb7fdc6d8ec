"""How large a table may be."""

from lcscore.errors import InputError

MAX_TEXT = 512 * 2**20  # characters, after unpacking
MAX_WORKBOOK = 32 * 2**20  # bytes
MAX_CELLS = 40_000_000
MAX_COLUMNS = 5_000
MAX_CATEGORIES = 64
MAX_CLASSES = 256


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"the table is past the limit of {MAX_COLUMNS:,} columns")
    if rows * columns > MAX_CELLS:
        raise InputError(f"the table is past the limit of {MAX_CELLS:,} cells")


def batch_rows(columns: int) -> int:
    """Rows to read at a time: as text, a cell takes ten times the memory of its number."""
    return max(500, 100_000 // max(columns, 1))
