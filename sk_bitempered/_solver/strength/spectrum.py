"""The eigenvalues of the columns' covariance: exact if they are few, else estimated."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh, eigvalsh

from ..._rows import Conversion, convert, dense
from ..curvature import NARROW
from ..outliers import PROBED_ROWS
from ..problem import Problem

_LEADING = PROBED_ROWS // 4  # eigenvalues that so few rows show clearly


class Spectrum(NamedTuple):
    """The eigenvalues, the largest first; and if they are exact, their directions."""

    values: NDArray
    directions: NDArray | None = None  # (features, eigenvalues)


def spectrum(problem: Problem, conversion: Conversion) -> Spectrum:
    """Return the spectrum of the columns' covariance."""
    variances = problem.statistics.variances
    if len(variances) <= NARROW:
        return exact_spectrum(problem, conversion)

    means = problem.statistics.moments.means(problem.fit_intercept)[0]
    probe = partial(_of_rows, means, conversion)
    found = problem.inlying_rows.probe(probe, PROBED_ROWS)
    # What the leading directions leave lifts all of a sample's eigenvalues alike.
    rest = found[_LEADING:].sum() * PROBED_ROWS / (PROBED_ROWS - _LEADING)
    leading = np.maximum(found[:_LEADING] - rest / PROBED_ROWS, 0)
    others = np.sort(variances)[::-1][_LEADING:]
    others *= min(rest / max(others.sum(), 1e-300), 1)
    return Spectrum(np.append(leading, others))


def exact_spectrum(problem: Problem, conversion: Conversion) -> Spectrum:
    """Return the spectrum of the whole matrix."""
    # With the widest columns first, the QR driver keeps small eigenvalues exact in raw
    # units. It is slow on many columns.
    order = np.argsort(-problem.statistics.variances)
    covariance = problem.matrix(conversion).scatters(problem.fit_intercept)[0]
    driver = "ev" if len(order) <= NARROW else "evd"
    values, vectors = eigh(
        covariance[order][:, order], check_finite=False, driver=driver
    )
    return Spectrum(np.maximum(values[::-1], 0), vectors[order.argsort(), ::-1])


def _of_rows(means: NDArray, conversion: Conversion, X: Any) -> NDArray:
    """Return the eigenvalues of a few rows' covariance, from their inner products."""
    X = convert(X, conversion._replace(dtype=np.float64))
    along = X @ means
    inner = dense(X @ X.T) - along - along[:, None] + means @ means
    found = eigvalsh(inner / len(inner), check_finite=False, driver="ev")
    return np.maximum(found[::-1], 0)
