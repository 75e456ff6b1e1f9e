"""The rows on which a default fit chooses C, whatever order they came in.

Copies are merged, the rows are put in the order of their ranks, and constant columns
are left out. Of long data, only a sample is kept.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._rows import LocalRows, Shape, Subset, capped_shares, class_totals, likeliest
from .._solver import Problem
from .._validation import ClassWeights
from .copies import Copies, find_copies, join_near_copies
from .cross_fit import CrossFit
from .folds import Folds, deal, deal_counts
from .units import standard_scale

MOST_ROWS = 30_000
_FEW_ROWS = 1_000  # below, folds hold out a fifth of the rows; from here on, a third


class Sample(NamedTuple):
    """The folds of a sample, weighted so that C means what it does for all the rows."""

    folds: CrossFit
    columns: NDArray  # of the whole problem
    standard_scale: NDArray | None


def draw_sample(whole: Problem) -> Sample:
    """Draw the sample of a problem in which some column varies, and deal its folds."""
    rows, priors, k = whole.rows, whole.priors, len(whole.priors)
    assert isinstance(rows, LocalRows)
    copies = find_copies(whole, rows)
    thinning = rows.shape.class_counts / whole.weighing.counts  # below 1 on Dask
    n_in_whole = copies.effective_rows(rows.subset.y, priors, thinning)
    (y, weight, picked), copies = _merged(*_thinned(rows.subset, copies, k), k)
    assert weight is not None
    weight = weight * (len(y) / weight.sum())
    totals = class_totals(y, weight / len(y), k) * whole.user_weight
    totals *= copies.effective_rows(y, priors) / n_in_whole

    (columns,) = np.nonzero(whole.statistics.variances)
    entries = min(rows.shape.entries_per_row, len(columns))
    shape = Shape(class_totals(y, None, k), len(columns), entries)
    has_all = len(columns) == rows.shape.n_features
    problem = Problem(
        rows.take(Subset(y, weight, picked), shape, None if has_all else columns),
        ClassWeights(shape.class_counts, whole.weighing.factors, totals),
        whole.fit_intercept,
        whole.precision.is_float32,
    )
    scale = standard_scale(problem)
    copies = join_near_copies(problem, copies, scale)
    inlying = problem.on_rows(problem.inlying_rows, problem.inlying_rows)
    n_rows = copies.effective_rows(y, priors)
    folds = CrossFit(inlying, _folds(likeliest(y), copies), n_rows, keeps_shares=True)
    return Sample(folds, columns, scale)


def _merged(subset: Subset, copies: Copies, k: int) -> tuple[Subset, Copies]:
    """Return one row for each distinct row and label, in the order of their ranks."""
    y, weight, rank = subset.y, subset.weights, copies.rank
    cell = np.unique(rank * k + y if y.ndim == 1 else rank, return_inverse=True)[1]
    totals = np.bincount(cell, weight)
    example = np.empty(len(totals), np.intp)
    example[cell] = np.arange(len(y))
    if y.ndim == 1:
        y = y[example]
    else:
        y = sparse.csr_array((weight / totals[cell], (cell, np.arange(len(y))))) @ y
    rank = np.unique(rank[example], return_inverse=True)[1]
    merged = Copies(rank, np.bincount(cell, copies.weight), copies.are_counts)
    return Subset(y, totals, subset.rows[example]), merged


def _thinned(subset: Subset, copies: Copies, k: int) -> tuple[Subset, Copies]:
    """Thin the largest classes, and give their rows the weight of those dropped."""
    shares = capped_shares(copies.distinct(subset.y, k), MOST_ROWS)
    if shares.min() == 1:
        return subset, copies
    draws = np.random.default_rng(1).random(copies.rank.max() + 1, np.float32)
    (y, weight, picked), labels = subset, likeliest(subset.y)
    kept = np.flatnonzero(draws.take(copies.rank) < shares.take(labels))
    weight = (1 if weight is None else weight[kept]) / shares.take(labels[kept])
    return (
        Subset(y[kept], weight, kept if picked is None else picked[kept]),
        Copies(copies.rank[kept], copies.weight[kept], copies.are_counts),
    )


def _folds(y: NDArray, copies: Copies) -> Folds:
    n_folds = 5 if len(y) < _FEW_ROWS else 3
    if copies.are_counts:
        return deal_counts(copies.rank, y, copies.weight, n_folds).first_few()
    splits = []
    for train, test in deal(copies.rank, y, y >= 0, n_folds).first_few().splits:
        # A class's only row stays in training.
        is_alone = np.bincount(y[train], minlength=y.max() + 1)[y[test]] == 0
        splits.append((np.append(train, test[is_alone]), test[~is_alone]))
    return Folds(splits)
