"""Stretch a model's scores, without letting it expect a class too often."""

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, Sums
from ..loss._core import Loss
from ..loss._formulas import smooth_labels
from ..loss._normalizer import softmax
from .model import as_scores, frequency_scores, stretched
from .penalty import Ridge
from .problem import Problem

SCALING_STEPS = 3  # iterative scaling is fast for a rare class, where it matters


def stretched_at_its_rates(
    problem: Problem,
    parameters: NDArray,
    loss: Loss,
    factor: float,
    shares: NDArray | None = None,
) -> NDArray:
    """Stretch away from the scores of the class `shares`, as (classes, models).

    The intercepts then correct each class's mean probability, in two ways. Where the
    stretch has moved it away from the class's share, it goes back. And it is capped at
    that share plus what it has on the rows where it is predicted, since a tempered loss
    overstates a class that X says little about.
    """
    shares = problem.priors[:, None] if shares is None else shares
    origin = frequency_scores(shares, loss) * problem.fit_intercept
    result = stretched(parameters, origin, factor)
    if not problem.fit_intercept:
        return result
    shares = smooth_labels(shares, loss.label_smoothing, like=shares)
    objective = problem.objective(loss, Ridge(np.inf), problem.fewest_rows, True)

    def rates(model: NDArray) -> NDArray:
        sums = np.array(objective.sum(_expected, problem.translate(model, +1))) + 1e-30
        return sums / sums[0].sum(axis=0)

    before = rates(parameters)
    now = before if factor == 1 else rates(result)
    wanted = np.clip(shares, *np.sort([before[0], now[0]], axis=0))
    for i in range(SCALING_STEPS):
        mean, where_predicted = rates(result) if i else now
        gaps = np.log(np.minimum(wanted, shares + where_predicted) / mean)
        if not gaps.any():
            break
        result[..., -1] += as_scores(gaps)
    return result


def _expected(loss: Loss, activations: NDArray, block: Block) -> Sums:
    """Sum each class's probability: over all rows, and where it is the highest."""
    p = softmax(activations, loss.t2).probabilities
    p = p.reshape(len(p), -1, len(block.y))  # (classes, models, rows)
    is_highest = p == p.max(axis=0)
    p = p if block.weight is None else p * block.weight
    return p.sum(axis=2, dtype=float), (p * is_highest).sum(axis=2, dtype=float)
