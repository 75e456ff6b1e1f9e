"""Rows in blocks, and the threads that work on them."""

from .arrays import (
    capped_shares,
    class_totals,
    column_medians,
    dense,
    entries_per_row,
    likeliest,
)
from .blocks import ENTRIES_PER_BLOCK, map_row_blocks, row_blocks
from .hashing import row_hashes
from .rows import (
    Block,
    Conversion,
    LocalRows,
    Rows,
    Selection,
    Shape,
    Sums,
    convert,
    probe_marks,
)
from .threads import borrowed_cores

__all__ = [
    "Block",
    "Conversion",
    "ENTRIES_PER_BLOCK",
    "LocalRows",
    "Rows",
    "Selection",
    "Shape",
    "Sums",
    "borrowed_cores",
    "capped_shares",
    "class_totals",
    "column_medians",
    "convert",
    "dense",
    "entries_per_row",
    "likeliest",
    "map_row_blocks",
    "probe_marks",
    "row_blocks",
    "row_hashes",
]
