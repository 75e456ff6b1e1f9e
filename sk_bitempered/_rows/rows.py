"""Training rows, seen only as blocks that a function can be summed over."""

from collections.abc import Callable
from copy import copy
from operator import iadd
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .arrays import likeliest
from .blocks import ENTRIES_PER_BLOCK, row_blocks
from .threads import thread_feed, thread_map

# Up to this size a converted copy of X is kept (at most 48 MB), which saves a third.
_KEPT_ENTRIES = 6 * ENTRIES_PER_BLOCK
_SPARSE_COST = 2  # of a sparse entry for each score, in dense entries

Sums = tuple[Any, ...]


class Block(NamedTuple):
    """Some rows: features, encoded labels, and weights (None where all are 1)."""

    X: Any
    y: NDArray
    weight: NDArray | None


class Conversion(NamedTuple):
    """How blocks show X: in this precision, with `shift` taken off each row."""

    dtype: type = np.float64
    shift: NDArray | None = None


class Subset(NamedTuple):
    """Encoded labels and weights of the rows in `picked` (None picks all).

    To fit several models at once, as for folds, the weights are (models, rows).
    """

    y: NDArray
    weight: NDArray | None
    picked: NDArray | None

    def sample(self, shares: NDArray, seed: int, skipped: int = 0) -> Subset:
        """Keep a share of each class's rows, reweighted to stand for them all.

        If these rows come after `skipped` others, they draw as they would with them.
        """
        draws = np.random.Generator(np.random.PCG64(seed).advance(skipped))
        kept = np.concatenate(
            [
                part.start + np.flatnonzero(draws.random(len(chances)) < chances)
                for part in row_blocks(len(self.y), 1)
                for chances in [shares.take(likeliest(self.y[part]))]
            ]
        )
        y, weight = self.y[kept], 1 if self.weight is None else self.weight[..., kept]
        picked = kept if self.picked is None else self.picked[kept]
        return Subset(y, weight / shares.take(likeliest(y)), picked)

    def rows_at(self, marks: NDArray) -> NDArray:
        """Return the rows of X at these points of the running total of the weights."""
        if self.weight is None:
            rows = marks.astype(np.intp)
        else:
            rows = self.weight.cumsum(dtype=float).searchsorted(marks, "right")
        rows = np.minimum(rows, len(self.y) - 1)
        return rows if self.picked is None else self.picked[rows]

    @property
    def rows(self) -> NDArray:
        """The rows of X that are picked."""
        return np.arange(len(self.y)) if self.picked is None else self.picked

    @property
    def weights(self) -> NDArray:
        """The weights, also where all are 1."""
        return np.ones(len(self.y)) if self.weight is None else self.weight

    @property
    def total_weight(self) -> float:
        """The sum of the weights."""
        return len(self.y) if self.weight is None else self.weight.sum(dtype=float)


class Shape(NamedTuple):
    """The size of some rows, and how many models are fitted to them at once."""

    class_counts: NDArray
    n_features: int
    entries_per_row: float  # below n_features where X is sparse
    n_models: int = 1

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return len(self.class_counts)

    @property
    def n_scores(self) -> int:
        """A row has a score for each class, or one for two classes."""
        return 1 if self.n_classes == 2 else self.n_classes

    @property
    def n_rows(self) -> float:
        """The number of rows; for a sample, the expected number."""
        return float(self.class_counts.sum())

    @property
    def is_long(self) -> bool:
        """Whether X is too large to keep a converted copy of."""
        return self.n_rows * self.entries_per_row > _KEPT_ENTRIES

    def sample(self, shares: NDArray) -> Shape:
        """Return the expected shape of a sample."""
        return self._replace(class_counts=self.class_counts * shares)


class Rows(Protocol):
    """What the solver needs of its data, wherever they are."""

    shape: Shape

    def sum(
        self, function: Callable[[Block], Sums], conversion: Conversion | None
    ) -> Sums:
        """Add up the tuples that `function` makes of blocks; with None, X is unread."""

    def locally[Result](
        self, function: Callable[[LocalRows], Result], n_rows: int
    ) -> Result:
        """Return `function` of rows in one process: all if they are, else so many."""

    def sample(self, shares: NDArray) -> Rows:
        """Return the rows of `Subset.sample`."""

    def reweighed(
        self, function: Callable[[Block], NDArray], conversion: Conversion | None
    ) -> Rows:
        """Return these rows with the weights that `function` makes of blocks."""

    def probe[Result](self, function: Callable[[Any], Result], n_rows: int) -> Result:
        """Return `function` of so many rows of X, evenly spaced by their weight."""


def probe_marks(total_weight: float, n_rows: int) -> NDArray:
    """Return evenly spaced points in a total, jittered against periodic data."""
    steps = np.arange(1, n_rows + 1)
    return (steps - steps * 0.6180339887498949 % 1) * (total_weight / n_rows)


