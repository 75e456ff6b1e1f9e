"""Ridge regression on the reviewed rows, for errors that follow the features."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from ..._rows import dense
from .._predictors import Standardised

MOST_ROWS = 1_500  # the time goes with their cube


def ridge_scores(
    X: Standardised, rows: NDArray, targets: list[NDArray]
) -> list[NDArray]:
    """Regress each of `targets` (classes, rows) on these rows of X, and score all rows.

    Leave-one-out chooses each penalty, and gives these rows their own scores.
    """
    block, centre = X.rows(rows), X.centre()
    along = block @ centre
    kernel = dense(block @ block.T) - along - along[:, None] + centre @ centre
    values, vectors = eigh(kernel.astype(float), check_finite=False, driver="evd")
    values = np.maximum(values, 0)
    penalties = (values.mean() + 1e-30) * np.logspace(-1, 2, 7)

    def leave_one_out(rotated: NDArray, penalty: float) -> tuple[NDArray, NDArray]:
        duals = (rotated / (values + penalty)) @ vectors.T
        return duals, duals / (vectors**2 @ (1 / (values + penalty)))

    found = []
    for target in targets:
        fits = (leave_one_out(target @ vectors, penalty) for penalty in penalties)
        duals, errors = min(fits, key=lambda fit: np.square(fit[1]).sum())
        duals = duals.astype(X.dtype)
        directions = duals @ block - duals.sum(axis=1, keepdims=True) * centre
        scores = X.project(directions).T
        scores -= (directions @ centre)[:, None]
        scores[:, rows] = target - errors
        found.append(scores)
    return found
