"""Carry what the reviews show over to all the rows."""

import numpy as np
from numpy.typing import NDArray

from ..._rows import map_row_blocks
from ..logits import one_hot
from ..predictors import Predictions, spread
from ..rows import Observed
from .model import ReviewInputs, ReviewModel, review_inputs
from .ridge import MOST_ROWS, ridge_scores
from .sample import random_sample, shuffled_rows

# Ridge scores are probabilities. These bring them to about the unit spread of the
# others.
_TRUTH_FACTOR, _CORRECTION_FACTOR = 30, 10


def reviewed_posterior(
    posterior: NDArray, predictions: Predictions, observed: Observed, answers: NDArray
) -> NDArray:
    """Return the posterior after reviews; `answers` is -1 where there is none."""
    k, rows = len(posterior), shuffled_rows(len(answers))
    rows = rows[answers[rows] >= 0]
    unit = spread(predictions.scores[0], observed.weight) + 1e-9
    scores, factors = list(predictions.scores), [1 / unit] * len(predictions.scores)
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

    is_picked = ~np.isin(rows, random_sample(answers >= 0, observed.weight > 0))
    model = ReviewModel(inputs(rows), answers[rows], is_picked)
    updated = np.empty_like(posterior)

    def fill(part: slice) -> None:
        updated[:, part] = model.posterior(inputs(part))

    map_row_blocks(fill, len(answers), k * len(scores))
    return updated