class LocalRows:
    """Rows of a checked X in this process, which is never changed.

    Converted blocks are kept if X is sparse or small. If X `streams`, as from a disk,
    small means no more than one block may hold.
    """

    def __init__(
        self,
        X: Any,
        subset: Subset,
        shape: Shape,
        streams: bool,
        columns: NDArray | None = None,
    ) -> None:
        self._X, self._streams, self._columns = X, streams, columns
        self.subset, self.shape = subset, shape
        n_rows, width = len(subset.y), max(shape.entries_per_row, 1)
        room = ENTRIES_PER_BLOCK if streams else _KEPT_ENTRIES
        self._keeps_blocks = n_rows * width <= room or sparse.issparse(X)
        self._kept: dict[int, tuple[Conversion, Any]] = {}
        # Each block yields a whole gradient, which must not outweigh the block's work.
        shortest = 16 * shape.n_features / width
        activations = shape.n_scores * shape.n_models
        work = width * (_SPARSE_COST * activations if sparse.issparse(X) else 1)
        self._parts = row_blocks(n_rows, max(activations, 2), work, shortest)

    def sum(
        self, function: Callable[[Block], Sums], conversion: Conversion | None
    ) -> Sums:
        """Add up the tuples that `function` makes of blocks; with None, X is unread."""
        if len(self._parts) == 1:
            return function(self._block(self._parts[0], conversion))
        totals: list[Any] = []

        def add(sums: Sums) -> None:
            totals[:] = map(iadd, totals, sums, strict=False) if totals else sums

        thread_feed(
            lambda part: function(self._block(part, conversion)), self._parts, add
        )
        return tuple(totals)

    def map[Result](
        self, function: Callable[[Block], Result], conversion: Conversion | None
    ) -> list[Result]:
        """Return `function` of each block, in their order."""
        return thread_map(
            lambda part: function(self._block(part, conversion)), self._parts
        )

    def locally[Result](
        self, function: Callable[[LocalRows], Result], n_rows: int
    ) -> Result:
        """Return `function` of these rows, which are in one process already."""
        return function(self)

    def take(
        self, subset: Subset, shape: Shape | None = None, columns: NDArray | None = None
    ) -> LocalRows:
        """Return other rows of the same X, and perhaps only some of its columns."""
        columns = self._columns if columns is None else columns
        shape = shape or self.shape
        return LocalRows(self._X, subset, shape, self._streams, columns)

    def sample(self, shares: NDArray) -> LocalRows:
        """Return the rows of `Subset.sample`."""
        subset = self.subset.sample(shares, seed=round(self.shape.n_rows))
        return self.take(subset, self.shape.sample(shares))

    def reweighed(
        self, function: Callable[[Block], NDArray], conversion: Conversion | None
    ) -> LocalRows:
        """Return these rows with the weights that `function` makes of blocks."""
        weights = self.map(function, conversion)
        other = copy(self)  # it shares the converted blocks
        other.subset = self.subset._replace(weight=np.concatenate(weights, -1))
        return other

    def for_models(self, factors: NDArray) -> LocalRows:
        """Return these rows for several models: `factors` is (models, rows)."""
        y, weight, picked = self.subset
        weight = factors if weight is None else factors * weight
        if not (is_used := factors.any(axis=0)).all():
            y, weight = y[is_used], weight[:, is_used]
            picked = self.subset.rows[is_used]
        shape = self.shape._replace(n_models=len(factors))
        return self.take(Subset(y, weight, picked), shape)

    def probe[Result](self, function: Callable[[Any], Result], n_rows: int) -> Result:
        """Return `function` of so many rows of X, evenly spaced by their weight."""
        marks = probe_marks(self.subset.total_weight, n_rows)
        return function(self._read(self.subset.rows_at(marks)))

    def _read(self, rows: slice | NDArray) -> Any:
        X = self._X[rows]
        return X if self._columns is None else X[:, self._columns]

    def _block(self, part: slice, conversion: Conversion | None) -> Block:
        y, weight, picked = self.subset
        if conversion is None:
            return Block(None, y[part], None if weight is None else weight[..., part])
        kept = self._kept.get(part.start)
        if kept is not None and _is_same(kept[0], conversion):
            X = kept[1]
        else:
            X = convert(
                self._read(part if picked is None else picked[part]), conversion
            )
            if self._keeps_blocks:
                self._kept[part.start] = conversion, X
        if weight is not None:
            weight = weight[..., part].astype(X.dtype, copy=False)
        return Block(X, y[part], weight)


def _is_same(one: Conversion, other: Conversion) -> bool:
    return one.dtype is other.dtype and one.shift is other.shift


def convert(X: Any, conversion: Conversion) -> Any:
    """Return a block of X in a form that products are fast on."""
    dtype, shift = conversion
    if sparse.issparse(X):
        if shift is not None:
            # Only nearly full columns are shifted, so this fills in next to nothing.
            ones = sparse.csr_array(np.ones((X.shape[0], 1)))
            X = X - ones @ sparse.csr_array(shift[None])
        values = X.data.astype(dtype, copy=False)
        return sparse.csr_array((values, X.indices, X.indptr), shape=X.shape)
    X = np.asarray(X)
    if shift is not None:
        return np.subtract(X, shift, out=np.empty_like(X, dtype))
    if X.itemsize not in X.strides:  # BLAS needs one contiguous axis
        return np.ascontiguousarray(X, dtype)
    # Blocks off a network can be misaligned, and would bypass BLAS and round otherwise.
    return X.astype(dtype, copy=not X.flags.aligned)
