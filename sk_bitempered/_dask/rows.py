"""The solver's rows, as blocks on Dask's workers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray
from scipy import sparse

from .._rows import (
    Block,
    Conversion,
    LocalRows,
    Shape,
    Subset,
    Sums,
    borrowed_cores,
    capped_shares,
    probe_marks,
)
from .blocks import sum_on_workers

_MOST_GATHERED = 2_000_000  # entries of X: far less than a block usually holds
_MOST_IN_ONE_TASK = 25_000_000  # entries of X: 200 MB, about one large block


class DaskRows:
    """Blocks of X, each with its `Subset`. Only summaries ever leave the workers."""

    def __init__(
        self, blocks: list[Delayed], subsets: list[Delayed], shape: Shape
    ) -> None:
        self._blocks, self.shape = blocks, shape
        self._subsets = dask.persist(*subsets)

    def sum(
        self, function: Callable[[Block], Sums], conversion: Conversion | None
    ) -> Sums:
        """Add up the tuples that `function` makes of blocks; with None, X is unread."""
        return sum_on_workers(self._map(_sum_block, function, conversion))

    def locally[Result](
        self, function: Callable[[LocalRows], Result], n_rows: int
    ) -> Result:
        """Return `function` of a sample of at most about so many rows, on a worker."""
        most = min(n_rows, _MOST_IN_ONE_TASK / max(self.shape.entries_per_row, 1))
        shares = capped_shares(self.shape.class_counts, most)
        task = delayed(
            partial(_on_sample, function, self.shape.sample(shares)), pure=False
        )
        return task(self._gathered(self._sampled(shares))).compute()

    def sample(self, shares: NDArray) -> DaskRows:
        """Return the rows of `Subset.sample`: the same, however X is cut."""
        subsets, shape = self._sampled(shares), self.shape.sample(shares)
        if shape.n_rows * shape.entries_per_row > _MOST_GATHERED:
            return DaskRows(self._blocks, subsets, shape)
        # In one block, a pass is one task; and without a cluster it loads nothing.
        (block,) = dask.persist(self._gathered(subsets))
        return DaskRows([block], [delayed(_whole)(block)], shape)

    def reweighed(
        self, function: Callable[[Block], NDArray], conversion: Conversion | None
    ) -> DaskRows:
        """Return these rows with the weights that `function` makes of blocks."""
        subsets = self._map(_reweigh_block, function, conversion)
        return DaskRows(self._blocks, subsets, self.shape)

    def probe[Result](self, function: Callable[[Any], Result], n_rows: int) -> Result:
        """Return `function` of so many rows of X, evenly spaced by their weight."""
        totals = dask.compute(*(s.total_weight for s in self._subsets))
        edges = np.cumsum([0, *totals])
        marks = probe_marks(edges[-1], n_rows)
        owners = edges.searchsorted(marks, "right") - 1
        parts = [
            delayed(_rows_at)(
                self._blocks[i], self._subsets[i], marks[owners == i] - edges[i]
            )
            for i in np.unique(owners)
        ]
        return delayed(function, pure=False)(delayed(_stack)(*parts)).compute()

    def _sampled(self, shares: NDArray) -> list[Delayed]:
        lengths = dask.compute(*map(delayed(_length), self._subsets[:-1]))
        seed, skipped = round(self.shape.n_rows), np.cumsum([0, *lengths]).tolist()
        return [
            subset.sample(shares, seed, before)
            for subset, before in zip(self._subsets, skipped, strict=True)
        ]

    def _gathered(self, subsets: list[Delayed]) -> Delayed:
        return delayed(_gather)(
            *map(delayed(_picked), self._blocks, subsets, strict=False)
        )

    def _map(
        self, work: Callable, function: Callable, conversion: Any
    ) -> list[Delayed]:
        task = delayed(partial(work, function, conversion, self.shape), pure=False)
        blocks = [None] * len(self._blocks) if conversion is None else self._blocks
        return list(map(task, blocks, self._subsets, strict=False))


def _local(shape: Shape, block: Block | None, subset: Subset) -> LocalRows:
    return LocalRows(block and block.X, subset, shape, streams=True)


def _on_sample[Result](
    function: Callable[[LocalRows], Result], shape: Shape, block: Block
) -> Result:
    with borrowed_cores():
        return function(LocalRows(block.X, _whole(block), shape, streams=False))


def _sum_block(
    function: Callable[[Block], Sums],
    conversion: Conversion | None,
    shape: Shape,
    block: Block | None,
    subset: Subset,
) -> Sums:
    if len(subset.y) == 0:
        return ()
    with borrowed_cores():
        return _local(shape, block, subset).sum(function, conversion)


def _reweigh_block(
    function: Callable[[Block], NDArray],
    conversion: Conversion | None,
    shape: Shape,
    block: Block | None,
    subset: Subset,
) -> Subset:
    if len(subset.y) == 0:
        return subset
    return _local(shape, block, subset).reweighed(function, conversion).subset


def _length(subset: Subset) -> int:
    return len(subset.y)


def _rows_at(block: Block, subset: Subset, marks: NDArray) -> Any:
    return block.X[subset.rows_at(marks)]


def _picked(block: Block, sample: Subset) -> Block:
    return Block(block.X[sample.picked], sample.y, sample.weight)


def _gather(*blocks: Block) -> Block:
    X, y, weight = zip(*blocks, strict=True)
    return Block(_stack(*X), np.concatenate(y), np.concatenate(weight))


def _whole(block: Block) -> Subset:
    return Subset(block.y, block.weight, None)


def _stack(*parts: Any) -> Any:
    is_sparse = any(map(sparse.issparse, parts))
    return sparse.vstack(parts, "csr") if is_sparse else np.vstack(parts)
