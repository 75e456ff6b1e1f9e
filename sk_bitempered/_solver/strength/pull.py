"""The pull that the penalty should have on a fit: φ·γ, as docs/maths.md defines it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._rows import Block, Sums
from ...loss.core import Loss
from ...loss.normalizer import softmax
from ..objective import Objective

_TINY = 1e-300


class _Summary(NamedTuple):
    """Means over the rows, at a fit and in the units of its parameters."""

    curvature: NDArray  # of each score
    score_variances: NDArray
    expected: float  # the gradient's variance by the model, over the curvature
    observed: float  # and by the labels
    explained: float  # the share of the labels' variance: R


def wanted_pull(
    objective: Objective,
    parameters: NDArray,
    priors: NDArray,
    eigenvalues: NDArray,
    narrowing: NDArray,
    n_rows: float,
    ridge_share: float,
) -> float:
    """Return φ·γ at a fit. `narrowing` scales X's variance for each score.

    As the classes come apart, the Gaussian posterior behind the evidence fails, and the
    observed dispersion takes over from the expected one.
    """
    fit, coef = _summarise(objective, parameters, priors), parameters[:, 0, :-1]
    # Moving all k classes together does nothing, so k - 1 directions share it all.
    free = 1 - 1 / len(coef) if len(coef) > 1 else 1
    curvature, ridge = fit.curvature * narrowing / free, objective.penalty.ridge + _TINY
    of_loss = curvature[:, None] * eigenvalues
    shares = of_loss / (of_loss + ridge)
    by_class = shares.sum(axis=1)
    determined = free * by_class
    if objective.penalty.lasso:
        determined = np.minimum(determined, np.count_nonzero(coef, axis=1))

    # Fewer rows than columns hold all the variance in as many directions as rows.
    lift = of_loss.sum(axis=1) * max(1 / n_rows - 1 / len(eigenvalues), 0)
    along_prior = np.vdot(shares, of_loss) + lift @ by_class
    along_prior /= by_class.sum() + _TINY
    along_fit = curvature @ fit.score_variances / (np.square(coef).sum() + _TINY)
    # Below 1, as in raw units, the curvatures differ too widely for means to tell.
    alignment = max((ridge + along_fit) / (ridge + along_prior), 1)

    overlapping = fit.expected * alignment**ridge_share
    dispersion = overlapping * (fit.observed / overlapping) ** fit.explained
    return float(dispersion * determined.sum())


def _summarise(objective: Objective, parameters: NDArray, priors: NDArray) -> _Summary:
    sums = objective.sum(_block_sums, parameters)
    curvature, expected, observed, impurity, means, squares = (
        part / objective.total_weight + 1e-30 for part in sums
    )
    scale, unit = objective.loss_scale, objective.unit
    return _Summary(
        scale * unit**2 * curvature[-len(parameters) :],
        (squares - objective.fit_intercept * means**2) / unit**2,
        scale * expected / curvature.sum(),
        scale * observed / curvature.sum(),
        max(1 - impurity / (priors @ (1 - priors)), 0),
    )


def _block_sums(loss: Loss, activations: NDArray, block: Block) -> Sums:
    weight = block.weight
    if weight is None:
        weight = np.ones(len(block.y), activations.dtype)
    p = softmax(activations, loss.t2).probabilities
    impurity = np.abs(1 - np.einsum("kn,kn->n", p, p))
    of_loss = loss.curvature_and_scatter(activations, block.y.T)
    parts = *of_loss, impurity, activations, activations**2
    return tuple(
        (part.astype(weight.dtype, copy=False) @ weight).astype(float) for part in parts
    )
