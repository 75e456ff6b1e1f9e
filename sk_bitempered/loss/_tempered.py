"""The tempered logarithm, exponential, softmax and sigmoid."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._validation import check_number
from . import _formulas
from ._blocks import as_floats, for_each_block
from ._formulas import Softmax
from ._normalizer import softmax


def log_t(x: ArrayLike, t: float) -> NDArray:
    """Compute the tempered logarithm, ``(x**(1 - t) - 1) / (1 - t)``.

    Parameters
    ----------
    x : array-like
        Non-negative numbers.
    t : float
        Temperature, at least 0. At 1 this is ``log``; below 1 it is bounded below.

    Returns
    -------
    ndarray
        In the shape of `x`, exact to rounding error also as `t` nears 1.

    Examples
    --------
    >>> from sk_bitempered.loss import log_t
    >>> log_t([0.0, 1.0, 4.0], 0.5)
    array([-2.,  0.,  2.])
    """
    t, x = check_number(t, "t", 0), as_floats(x, "x")
    if (x < 0).any():
        raise ValueError("x must not be negative.")
    with np.errstate(divide="ignore"):
        return _formulas.log_t(x, t)


def exp_t(x: ArrayLike, t: float) -> NDArray:
    """Compute the tempered exponential, ``max(1 + (1 - t) x, 0)**(1 / (1 - t))``.

    Parameters
    ----------
    x : array-like
        Real numbers.
    t : float
        Temperature, at least 0. At 1 this is ``exp``. Below 1 it reaches exactly zero;
        above 1 it has a heavy tail, and is infinite from ``x = 1 / (t - 1)`` on.

    Returns
    -------
    ndarray
        In the shape of `x`: the inverse of :func:`log_t`.

    Examples
    --------
    >>> from sk_bitempered.loss import exp_t
    >>> exp_t([-3.0, 0.0, 2.0], 0.5)
    array([0., 1., 4.])
    """
    t, x = check_number(t, "t", 0), as_floats(x, "x")
    if t <= 1:
        return _formulas.exp_t(x, t)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((t - 1) * x >= 1, np.inf, _formulas.exp_t(x, t))[()]


def tempered_softmax(activations: ArrayLike, t: float) -> NDArray:
    """Compute ``exp_t(activations - λ)``, with the λ that makes each row sum to 1.

    Parameters
    ----------
    activations : array-like of shape (..., n_classes)
        Finite numbers. A 1-D array is one row.
    t : float
        Temperature, above 0. Above 1 the tail is heavy; below 1 there are exact zeros.

    Returns
    -------
    ndarray of shape (..., n_classes)
        Probabilities, converged to rounding error.

    Examples
    --------
    >>> from sk_bitempered.loss import tempered_softmax
    >>> tempered_softmax([4.0, -3.0, -6.0], 4).round(4)
    array([0.4124, 0.305 , 0.2827])
    """
    return _along_classes(Softmax.rescaled, activations, t)


def tempered_log_softmax(activations: ArrayLike, t: float) -> NDArray:
    """Compute the natural logarithm of :func:`tempered_softmax`, without underflow.

    Parameters
    ----------
    activations : array-like of shape (..., n_classes)
        Finite numbers. A 1-D array is one row.
    t : float
        Temperature, above 0.

    Returns
    -------
    ndarray of shape (..., n_classes)
        Log-probabilities. They are finite for ``t >= 1``.

    Examples
    --------
    >>> from sk_bitempered.loss import tempered_log_softmax
    >>> tempered_log_softmax([0.0, 1000.0], 1).tolist()[0]
    -1000.0
    """
    return _along_classes(Softmax.log, activations, t)


def tempered_sigmoid(activations: ArrayLike, t: float) -> NDArray:
    """Compute the second entry of ``tempered_softmax([0, a], t)``, for each a.

    Parameters
    ----------
    activations : array-like
        Finite scores, in any shape.
    t : float
        Temperature, above 0. At 1 this is the logistic function.

    Returns
    -------
    ndarray
        Probabilities of the positive class, in the shape of `activations`.

    Examples
    --------
    >>> from sk_bitempered.loss import tempered_sigmoid
    >>> tempered_sigmoid([-5.0, 0.0, 5.0], 2).round(3)
    array([0.161, 0.5  , 0.839])
    """
    scores = as_floats(activations, "activations")
    pairs = np.stack([np.zeros_like(scores), scores], axis=-1)
    return tempered_softmax(pairs, t).take(1, axis=-1)


def tempered_normalizer(
    activations: ArrayLike,
    t: float,
    *,
    method: Literal["halley", "fixed_point"] = "halley",
) -> NDArray:
    """Solve ``exp_t(activations - λ, t).sum(axis=-1) == 1`` for λ.

    Parameters
    ----------
    activations : array-like of shape (..., n_classes)
        Finite numbers. A 1-D array is one row.
    t : float
        Temperature, above 0. At 1 the result is ``logsumexp``.
    method : {"halley", "fixed_point"}, default="halley"
        ``"halley"`` takes a handful of passes. ``"fixed_point"`` is the textbook
        iteration (Murphy, *Probabilistic Machine Learning*, Algorithm 10.2), which is
        slower and needs ``t >= 1``. Both run until they have converged.

    Returns
    -------
    ndarray of shape (...)
        One λ a row.

    Examples
    --------
    >>> from sk_bitempered.loss import tempered_normalizer
    >>> tempered_normalizer([[0.0, 0.0], [1.0, 1.0]], 2).round(12)
    array([1., 2.])
    """
    if method not in ("halley", "fixed_point"):
        raise ValueError(f"method must be 'halley' or 'fixed_point', got {method!r}.")
    if method == "fixed_point":
        check_number(t, "With method='fixed_point', t", 1)
    rows, shape, t = _check_rows(activations, t)
    normalizer = np.empty(len(rows), rows.dtype)

    def fill(part: slice, block: NDArray) -> None:
        if method == "halley":
            normalizer[part] = block.max(axis=0) + _softmax(block, t).normalizer
        else:
            normalizer[part] = _formulas.fixed_point_normalizer(block, t)

    for_each_block(fill, rows, t)
    return normalizer.reshape(shape[:-1])[()]


def _check_rows(
    activations: ArrayLike, t: float
) -> tuple[NDArray, tuple[int, ...], float]:
    array = as_floats(activations, "activations")
    if array.ndim == 0 or array.shape[-1] == 0:
        raise ValueError(
            f"activations need classes on their last axis, got shape {array.shape}."
        )
    t = check_number(t, "t", 0, ends="()")
    return array.reshape(-1, array.shape[-1]), array.shape, t


def _along_classes(
    function: Callable[[Softmax], NDArray], activations: ArrayLike, t: float
) -> NDArray:
    rows, shape, t = _check_rows(activations, t)
    result = np.empty(rows.shape, rows.dtype)

    def fill(part: slice, block: NDArray) -> None:
        result[part] = function(_softmax(block, t)).T

    for_each_block(fill, rows, t)
    return result.reshape(shape)


def _softmax(block: NDArray, t: float) -> Softmax:
    if len(block) > 1:
        return softmax(block, t)
    # Here a block of height 1 is one class, and not a two-class score.
    zeros = np.zeros_like(block)
    return Softmax(t, zeros, zeros[0], zeros + 1, None)
