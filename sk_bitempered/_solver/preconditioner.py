"""Changes of variables under which the objective's curvature is near the identity."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from .objective import Objective, Point


class Curvature(NamedTuple):
    """The loss's curvature along each class's parameters, with a matrix or without.

    Columns are centred on `means`, which frees them from the intercept. `matrices` has
    one for each class, or one for the average class; `joint` covers all pairs of
    parameters, uncentred, as (class, parameter, class, parameter).
    """

    mass: NDArray  # (scores,): along the intercept
    means: NDArray  # (scores, features)
    spreads: NDArray  # (scores, features): along each coefficient alone
    matrices: NDArray | None = None
    joint: NDArray | None = None


def precondition(
    objective: Objective, curvature: Curvature, at: Point
) -> DiagonalWhitening:
    """Return the change of variables for the loss's curvature plus the penalty's."""
    if curvature.joint is not None:
        return JointWhitening(objective, curvature, at)
    if curvature.matrices is not None:
        return MatrixWhitening(objective, curvature, at)
    return DiagonalWhitening(objective, curvature, at)


class DiagonalWhitening:
    """Centre the columns, and scale each coefficient on its own."""

    has_matrix = False

    def __init__(self, objective: Objective, curvature: Curvature, at: Point) -> None:
        mass, means, spreads = curvature[:3]
        self._penalty = penalty = objective.penalty
        self._means = means[:, None]
        self._intercept_scale = mass[:, None] ** -0.5 * objective.fit_intercept
        # The moments' rounding error is added, which lets repeated columns through.
        # For a column of zeros any number will do.
        self._rounding = 1e-6 if objective.conversion.dtype is np.float32 else 1e-12
        squares = spreads + mass[:, None] * means**2
        floor = np.where(squares > 0, self._rounding * squares, 1)
        self._single_scale = 1 / np.sqrt(spreads + floor + penalty.ridge)[:, None]
        self._added = floor + penalty.curvature(at.parameters, at.steepest, spreads)
        self._scale = self._single_scale
        if not penalty.curves_evenly:
            self._scale = 1 / np.sqrt(spreads + self._added)[:, None]

    def step(self, whitened: NDArray) -> NDArray:
        """Turn a step in whitened coordinates into a step of the parameters."""
        step = np.empty_like(whitened)
        step[..., :-1] = coef = self._unwhiten(whitened[..., :-1])
        step[..., -1] = whitened[..., -1] * self._intercept_scale
        step[..., -1] -= np.vecdot(coef, self._means)
        return self._penalty.centre(step)

    def whiten(self, gradient: NDArray) -> NDArray:
        """Turn a gradient into whitened coordinates: the transpose of `step`."""
        whitened = np.empty_like(gradient)
        whitened[..., :-1] = self._whiten(self._centred(gradient))
        whitened[..., -1] = gradient[..., -1] * self._intercept_scale
        return whitened

    def singly(self, gradient: NDArray) -> NDArray:
        """Whiten each coefficient's gradient on its own, by the loss's curvature."""
        whitened = np.zeros_like(gradient)
        whitened[..., :-1] = gradient[..., :-1] * self._single_scale
        return whitened

    def _centred(self, gradient: NDArray) -> NDArray:
        return gradient[..., :-1] - gradient[..., -1:] * self._means

    def _whiten(self, centred: NDArray) -> NDArray:
        return centred * self._scale

    def _unwhiten(self, whitened: NDArray) -> NDArray:
        return whitened * self._scale


class MatrixWhitening(DiagonalWhitening):
    """Centre the columns, and whiten each class's coefficients by a Cholesky factor."""

    has_matrix = True

    def __init__(self, objective: Objective, curvature: Curvature, at: Point) -> None:
        super().__init__(objective, curvature, at)
        assert curvature.matrices is not None
        matrices, added = curvature.matrices, self._added
        is_shared = len(matrices) < len(added)
        if is_shared:
            added = added.mean(axis=0, keepdims=True)
        self._factors: NDArray = np.empty(matrices.shape, objective.conversion.dtype)
        for factor, matrix, diagonal in zip(
            self._factors, matrices, added, strict=True
        ):
            inverse, _ = lapack.dtrtri(_cholesky(matrix, diagonal), overwrite_c=True)
            factor[...] = inverse.T
        self._sizes: float | NDArray = 1.0
        if is_shared:
            # Rescale for each class's size, but only as far as the curvature comes from
            # the loss. `penalty_share` is the share of it that comes from the penalty.
            penalty_share = np.mean(np.square(self._factors[0]).sum(axis=0) * added)
            sizes = curvature.mass / curvature.mass.mean()
            sizes = penalty_share + (1 - penalty_share) * sizes
            self._sizes = sizes[:, None, None] ** -0.5

    def _whiten(self, centred: NDArray) -> NDArray:
        return self._times(centred, self._factors.mT)

    def _unwhiten(self, whitened: NDArray) -> NDArray:
        return self._times(whitened, self._factors)

    def _times(self, coef: NDArray, factors: NDArray) -> NDArray:
        stacked = coef.astype(factors.dtype).reshape(len(factors), -1, coef.shape[-1])
        return (stacked @ factors).reshape(coef.shape) * self._sizes


class JointWhitening(DiagonalWhitening):
    """Whiten all the parameters together, by the Cholesky factor of their matrix."""

    has_matrix = True

    def __init__(self, objective: Objective, curvature: Curvature, at: Point) -> None:
        super().__init__(objective, curvature, at)
        assert curvature.joint is not None
        matrix, mass = curvature.joint, curvature.mass[:, None]
        for_intercept = self._rounding * mass if objective.fit_intercept else 1 + mass
        added = np.hstack([self._added, for_intercept]).ravel()
        self._factor = _cholesky(matrix.reshape(len(added), -1), added)

    def step(self, whitened: NDArray) -> NDArray:
        """Turn a step in whitened coordinates into a step of the parameters."""
        return self._penalty.centre(self._solve(whitened, transposed=False))

    def whiten(self, gradient: NDArray) -> NDArray:
        """Turn a gradient into whitened coordinates: the transpose of `step`."""
        return self._solve(gradient, transposed=True)

    def _solve(self, parameters: NDArray, transposed: bool) -> NDArray:
        by_model = parameters.swapaxes(0, 1)
        columns = by_model.reshape(len(by_model), -1).T
        solved = blas.dtrsm(1.0, self._factor, columns, trans_a=transposed)
        return np.ascontiguousarray(solved.T.reshape(by_model.shape).swapaxes(0, 1))


def _cholesky(matrix: NDArray, diagonal: NDArray) -> NDArray:
    """Return the upper factor of matrix + diag(diagonal), damped more if need be."""
    damping = 0.0
    while damping < 1e3:
        damped = matrix.astype(float, order="C")
        damped.ravel()[:: len(matrix) + 1] *= 1 + damping
        damped.ravel()[:: len(matrix) + 1] += diagonal * (1 + 1e6 * damping)
        factor, failed = lapack.dpotrf(damped.T, overwrite_a=True)
        if not failed:
            return factor
        damping = max(100 * damping, 1e-10)
    raise FloatingPointError("The curvature of the objective overflowed.")
