"""Training rows, seen only as blocks that a function can be summed over."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._threads import even_slices, thread_map

_ACTIVATIONS_PER_BLOCK = 400_000
_ENTRIES_PER_BLOCK = 1_000_000
_CACHED_ENTRIES = 6_000_000
# Blocks are summed in fixed lanes, so rounding does not depend on the thread count.
_LANES = 16
_DRAWS_AT_ONCE = 100_000

Sums = tuple[Any, ...]


class Block(NamedTuple):
    """Some rows: features, class indices, and weights (None where all are 1)."""

    X: Any
    y: NDArray
    weight: NDArray | None


class View(NamedTuple):
    """How blocks show X: in this precision, with `shift` taken off each row."""

    dtype: type = np.float64
    shift: NDArray | None = None


class Selection(NamedTuple):
    """Class indices and weights of the rows in `picked` (None picks all)."""

    y: NDArray
    weight: NDArray | None
    picked: NDArray | None

    def sample(self, shares: NDArray) -> "Selection":
        """Keep a share of each class's rows, reweighted to stand for them all."""
        draws = np.random.default_rng(len(self.y))
        is_kept = np.empty(len(self.y), bool)
        for rows in even_slices(len(self.y), _DRAWS_AT_ONCE):
            is_kept[rows] = draws.random(len(self.y[rows])) < shares.take(self.y[rows])
        kept = np.flatnonzero(is_kept)
        y = self.y[kept]
        weight = (1 if self.weight is None else self.weight[kept]) / shares.take(y)
        return Selection(y, weight, kept if self.picked is None else self.picked[kept])


class Shape(NamedTuple):
    """The size of some rows."""

    class_counts: NDArray
    n_features: int
    entries_per_row: float  # below n_features where X is sparse

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return len(self.class_counts)

    @property
    def n_rows(self) -> float:
        """The number of rows; for a sample, the expected number."""
        return float(self.class_counts.sum())

    @property
    def of_parameters(self) -> tuple[int, int]:
        """A line for each class, or one for two classes; the intercept comes last."""
        return 1 if self.n_classes == 2 else self.n_classes, self.n_features + 1

    def sample(self, shares: NDArray) -> "Shape":
        """Return the expected shape of a sample."""
        return self._replace(class_counts=self.class_counts * shares)


class Rows(Protocol):
    """What the solver needs of its data, wherever they are."""

    shape: Shape

    def sum(self, function: Callable[[Block], Sums], view: View) -> Sums:
        """Add up, element by element, the tuples that `function` makes of blocks."""

    def sample(self, shares: NDArray) -> "Rows":
        """Return the rows of `Selection.sample`."""


def add_up(parts: Iterable[Sums]) -> Sums:
    """Add tuples element by element, in order."""
    return reduce(lambda a, b: tuple(x + y for x, y in zip(a, b, strict=True)), parts)


class LocalRows:
    """Rows of an array, a memory map or a CSR matrix, which is never changed.

    The blocks of the latest view are kept if X is sparse or small. Without `cache`,
    small means no more than one block may hold.
    """

    def __init__(self, X: Any, selection: Selection, shape: Shape, cache: bool) -> None:
        self.X, self.selection, self.shape, self.cache = X, selection, shape, cache
        n_rows, width = len(selection.y), max(shape.entries_per_row, 1)
        room = _CACHED_ENTRIES if cache else _ENTRIES_PER_BLOCK
        self._keeps_blocks = n_rows * width <= room or sparse.issparse(X)
        self._view, self._blocks = View(), dict[int, Block]()

        longest = min(
            _ACTIVATIONS_PER_BLOCK / shape.n_classes, _ENTRIES_PER_BLOCK / width
        )
        # Each block yields a whole gradient, which must not outweigh the block's work.
        shortest = 16 * shape.n_features / width
        blocks = even_slices(n_rows, int(max(longest, shortest)))
        lanes = even_slices(len(blocks), -(-len(blocks) // _LANES))
        self._lanes = [blocks[lane] for lane in lanes]

    def sum(self, function: Callable[[Block], Sums], view: View) -> Sums:
        """Add up, element by element, the tuples that `function` makes of blocks."""
        if view.dtype is not self._view.dtype or view.shift is not self._view.shift:
            self._view, self._blocks = view, {}

        def sum_lane(lane: list[slice]) -> Sums:
            return add_up(function(self._block(rows)) for rows in lane)

        return add_up(thread_map(sum_lane, self._lanes))

    def sample(self, shares: NDArray) -> "LocalRows":
        """Return the rows of `Selection.sample`."""
        selection, shape = self.selection.sample(shares), self.shape.sample(shares)
        return LocalRows(self.X, selection, shape, self.cache)

    def _block(self, rows: slice) -> Block:
        if rows.start in self._blocks:
            return self._blocks[rows.start]
        y, weight, index = self.selection
        X = _convert(self.X[rows if index is None else index[rows]], self._view)
        if weight is not None:
            weight = weight[rows].astype(X.dtype, copy=False)
        block = Block(X, y[rows], weight)
        if self._keeps_blocks:
            self._blocks[rows.start] = block
        return block


def _convert(X: Any, view: View) -> Any:
    if sparse.issparse(X):
        if view.shift is not None:
            # Only nearly full columns are shifted, so this fills in next to nothing.
            ones = sparse.csr_array(np.ones((X.shape[0], 1)))
            X = X - ones @ sparse.csr_array(view.shift[None])
        values = X.data.astype(view.dtype, copy=False)
        return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape)
    X = np.asarray(X)
    if view.shift is not None:
        return np.subtract(X, view.shift, out=np.empty_like(X, view.dtype))
    if X.itemsize not in X.strides:  # BLAS needs one contiguous axis
        return np.ascontiguousarray(X, view.dtype)
    return X.astype(view.dtype, copy=False)
