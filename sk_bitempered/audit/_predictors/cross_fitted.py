"""Out-of-fold probabilities from any classifier of the user's."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, cross_val_predict
from sklearn.utils import Tags, get_tags

from ..._selection import Copies, Split
from ..._validation import as_frame, encode_groups, last_step
from ...search import TemperatureSearch, is_count, make_folds
from .._labels import AuditLabels
from .folds import check_partition, fold_units
from .standardised import Standardised


def out_of_fold(
    estimator: Any,
    X: Any,
    labels: AuditLabels,
    cv: Any,
    groups: Any,
    n_jobs: int | None,
) -> NDArray:
    """Return a classifier's out-of-fold probabilities, as (classes, rows)."""
    folds, weight = _folds(X, labels, cv, groups), labels.predictor_weight
    check_partition(folds, len(labels.given))
    if labels.answer_counts is not None and weight is not None:
        # Unanswered rows are left out, as the classifier may take no weights.
        folds = [(train[weight[train] > 0], test) for train, test in folds]
        weight = None if np.isin(weight, (0, 1)).all() else weight
    params = {
        "weight": weight,
        "groups": None if groups is None else encode_groups(groups),
    }
    with config_context(enable_metadata_routing=False):
        return cross_val_predict(
            _OfAllClasses(estimator, labels.classes),
            X,
            labels.predictor_labels,
            cv=folds,
            n_jobs=n_jobs,
            method="predict_proba",
            params=params,
        ).T


def _folds(X: Any, labels: AuditLabels, cv: Any, groups: Any) -> list[Split]:
    vote, weight, params = labels.vote, labels.weight, {"groups": groups}
    units = np.arange(len(vote))
    if is_count(cv):
        units = fold_units(standardise_anything(X, weight), vote, weight)
    copies = Copies(units, weight, are_counts=False)
    return make_folds(cv, X, labels.predictor_labels, params, copies).splits


def standardise_anything(X: Any, weight: NDArray) -> Standardised:
    """Standardise whatever a classifier takes; text counts by its words."""
    return Standardised(_as_numbers(X, len(weight)), weight)


def _as_numbers(X: Any, n_rows: int) -> Any:
    """Return numbers that are alike for copies of whatever a classifier takes."""
    if sparse.issparse(X):
        return sparse.csr_array(X)
    if (frame := as_frame(X)) is not None:
        values = frame.to_numpy()
    else:
        values = np.asarray(X, getattr(X, "dtype", object))
    values = values.reshape(n_rows, -1)
    if values.dtype.kind in "biuf":
        is_finite = np.isfinite(values)
        return values if is_finite.all() else np.where(is_finite, values, 0)
    hasher = HashingVectorizer(analyzer=_words, alternate_sign=False, norm=None)
    return sparse.csr_array(hasher.transform(values.tolist()))


def _words(cells: list[Any]) -> list[str]:
    return [f"{i} {word}" for i, cell in enumerate(cells) for word in str(cell).split()]


class _OfAllClasses(ClassifierMixin, BaseEstimator):
    """Show a classifier the user's own labels, and pad classes that a fold lacks."""

    def __init__(self, estimator: Any, labels: NDArray) -> None:
        self.estimator = estimator
        self.labels = labels

    def fit(self, X: Any, y: NDArray, weight: Any = None, groups: Any = None) -> Self:
        self.classes_, self.seen_ = np.arange(len(self.labels)), np.unique(y)
        last, prefix = last_step(self.estimator)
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
