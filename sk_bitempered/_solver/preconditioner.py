"""Changes of variables under which the objective's curvature is near the identity."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from .moments import Moments
from .objective import Objective


class ClassPreconditioner:
    """Whiten each class's parameters on their own.

    Columns are centred on their weighted mean, which frees them from the intercept,
    then scaled: by a Cholesky factor, or one by one where the moments are diagonal.
    A single set of moments serves all the classes.
    """

    def __init__(self, objective: Objective, moments: Moments) -> None:
        mass, first, second = moments
        self._is_matrix = moments.is_matrix
        # Moving all classes together changes no probability; only a lasso gains by it.
        n_classes = objective.rows.shape.n_classes
        self._sums_to_zero = n_classes > 2 and not objective.lasso
        self._mean = first * (objective.fit_intercept / mass[:, None])
        self._intercept_scale = mass**-0.5 * objective.fit_intercept
        if not self._is_matrix:
            variance = np.maximum(second - first * self._mean, 0)
            self.scale = 1 / np.sqrt(variance + _floor(objective, second))
            return
        self.scale = second - first[:, :, None] * self._mean[:, None, :]
        floors = _floor(objective, np.einsum("kii->ki", second))
        for matrix, floor in zip(self.scale, floors, strict=True):
            matrix[...] = lapack.dtrtri(_cholesky(matrix, floor), overwrite_c=True)[0].T

    def step(self, whitened: NDArray) -> NDArray:
        """Turn a step in whitened coordinates into a step of the parameters."""
        step = np.empty_like(whitened)
        coef = step[:, :-1]
        if self._is_matrix:
            np.matmul(whitened[:, None, :-1], self.scale, out=coef[:, None, :])
        else:
            np.multiply(whitened[:, :-1], self.scale, out=coef)
        step[:, -1] = whitened[:, -1] * self._intercept_scale - np.vecdot(
            coef, self._mean
        )
        return self._project(step)

    def whiten(self, gradient: NDArray) -> NDArray:
        """Turn a gradient into whitened coordinates: the transpose of `step`."""
        gradient = self._project(gradient)
        whitened = np.empty_like(gradient)
        centred = gradient[:, :-1] - gradient[:, -1:] * self._mean
        if self._is_matrix:
            np.matmul(self.scale, centred[:, :, None], out=whitened[:, :-1, None])
        else:
            np.multiply(centred, self.scale, out=whitened[:, :-1])
        np.multiply(gradient[:, -1], self._intercept_scale, out=whitened[:, -1])
        return whitened

    def _project(self, lines: NDArray) -> NDArray:
        return (
            lines - np.add.reduce(lines) / len(lines) if self._sums_to_zero else lines
        )


class JointPreconditioner:
    """Whiten all the parameters together, by the Cholesky factor of their matrix."""

    def __init__(self, objective: Objective, blocks: NDArray) -> None:
        """Take the curvature as an array (class, parameter, class, parameter)."""
        if not objective.fit_intercept:
            blocks[:, -1] = blocks[..., -1] = 0
        n_lines, n_columns = blocks.shape[:2]
        squares = np.einsum("kiki->ki", blocks)
        floor = _floor(objective, squares)
        floor[:, -1] = _floor(objective._replace(ridge=0.0), squares[:, -1])
        size = n_lines * n_columns
        self._factor = _cholesky(blocks.reshape(size, size), floor.ravel())

    def step(self, whitened: NDArray) -> NDArray:
        """Turn a step in whitened coordinates into a step of the parameters."""
        return blas.dtrsv(self._factor, whitened.ravel()).reshape(whitened.shape)

    def whiten(self, gradient: NDArray) -> NDArray:
        """Turn a gradient into whitened coordinates: the transpose of `step`."""
        return blas.dtrsv(self._factor, gradient.ravel(), trans=1).reshape(
            gradient.shape
        )


Preconditioner = ClassPreconditioner | JointPreconditioner


def _floor(objective: Objective, squares: NDArray) -> NDArray:
    """Return what to add to the diagonal: the ridge, and the moments' rounding error.

    The latter lets repeated columns through. For a column of zeros any number will do.
    """
    rounding = 1e-6 if objective.view.dtype is np.float32 else 1e-12
    return np.where(
        squares > 0, rounding * squares + objective.ridge, 1 + objective.ridge
    )


def _cholesky(matrix: NDArray, floor: NDArray) -> NDArray:
    """Return the upper factor of matrix + diag(floor), raising the floor if need be."""
    while True:
        damped = matrix.copy()
        damped.ravel()[:: len(matrix) + 1] += floor
        factor, failed = lapack.dpotrf(damped.T, overwrite_a=True)
        if not failed:
            return factor
        if not np.isfinite(floor).all():
            raise FloatingPointError("The curvature of the objective overflowed.")
        floor = 100 * floor
