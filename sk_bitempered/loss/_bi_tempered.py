"""The public face of the loss: checks of users' input around the core."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._validation import check_container, check_number, check_probabilities
from ._blocks import as_floats, for_each_block
from ._core import Loss


def bi_tempered_loss(
    activations: ArrayLike,
    y: ArrayLike,
    t1: float,
    t2: float,
    *,
    label_smoothing: float = 0.0,
) -> NDArray:
    """Compute the bi-tempered logistic loss of each row.

    With ``p = tempered_softmax(activations, t2)``, a row of class c has the loss
    ``-log_t(p[c], t1) - (1 - sum(p**(2 - t1))) / (2 - t1)``.

    Parameters
    ----------
    activations : array-like of shape (..., n_classes) or (n_rows,)
        Finite numbers. A 1-D array holds the scores of two-class rows.
    y : array-like of shape (...) or (..., n_classes)
        Class indices, or rows of probabilities.
    t1 : float
        From 0 to 1. Below 1 the loss is bounded.
    t2 : float
        At least 1, or else above `t1`. Above 1 the softmax has a heavy tail.
    label_smoothing : float, default=0.0
        The share of each label, in [0, 1), that is spread over the other classes.

    Returns
    -------
    ndarray of shape (...) or (n_rows,)
        One loss a row, in float64 within 1e-11 of the exact value.

    References
    ----------
    Amid, Warmuth, Anil and Koren, "Robust Bi-Tempered Logistic Loss Based on Bregman
    Divergences", NeurIPS 2019.

    Examples
    --------
    A label far on the wrong side costs little more than one close by:

    >>> from sk_bitempered.loss import bi_tempered_loss
    >>> bi_tempered_loss([-5.0, -50.0], [1, 1], 1, 1).round(2)
    array([ 5.01, 50.  ])
    >>> bi_tempered_loss([-5.0, -50.0], [1, 1], 0.5, 1.5).round(2)
    array([1.37, 1.92])
    """
    return bi_tempered_loss_and_gradient(
        activations, y, t1, t2, label_smoothing=label_smoothing
    )[0]


def bi_tempered_loss_and_gradient(
    activations: ArrayLike,
    y: ArrayLike,
    t1: float,
    t2: float,
    *,
    label_smoothing: float = 0.0,
) -> tuple[NDArray, NDArray]:
    """Compute :func:`bi_tempered_loss` and its gradient, in one pass.

    Parameters
    ----------
    activations, y, t1, t2, label_smoothing
        As for :func:`bi_tempered_loss`.

    Returns
    -------
    losses : ndarray of shape (...) or (n_rows,)
        One loss a row.
    gradient : ndarray
        Each row's derivatives with respect to its activations, in their shape.

    Examples
    --------
    >>> from sk_bitempered.loss import bi_tempered_loss_and_gradient
    >>> losses, gradient = bi_tempered_loss_and_gradient([[0.0, 0.0]], [1], 1, 1)
    >>> losses.round(3), gradient
    (array([0.693]), array([[ 0.5, -0.5]]))
    """
    loss = Loss(
        check_number(t1, "t1", 0, 1, "[]"),
        check_number(t2, "t2", 0, ends="()"),
        check_number(label_smoothing, "label_smoothing", 0, 1),
    )
    if loss.t1 >= loss.t2 < 1:
        raise ValueError(
            f"t2 < 1 needs t1 < t2, or the gradient is unbounded; got t1={t1}, t2={t2}."
        )
    array = as_floats(activations, "activations")
    if array.ndim == 0 or (array.ndim > 1 and array.shape[-1] < 2):
        raise ValueError(
            "activations must be 1-D scores, or have at least 2 classes on their last "
            f"axis; got shape {array.shape}."
        )
    table = array[:, None] if array.ndim == 1 else array
    rows = table.reshape(-1, table.shape[-1])
    targets = _check_targets(y, table.shape[:-1], max(table.shape[-1], 2))
    losses, gradient = np.empty(len(rows), rows.dtype), np.empty(rows.shape, rows.dtype)

    def fill(part: slice, block: NDArray) -> None:
        losses[part], gradient.T[:, part] = loss.value_and_gradient(
            block, targets[part].T
        )

    for_each_block(fill, rows, loss.t2)
    return losses.reshape(table.shape[:-1]), gradient.reshape(array.shape)


def _check_targets(y: ArrayLike, shape: tuple[int, ...], n_classes: int) -> NDArray:
    """Return class indices as a 1-D array, or probabilities as a 2-D one."""
    check_container(y, "y")
    given = np.asarray(y)
    if given.shape == (*shape, n_classes):
        return check_probabilities(given.reshape(-1, n_classes), "y")
    if given.shape != shape:
        raise ValueError(
            f"y must hold class indices in shape {shape}, or probabilities in shape "
            f"{(*shape, n_classes)}; got shape {given.shape}."
        )
    if given.dtype.kind not in "biu" and (as_floats(given, "y") != given // 1).any():
        raise ValueError("Class indices in y must be whole numbers.")
    if given.size and not 0 <= given.min() <= given.max() < n_classes:
        raise ValueError(
            f"A class index in y is out of range: they run from {given.min()} to "
            f"{given.max()}, but there are {n_classes} classes."
        )
    return given.astype(np.intp, copy=False).ravel()
