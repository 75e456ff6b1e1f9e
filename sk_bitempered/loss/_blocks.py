"""Bring users' arrays of rows to the core, as cache-sized blocks (classes, rows)."""

from collections.abc import Callable
from math import log

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._rows import map_row_blocks
from .._validation import check_container

# The normaliser grows as k^(t-1), and its logarithm must stay below these.
_FLOAT32_RANGE, _FLOAT64_RANGE = 20, 600


def as_floats(values: ArrayLike, name: str) -> NDArray:
    """Return real numbers as float32 if they are float32, and else as float64."""
    check_container(values, name)
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must hold real numbers, got dtype {array.dtype}.")
    return array if array.dtype == np.float32 else array.astype(float, copy=False)


def check_activations(block: NDArray, t: float) -> NDArray:
    """Return a block (classes, rows) in a precision that its softmax has room in."""
    log_classes = log(max(len(block), 2))
    if (t - 1) * log_classes > _FLOAT64_RANGE:
        raise ValueError(
            f"A temperature of {t} is too high for {max(len(block), 2)} classes: "
            "the normaliser overflows."
        )
    fits_float32 = max(t - 1, 2) * log_classes < _FLOAT32_RANGE
    block = np.ascontiguousarray(block, block.dtype if fits_float32 else float)
    largest = np.finfo(block.dtype).max / (4 * max(t, 1))
    if not (block.max() < largest and block.min() > -largest):
        raise ValueError(
            f"activations contain NaN, infinity or a value too large for {block.dtype}."
        )
    return block


def for_each_block(
    work: Callable[[slice, NDArray], None], rows: NDArray, t: float
) -> None:
    """Call `work(slice, block)` on the transposed slices of a 2-D array."""

    def work_on(part: slice) -> None:
        work(part, check_activations(rows[part].T, t))

    map_row_blocks(work_on, len(rows), max(rows.shape[1], 2))
