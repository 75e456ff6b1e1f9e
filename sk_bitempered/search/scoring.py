"""Score the folds' models: by accuracy and likelihood, and by the user's `scoring`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import metrics

from .._base import install
from .._data import (
    LocalSet,
    Weighing,
    as_frame,
    as_repeats,
    hits,
    likeliest,
    row_factors,
)
from .._solver import LinearModel, Trainer
from ..classifier import BiTemperedClassifier
from .folds import Fold

# The shares of labels drawn at random, under the best of which a likelihood is taken.
_NOISE_SHARES = 0.03, 0.15, 0.4
# By name, these scorers would take the label 1 for the positive one, whatever y holds.
_BY_POSITIVE_LABEL = {
    "f1": metrics.f1_score,
    "jaccard": metrics.jaccard_score,
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
}


class Scores(NamedTuple):
    """How one candidate did on the rows held out."""

    by_fold: NDArray  # NaN where a fold has no weight
    hits: NDArray  # a row, fold after fold
    brier: float  # the mean squared error, against a label drawn from each row of y
    likelihood: float
    noisy_likelihood: float  # as if some of the labels were drawn at random


class UserScorer(NamedTuple):
    """A `scoring`, with the X that the user gave and the metadata meant for it."""

    scorer: Callable[..., float]
    X: Any
    params: dict[str, Any]


def is_accuracy(scoring: Any) -> bool:
    """Tell whether a `scoring` parameter stands for plain accuracy."""
    if not (isinstance(scoring, str | None) or callable(scoring)):
        raise TypeError(f"scoring must name one score, got {scoring!r}.")
    return scoring in (None, "accuracy")


def make_scorer(scoring: Any, classes: NDArray | None = None) -> Callable[..., float]:
    """Return the scorer for a `scoring`. Of two `classes`, the second is positive."""
    scorer = metrics.check_scoring(scoring=scoring)
    if classes is None or len(classes) != 2 or not isinstance(scoring, str):
        return scorer
    positive = classes.tolist()[1]
    if scoring in _BY_POSITIVE_LABEL:
        return metrics.make_scorer(_BY_POSITIVE_LABEL[scoring], pos_label=positive)
    if scoring == "average_precision":
        score, method = metrics.average_precision_score, "decision_function"
        return metrics.make_scorer(score, response_method=method, pos_label=positive)
    if scoring == "neg_brier_score":
        return metrics.make_scorer(
            metrics.brier_score_loss,
            response_method="predict_proba",
            greater_is_better=False,
            pos_label=positive,
        )
    return scorer


class HeldOut:
    """The rows that the folds hold out, with their weights."""

    def __init__(
        self,
        data: LocalSet,
        weighing: Weighing,
        trainer: Trainer,
        folds: list[Fold],
        user: UserScorer | None,
    ) -> None:
        self._data, self._trainer, self._user = data, trainer, user
        self.tests = [test for _, test in folds]
        self._X = None
        if sparse.issparse(data.X):  # cutting it costs more than a product does
            X = data.X if trainer.columns is None else data.X[:, trainer.columns]
            self._X = [X[test] for test in self.tests]
        rows = np.concatenate(self.tests)
        self._y = data.y[rows]
        self._edges = np.cumsum([0, *map(len, self.tests)])
        self.weight = row_factors(self._y, weighing.factors)
        if data.weight is not None:
            self.weight *= data.weight[rows]
        self.weight = as_repeats(self.weight)
        self._by_chance = row_factors(self._y, weighing.totals / weighing.totals.sum())

    def probabilities(self, parameters: list[NDArray], t2: float) -> list[NDArray]:
        """Return each fold's probabilities for the rows that it holds out."""
        return [
            self._trainer.compact_model(of_fold, t2).probabilities(
                self._data.X[test] if self._X is None else self._X[i]
            )
            for i, (of_fold, test) in enumerate(
                zip(parameters, self.tests, strict=True)
            )
        ]

    def score(self, parameters: list[NDArray], t2: float) -> Scores:
        """Score one candidate, from the parameters of each fold."""
        probabilities, y = np.concatenate(self.probabilities(parameters, t2)), self._y
        is_hit = hits(probabilities.argmax(axis=1), y)
        sums = np.cumsum(
            [np.append(0, self.weight * is_hit), np.append(0, self.weight)], 1
        )
        right, total = np.diff(sums[:, self._edges])
        by_fold = np.divide(right, total, np.full(len(total), np.nan), where=total > 0)
        if self._user is not None:
            for i in np.flatnonzero(total > 0):
                model = self._trainer.model(parameters[i], t2)
                by_fold[i] = _call(self._user, model, self._data, self.tests[i])
        own = hits(y, probabilities) if y.ndim == 1 else np.vecdot(y, probabilities)
        brier = self.weight @ (np.vecdot(probabilities, probabilities) - 2 * own + 1)
        plain, *noisy = (
            float(self.weight @ np.log(own + share * (self._by_chance - own) + 1e-300))
            for share in (1e-6, *_NOISE_SHARES)
        )
        return Scores(by_fold, is_hit, brier / (total.sum() or 1), plain, max(noisy))


def _call(user: UserScorer, model: LinearModel, data: LocalSet, rows: NDArray) -> float:
    """Show a fold's model to a scorer, as a classifier of the user's X and labels."""
    classifier = BiTemperedClassifier(t2=model.t2)
    install(classifier, model, data.classes)
    frame = as_frame(user.X)
    if frame is not None and all(isinstance(name, str) for name in frame.columns):
        classifier.feature_names_in_ = np.array(frame.columns, object)

    def call(rows: NDArray, y: NDArray, **overrides: Any) -> float:
        X = data.X[rows] if frame is None else frame[rows].to_native()
        params = {
            name: _of_rows(v, rows, len(data.y)) for name, v in user.params.items()
        }
        return float(
            user.scorer(classifier, X, data.classes.take(y), **params | overrides)
        )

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


def _of_rows(value: Any, rows: NDArray, n_rows: int) -> Any:
    return np.asarray(value)[rows] if np.shape(value)[:1] == (n_rows,) else value
