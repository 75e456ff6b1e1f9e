"""Measure the loss's curvature: a part of its Gauss-Newton matrix, in some detail."""

from enum import Enum, auto
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, Sums
from ..loss._core import Loss
from .moments import Moments, diagonal_moments, matrix_moments, narrow_matrix_moments
from .objective import Objective
from .preconditioner import Curvature

NARROW = 128  # columns, for which a matrix costs only a few evaluations
# To save time, a class's matrix leaves out the rows whose curvature is under this share
# of the mean.
_FLAT_ROW = 0.1
# This share of the rows' plain moments is added, to keep steps in bounds along
# directions in which the loss happens to be flat.
_DAMPING = 1e-8


class Detail(Enum):
    """The forms of the curvature, from the cheapest to the best."""

    DIAGONAL = auto()
    SHARED = auto()  # one matrix over the columns, which all the classes use
    BY_CLASS = auto()  # such a matrix for each class
    JOINT = auto()  # one matrix over all classes and columns


def at_frequencies(
    objective: Objective, typical: Moments, priors: NDArray
) -> Curvature:
    """Return the curvature where all rows curve alike; this needs no pass over them."""
    mass = np.array([priors.prod()]) if len(priors) == 2 else priors
    centred = objective.fit_intercept
    means = np.broadcast_to(typical.means(centred), (len(mass), typical.first.size))
    spreads = mass[:, None] * typical.spreads(centred)
    if typical.second.ndim == 2:
        return Curvature(mass, means, spreads)
    sizes = mass.mean() if objective.penalty.curves_evenly else mass[:, None, None]
    return Curvature(mass, means, spreads, sizes * typical.scatters(centred))


def measure(
    objective: Objective, parameters: NDArray, detail: Detail, typical: Moments
) -> Curvature:
    """Return the curvature at `parameters`, as the mean over the models.

    `typical` are the plain moments of all rows, which stand in for those left out.
    They must be a matrix for `BY_CLASS` and `JOINT`, and else diagonal.
    """
    shape, centred = objective.rows.shape, objective.fit_intercept
    scale = objective.loss_scale * objective.unit**2
    scale /= objective.total_weight * shape.n_models
    *sums, mass = objective.sum(partial(_gather, detail), parameters)
    moments, mass = Moments(*sums[:3]).times(scale), scale * mass.astype(float)
    omitted_mass = np.maximum(mass - moments.mass, 0) + _DAMPING * objective.rarest
    moments = moments.plus(typical.times(omitted_mass))

    if detail is Detail.JOINT:
        return _join(moments.bordered(), objective, typical)
    curvature = Curvature(
        moments.mass, moments.means(centred), moments.spreads(centred)
    )
    if detail is Detail.BY_CLASS:
        return curvature._replace(matrices=moments.scatters(centred))
    if detail is Detail.SHARED:
        first = sums[1] * scale
        matrix = sums[3] * scale
        matrix -= first.T @ (first * (centred / np.maximum(mass, 1e-300))[:, None])
        matrix.ravel()[:: len(matrix) + 1] += (
            omitted_mass.sum() * typical.spreads(centred)[0]
        )
        matrix /= len(mass)
        return curvature._replace(matrices=matrix[None])
    return curvature


def _gather(detail: Detail, loss: Loss, activations: NDArray, block: Block) -> Sums:
    """Return the block's curvature-weighted moments, and its whole mass."""
    X, y, weight = block
    curve = loss.pair_curvature if detail is Detail.JOINT else loss.class_curvature
    weighted = curve(activations).astype(X.dtype, copy=False)
    row_weights = np.ones(len(y), X.dtype)
    if weight is not None:
        weights = weight.reshape(-1, len(y))
        weighted = np.einsum(
            "kmn,mn->kn", weighted.reshape(-1, *weights.shape), weights
        )
        row_weights = weights.sum(axis=0)
    mass = weighted.sum(axis=1)

    if detail is Detail.JOINT:
        return *narrow_matrix_moments(X, weighted), mass
    if detail is Detail.BY_CLASS:
        wanted = weighted * row_weights.sum() > _FLAT_ROW * mass[:, None] * row_weights
        return *matrix_moments(X, weighted, wanted), mass
    if detail is Detail.SHARED:
        pooled = matrix_moments(X, weighted.sum(axis=0, keepdims=True)).second[0]
        return *diagonal_moments(X, weighted), pooled, mass
    return *diagonal_moments(X, weighted), mass


def _join(pairs: NDArray, objective: Objective, typical: Moments) -> Curvature:
    """Assemble the whole matrix from the blocks of each pair of classes."""
    k, size = objective.rows.shape.n_classes, pairs.shape[-1]
    blocks = np.zeros((k, size, k, size))
    classes = np.arange(k)
    later, earlier = np.nonzero(classes[:, None] > classes)
    blocks[later, :, earlier] = blocks[earlier, :, later] = -pairs
    blocks[classes, :, classes] = own = -blocks.sum(axis=2)
    moments = Moments(own[:, -1, -1], own[:, -1, :-1], own[:, :-1, :-1])
    # The loss is flat when all classes move together; curvature there keeps them still.
    columns = objective.penalty.centred
    blocks[:, columns, :, columns] += own.mean(axis=0)[columns, None, columns] / k
    centred = objective.fit_intercept
    if not centred:
        blocks[:, -1] = blocks[..., -1] = 0
    means, spreads = moments.means(centred), moments.spreads(centred)
    return Curvature(moments.mass, means, spreads, joint=blocks)
