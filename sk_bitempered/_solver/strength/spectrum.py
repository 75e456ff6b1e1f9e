"""The eigenvalues of the columns' covariance: exact if they are few, else estimated."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigvalsh

from ..._rows import Conversion, convert, dense
from ..curvature import NARROW
from ..outliers import PROBED_ROWS
from ..problem import Problem

_LEADING = PROBED_ROWS // 4  # eigenvalues that so few rows show clearly


def spectrum(problem: Problem, conversion: Conversion) -> NDArray:
    """Return the eigenvalues, the largest first."""
    variances = problem.statistics.variances
    if len(variances) <= NARROW:
        # With the widest columns first, raw units leave the small eigenvalues exact.
        order = np.argsort(-variances)
        covariance = problem.matrix(conversion).scatters(problem.fit_intercept)[0]
        found = eigvalsh(covariance[order][:, order], check_finite=False, driver="ev")
        return np.maximum(found[::-1], 0)

    means = problem.statistics.moments.means(problem.fit_intercept)[0]
    probe = partial(_of_rows, means, conversion)
    found = problem.inlying_rows.probe(probe, PROBED_ROWS)
    # What the leading directions leave lifts all of a sample's eigenvalues alike.
    rest = found[_LEADING:].sum() * PROBED_ROWS / (PROBED_ROWS - _LEADING)
    leading = np.maximum(found[:_LEADING] - rest / PROBED_ROWS, 0)
    others = np.sort(variances)[::-1][_LEADING:]
    return np.append(leading, others * min(rest / max(others.sum(), 1e-300), 1))


def _of_rows(means: NDArray, conversion: Conversion, X: Any) -> NDArray:
    """Return the eigenvalues of a few rows' covariance, from their inner products."""
    X = convert(X, conversion._replace(dtype=np.float64))
    along = X @ means
    inner = dense(X @ X.T) - along - along[:, None] + means @ means
    found = eigvalsh(inner / len(inner), check_finite=False, driver="ev")
    return np.maximum(found[::-1], 0)
