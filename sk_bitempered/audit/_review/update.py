"""Carry what the reviews show over to all the rows."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeCV

from ..._rows import map_row_blocks
from .._labels import AuditLabels
from .._logits import one_hot
from .._predictors import Predictions, Standardised, spread
from .model import ReviewInputs, ReviewModel, review_inputs

# Ridge scores are probabilities. These bring them to about the unit spread of the
# others.
_TRUTH_FACTOR, _CORRECTION_FACTOR = 30, 10
_MOST_RIDGE_ROWS = 1_500  # the time goes with their cube
_FEW_REVIEWS = 15  # with so many, what they teach counts for half


def reviewed_posterior(
    posterior: NDArray,
    predictions: Predictions,
    labels: AuditLabels,
    answers: NDArray,
    order: NDArray,
    sample: NDArray,
) -> NDArray:
    """Return the posterior after reviews; `answers` is -1 where there is none.

    `sample` is the start of the `order` of the draw that counts as random.
    """
    k, rows = len(posterior), order[answers[order] >= 0]
    scores = list(predictions.scores)
    factors = [1 / (spread(first, labels.weight) + 1e-9) for first in scores[:1]]
    factors *= len(scores)
    if predictions.X is not None and len(rows) < len(answers):
        ridge_rows = rows[:_MOST_RIDGE_ROWS]
        truth = 1.0 * one_hot(answers[ridge_rows], k)
        corrections = truth - one_hot(labels.vote[ridge_rows], k)
        for target in truth - truth.mean(axis=1, keepdims=True), corrections:
            scores.append(_ridge_scores(predictions.X, ridge_rows, target))
        # Suspects that were confirmed are untypical of their class, and a model of them
        # would mislead. So it counts by the share of the reviews that are corrections.
        corrected = corrections.any(axis=0).mean()
        factors += [_TRUTH_FACTOR * corrected, _CORRECTION_FACTOR]

    def inputs(some: NDArray | slice) -> ReviewInputs:
        scaled = [s[:, some] * f for s, f in zip(scores, factors, strict=True)]
        return review_inputs(posterior[:, some], scaled, labels.annotations.take(some))

    is_picked = ~np.isin(rows, sample)
    # Picking the top suspects selects on the model's inputs, and so adds no bias. That
    # is assumed if three in four of the picked rows are top suspects.
    quality = posterior[labels.vote, np.arange(len(answers))]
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


def _ridge_scores(X: Standardised, rows: NDArray, target: NDArray) -> NDArray:
    """Regress `target` (classes, rows) on these rows of X, and score all the rows.

    Leave-one-out chooses the penalty, and gives these rows their own scores.
    """
    block = X.rows(rows).astype(float)
    alphas = ((block**2).sum() / len(rows) + 1e-30) * np.logspace(-1, 2, 7)
    ridge = RidgeCV(alphas, fit_intercept=False, store_cv_results=True)
    # With a scorer, the results that are stored are the left-out predictions.
    ridge.set_params(scoring="neg_mean_squared_error").fit(block, target.T)
    scores = X.project(ridge.coef_).T
    scores[:, rows] = ridge.cv_results_[..., alphas.searchsorted(ridge.alpha_)].T
    return scores
