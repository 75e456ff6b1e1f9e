"""Stretch a model's scores without spoiling how often it expects each class."""

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, Sums
from ..loss._core import Loss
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

    That alone can raise a rare class's mean probability, as the exponential is convex.
    So where it moves a class away from its share, the intercepts bring it back.
    """
    if factor == 1:
        return parameters
    shares = problem.priors[:, None] if shares is None else shares
    origin = frequency_scores(shares, loss) * problem.fit_intercept
    result = stretched(parameters, origin, factor)
    if not problem.fit_intercept:
        return result
    objective = problem.objective(loss, Ridge(np.inf), problem.fewest_rows, True)

    def log_rates(of: NDArray) -> NDArray:
        (totals,) = objective.sum(_expected_totals, problem.translate(of, +1))
        return np.log((totals + 1e-30) / (totals.sum(axis=0) + 1e-30))

    before, now = log_rates(parameters), log_rates(result)
    wanted = np.clip(np.log(shares + 1e-30), *np.sort([before, now], axis=0))
    for i in range(SCALING_STEPS):
        gaps = wanted - (log_rates(result) if i else now)
        result[..., -1] += as_scores(gaps)
    return result


def _expected_totals(loss: Loss, activations: NDArray, block: Block) -> Sums:
    """Return each class's weighted sum of probabilities, as (classes, models)."""
    probabilities = softmax(activations, loss.t2).probabilities
    probabilities = probabilities.reshape(len(probabilities), -1, len(block.y))
    if block.weight is not None:
        probabilities = probabilities * block.weight
    return (probabilities.sum(axis=2, dtype=float),)
