"""What the formulas need of an array library, and NumPy's way of giving it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Array = Any  # of NumPy, PyTorch or JAX, or a value in an ONNX graph


class Library(NamedTuple):
    """An array namespace, with the operations that depend on where the classes lie.

    Of `xp`, only functions of the array API standard are used. The last two operations
    take labels in whatever form suits them, and are needed for class indices alone.
    """

    xp: Any
    total: Callable[[Array], Array]
    largest: Callable[[Array], Array]
    at_least: Callable[[Array, float], Array]
    at_labels: Any = None  # (block, labels) -> each row's entry
    subtract_at_labels: Any = None  # (block, labels, values) -> block; may overwrite


def total(block: NDArray) -> NDArray:
    """Sum over the classes, as a product: BLAS does it twice as fast as `sum`."""
    return _ones(len(block), block.dtype).dot(block)


@lru_cache(maxsize=16)
def _ones(length: int, dtype: np.dtype) -> NDArray:
    return np.ones(length, dtype)


def _subtract_at(block: NDArray, positions: NDArray, values: NDArray) -> NDArray:
    flat = block.ravel()
    flat[positions] -= values
    return flat.reshape(block.shape)


# Blocks are (classes, rows), so that sums over the classes run along contiguous
# memory. Labels are positions in the flattened block.
NUMPY = Library(np, total, np.maximum.reduce, np.maximum, np.ndarray.take, _subtract_at)
