"""Estimate a share of all rows from the reviewed ones, with an interval that holds."""

from typing import NamedTuple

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
    outcomes: NDArray, is_known: NDArray, guesses: NDArray, weight: NDArray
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
    if len(sample := random_sample(is_known, weight > 0)):
        # A row of the sample that is not known counts against each end in turn.
        fillers: list[float | NDArray] = [0, outcomes, 1]
        low, estimate, high = (
            _regression_estimate(
                np.where(is_known, outcomes, unknown)[sample], sample, guesses, shares
            )[i]
            for i, unknown in enumerate(fillers)
        )
    low, high = np.clip([low, high], least, min(most, 1)).tolist()
    return Estimate(min(max(estimate, low), high), low, high)


def jeffreys_interval(share: NDArray, size: NDArray) -> tuple[NDArray, NDArray]:
    """Return the 95% interval of a share that was seen in so many trials."""
    hits, misses = share * size + 0.5, (1 - share) * size + 0.5
    # With under one hit, the interval reaches zero (Brown, Cai and DasGupta, 2001).
    low = np.where(hits < 1.5, 0, betaincinv(hits, misses, _TAIL))
    return low, np.where(misses < 1.5, 1, betaincinv(hits, misses, 1 - _TAIL))


def _regression_estimate(
    outcomes: NDArray, sample: NDArray, guesses: NDArray, shares: NDArray
) -> tuple[float, float, float]:
    """Return the low end, the estimate and the high end, from the rows of a sample."""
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
    # Graubard, 1998). Both have Jeffreys' half a hit and half a miss added, so that a
    # sample which the guesses happen to fit exactly is not taken for certain.
    squares = influence[0] ** 2
    variance = squares @ left_out**2 + squares.mean()
    smoothed = (share * n + 0.5) / (n + 1)
    size = smoothed * (1 - smoothed) / variance
    size = max(size, 1 / squares.sum()) / (1 - n / np.count_nonzero(shares))
    low, high = jeffreys_interval(np.array(share), np.array(size))
    return float(low), share, float(high)
