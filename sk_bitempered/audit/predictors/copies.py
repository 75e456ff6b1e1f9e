"""Find rows that are copies of each other, exactly or nearly, in about linear time."""

import numpy as np
from numpy.typing import NDArray

from ..._rows import row_blocks
from .standardised import Standardised

# A near copy is closer than this share of the distance between other rows: those of its
# class, and those of its own neighbourhood. Rows that are drawn apart in more than a
# few dimensions are hardly ever that close, and two that share a fold by chance do no
# harm.
_NEAR = 0.5
# These set the time, and the chance that a pair is missed.
_PROJECTIONS, _TREES, _LEAF = 48, 4, 128


def near_copies(X: Standardised, y: NDArray) -> NDArray:
    """Return the rows' hashes, with that of one of them for each set of near copies.

    Random projection trees (Dasgupta and Freund, 2008) gather rows that are close into
    small leaves, in which all distances are measured. Each row then follows the first
    of its near copies.
    """
    hashes, distinct = X.hashes, X.distinct
    random = np.random.default_rng(0)
    if X.n_dimensions <= _PROJECTIONS:
        points = X.components[distinct]
    else:
        points = X.random_projection(_PROJECTIONS)[distinct]
    by_class = np.argsort(y[distinct], kind="stable")
    gaps = np.diff(points[by_class], axis=0)[np.diff(y[distinct][by_class]) == 0]
    if not gaps.size:
        return hashes
    within_class = np.median(np.vecdot(gaps, gaps))

    leader = np.arange(len(points))
    for _ in range(_TREES if len(points) > _LEAF else 1):
        leaves = _leaves(points, random)
        for part in row_blocks(len(leaves), leaves.shape[1] ** 2):
            first = _first_copies(points, leaves[part], within_class)
            np.minimum.at(leader, leaves[part], first)
    known = hashes[distinct]
    place = np.minimum(known.searchsorted(hashes), len(known) - 1)
    # One further step joins rows that met in no leaf; more would let chains grow.
    return np.where(known[place] == hashes, known[leader[leader]][place], hashes)


def _leaves(points: NDArray, random: np.random.Generator) -> NDArray:
    """Halve the rows along random directions, and return (leaves, rows of a leaf)."""
    depth = max(int(np.ceil(np.log2(len(points) / _LEAF))), 0)
    size = -(-len(points) // 2**depth) * 2**depth
    nodes = np.resize(np.arange(len(points)), (1, size))  # a few rows come twice
    for direction in random.normal(size=(depth, points.shape[1])):
        along = (points @ direction.astype(points.dtype))[nodes]
        halves = np.argpartition(along, nodes.shape[1] // 2, axis=1)
        nodes = np.take_along_axis(nodes, halves, axis=1).reshape(2 * len(nodes), -1)
    return np.sort(nodes, axis=1)


def _first_copies(points: NDArray, leaves: NDArray, within_class: float) -> NDArray:
    """Return the first near copy of each row in its leaf, which may be itself."""
    members = points[leaves]
    members -= members.mean(axis=1, keepdims=True)
    squares = np.vecdot(members, members)
    distances = squares[:, :, None] + squares[:, None] - 2 * (members @ members.mT)
    # A row's mean squared distance from the others follows from the leaf's moments.
    usual = np.minimum(squares + squares.mean(axis=1, keepdims=True), within_class)
    is_near = distances <= _NEAR**2 * usual[:, :, None]
    # A row that is near a quarter of its leaf is in a crowd, as with few columns.
    is_near &= (4 * is_near.sum(axis=2) <= max(leaves.shape[1], 8))[:, :, None]
    is_near &= is_near.mT
    is_near |= np.eye(leaves.shape[1], dtype=bool)
    return np.take_along_axis(leaves, is_near.argmax(axis=2), axis=1)
