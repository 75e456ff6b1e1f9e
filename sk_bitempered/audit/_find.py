"""The label audit on its own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_consistent_length

from .._validation import check_features
from ._findings import infer
from ._labels import audit_labels, check_given_labels, shared_index
from ._noise import with_first_consensus
from ._predictors import (
    given_predictions,
    named_probabilities,
    no_predictions,
    out_of_fold,
    search_and_predict,
    standardise_anything,
)
from ._report import report
from ._review import check_reviews
from .classifier import NoiseCorrectedClassifier
from .issues import LabelIssues


def find_label_issues(
    X: Any,
    y: ArrayLike | None = None,
    *,
    annotations: Any = None,
    estimator: Any = None,
    pred_probs: ArrayLike | None = None,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    trusted: ArrayLike | None = None,
    reviewed: Any = None,
    n_jobs: int | None = None,
) -> LabelIssues:
    """Find the labels that are probably wrong, and suggest better ones.

    Each row is scored by models that did not see it. A model of which classes get which
    labels then gives the probability that its label is right.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features), or None
        Finite numbers; or whatever `estimator` takes, such as texts or a mixed table.
        With `pred_probs` or `annotations` it may be None.
    y : array-like of shape (n_samples,)
        The labels to audit. Rows are matched by position, so a pandas index that is X's
        in another order is refused. With `annotations` it may be None, and is then
        their majority vote.
    annotations : frame or array of shape (n_samples, n_annotators), default=None
        Each annotator's label for each row, and a missing value for no answer. These
        are then the evidence, and y is only the label that is audited.
    estimator : classifier, default=None
        None uses three predictors: a :class:`BiTemperedClassifier` at its best C,
        class means and nearest neighbours. A classifier or pipeline with
        `predict_proba` is the only predictor, and is cloned for each fold. A fitted one
        in a :class:`~sklearn.frozen.FrozenEstimator` scores new rows as it is, without
        folds.
    pred_probs : array-like of shape (n_samples, n_classes), default=None
        Out-of-fold probabilities to go by, in place of `estimator`. A frame's
        columns name the classes; an array's are in the order of the sorted classes.
    cv : int, splitter or iterable of splits, default=5
        The folds, which must hold out each row exactly once. With an integer, copies
        and near copies of a row share a fold.
    groups : array-like of shape (n_samples,), default=None
        The rows of a group share a fold, also in a search that ends a pipeline.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weights, for the predictors and for estimating the noise.
    trusted : array-like of bool of shape (n_samples,), default=None
        True where the label is known to be right. Such a row is never an issue.
    reviewed : DataFrame, Series or mapping, default=None
        The true labels of some rows: the result of :func:`read_review`, or labels by
        X's index or by row number. They teach what is wrong with the other rows. For a
        sample that you drew yourself, pass a frame under that index, with the columns
        `reviewed_label` and `is_random`.
    n_jobs : int, default=None
        How many fits joblib works on at once.

    Returns
    -------
    LabelIssues
        The quality of each label, and the estimated noise.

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
    _check_predictor(X, estimator, pred_probs, annotations)
    index = shared_index(
        X=X,
        y=y,
        pred_probs=pred_probs,
        groups=groups,
        sample_weight=sample_weight,
        trusted=trusted,
        annotations=annotations,
    )
    search = features = probabilities = None
    if X is not None and estimator is None and pred_probs is None:
        search = NoiseCorrectedClassifier(cv=cv, n_jobs=n_jobs)
        features = check_features(search, X, reset=True)
    n_rows = None if features is None else features.shape[0]
    given, answers = check_given_labels(y, annotations, n_rows)
    check_consistent_length(X, np.empty(len(given.y)))
    if is_frozen := isinstance(estimator, FrozenEstimator):
        table, names = estimator.predict_proba(X), np.asarray(estimator.classes_)
        probabilities, given, answers = named_probabilities(
            table, given, answers, names
        )
    elif pred_probs is not None:
        probabilities, given, answers = named_probabilities(pred_probs, given, answers)
    labels = audit_labels(given, answers, sample_weight, trusted, index)
    labels = with_first_consensus(labels)
    reviews = check_reviews(reviewed, labels)

    if search is not None:
        params = {} if groups is None else {"groups": groups}
        predictions = search_and_predict(search, X, features, labels, params)[1]
    elif probabilities is None and X is None:
        predictions = no_predictions(labels)
    else:
        if probabilities is None:
            probabilities = out_of_fold(estimator, X, labels, cv, groups, n_jobs)
        name = "estimator" if pred_probs is None else "pred_probs"
        predictions = given_predictions(name, probabilities, labels, is_frozen)
        if X is not None and (reviews.answers >= 0).any():
            predictions = predictions._replace(X=standardise_anything(X, labels.weight))
    return report(labels, infer(predictions, labels, reviews), reviews, y is not None)


def _check_predictor(X: Any, estimator: Any, pred_probs: Any, annotations: Any) -> None:
    if pred_probs is not None and estimator is not None:
        raise ValueError("Pass estimator or pred_probs, not both.")
    is_alone = annotations is not None and estimator is None
    if pred_probs is None and X is None and not is_alone:
        raise ValueError(
            "X may be None only with pred_probs, or with annotations and no estimator."
        )
    if estimator is not None and not hasattr(estimator, "predict_proba"):
        raise TypeError(
            f"estimator must have predict_proba, and {estimator!r} has not."
        )
