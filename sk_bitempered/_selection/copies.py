"""Which rows are copies of each other, and whether copies are fresh observations.

A row that is held out must not have a copy in training, or memorising its label would
pass for skill. A table of counts is the exception: new rows repeat its rows too.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, LocalRows, class_totals, likeliest
from .._solver import Problem, times_columns
from .._validation import row_factors
from .neighbourhoods import near_copies, random_directions

_PAIRS = 192  # of rows, from which the chance of a copy is estimated
# With no more columns, a row has close neighbours anyway, and none can be memorised.
_FEW_COLUMNS = 16


class Copies(NamedTuple):
    """Which rows are the same: copies share a `rank`."""

    rank: NDArray  # among the distinct rows, in an order that their values alone fix
    weight: NDArray  # in observations, were the rows a table of counts
    are_counts: bool

    def distinct(self, y: NDArray, n_classes: int) -> NDArray:
        """Return how many distinct rows each class has; some may be shared."""
        if self.rank.max() + 1 == len(y):
            return class_totals(y, None, n_classes)
        shares = self.weight / np.bincount(self.rank, self.weight).take(self.rank)
        return class_totals(y, shares, n_classes)

    def effective_rows(self, y: NDArray, priors: NDArray, thinning: Any = 1) -> float:
        """Return how many unweighted rows would make the gradient as precise.

        A class adds prior² / observations to its variance, times the square of a row's
        gradient, which goes as one minus the prior. If these rows are a sample,
        `thinning` is the share of each class that it has.
        """
        if self.are_counts:
            observations = class_totals(y, self.weight, len(priors)) / thinning
        else:
            observations = self.distinct(y, len(priors)) / thinning
        scatter = priors * np.maximum(1 - priors, priors.min()) ** 2
        return float(scatter.sum() / (scatter @ (priors / (observations + 1e-200))))


def find_copies(problem: Problem, rows: LocalRows) -> Copies:
    """Rank `rows`, which are the problem's or a sample of them, along one direction.

    The ranks do not depend on the rows' order, the unit of X, the columns' offsets or
    constant columns.
    """
    varies = problem.statistics.variances > 0
    direction = np.zeros(len(varies))
    direction[varies] = np.random.default_rng(0).normal(size=varies.sum())
    rank = _ranks(
        np.concatenate(rows.map(partial(_positions, direction), problem.reading))
    )

    # Class weights add no observations, and a row with any weight is at least one.
    n_rows, factors, totals = problem.weighing
    unit = max(n_rows.sum() / (totals / factors).sum(), 1) * totals.sum() / n_rows.sum()
    counts = row_factors(rows.subset.y, unit / factors)
    if rows.subset.weight is not None:
        counts *= rows.subset.weight
    return Copies(rank, counts, _are_counts(rows, rank, counts, varies))


def join_near_copies(problem: Problem, copies: Copies, scale: NDArray | None) -> Copies:
    """Give the near copies among the problem's rows one rank; `scale` is their unit."""
    rows, varies = problem.rows, problem.statistics.variances > 0
    assert isinstance(rows, LocalRows)
    if copies.are_counts or varies.sum() <= _FEW_COLUMNS:
        return copies
    sketch = random_directions(varies.sum())
    directions = np.zeros((len(sketch), len(varies)))
    directions[:, varies] = sketch / (1 if scale is None else scale[varies])
    directions = (directions / np.abs(directions).max()).astype(problem.reading.dtype)
    blocks = rows.map(lambda block: times_columns(directions, block.X), problem.reading)
    example = np.empty(copies.rank.max() + 1, np.intp)
    example[copies.rank] = np.arange(len(copies.rank))
    points = np.concatenate(blocks, axis=1).T[example]
    del blocks
    points /= np.abs(points).max() or 1
    points = points.astype(np.float32, copy=False)
    y, labels = likeliest(rows.subset.y), np.zeros(len(example), np.intp)
    np.maximum.at(labels, copies.rank, y)
    leaders = near_copies(points, labels)
    return copies._replace(rank=_ranks(leaders).take(copies.rank))


def _ranks(values: NDArray) -> NDArray:
    """Return the inverse of `np.unique`, in half of its memory."""
    order = values.argsort()
    values = values[order]
    is_new = np.append(False, values[1:] != values[:-1])
    del values
    ranks = np.empty(len(order), np.intp)
    ranks[order] = is_new.cumsum()
    return ranks


def _positions(direction: NDArray, block: Block) -> NDArray:
    X = block.X.astype(float, copy=False)
    if isinstance(X, np.ndarray):  # BLAS would round equal rows differently
        return np.einsum("ij,j->i", X, direction)
    return X @ direction


def _are_counts(
    rows: LocalRows, rank: NDArray, counts: NDArray, varies: NDArray
) -> bool:
    """Tell a table of counts from copies, weights, and several answers to one row.

    Fresh observations of a row differ in their labels, unless the row fixes its label.
    """
    y, n_distinct, total = rows.subset.y, rank.max() + 1, counts.sum()
    if total < 1.000001 * n_distinct:
        return False
    if y.ndim == 1:
        cell = np.unique(rank * rows.shape.n_classes + y, return_inverse=True)[1]
        with_label = np.bincount(cell, counts).take(cell)
    else:
        with_label = np.bincount(rank, counts * y.max(axis=1)).take(rank)
    has_other_label = np.bincount(rank, counts).take(rank) - with_label > 0.999999
    labels = likeliest(y)
    by_class = np.bincount(labels, counts * has_other_label) / np.maximum(
        np.bincount(labels, counts), 1e-300
    )
    is_mixed = by_class[np.bincount(labels) > 0].mean() > 0.5
    # With over D observations of each of D rows, new data will repeat those rows.
    # Pure labels could also be upsampled rows, so they need far more: 2^D in all.
    if (is_mixed and total > n_distinct**2) or np.log2(total) > n_distinct:
        return True
    # With no more rows than columns, the other rows cannot predict one that is held
    # out.
    if not (is_mixed or n_distinct <= varies.sum() + 1):
        return False
    order = np.argsort(rank, kind="stable")
    in_order = rows.subset._replace(
        y=y[order], weight=counts[order], picked=rows.subset.rows[order]
    )
    return bool(total * rows.take(in_order).probe(_chance_of_copy, _PAIRS) >= 1)


def _chance_of_copy(X: Any) -> float:
    """Return the chance that two rows agree, were their columns independent."""
    order = np.random.default_rng(0).permutation(X.shape[0])
    n_differing = (X[order] != X[np.roll(order, 1)]).sum(axis=0)
    return float(np.prod(1 - np.asarray(n_differing) / len(order)))
