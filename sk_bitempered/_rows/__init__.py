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
    Shape,
    Subset,
    Sums,
    convert,
    probe_marks,
)
from .threads import borrowed_cores
