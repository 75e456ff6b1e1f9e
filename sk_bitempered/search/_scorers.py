"""The user's `scoring`: make its scorer, and show it a fold's model."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.base import BaseEstimator

from .._base import install
from .._rows import likeliest
from .._solver import LinearModel
from .._validation import LocalSet, as_frame
from ..classifier import BiTemperedClassifier

# By name, these scorers would take the label 1 for the positive one, whatever y holds.
# Each has its function in `metrics`, and the method whose output that is given.
_BY_POSITIVE_LABEL = {
    "average_precision": ("average_precision_score", "decision_function"),
    "d2_brier_score": ("d2_brier_score", "predict_proba"),
    "f1": ("f1_score", "predict"),
    "jaccard": ("jaccard_score", "predict"),
    "neg_brier_score": ("brier_score_loss", "predict_proba"),
    "precision": ("precision_score", "predict"),
    "recall": ("recall_score", "predict"),
}


class UserScorer(NamedTuple):
    """A `scoring`, with the X that the user gave and the metadata meant for it."""

    scorer: Callable[..., float]
    X: Any
    params: dict[str, Any]

    def times(self, factors: NDArray) -> UserScorer:
        """Return the scorer with factors on its rows' weights, if it has any."""
        if (weight := self.params.get("sample_weight")) is None:
            return self
        return self._replace(params=self.params | {"sample_weight": weight * factors})


def is_accuracy(scoring: Any) -> bool:
    """Tell whether a `scoring` parameter stands for plain accuracy."""
    if not (isinstance(scoring, str | None) or callable(scoring)):
        raise TypeError(f"scoring must name one score, got {scoring!r}.")
    return scoring in (None, "accuracy")


def make_scorer(scoring: Any, classes: NDArray | None = None) -> Callable[..., float]:
    """Return the scorer for a `scoring`. Of two `classes`, the second is positive."""
    scorer = metrics.check_scoring(scoring=scoring)
    needs_positive = isinstance(scoring, str) and scoring in _BY_POSITIVE_LABEL
    if classes is None or len(classes) != 2 or not needs_positive:
        return scorer
    function, method = _BY_POSITIVE_LABEL[scoring]
    return metrics.make_scorer(
        getattr(metrics, function),
        response_method=method,
        greater_is_better=not scoring.startswith("neg_"),
        pos_label=classes.tolist()[1],
    )


def call_scorer(
    scorer: Callable[..., float],
    model: BaseEstimator,
    X: Any,
    y: NDArray,
    params: dict[str, Any],
) -> float:
    """Return a score. A scorer that takes no weights goes without, with a warning."""
    try:
        return float(scorer(model, X, y, **params))
    except TypeError as error:
        # A scorer made from a metric has no public way to show that metric's arguments.
        if "unexpected keyword argument 'sample_weight'" not in str(error):
            raise
    message = "scoring takes no sample_weight, so its scores are not weighted."
    warnings.warn(message, stacklevel=2)
    others = {name: value for name, value in params.items() if name != "sample_weight"}
    return float(scorer(model, X, y, **others))


def score_fold(
    user: UserScorer, model: LinearModel, data: LocalSet, rows: NDArray
) -> float:
    """Show a fold's model to a scorer, as a classifier of the user's X and labels."""
    classifier = BiTemperedClassifier(t2=model.t2)
    install(classifier, model, data.classes)
    frame = as_frame(user.X)
    if frame is not None and all(isinstance(name, str) for name in frame.columns):
        classifier.feature_names_in_ = np.array(frame.columns, object)

    def call(rows: NDArray, y: NDArray, **overrides: Any) -> float:
        X = data.X[rows] if frame is None else frame[rows].to_native()
        params = {
            name: _take_rows(v, rows, len(data.y)) for name, v in user.params.items()
        }
        labels = data.classes.take(y)
        return call_scorer(user.scorer, classifier, X, labels, params | overrides)

    if data.weight is not None:  # also for a scorer that takes no weights, 0 is no row
        rows = rows[data.weight[rows] > 0]
    y = likeliest(data.y[rows])
    try:
        return call(rows, y)
    except ValueError:
        missing = np.setdiff1d(np.arange(len(data.classes)), y)
        if not missing.size:
            raise
    # Some scores, such as log loss, must see every class: add rows without weight.
    weight = user.params.get("sample_weight", np.ones(len(data.y)))[rows]
    padded = np.append(rows, np.full(len(missing), rows[0]))
    return call(
        padded, np.append(y, missing), sample_weight=np.append(weight, 0 * missing)
    )


def _take_rows(value: Any, rows: NDArray, n_rows: int) -> Any:
    return np.asarray(value)[rows] if np.shape(value)[:1] == (n_rows,) else value
