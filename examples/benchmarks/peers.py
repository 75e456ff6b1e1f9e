"""What people use today on labels that they doubt."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from cleanlab.classification import CleanLearning
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import cross_val_predict

MAX_ITER = 2000
CS = tuple(np.logspace(-3, 2, 6))


def tuned_logistic(X: Any, y: np.ndarray, Cs: Sequence[float] = CS) -> Any:
    search = LogisticRegressionCV(Cs=list(Cs), scoring="accuracy", max_iter=MAX_ITER)
    return search.fit(X, y)


def chosen_C(tuned: Any) -> float:
    return np.ravel(tuned.C_)[0]


def cleanlab_fit(X: Any, y: np.ndarray, C: float) -> Any:
    # Its worker processes only slow it down at these sizes.
    return CleanLearning(
        LogisticRegression(C=C, max_iter=MAX_ITER),
        seed=0,
        find_label_issues_kwargs={"n_jobs": 1},
    ).fit(X, y)


def cleanlab_audit(
    X: Any, y: np.ndarray, C: float
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return cleanlab's two quality scores, and its flags."""
    model = LogisticRegression(C=C, max_iter=MAX_ITER)
    probabilities = cross_val_predict(model, X, y, method="predict_proba")
    qualities = {
        method: get_label_quality_scores(y, probabilities, method=method)
        for method in ("self_confidence", "normalized_margin")
    }
    return qualities, find_label_issues(y, probabilities, n_jobs=1)
