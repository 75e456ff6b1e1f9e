"""Six ways to spoil a training set."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

KINDS = ("uniform20", "uniform40", "far10", "close10", "pair30", "outlier10")


def spoil(X: Any, y: np.ndarray, kind: str, seed: int) -> tuple[Any, np.ndarray]:
    """Return the features and labels after one kind of noise, or "clean"."""
    if kind == "clean":
        return X, y
    random = np.random.default_rng([seed, KINDS.index(kind)])
    n_rows, n_classes, share = len(y), y.max() + 1, int(kind[-2:]) / 100
    if kind == "pair30":
        moves = (y % 2 == 0) & (random.random(n_rows) < share)
        return X, np.where(moves, (y + 1) % n_classes, y)

    wrong = (y + random.integers(1, n_classes, n_rows)) % n_classes
    pool = np.arange(n_rows)
    if kind in ("far10", "close10"):
        margins, rivals = _margins_and_rivals(X, y)
        order = np.argsort(-margins if kind == "far10" else np.abs(margins))
        pool = order[: round(0.3 * n_rows)]
        wrong = rivals if kind == "close10" else wrong
    is_hit = np.zeros(n_rows, bool)
    is_hit[random.choice(pool, round(share * n_rows), replace=False)] = True
    if kind == "outlier10":
        X = sparse.diags(np.where(is_hit, 5.0, 1.0)) @ X
    return X, np.where(is_hit, wrong, y)


def _margins_and_rivals(X: Any, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scores = LogisticRegression(max_iter=5000).fit(X, y).decision_function(X)
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros_like(scores), scores])
    own = scores[np.arange(len(y)), y]
    scores[np.arange(len(y)), y] = -np.inf
    return own - scores.max(axis=1), scores.argmax(axis=1)
