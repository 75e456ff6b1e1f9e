"""Hash rows by their values, however they are stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .arrays import entries_per_row
from .blocks import map_row_blocks


def row_hashes(X: Any) -> NDArray:
    """Return a 64-bit number for each row of a checked X; equal rows get equal ones.

    Columns of zeros change no number. A sparse X must be in canonical format.
    """
    if sparse.issparse(X):
        is_used = np.bincount(X.indices, X.data != 0, X.shape[1]) > 0
    else:
        blocks = map_row_blocks(
            lambda part: X[part].any(axis=0), X.shape[0], 1, X.shape[1]
        )
        is_used = np.any(blocks, axis=0)
    multipliers = np.ones(X.shape[1], np.uint64)
    multipliers[is_used] |= np.random.default_rng(0).integers(
        2**64, size=is_used.sum(), dtype=np.uint64
    )

    def hash_block(part: slice) -> NDArray:
        block = X[part]
        if not sparse.issparse(block):
            return np.einsum("ij,j->i", _bits(block), multipliers)
        terms = np.append(
            np.uint64(0), _bits(block.data) * multipliers.take(block.indices)
        )
        return np.diff(terms.cumsum().take(block.indptr))

    return np.concatenate(
        map_row_blocks(hash_block, X.shape[0], 8, 8 * entries_per_row(X))
    )


def _bits(values: NDArray) -> NDArray:
    """Return the bits of floats, with the high ones stirred into the low; 0 stays 0."""
    bits = np.add(values, 0.0, dtype=float).view(np.uint64)  # -0.0 + 0.0 is 0.0
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(29)
    return bits
