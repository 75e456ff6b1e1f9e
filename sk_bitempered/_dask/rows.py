"""The solver's rows, as blocks on Dask's workers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from .._solver.rows import Block, LocalRows, Selection, Shape, Sums, View, add_up
from .._threads import borrowed_cores

_FAN_IN = 16


class DaskRows:
    """Blocks of X, each with its `Selection`. Only sums ever leave the workers."""

    def __init__(
        self, features: list[Delayed], selections: list[Delayed], shape: Shape
    ) -> None:
        self._features, self.shape = features, shape
        self._selections = dask.persist(*selections)

    def sum(self, function: Callable[[Block], Sums], view: View) -> Sums:
        """Add up, element by element, the tuples that `function` makes of blocks."""
        task = delayed(partial(_sum_block, function, view, self.shape), pure=False)
        return sum_on_workers(list(map(task, self._features, self._selections)))

    def sample(self, shares: NDArray) -> "DaskRows":
        """Return the rows of `Selection.sample`."""
        selections = [selection.sample(shares) for selection in self._selections]
        return DaskRows(self._features, selections, self.shape.sample(shares))


def sum_on_workers(parts: list[Delayed]) -> Sums:
    """Add tuples up along a fixed tree, so that rounding never depends on timing."""
    while len(parts) > 1:
        parts = [
            delayed(_add_up)(*parts[i : i + _FAN_IN])
            for i in range(0, len(parts), _FAN_IN)
        ]
    return parts[0].compute()


def _add_up(*parts: Sums) -> Sums:
    return add_up(filter(None, parts)) if any(parts) else ()


def _sum_block(
    function: Callable[[Block], Sums],
    view: View,
    shape: Shape,
    X: Any,
    selection: Selection,
) -> Sums:
    if len(selection.y) == 0:
        return ()
    with borrowed_cores():
        return LocalRows(X, selection, shape, cache=False).sum(function, view)
