"""What people use today on labels that they doubt, each at its best."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold, cross_val_predict

MAX_ITER = 2000
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


class Cleaned(NamedTuple):
    """Tuned logistic regression, its out-of-fold probabilities, and cleanlab's fit."""

    tuned: Any
    probabilities: np.ndarray
    model: Any


def plain_logistic(X: Any, y: np.ndarray) -> Any:
    return LogisticRegression(max_iter=MAX_ITER).fit(X, y)


def tuned_logistic(X: Any, y: np.ndarray, **options: Any) -> Any:
    squares = X.multiply(X) if sparse.issparse(X) else X * X
    variance = np.sum(squares.mean(axis=0) - np.square(X.mean(axis=0)))
    Cs = list(np.logspace(-1, 2, 7) / float(variance))
    search = LogisticRegressionCV(Cs=Cs, cv=FOLDS, scoring="accuracy")
    return search.set_params(max_iter=MAX_ITER, **options).fit(X, y)


def chosen_C(tuned: Any) -> float:
    with warnings.catch_warnings(action="ignore"):  # scikit-learn 1.10 prefers alpha_
        return float(np.ravel(tuned.C_)[0])


def out_of_fold(X: Any, y: np.ndarray, C: float) -> np.ndarray:
    model = LogisticRegression(C=C, max_iter=MAX_ITER)
    return cross_val_predict(model, X, y, cv=FOLDS, method="predict_proba")


def cleanlab_flags(y: np.ndarray, probabilities: np.ndarray, **options: Any) -> Any:
    # Its worker processes only slow it down at these sizes.
    return find_label_issues(y, probabilities, n_jobs=1, **options)


def cleanlab_fit(X: Any, y: np.ndarray) -> Cleaned:
    """Tune, drop what cleanlab's default filter flags, and tune again."""
    tuned = tuned_logistic(X, y)
    probabilities = out_of_fold(X, y, chosen_C(tuned))
    return Cleaned(tuned, probabilities, cleanlab_refit(X, y, probabilities))


def cleanlab_refit(X: Any, y: np.ndarray, probabilities: np.ndarray) -> Any:
    is_kept = ~cleanlab_flags(y, probabilities)
    return tuned_logistic(X[is_kept], y[is_kept])


def cleanlab_reviewed(
    X: Any, y: np.ndarray, truth: np.ndarray, rounds: list[int], first: Cleaned
) -> Any:
    """Have the most suspect rows corrected, round by round; then clean and tune."""
    y, is_reviewed = y.copy(), np.zeros(len(y), bool)
    probabilities = first.probabilities
    for size in rounds:
        quality = get_label_quality_scores(y, probabilities) + is_reviewed
        rows = np.argsort(quality, kind="stable")[:size]
        y[rows], is_reviewed[rows] = truth[rows], True
        probabilities = out_of_fold(X, y, chosen_C(first.tuned))
    is_kept = is_reviewed | ~cleanlab_flags(y, probabilities)
    return tuned_logistic(X[is_kept], y[is_kept])


def out_of_bag(X: Any, y: np.ndarray) -> np.ndarray:
    trees = ExtraTreesClassifier(
        100, min_samples_leaf=2, bootstrap=True, oob_score=True, random_state=0
    )
    return trees.fit(X, y).oob_decision_function_


def cleanlab_audits(
    y: np.ndarray, predictors: dict[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Return each of cleanlab's quality scores and flags, for each predictor."""
    qualities = {
        f"cleanlab, {method}, {predictor}": get_label_quality_scores(
            y, P, method=method
        )
        for predictor, P in predictors.items()
        for method in ("self_confidence", "normalized_margin")
    }
    flags = {
        f"cleanlab, {rule}, {predictor}": cleanlab_flags(y, P, filter_by=rule)
        for predictor, P in predictors.items()
        for rule in ("prune_by_noise_rate", "predicted_neq_given")
    }
    return qualities, flags
