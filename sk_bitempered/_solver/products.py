"""Products of a block of X with a few vectors, which take most of a fit's time.

BLAS first copies its operands into its own layout, which for a few vectors costs more
than the arithmetic. It skips that for small products, so X is cut into strips that give
such ones: up to three times as fast with AVX-512, and level without.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SMALL_PRODUCT = 1_000_000  # multiplications: OpenBLAS's bound
_SHORTEST_STRIP, _LONGEST_STRIP = 32, 256


def times_columns(coef: NDArray, X: Any) -> NDArray:
    """Return coef @ X.T, as a new array in C order."""
    if not isinstance(X, np.ndarray):
        return np.ascontiguousarray((X @ coef.T).T)
    strips, rest = _strips(X, len(coef))
    if strips is None:
        return coef @ X.T
    result = np.empty((len(coef), len(X)), np.result_type(coef, X))
    by_strip = result[:, :rest].reshape(len(coef), *strips.shape[:2])
    by_strip[...] = (strips @ coef.T.copy()).transpose(2, 0, 1)
    result[:, rest:] = coef @ X[rest:].T
    return result


def times_rows(slopes: NDArray, X: Any) -> NDArray:
    """Return slopes @ X."""
    if not isinstance(X, np.ndarray):
        return (X.T @ slopes.T).T
    strips, rest = _strips(X, len(slopes))
    if strips is None:
        return slopes @ X
    by_strip = slopes[:, :rest].reshape(len(slopes), *strips.shape[:2]).swapaxes(0, 1)
    return np.add.reduce(by_strip @ strips) + slopes[:, rest:] @ X[rest:]


def _strips(X: NDArray, n_vectors: int) -> tuple[NDArray | None, int]:
    """Return X as (strips, rows, columns) if that pays, and where the rest begins."""
    length = min(_SMALL_PRODUCT // (n_vectors * X.shape[1]) // 16 * 16, _LONGEST_STRIP)
    is_small = X.size * n_vectors <= _SMALL_PRODUCT
    if n_vectors == 1 or is_small or length < max(_SHORTEST_STRIP, 2 * n_vectors):
        return None, 0
    rest = len(X) // length * length
    return X[:rest].reshape(-1, length, X.shape[1]), rest
