"""Measure the objective's curvature, in as much detail as pays for itself.

The forms, from cheapest to best: a diagonal; a matrix for each class; one matrix for
all the classes. Each is a part of the Gauss-Newton matrix.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..loss._core import Loss
from .costs import joint_matrix_pays, joint_share
from .moments import Moments, diagonal_moments, matrix_moments, narrow_matrix_moments
from .objective import Objective
from .preconditioner import ClassPreconditioner, JointPreconditioner, Preconditioner
from .rows import Block, Sums

# Rows with under this share of their class's mean curvature are left out of its matrix.
_FLAT_ROW = 0.1
# This share of the rows' plain moments is added, to keep steps in bounds along
# directions in which the loss happens to be flat.
_DAMPING = 1e-8
_TINY = 1e-20


def precondition(
    objective: Objective, parameters: NDArray, typical: Moments
) -> Preconditioner:
    """Build a preconditioner from the curvature at `parameters`.

    `typical` are the plain moments of all rows. If they are diagonal, so is the result.
    """
    shape = objective.rows.shape
    damping = _DAMPING / shape.n_classes
    scale = objective.loss_scale * objective.activation_scale**2
    scale /= objective.total_weight
    if typical.is_matrix and joint_matrix_pays(shape):
        spread = 1 / (parameters.shape[1] * np.diagonal(typical.second[0]) + _TINY)
        measure = partial(_pair_moments, joint_share(shape), spread)
        pairs = Moments(*objective.sum(measure, parameters)).bordered() * scale
        blocks = _join(pairs, typical.bordered()[0], damping, shape.n_classes)
        return JointPreconditioner(objective, blocks)
    *sums, mass = objective.sum(partial(_class_moments, typical.is_matrix), parameters)
    moments = Moments(*sums).times(scale)
    stand_in = typical.times(np.maximum(scale * mass - moments.mass, 0) + damping)
    return ClassPreconditioner(objective, moments.plus(stand_in))


def _join(pairs: NDArray, typical: NDArray, damping: float, n_classes: int) -> NDArray:
    """Assemble the whole matrix from the blocks of each pair of classes."""
    blocks = np.zeros((n_classes, len(typical)) * 2)
    classes = np.arange(n_classes)
    later, earlier = np.nonzero(classes[:, None] > classes)
    blocks[later, :, earlier] = blocks[earlier, :, later] = -pairs
    blocks[classes, :, classes] = damping * typical - blocks.sum(axis=2)
    # The loss is flat when all classes move together; curvature there keeps them still.
    blocks += typical[:, None, :] / n_classes**2
    return blocks


def _pair_moments(
    share: float, spread: NDArray, loss: Loss, activations: NDArray, block: Block
) -> Sums:
    X, _, weight = block
    if weight is None:
        weight = np.ones(X.shape[0], X.dtype)
    if share < 1:
        # Sample rows by their part in a class's curvature, and by how far out they lie.
        curvature = loss.class_curvature(activations) * weight
        importance = 1 / (curvature.sum(axis=1) + _TINY) @ curvature
        importance *= 1 + (X * X) @ spread.astype(X.dtype)
        chances = np.minimum(
            importance * (share * len(weight) / (importance.sum() + _TINY)), 1
        )
        kept = np.flatnonzero(
            np.diff(np.floor(chances.cumsum(dtype=float) + 0.5), prepend=0)
        )
        X, activations, weight = (
            X[kept],
            activations[:, kept],
            weight[kept] / chances[kept],
        )
    return narrow_matrix_moments(X, loss.pair_curvature(activations) * weight)


def _class_moments(
    matrix: bool, loss: Loss, activations: NDArray, block: Block
) -> Sums:
    X, y, weight = block
    curvature = loss.class_curvature(activations)
    weighted = curvature if weight is None else curvature * weight
    mass = weighted.sum(axis=1)
    if not matrix:
        return *diagonal_moments(X, weighted), mass
    total_weight = len(y) if weight is None else weight.sum()
    wanted = curvature * total_weight > _FLAT_ROW * mass[:, None]
    return *matrix_moments(X, weighted, wanted), mass
