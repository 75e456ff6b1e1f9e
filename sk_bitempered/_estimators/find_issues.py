"""The label audit on its own, by this package's search or by any classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import cross_val_predict
from sklearn.utils import check_consistent_length

from .._audit.audit import Audit, audit_labels, check_auditable
from .._audit.issues import LabelIssues, pandas_index
from .._containers import check_container
from .._inputs.folds import check_partition, make_folds
from .._inputs.labels import check_class_count, check_labels, encode, find_classes
from .._inputs.weights import check_trusted
from .classifier_cv import BiTemperedClassifierCV
from .noise_corrected import search_and_audit
from .search import TemperatureSearch


def find_label_issues(
    X: Any,
    y: ArrayLike,
    *,
    estimator: Any = None,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    trusted: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> LabelIssues:
    """Find the labels that are probably wrong, and suggest better ones.

    Each row is judged by a model that did not see it, and by an estimate of which
    classes get which labels.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Finite numbers; or whatever `estimator` takes, such as texts or a mixed table.
    y : array-like of shape (n_samples,)
        The labels to audit.
    estimator : classifier, default=None
        Any classifier or pipeline with `predict_proba`; it is cloned for each fold.
        None is :class:`BiTemperedClassifierCV`. Given on its own, that class searches
        once, on the folds of `cv`.
    cv : int, splitter or iterable of splits, default=5
        The folds, which must hold out each row exactly once.
    groups : array-like of shape (n_samples,), default=None
        The rows' groups, for a splitter that keeps groups together.
    trusted : array-like of bool of shape (n_samples,), default=None
        True where the label is known to be right. Such a row is never an issue.
    n_jobs : int, default=None
        How many folds joblib works on at once.

    Returns
    -------
    LabelIssues
        A verdict on each row, and the estimated noise.

    See Also
    --------
    NoiseCorrectedClassifier : Audits the labels, and fits a model corrected for them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sk_bitempered import find_label_issues
    >>> iris = load_iris()
    >>> species = iris.target_names[iris.target]
    >>> species[7] = "virginica"
    >>> issues = find_label_issues(iris.data, species)
    >>> print(issues.label_quality.argmin(), issues.suggested_label[7])
    7 setosa
    """
    estimator = BiTemperedClassifierCV() if estimator is None else estimator
    params = {} if groups is None else {"groups": groups}
    if isinstance(estimator, TemperatureSearch):
        search = clone(estimator).set_params(cv=cv, n_jobs=n_jobs or estimator.n_jobs)
        _, audit = search_and_audit(
            search, search._prepare(X, y, None, params), trusted
        )
    else:
        audit = _audit_by(estimator, X, y, cv, params, trusted, n_jobs)
    return replace(audit.issues, _index=pandas_index(X, y))


def _audit_by(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any,
    params: dict[str, Any],
    trusted: Any,
    n_jobs: int | None,
) -> Audit:
    if not hasattr(estimator, "predict_proba"):
        raise TypeError(
            f"estimator must have predict_proba, and {estimator!r} has not."
        )
    check_container(X, "X")
    labels = check_labels(y)
    check_consistent_length(X, labels)
    classes = find_classes(labels)
    check_class_count(len(classes), len(labels))
    check_auditable(len(classes))
    mask, indices = check_trusted(trusted, len(labels)), encode(labels, classes)
    folds = make_folds(cv, X, indices, None, params)
    check_partition(folds, len(labels))
    probabilities = cross_val_predict(
        _OfAllClasses(estimator, classes),
        X,
        indices,
        cv=folds,
        n_jobs=n_jobs,
        method="predict_proba",
    )
    return audit_labels(probabilities, indices, classes, np.ones(len(labels)), mask)


class _OfAllClasses(ClassifierMixin, BaseEstimator):
    """Show a classifier the user's own labels, and pad classes that a fold lacks."""

    def __init__(self, estimator: Any, labels: NDArray) -> None:
        self.estimator = estimator
        self.labels = labels

    def fit(self, X: Any, y: NDArray) -> Self:
        self.classes_, self.seen_ = np.arange(len(self.labels)), np.unique(y)
        if len(self.seen_) > 1:
            self.estimator_ = clone(self.estimator).fit(X, self.labels.take(y))
        return self

    def predict(self, X: Any) -> NDArray:
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: Any) -> NDArray:
        if len(self.seen_) > 1:
            known = self.estimator_.predict_proba(X)
        else:
            known = np.ones((X.shape[0] if hasattr(X, "shape") else len(X), 1))
        probabilities = np.zeros((len(known), len(self.labels)))
        probabilities[:, self.seen_] = known
        return probabilities
