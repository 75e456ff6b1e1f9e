"""The label audit on its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_consistent_length

from .._data import (
    check_labels,
    check_sample_weight,
    check_training_set,
    read_labels,
    row_hashes,
)
from ..search import BiTemperedClassifierCV, TemperatureSearch, make_folds
from .answers import check_answers
from .beliefs import Panel
from .case import Case
from .evidence import weigh_up
from .given_judge import align_columns, any_row_hashes, named_probabilities, out_of_fold
from .issues import LabelIssues, report
from .panel import rows_of, search_and_judge
from .rows import audited_rows, check_partition, fold_units, shared_index


def find_label_issues(
    X: Any,
    y: ArrayLike,
    *,
    estimator: Any = None,
    pred_probs: ArrayLike | None = None,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    trusted: ArrayLike | None = None,
    reviewed: Mapping[Any, Any] | None = None,
    n_jobs: int | None = None,
) -> LabelIssues:
    """Find the labels that are probably wrong, and suggest better ones.

    Each row is judged by models that did not see it, and by an estimate of which
    classes get which labels.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features), or None
        Finite numbers; or whatever `estimator` takes, such as texts or a mixed table.
        With `pred_probs` it may be None.
    y : array-like of shape (n_samples,)
        The labels to audit. Rows are matched by position, so a pandas index that is X's
        in another order is refused.
    estimator : classifier, default=None
        None, or a :class:`BiTemperedClassifierCV`, searches once and judges together
        with class means and nearest neighbours. Any other classifier or pipeline with
        `predict_proba` judges alone, and is cloned for each fold. A fitted one in a
        :class:`~sklearn.frozen.FrozenEstimator` judges new rows as it is, without
        folds.
    pred_probs : array-like of shape (n_samples, n_classes), default=None
        Out-of-fold probabilities to judge by, in place of `estimator`. A frame's
        columns name the classes; an array's are in the order of the sorted classes.
    cv : int, splitter or iterable of splits, default=5
        The folds, which must hold out each row exactly once. With an integer, identical
        rows share a fold.
    groups : array-like of shape (n_samples,), default=None
        The rows of a group share a fold, also in a search that ends a pipeline.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights, for the judges and for estimating the noise.
    trusted : array-like of bool of shape (n_samples,), default=None
        True where the label is known to be right. Such a row is never an issue.
    reviewed : Series or mapping, default=None
        The true labels of some rows, by X's index or by row number; see
        :meth:`LabelIssues.to_review`. They teach what is wrong with the other rows.
    n_jobs : int, default=None
        How many fits joblib works on at once.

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
    _check_judge(X, estimator, pred_probs)
    index = shared_index(
        X=X,
        y=y,
        pred_probs=pred_probs,
        groups=groups,
        sample_weight=sample_weight,
        trusted=trusted,
    )
    if pred_probs is None and isinstance(estimator, TemperatureSearch | None):
        search = BiTemperedClassifierCV() if estimator is None else clone(estimator)
        search.set_params(cv=cv, n_jobs=n_jobs or search.n_jobs)
        data = check_training_set(search, X, y, sample_weight)
        rows = rows_of(data, search.class_weight, trusted, index)
        answers = check_answers(reviewed, rows)
        params = {} if groups is None else {"groups": groups}
        _, case = search_and_judge(search, X, data, row_hashes(data.X), rows, params)
        return report(rows, case, case.verdict(answers), answers, data.weight)

    n_rows = len(read_labels(y)[0])
    check_consistent_length(X, np.empty(n_rows))
    labels, probabilities = check_labels(y, n_rows), None
    weight = check_sample_weight(sample_weight, n_rows)
    if labels.y.ndim == 1 and pred_probs is not None:
        probabilities, labels = named_probabilities(pred_probs, labels)
    elif labels.y.ndim == 1 and isinstance(estimator, FrozenEstimator):
        probabilities, labels = align_columns(
            estimator.predict_proba(X), estimator.classes_, labels
        )
    rows = audited_rows(*labels, weight, trusted, index)
    answers = check_answers(reviewed, rows)
    if probabilities is None:
        units = fold_units(any_row_hashes(X, n_rows), labels.y, weight)
        folds = make_folds(cv, X, labels.y, weight, {"groups": groups}, units)
        check_partition(folds, n_rows)
        probabilities = out_of_fold(estimator, X, labels, weight, groups, folds, n_jobs)
    if len(rows.active) < len(probabilities):
        probabilities = probabilities[rows.active]
    name = "estimator" if pred_probs is None else "pred_probs"
    case = Case(rows.labelled, Panel({name: weigh_up(probabilities, rows.labelled)}))
    return report(rows, case, case.verdict(answers), answers, weight)


def _check_judge(X: Any, estimator: Any, pred_probs: Any) -> None:
    if pred_probs is not None and estimator is not None:
        raise ValueError("Pass estimator or pred_probs, not both.")
    if pred_probs is None and X is None:
        raise ValueError("X may be None only if pred_probs is given.")
    if estimator is not None and not hasattr(estimator, "predict_proba"):
        raise TypeError(
            f"estimator must have predict_proba, and {estimator!r} has not."
        )
