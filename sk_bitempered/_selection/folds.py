"""Deal rows into stratified folds, whatever their order and their classes' names."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Split = tuple[NDArray, NDArray]  # the rows to train on, and the rows held out
_ENOUGH_HELD_OUT = 1_000  # rows; no further fold is fitted for more


class Folds(NamedTuple):
    """Splits of the rows. A row of counts can be on both sides of one."""

    splits: list[Split]
    held_out: NDArray | None = None  # of each such row's weight, as (folds, rows)

    def among(self, rows: NDArray, n_rows: int) -> Folds:
        """Return the folds of only these of the `n_rows`, numbered as they come."""
        position = np.full(n_rows, -1)
        position[rows] = np.arange(len(rows))
        splits = [
            (train[train >= 0], test[test >= 0])
            for train, test in (map(position.take, split) for split in self.splits)
        ]
        return Folds(splits, None if self.held_out is None else self.held_out[:, rows])

    def first_few(self) -> Folds:
        """Return the first folds: no more than hold out enough rows for a choice."""
        n_held_out = np.cumsum([len(test) for _, test in self.splits])
        n = n_held_out.searchsorted(_ENOUGH_HELD_OUT) + 1
        return Folds(
            self.splits[:n], None if self.held_out is None else self.held_out[:n]
        )


def deal(
    units: NDArray, y: NDArray, is_used: NDArray, n_folds: int, by_size: bool = False
) -> Folds:
    """Deal units of rows out like cards: by class, and else shuffled.

    The shuffle goes by the order of the numbers in `units`. With `by_size`, large units
    come first, which evens out the folds. Rows that are not used move no other row.
    """
    unit = np.unique(units, return_inverse=True)[1]
    n_units = int(unit.max()) + 1
    sizes = np.bincount(unit, is_used)
    draws = np.zeros(n_units)
    draws[sizes > 0] = np.random.default_rng(0).random(np.count_nonzero(sizes))
    # A class goes by its first unit, and a unit of several classes with the first.
    first_unit, stratum = np.full(int(y.max()) + 1, n_units), np.full(n_units, n_units)
    np.minimum.at(first_unit, y[is_used], unit[is_used])
    np.minimum.at(stratum, unit[is_used], first_unit[y[is_used]])
    fold = np.empty(n_units, np.intp)
    keys = (draws, -sizes, stratum) if by_size else (draws, stratum)
    fold[np.lexsort(keys)] = np.arange(n_units) % n_folds
    fold = fold.take(unit)
    return Folds(
        [
            (np.flatnonzero(fold != i), np.flatnonzero(fold == i))
            for i in range(min(n_folds, n_units))
        ]
    )


def deal_counts(rank: NDArray, y: NDArray, counts: NDArray, n_folds: int) -> Folds:
    """Give each of a row's observations a fold at random."""
    order = np.lexsort((counts, y, rank))
    whole = np.ceil(counts[order].clip(max=2**62) * (1 - 1e-9)).astype(np.int64)
    drawn = np.random.default_rng(0).multinomial(whole, np.full(n_folds, 1 / n_folds))
    held_out = np.empty((n_folds, len(y)))
    held_out[:, order] = drawn.T / np.maximum(whole, 1)
    splits = [(np.flatnonzero(part < 1), np.flatnonzero(part)) for part in held_out]
    return Folds(splits, held_out)
