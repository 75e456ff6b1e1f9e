"""Hold each block to the rows that it had when it was first made.

Without a cluster every pass makes the blocks again. After a shuffle the rows then come
in another order, which is undone here. Rows that have changed, or that have met other
labels, are refused; so is any change in a block that a cluster has lost and made again.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, row_hashes

_CHECKED_ROWS = 256  # of a block, on each pass; all are checked once any has moved


def fingerprint(block: Block) -> int:
    """Return a number that changes if the block's rows change, or move."""
    X, y, weight = block
    if not X.shape[0] == len(y) == len(y if weight is None else weight):
        return 0
    some = _take(block, slice(None, None, -(-len(y) // _CHECKED_ROWS)))
    return hash((len(y), *hashes(some).tolist()))


def hashes(block: Block) -> NDArray:
    """Return a number for each row, with its label and weight."""
    X, y, weight = block
    others = np.column_stack([y, np.ones(len(y)) if weight is None else weight])
    return row_hashes(X) + np.uint64(3) * row_hashes(others)


def as_at_first(block: Block, first_fingerprint: int, first_hashes: NDArray) -> Block:
    """Return the block with its rows in their first order."""
    found = fingerprint(block)
    if found == first_fingerprint:
        return block
    if found and len(block.y) == len(first_hashes):
        now, order = hashes(block), np.empty(len(first_hashes), np.intp)
        order[first_hashes.argsort()] = now.argsort()
        block = _take(block, order)
        has_same_rows = (now[order] == first_hashes).all()
        if has_same_rows and fingerprint(block) == first_fingerprint:
            return block
    raise changed_error()


def changed_error() -> ValueError:
    """Return the error for collections that are not the same on each pass."""
    return ValueError(
        "The Dask collections changed between passes: X, y or sample_weight gave other "
        "rows, or the rows in different orders. Pass columns of one Dask frame, or "
        "call persist() on the collection that they all come from."
    )


def _take(block: Block, rows: Any) -> Block:
    X, y, weight = block
    return Block(X[rows], y[rows], None if weight is None else weight[rows])
