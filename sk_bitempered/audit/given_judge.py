"""The user's probabilities: given outright, by a fitted judge or by any classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, cross_val_predict
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags

from .._data import (
    Labels,
    as_frame,
    check_probabilities,
    check_row_count,
    column_names,
    encode,
    encode_groups,
    find_classes,
    row_hashes,
)
from ..search import Fold, TemperatureSearch, is_count


def align_columns(
    table: Any, names: NDArray | None, labels: Labels
) -> tuple[NDArray, Labels]:
    """Return probabilities as (classes, rows), and the labels among those classes.

    Columns with `names` may come in any order, and may name classes that y lacks.
    """
    if np.ndim(table) != 2:
        raise ValueError(
            f"pred_probs needs a column for each class, got shape {np.shape(table)}."
        )
    probabilities, (y, classes) = check_probabilities(table, "pred_probs"), labels
    check_row_count(probabilities.shape[:1], "pred_probs", len(y))
    n_columns = probabilities.shape[1]
    if names is None or names.tolist() == list(range(n_columns)):
        is_counted = (
            classes.dtype.kind in "iuf" and classes[0] >= 0 and classes[-1] < n_columns
        )
        if n_columns == len(classes):
            return probabilities.T, labels
        if not is_counted:
            raise ValueError(
                f"pred_probs has {n_columns} columns, for {len(classes)} classes in y. "
                "Pass a DataFrame whose columns name the classes."
            )
        names = np.arange(n_columns)
    known = find_classes(names)
    if missing := [label for label in classes.tolist() if label not in known.tolist()]:
        raise ValueError(
            f"y has the labels {missing}, which the judge's classes {known.tolist()} "
            "lack."
        )
    order = np.argsort(encode(names, known))
    in_order = probabilities.T if (np.diff(order) > 0).all() else probabilities.T[order]
    return in_order, Labels(encode(classes.astype(known.dtype), known).take(y), known)


def named_probabilities(pred_probs: Any, labels: Labels) -> tuple[NDArray, Labels]:
    """Return `align_columns` of an array or a frame."""
    return align_columns(np.asarray(pred_probs), column_names(pred_probs), labels)


def any_row_hashes(X: Any, n_rows: int) -> NDArray:
    """Return a number for each row of whatever a classifier takes, alike for copies."""
    if sparse.issparse(X):
        return row_hashes(sparse.csr_array(X))
    frame = as_frame(X)
    values = (
        np.asarray(X, getattr(X, "dtype", object))
        if frame is None
        else frame.to_numpy()
    )
    values = values.reshape(n_rows, -1)
    if values.dtype.kind in "biuf":
        return row_hashes(values)
    return encode_groups(np.fromiter((repr(row) for row in values.tolist()), object))


def out_of_fold(
    estimator: Any,
    X: Any,
    labels: Labels,
    weight: NDArray | None,
    groups: Any,
    folds: list[Fold],
    n_jobs: int | None,
) -> NDArray:
    """Return a classifier's out-of-fold probabilities, as (classes, rows)."""
    judge = _OfAllClasses(estimator, labels.classes)
    params = {
        "weight": weight,
        "groups": None if groups is None else encode_groups(groups),
    }
    with config_context(enable_metadata_routing=False):
        return cross_val_predict(
            judge,
            X,
            labels.y,
            cv=folds,
            n_jobs=n_jobs,
            method="predict_proba",
            params=params,
        ).T


class _OfAllClasses(ClassifierMixin, BaseEstimator):
    """Show a classifier the user's own labels, and pad classes that a fold lacks."""

    def __init__(self, estimator: Any, labels: NDArray) -> None:
        self.estimator = estimator
        self.labels = labels

    def fit(self, X: Any, y: NDArray, weight: Any = None, groups: Any = None) -> Self:
        self.classes_, self.seen_ = np.arange(len(self.labels)), np.unique(y)
        last, prefix = self.estimator, ""
        while isinstance(last, Pipeline):
            prefix, last = f"{prefix}{last.steps[-1][0]}__", last[-1]
        params = {} if weight is None else {f"{prefix}sample_weight": weight}
        if groups is not None and _takes_groups(last):
            params[f"{prefix}groups"] = groups
        if len(self.seen_) > 1:
            self.estimator_ = clone(self.estimator).fit(
                X, self.labels.take(y), **params
            )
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

    def __sklearn_tags__(self) -> Tags:
        """Have precomputed distances cut by columns too, as the classifier needs."""
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags.pairwise = get_tags(self.estimator).input_tags.pairwise
        return tags


def _takes_groups(estimator: Any) -> bool:
    """Tell a search whose own folds can keep groups together."""
    cv = getattr(estimator, "cv", None)
    if isinstance(estimator, TemperatureSearch):
        return is_count(cv) or hasattr(cv, "split")
    return (
        isinstance(estimator, GridSearchCV | RandomizedSearchCV)
        and "Group" in type(cv).__name__
    )
