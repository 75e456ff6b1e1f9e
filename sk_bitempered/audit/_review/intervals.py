"""Estimate a share of all rows from the reviewed ones, with an interval that holds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from .sample import random_sample

_TAIL = 0.025  # on each side of a 95% interval


class Estimate(NamedTuple):
    """An estimate of a share, with the ends of its 95% interval.

    Attributes
    ----------
    estimate, low, high : float
        Each is between 0 and 1.

    Examples
    --------
    >>> from sk_bitempered import find_label_issues
    >>> y, pred_probs = [0, 1, 1], [[0.9, 0.1], [0.2, 0.8], [0.7, 0.3]]
    >>> truth = {0: 0, 1: 1, 2: 0}
    >>> issues = find_label_issues(None, y, pred_probs=pred_probs, reviewed=truth)
    >>> issues.estimate_accuracy([0, 1, 0])
    Estimate(estimate=1.0, low=1.0, high=1.0)
    """

    estimate: float
    low: float
    high: float


def estimate_share(
    outcomes: NDArray,
    is_known: NDArray,
    guesses: NDArray,
    weight: NDArray,
    order: NDArray,
) -> Estimate:
    """Estimate the weighted mean of outcomes of 0 or 1, of which some are known.

    `guesses` (columns, rows) are regressors that no review has had a part in. They
    narrow the interval where they are good, and do not bias it where they are not
    (Särndal, Swensson and Wretman, 1992). Where it is not known, an outcome holds the
    model's expectation, which gives the estimate when there is no random sample.
    """
    shares = weight / weight.sum()
    least = float(shares @ (outcomes * is_known))
    most = least + float(shares @ ~is_known)
    low, estimate, high = 0.0, float(shares @ outcomes), 1.0
    if len(sample := random_sample(is_known, weight > 0, order)):
        unsampled = 1 - len(sample) / np.count_nonzero(weight)
        low, estimate, high = _from_sample(
            outcomes[sample], is_known[sample], sample, guesses, shares, unsampled
        )
    low, high = np.clip([low, high], least, min(most, 1)).tolist()
    return Estimate(min(max(estimate, low), high), low, high)


def estimate_new_share(
    outcomes: NDArray,
    is_known: NDArray,
    sample: NDArray,
    guesses: NDArray,
    weight: NDArray,
) -> Estimate:
    """Estimate the mean for new rows, from the outcomes of a `sample` of these."""
    shares = weight / weight.sum()
    low, estimate, high = _from_sample(
        outcomes, is_known, sample, guesses, shares, None
    )
    return Estimate(min(max(estimate, low), high), low, high)


def jeffreys_interval(share: NDArray, size: NDArray) -> tuple[NDArray, NDArray]:
    """Return the 95% interval of a share that was seen in so many trials."""
    hits, misses = share * size + 0.5, (1 - share) * size + 0.5
    # With under one hit, the interval reaches zero (Brown, Cai and DasGupta, 2001).
    low = np.where(hits < 1.5, 0, betaincinv(hits, misses, _TAIL))
    return low, np.where(misses < 1.5, 1, betaincinv(hits, misses, 1 - _TAIL))


def _from_sample(
    outcomes: NDArray, is_known: NDArray, *design: Any
) -> tuple[float, ...]:
    """Let each row of the sample that is not known count against each end in turn."""
    fillers: list[float | NDArray] = [0, outcomes, 1]
    return tuple(
        _regression_estimate(np.where(is_known, outcomes, unknown), *design)[i]
        for i, unknown in enumerate(fillers)
    )


def _regression_estimate(
    outcomes: NDArray,
    sample: NDArray,
    guesses: NDArray,
    shares: NDArray,
    unsampled: float | None,
) -> tuple[float, float, float]:
    """Return the low end, the estimate and the high end, from the rows of a sample.

    `unsampled` is the share of the rows that it leaves out, or None for new rows.
    """
    n, weight = len(sample), shares[sample] / shares[sample].mean()
    centred = guesses[:, sample].T - guesses @ shares
    design = np.column_stack([np.ones(n), centred])
    # A slight ridge holds the slopes of guesses that hardly vary within the sample.
    gram = design.T @ (design * weight[:, None]) + np.diag([0] + [0.25] * len(guesses))
    influence = np.linalg.solve(gram, design.T * weight)
    coefficients = influence @ outcomes
    leverage = np.minimum(np.vecdot(design, influence.T), 1 - 1 / (n + 1))
    left_out = (outcomes - design @ coefficients) / (1 - leverage)
    share = float(np.clip(coefficients[0], 0, 1))

    # The effective size is that of a plain sample with the same variance (Korn and
    # Graubard, 1998). Two more errors are added, as by Agresti and Coull (1998), so
    # that a sample which the guesses happen to fit exactly is not taken for certain.
    squares = influence[0] ** 2
    variance = squares @ left_out**2 + 2 * squares.mean()
    smoothed = (share * n + 0.5) / (n + 1)
    size = smoothed * (1 - smoothed) / variance
    size = max(size, 1 / squares.sum())
    if unsampled is None:  # all these rows are but a sample too
        size = 1 / ((1 - n / np.count_nonzero(shares)) / size + shares @ shares)
    else:
        size /= unsampled
    low, high = jeffreys_interval(np.array(share), np.array(size))
    return float(low), share, float(high)
