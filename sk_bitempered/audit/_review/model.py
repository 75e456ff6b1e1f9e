"""Learn, from the rows that were reviewed, what is wrong with all the others.

    log P(z | row) = log p[z] + Σ_m w_m s_m[z] + Σ_j table[z, j] · share_j
                     + (u · (1 - p[z]) + v · p[z]) · share_z
                     + Σ_a annotator_weight_a · [a said z] + constant

Here p is the posterior before any review, s are predictors' scores, and `share` is the
row's votes. All parameters have normal priors about zero, so few answers change little.
The weights w are never negative: confirming the top suspects can silence the
predictors, but cannot teach that a label is right because they object to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from .._labels import Annotations
from .._logits import softmax_and_normalizer

# The priors are standard normal, but for the weights of scores of unit spread: those
# are several and alike, and would add up.
_SCORE_SCALE = 0.5
_SELECTION_SCALE = 10.0  # as good as no prior
_SMOOTHING = 0.03  # of p, spread over the classes so that reviews can raise any of them


class ReviewInputs(NamedTuple):
    """What the review model knows of some rows."""

    offsets: NDArray  # (classes, rows)
    terms: NDArray  # (2 + predictors, classes, rows)
    shares: NDArray  # (classes, rows)
    annotations: Annotations


def review_inputs(
    posterior: NDArray, scores: list[NDArray], annotations: Annotations
) -> ReviewInputs:
    """Gather the inputs from the unreviewed posterior and scores of unit spread."""
    shares = annotations.votes(len(posterior)) / np.maximum(annotations.counts(), 1)
    shares = shares.astype(posterior.dtype, order="C")
    offsets = np.log(posterior + _SMOOTHING / len(posterior))
    terms = np.array([shares * (1 - posterior), shares * posterior, *scores])
    return ReviewInputs(offsets, terms, shares, annotations)


class ReviewModel:
    """The most probable parameters, given the true classes of the reviewed rows.

    Rows that were picked, and not drawn at random, may have been picked for their
    class. As in a case-control study, they get intercepts of their own, which
    predictions for the other rows leave out.
    """

    def __init__(
        self, reviewed: ReviewInputs, classes: NDArray, is_picked: NDArray
    ) -> None:
        n_terms, self._k, _ = reviewed.terms.shape
        n_annotators = reviewed.annotations.n_annotators
        sizes = [2, n_terms - 2, self._k**2, n_annotators, self._k]
        scales = [1.0, _SCORE_SCALE, 1.0, n_annotators > 1, _SELECTION_SCALE]
        self._scales = np.repeat(scales, sizes)
        self._cuts = np.cumsum(sizes)[1:-1]
        self._reviewed, self._at_truth = reviewed, (classes, np.arange(len(classes)))
        self._is_picked = is_picked
        lowest = np.repeat([-np.inf, 0, -np.inf, -np.inf, -np.inf], sizes)
        self.variables = minimize(
            self.cost,
            np.zeros(len(lowest)),
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(lowest, np.inf),
            options={"maxiter": 200, "ftol": 1e-7},
        ).x

    def posterior(self, rows: ReviewInputs) -> NDArray:
        """Return P(true class | row, answers), as (classes, rows)."""
        return softmax_and_normalizer(self._logits(rows, self.variables))[0]

    def cost(self, variables: NDArray) -> tuple[float, NDArray]:
        """Return the negative log-posterior and its gradient, in the priors' units."""
        rows = self._reviewed
        logits = self._logits(rows, variables)
        logits += _SELECTION_SCALE * variables[-self._k :, None] * self._is_picked
        d_logits, normalizers = softmax_and_normalizer(logits)
        d_logits[self._at_truth] -= 1
        row, annotator, label = rows.annotations.answers()
        gradient = [
            np.einsum("mkn,kn->m", rows.terms, d_logits),
            (d_logits @ rows.shares.T).ravel(),
            np.bincount(annotator, d_logits[label, row], rows.annotations.n_annotators),
            d_logits @ self._is_picked,
        ]
        cost = (normalizers - logits[self._at_truth]).sum() + variables @ variables / 2
        return float(cost), variables + self._scales * np.concatenate(gradient)

    def _logits(self, rows: ReviewInputs, variables: NDArray) -> NDArray:
        weights, table, annotator_weights, _ = np.split(
            self._scales * variables, self._cuts
        )
        logits = rows.offsets + np.einsum("m,mkn->kn", weights, rows.terms)
        logits += table.reshape(self._k, -1) @ rows.shares
        if annotator_weights.any():
            logits += rows.annotations.votes(self._k, annotator_weights)
        return logits
