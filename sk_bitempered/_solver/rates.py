"""Stretch a model's scores without changing how often it expects each class."""

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, Sums
from ..loss.core import Loss
from ..loss.normalizer import softmax
from .model import frequency_scores, stretched
from .penalty import Ridge
from .problem import Problem

_STEPS = 3  # of iterative scaling, which is fast for a rare class: where it matters


def stretched_at_its_rates(
    problem: Problem,
    parameters: NDArray,
    loss: Loss,
    factor: float,
    origin: NDArray | None = None,
) -> NDArray:
    """Stretch away from `origin`, or else from the scores of the class frequencies.

    That alone would raise a rare class's mean probability, as the exponential is
    convex. So the intercepts then move to bring it back.
    """
    if factor == 1:
        return parameters
    if origin is None:
        origin = frequency_scores(problem.priors[:, None], loss) * problem.fit_intercept
    result = stretched(parameters, origin, factor)
    if not problem.fit_intercept:
        return result
    objective = problem.objective(loss, Ridge(np.inf), problem.inlying_rows, True)

    def log_rates(of: NDArray) -> NDArray:
        (totals,) = objective.sum(_expected_totals, problem.translate(of, +1))
        logs = np.log(totals + 1e-30)
        return np.diff(logs, axis=0) if len(logs) == 2 else logs - logs.mean(axis=0)

    wanted = log_rates(parameters)
    for _ in range(_STEPS):
        result[..., -1] += wanted - log_rates(result)
    return result


def _expected_totals(loss: Loss, activations: NDArray, block: Block) -> Sums:
    """Return each class's weighted sum of probabilities, as (classes, models)."""
    probabilities = softmax(activations, loss.t2).probabilities
    probabilities = probabilities.reshape(len(probabilities), -1, len(block.y))
    if block.weight is not None:
        probabilities = probabilities * block.weight
    return (probabilities.sum(axis=2, dtype=float),)
