"""Carry what the reviews show over to all the rows."""

import numpy as np
from numpy.typing import NDArray

from ..._rows import map_row_blocks
from .._labels import Observed
from .._logits import one_hot
from .._predictors import Predictions, spread
from .model import ReviewInputs, ReviewModel, review_inputs
from .ridge import MOST_ROWS, ridge_scores

# Ridge scores are probabilities. These bring them to about the unit spread of the
# others.
_TRUTH_FACTOR, _CORRECTION_FACTOR = 30, 10
_FEW_REVIEWS = 15  # with so many, what they teach counts for half


def reviewed_posterior(
    posterior: NDArray,
    predictions: Predictions,
    observed: Observed,
    answers: NDArray,
    order: NDArray,
    sample: NDArray,
) -> NDArray:
    """Return the posterior after reviews; `answers` is -1 where there is none.

    `sample` is the start of the `order` of the draw that counts as random.
    """
    k, rows = len(posterior), order[answers[order] >= 0]
    scores = list(predictions.scores)
    factors = [1 / (spread(first, observed.weight) + 1e-9) for first in scores[:1]]
    factors *= len(scores)
    if predictions.X is not None and len(rows) < len(answers):
        rows_of_ridge = rows[:MOST_ROWS]
        truth = 1.0 * one_hot(answers[rows_of_ridge], k)
        corrections = truth - one_hot(observed.vote[rows_of_ridge], k)
        targets = [truth - truth.mean(axis=1, keepdims=True), corrections]
        scores += ridge_scores(predictions.X, rows_of_ridge, targets)
        # Rows that were picked as suspects and then confirmed are the exceptions. A
        # model of their classes would mislead, so it counts by the share that was
        # corrected.
        corrected = corrections.any(axis=0).mean()
        factors += [_TRUTH_FACTOR * corrected, _CORRECTION_FACTOR]

    def inputs(some: NDArray | slice) -> ReviewInputs:
        scaled = [s[:, some] * f for s, f in zip(scores, factors, strict=True)]
        return review_inputs(
            posterior[:, some], scaled, observed.annotations.take(some)
        )

    is_picked = ~np.isin(rows, sample)
    # A pick of the top suspects goes by what the model knows, and so cannot mislead it.
    # The rows count as that if three in four of them are.
    quality = posterior[observed.vote, np.arange(len(answers))]
    is_suspect = quality[rows] <= np.partition(quality, len(rows) - 1)[len(rows) - 1]
    is_picked &= 4 * (is_picked & ~is_suspect).sum() > is_picked.sum()
    share = 1 / (1 + (_FEW_REVIEWS / len(rows)) ** 2)
    model = ReviewModel(inputs(rows), answers[rows], is_picked)
    updated = np.empty_like(posterior)

    def fill(part: slice) -> None:
        before = posterior[:, part]
        updated[:, part] = before + share * (model.posterior(inputs(part)) - before)

    map_row_blocks(fill, len(answers), k * max(len(scores), 1))
    return updated
