"""Discount the annotators whose errors are correlated, as those of copies are."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._rows import row_blocks
from .._labels import AuditLabels, sum_by

_MOST_PAIRS = 5_000_000  # of answers to one row; rows beyond these would add little


def annotator_exponents(
    labels: AuditLabels, reference: NDArray, for_rules: NDArray
) -> NDArray:
    """Return ω_a = 1 / (1 + Σ_b r²_ab) for each annotator a.

    r_ab is the correlation of a and b that the `reference` classes leave unexplained;
    for rules, the classes `for_rules`. So m copies of one source count 1 / m each, and
    annotators who err apart count in full.
    """
    annotations, weight = labels.annotations, labels.weight
    n_pairs = int(np.square(annotations.counts()[weight > 0], dtype=float).sum())
    kept = np.flatnonzero(weight)[:: max(n_pairs // _MOST_PAIRS, 1)]
    rows, annotators, label = annotations.take(kept).answers()
    is_rule = annotations.rules(weight)[annotators]
    shape = len(kept), annotations.n_annotators
    weight, reference = weight[kept], reference[kept]
    entries = rows[is_rule], annotators[is_rule]
    firing = sparse.csr_array((np.ones(is_rule.sum()), entries), shape)
    copies = _shared_firing(firing, weight, for_rules[kept], labels.n_classes)
    rows, annotators, label = rows[~is_rule], annotators[~is_rule], label[~is_rule]
    copies += _shared_errors(label != reference[rows], rows, annotators, weight, shape)
    return 1 / (1 + np.maximum(copies, 0))


def _shared_errors(
    is_wrong: NDArray,
    rows: NDArray,
    annotators: NDArray,
    weight: NDArray,
    shape: tuple[int, int],
) -> NDArray:
    """Sum the squared correlations of errors, each by the share of rows in common."""
    if not len(rows):
        return np.zeros(shape[1])
    weight = weight[rows]
    n_answers = np.bincount(annotators, weight, shape[1]) + 1e-300
    rates = np.bincount(annotators, weight * is_wrong, shape[1]) / n_answers
    errors = is_wrong - rates[annotators]

    def by_pair(left: NDArray, right: NDArray) -> sparse.csr_array:
        one, other = (
            sparse.csr_array((values, (rows, annotators)), shape)
            for values in (weight * left, right)
        )
        return (one.T @ other).tocsr()

    ones, squares = np.ones(len(rows)), errors**2
    overlap = by_pair(ones, ones).tocoo()
    a, b = overlap.coords
    variances = by_pair(squares, ones)
    product = variances[a, b] * variances[b, a]
    # A row's product with itself is left out, or a few shared rows would look alike.
    own = by_pair(squares, squares)[a, b]
    together = by_pair(errors, errors)[a, b]
    explained = np.divide(
        together**2 - own,
        product - own,
        out=np.zeros(len(a)),
        where=(a != b) & (product - own > 1e-9 * product),
    )
    # Against a consensus, errors exclude each other. That is no sign of copying.
    explained[(together < 0) & (explained > 0)] = 0
    return np.bincount(a, overlap.data * explained, shape[1]) / n_answers


def _shared_firing(
    firing: sparse.csr_array, weight: NDArray, reference: NDArray, n_classes: int
) -> NDArray:
    """Sum the squared correlations, within classes, of the rows on which rules fire."""
    by_class = sum_by(reference, n_classes) * weight
    sizes = by_class.sum(axis=1)
    rates = (by_class @ firing).toarray().T / (sizes + 1e-300)
    variances = (rates * (1 - rates)) @ sizes + 1e-9
    by_rule, copies = (firing.T * weight).tocsr(), np.zeros(firing.shape[1])
    rules = np.flatnonzero(np.diff(by_rule.indptr))
    for part in row_blocks(len(rules), len(rules) + 1):  # all pairs can be too many
        some = rules[part]
        together = (by_rule[some] @ firing)[:, rules].toarray()
        covariances = together - (rates[some] * sizes) @ rates[rules].T
        is_pair = (together > 0) & (some[:, None] != rules)
        copies[some] = (is_pair * covariances**2) @ (1 / variances[rules])
    return copies / variances
