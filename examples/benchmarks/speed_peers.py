"""The peers of the speed benchmark, each at its best."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from reporting import best_time
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from sk_bitempered.loss import bi_tempered_loss


def best_peer_time(work: Callable[[], Any]) -> float:
    """Time a peer on one thread and on its default number, and take the faster."""
    with threadpool_limits(1):
        alone = best_time(work)
    return min(alone, best_time(work))


def exact_objective(
    X: Any,
    y: np.ndarray,
    coef: np.ndarray,
    intercept: np.ndarray,
    t1: float = 1.0,
    t2: float = 1.0,
    l1_ratio: float = 0.0,
) -> float:
    """Return the documented objective at C = 1, whoever found the coefficients."""
    k, coef = y.max() + 1, coef.astype(float)
    scores = np.asarray(X @ coef.T) + intercept
    losses = bi_tempered_loss(scores.ravel() if k == 2 else scores, y, t1, t2)
    penalty = l1_ratio * k ** (t2 - 1) * np.abs(coef).sum()
    penalty += (1 - l1_ratio) * (coef**2).sum() / 2
    return k ** (2 * t2 - t1 - 1) * losses.sum() + penalty


def _authors() -> tuple[Any, Callable[..., Any]]:
    import jax

    jax.config.update("jax_enable_x64", True)
    from jax_bitempered_loss import loss

    return jax, loss.bi_tempered_logistic_loss


def authors_loss(
    activations: np.ndarray, y: np.ndarray, t1: float, t2: float
) -> Callable[[], Any]:
    """Return a compiled call of the authors' loss and gradient."""
    jax, loss = _authors()
    arguments = jax.device_put((activations, np.eye(activations.shape[1])[y]))
    compiled = jax.jit(jax.value_and_grad(lambda a, y: loss(a, y, t1, t2).sum()))
    jax.block_until_ready(compiled(*arguments))
    return lambda: jax.block_until_ready(compiled(*arguments))


def authors_fit(
    X: np.ndarray, y: np.ndarray, t1: float, t2: float
) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
    """Return a compiled fit of our objective, by the authors' loss and L-BFGS-B."""
    jax, loss = _authors()
    k = y.max() + 1
    shape = 1 if k == 2 else k, X.shape[1] + 1

    def mean_objective(flat: Any, X: Any, one_hot: Any) -> Any:
        lines = flat.reshape(shape)
        scores = X @ lines[:, :-1].T + lines[:, -1]
        if k == 2:
            scores = jax.numpy.hstack([0 * scores, scores])
        total = k ** (2 * t2 - t1 - 1) * loss(scores, one_hot, t1, t2).sum()
        return (total + (lines[:, :-1] ** 2).sum() / 2) / len(X)

    on_device = jax.device_put((X, np.eye(k)[y]))
    compiled = jax.jit(jax.value_and_grad(mean_objective))

    def evaluate(flat: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = compiled(flat, *on_device)
        return float(value), np.asarray(gradient)

    start = np.zeros(shape).ravel()
    evaluate(start)
    solve = partial(minimize, jac=True, method="L-BFGS-B", options={"gtol": 1e-4})

    def fit() -> tuple[np.ndarray, np.ndarray]:
        lines = solve(evaluate, start).x.reshape(shape)
        return lines[:, :-1], lines[:, -1]

    return fit
