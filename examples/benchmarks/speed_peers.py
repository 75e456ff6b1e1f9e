"""The peers of the speed benchmark, each at its best."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import cpu_count
from peers import FOLDS, chosen_C, tuned_logistic
from reporting import best_time, once
from scipy import sparse
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from sk_bitempered.loss import bi_tempered_loss

CONVERGED = 1.01  # of the lowest objective that any solver reaches
_LARGEST_HESSIAN = 2_500  # parameters; beyond, newton-cholesky is hopeless
_MOST_TUNING_ROWS, _MOST_TUNING_WORK = 100_000, 2e7
_MOST_COMPARED_ROWS = 20_000


class Peer(NamedTuple):
    """LogisticRegression at its tuned C, by the solver and threads that are fastest."""

    C: float
    solver: str
    threads: int | None

    def model(self) -> Any:
        return LogisticRegression(C=self.C, solver=self.solver, max_iter=2000)

    def fit(self, X: Any, y: np.ndarray) -> Any:
        return self.model().fit(X, y)

    def time(self, work: Callable[[], Any]) -> float:
        with threadpool_limits(self.threads):
            return best_time(work)


def _solvers(X: Any, y: np.ndarray) -> list[str]:
    n_parameters = X.shape[1] * (1 if y.max() == 1 else y.max() + 1)
    fits = n_parameters <= _LARGEST_HESSIAN
    return ["lbfgs", "newton-cg", "newton-cholesky"][: 2 + fits]


def tuned_C(X: Any, y: np.ndarray) -> float:
    """Tune on the first 100,000 rows; for a large case, on one fold of the five."""
    X, y, options = X[:_MOST_TUNING_ROWS], y[:_MOST_TUNING_ROWS], {}
    if sparse.issparse(X):  # empty columns, as in hashed text, would only cost time
        X = X[:, np.unique(X.indices)]
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        if X.size * (y.max() + 1) > _MOST_TUNING_WORK:
            options["cv"] = [next(FOLDS.split(X, y))]
        if "newton-cholesky" in _solvers(X, y) and X.shape[1] < 200:
            options["solver"] = "newton-cholesky"  # lbfgs crawls on raw columns
        return chosen_C(tuned_logistic(X, y, **options))


def fastest_peer(X: Any, y: np.ndarray, C: float) -> Peer:
    """Try each solver on one thread; and on its default number, if that could win."""
    trials = {}

    def try_out(peer: Peer) -> None:
        with warnings.catch_warnings(action="ignore"), threadpool_limits(peer.threads):
            seconds, model = once(partial(peer.fit, X, y))
            if seconds < 0.3:
                seconds = best_time(partial(peer.fit, X, y))
        trials[peer] = seconds, exact_objective(X, y, model.coef_, model.intercept_, C)

    def converged() -> dict[Peer, float]:
        lowest = min(objective for _, objective in trials.values())
        return {p: s for p, (s, found) in trials.items() if found <= CONVERGED * lowest}

    for solver in _solvers(X, y):
        try_out(Peer(C, solver, 1))
    alone = converged()
    for peer, seconds in alone.items():
        if seconds / cpu_count() <= min(alone.values()):
            try_out(peer._replace(threads=None))
    return min(converged(), key=trials.__getitem__)


def lbfgs_peer(X: Any, y: np.ndarray, C: float) -> Peer:
    """Choose the threads for tuning, by lbfgs: they can slow that solver many times."""
    peers = [Peer(C, "lbfgs", threads) for threads in (1, None)]
    return min(peers, key=lambda peer: peer.time(partial(peer.fit, X, y)))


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
    C: float,
    t1: float = 1.0,
    t2: float = 1.0,
    l1_ratio: float = 0.0,
) -> float:
    """Return the documented objective over C, whoever found the coefficients."""
    k, coef = y.max() + 1, coef.astype(float)
    scores = np.asarray(X @ coef.T) + intercept
    losses = bi_tempered_loss(scores.ravel() if k == 2 else scores, y, t1, t2)
    penalty = l1_ratio * k ** (t2 - 1) * np.abs(coef).sum()
    penalty += (1 - l1_ratio) * (coef**2).sum() / 2
    return k ** (2 * t2 - t1 - 1) * losses.sum() + penalty / C


def distance(
    X: Any, y: np.ndarray, coef: np.ndarray, intercept: np.ndarray, twin: Any
) -> tuple[float, float]:
    """Return how far a fit stopped from its optimum, as `Race` has it.

    `twin` is a BiTemperedClassifier with the same objective. It goes on from the fit,
    so that where the objective is not convex it finds that fit's own optimum.
    """
    # A fit of one row a class readies a model, which is then given the coefficients.
    few = np.unique(y, return_index=True)[1]
    X = np.asarray(X) if hasattr(X, "columns") else X
    model = clone(twin).set_params(max_iter=1).fit(X[few], y[few])
    model.coef_, model.intercept_ = coef, intercept
    rows = X[:: max(len(y) // _MOST_COMPARED_ROWS, 1)]
    stopped = model.predict_proba(rows)
    model.set_params(warm_start=True, tol=2e-5, max_iter=200).fit(X, y)
    errors = np.abs(model.predict_proba(rows) - stopped).max(axis=1)
    settings = twin.C, twin.t1, twin.t2, twin.l1_ratio
    reached, lowest = (
        exact_objective(X, y, *fit, *settings)
        for fit in ((coef, intercept), (model.coef_, model.intercept_))
    )
    return max(reached / lowest - 1, 0), float(np.quantile(errors, 0.99))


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
    X: np.ndarray, y: np.ndarray, C: float, t1: float, t2: float
) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
    """Return a compiled fit of our objective, by the authors' loss and L-BFGS-B."""
    jax, loss = _authors()
    k = y.max() + 1
    shape = 1 if k == 2 else k, X.shape[1] + 1

    def mean_objective(flat: Any, X: Any, one_hot: Any) -> Any:
        table = flat.reshape(shape)
        scores = X @ table[:, :-1].T + table[:, -1]
        if k == 2:
            scores = jax.numpy.hstack([0 * scores, scores])
        total = k ** (2 * t2 - t1 - 1) * loss(scores, one_hot, t1, t2).sum()
        return (total + (table[:, :-1] ** 2).sum() / 2 / C) / len(X)

    on_device = jax.device_put((X, np.eye(k)[y]))
    compiled = jax.jit(jax.value_and_grad(mean_objective))

    def evaluate(flat: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = compiled(flat, *on_device)
        return float(value), np.asarray(gradient)

    start = np.zeros(shape).ravel()
    evaluate(start)
    solve = partial(minimize, jac=True, method="L-BFGS-B", options={"gtol": 1e-4})

    def fit() -> tuple[np.ndarray, np.ndarray]:
        table = solve(evaluate, start).x.reshape(shape)
        return table[:, :-1], table[:, -1]

    return fit
