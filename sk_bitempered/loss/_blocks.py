"""Bring users' arrays of rows to the core, as cache-sized blocks (classes, rows)."""

from collections.abc import Callable
from math import log

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._containers import check_container
from .._threads import borrowed_cores, even_slices, thread_map

_ACTIVATIONS_PER_BLOCK = 130_000
_TOO_FEW_FOR_THREADS = 4_096
# The normaliser grows as k^(t-1), and its logarithm must stay below these.
_FLOAT32_RANGE, _FLOAT64_RANGE = 20, 600


def as_floats(values: ArrayLike, name: str) -> NDArray:
    """Return real numbers as float32 if they are float32, and else as float64."""
    check_container(values, name)
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must hold real numbers, got dtype {array.dtype}.")
    return array if array.dtype == np.float32 else array.astype(float, copy=False)


def for_each_block(
    work: Callable[[slice, NDArray], None], rows: NDArray, t: float
) -> None:
    """Call `work(slice, block)` on the transposed slices of a 2-D array."""
    n_classes = max(rows.shape[1], 2)
    if (t - 1) * log(n_classes) > _FLOAT64_RANGE:
        raise ValueError(
            f"A temperature of {t} is too high for {n_classes} classes: "
            "the normaliser overflows."
        )
    fits_float32 = max(t - 1, 2) * log(n_classes) < _FLOAT32_RANGE
    dtype: np.dtype = rows.dtype if fits_float32 else np.dtype(float)
    largest = np.finfo(dtype).max / (4 * max(t, 1))

    def work_on(part: slice) -> None:
        block = np.ascontiguousarray(rows[part].T, dtype)
        if not (block.max() < largest and block.min() > -largest):
            raise ValueError(
                f"activations contain NaN, infinity or a value too large for {dtype}."
            )
        work(part, block)

    if rows.size > _TOO_FEW_FOR_THREADS:
        with borrowed_cores():
            longest = _ACTIVATIONS_PER_BLOCK // n_classes
            thread_map(work_on, even_slices(len(rows), longest))
    elif rows.size:
        work_on(slice(None))
