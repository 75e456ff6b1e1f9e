"""How many independent observations the weighted rows are worth.

Neither a weight nor a copy of a row is a fresh observation, except in a table of
counts. Whole weights equal repeats, so that is told from the data alone.
"""

from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._rows import Block, Conversion, Sums
from ..outliers import PROBED_ROWS
from ..problem import Problem

_N_HASHES = 2**62


def effective_rows(problem: Problem) -> float:
    """Return the total weight, divided by the weights' design effect.

    A class of weight T in n observations adds T²/n to the variance of the gradient,
    where it would add T if each unit of weight were an observation. A row's gradient
    goes as one minus the share of its class.
    """
    counts, factors, totals = problem.weighing
    sample_weights = totals / factors
    # In a table of counts, a row with any weight is at least one observation.
    observations = sample_weights * max(counts.sum() / sample_weights.sum(), 1)
    if not problem.samples:  # with so many rows to a column, C matters little
        distinct, are_counts = _distinct_rows(problem, sample_weights)
        is_same = np.allclose(distinct, observations)
        if not (is_same or are_counts or _repeat_by_chance(problem, observations)):
            observations = distinct
    priors = problem.priors
    scatter = priors * np.maximum(1 - priors, priors.min()) ** 2
    return float(scatter.sum() / (scatter @ (priors / observations)))


def _distinct_rows(problem: Problem, sample_weights: NDArray) -> tuple[NDArray, bool]:
    """Return each class's number of distinct rows, and whether weights are counts."""
    statistics = problem.statistics
    direction = np.random.default_rng(0).normal(size=len(statistics.variances))
    direction /= np.sqrt(np.where(statistics.variances > 0, statistics.variances, 1))
    is_float32 = problem.precision.is_float32 and np.abs(direction).max() < 1e10
    return problem.rows.summarise(
        partial(_weight_by_hash, len(sample_weights), direction),
        Conversion(np.float32 if is_float32 else np.float64, statistics.shift),
        partial(_count_distinct, sample_weights),
    )


def _count_distinct(sample_weights: NDArray, parts: list[Sums]) -> tuple[NDArray, bool]:
    """Read `_distinct_rows` off the parts of the table of `_weight_by_hash`.

    Fresh observations of one row differ in their labels, and copies do not. So weights
    are counts if most of the average class lies on rows with a second label.
    """
    table, k = reduce(add, (part[0] for part in parts if part)), len(sample_weights)
    label = np.repeat(np.arange(k), np.diff(table.indptr))
    row = np.unique(table.indices, return_inverse=True)[1]
    shares = table.data / np.bincount(label, table.data, k).take(label)
    weight = shares * sample_weights.take(label)
    of_row = np.bincount(row, weight)
    largest = np.zeros(len(of_row))
    np.maximum.at(largest, row, weight)
    has_second_label = (of_row - largest > 1 - 1e-6).take(row)
    distinct = np.bincount(label, weight / of_row.take(row), k)
    return distinct, bool(shares @ has_second_label > k / 2)


def _weight_by_hash(n_classes: int, direction: NDArray, block: Block) -> Sums:
    """Return the weights as a sparse table, of the classes by the hashes of the rows.

    The hash is a row's position along a random direction. BLAS would round that
    differently for equal rows in different places, which `einsum` does not.
    """
    X, y, weight = block
    direction = direction.astype(X.dtype)
    positions = (
        X @ direction if sparse.issparse(X) else np.einsum("ij,j->i", X, direction)
    )
    bits = np.add(positions, 0.0, dtype=float).view(np.uint64)  # -0.0 + 0.0 is 0.0
    hashes = (bits >> 2).view(np.int64)
    weight = np.ones(len(y)) if weight is None else weight.astype(float)
    if y.ndim == 2:
        rows, labels = np.nonzero(y)
        hashes, weight, y = hashes[rows], weight[rows] * y[rows, labels], labels
    entries = np.maximum(weight, 1e-300), (y, hashes)
    table = sparse.csr_array(entries, shape=(n_classes, _N_HASHES))
    table.sum_duplicates()  # SciPy 1.13.0 leaves them in
    return (table,)


def _repeat_by_chance(problem: Problem, observations: NDArray) -> bool:
    """Tell whether the columns have so few values that a row can expect a copy."""
    return bool(
        observations.sum() * problem.rows.probe(_chance_of_copy, PROBED_ROWS) >= 1
    )


def _chance_of_copy(X: Any) -> float:
    """Return the chance that two rows agree, were their columns independent."""
    order = np.random.default_rng(0).permutation(X.shape[0])
    n_differing = (X[order] != X[np.roll(order, 1)]).sum(axis=0)
    return float(np.prod(1 - np.asarray(n_differing) / len(order)))
