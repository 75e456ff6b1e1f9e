"""Cut rows into blocks: long enough to hide Python, short enough for the cache."""

from collections.abc import Callable
from functools import cache

import numpy as np

from .threads import borrowed_cores, thread_map

_ACTIVATIONS_PER_BLOCK = 200_000
ENTRIES_PER_BLOCK = 1_000_000
_LARGE_TEMPORARY = 16_000  # numbers: the 128 kB from which glibc maps memory afresh
_TOO_FEW_TO_BORROW = 20_000  # numbers: setting BLAS's limit would take longer than they


def even_slices(length: int, longest: float) -> list[slice]:
    """Cut a range into near-equal slices: an even number, so two cores end together."""
    count = -(-length // max(int(longest), 1))
    count = min(count + count % 2, length) if count > 1 else 1
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


def row_blocks(
    n_rows: int, activations: int, entries: float = 1, shortest: float = 1
) -> list[slice]:
    """Cut rows that have so many activations, and so many entries of X, each."""
    longest = min(
        _ACTIVATIONS_PER_BLOCK / activations, ENTRIES_PER_BLOCK / max(entries, 1)
    )
    if n_rows * activations > _LARGE_TEMPORARY:
        _free_a_large_array()
    return even_slices(n_rows, max(longest, shortest))


@cache
def _free_a_large_array() -> None:
    """Do once what most programs that handle large arrays have done already.

    glibc returns a block's freed temporaries to the system, and the next block faults
    them in again: 114,000 pages in a fit of 20,000 rows and 26 classes, against 2,700.
    But it holds on to twice the largest array ever freed. This one is never touched.
    """
    np.empty(2**24, np.uint8)


def map_row_blocks[Result](
    work: Callable[[slice], Result], n_rows: int, activations: int, entries: float = 1
) -> list[Result]:
    """Call `work` on each of `row_blocks`, on all the cores that are allowed."""
    if n_rows == 0:
        return []
    if n_rows * (activations + entries) < _TOO_FEW_TO_BORROW:
        return [work(slice(0, n_rows))]
    with borrowed_cores():
        return thread_map(work, row_blocks(n_rows, activations, entries))
