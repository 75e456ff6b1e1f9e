"""Find rows that are nearly copies of each other, in about linear time."""

import numpy as np
from numpy.typing import NDArray

from .._rows import row_blocks

# A near copy is closer than this share of the distance between other rows: those of its
# class, and those of its own neighbourhood. Rows that are drawn apart in more than a
# few dimensions are hardly ever that close, and two that share a fold by chance do no
# harm.
_NEAR = 0.5
# These set the time, and the chance that a pair is missed.
_PROJECTIONS, _MOST_TREES, _LEAF = 48, 4, 128
_FEW_FOUND = 0.02  # of the rows: after such a tree, another is not worth its time


def random_directions(n_columns: int) -> NDArray:
    """Return directions, as rows, along which points keep about their distances."""
    return np.random.default_rng(0).normal(size=(_PROJECTIONS, n_columns))


def near_copies(points: NDArray, y: NDArray) -> NDArray:
    """Return for each of some distinct rows the first of its near copies, or itself.

    Random projection trees (Dasgupta and Freund, 2008) gather rows that are close into
    small leaves, in which all distances are measured.
    """
    random, leader = np.random.default_rng(0), np.arange(len(points))
    order = random.permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    gaps = np.diff(points[order], axis=0)[np.diff(y[order]) == 0]
    if not gaps.size:
        return leader
    within_class = np.median(np.vecdot(gaps, gaps))

    for _ in range(_MOST_TREES if len(points) > _LEAF else 1):
        leaves, before = _leaves(points, random), leader.copy()
        for part in row_blocks(len(leaves), leaves.shape[1] ** 2):
            first = _first_copies(points, leaves[part], within_class)
            np.minimum.at(leader, leaves[part], first)
        if np.mean(leader != before) < _FEW_FOUND:
            break
    # One further step joins rows that met in no leaf; more would let chains grow.
    return leader[leader]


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
