"""What all the estimators share: the final fit, prediction and storage."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import AutoRequestMixin
from sklearn.utils.validation import check_is_fitted

from ._selection import Calibrated
from ._solver import LinearModel, Trainer, stretched_at_its_rates
from ._storage import (
    State,
    check_sklearn_version,
    stamped,
    upgraded,
    with_sklearn_version,
)
from ._validation import (
    check_features,
    check_sample_weight,
    count_hits,
    encode_labels,
    is_dask,
)


class TemperedLinearClassifier(ClassifierMixin, AutoRequestMixin, BaseEstimator):
    """A linear model whose probabilities are a tempered softmax."""

    l1_ratio: float

    @property
    def penalty(self) -> str:
        """The kind of penalty, under the names that `SelectFromModel` looks for."""
        if self.l1_ratio in (0, 1):
            return "l1" if self.l1_ratio else "l2"
        return "elasticnet"

    def decision_function(self, X: ArrayLike) -> NDArray:
        """Compute the activations, ``X @ coef_.T + intercept_``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
            For two classes one score a row, positive for ``classes_[1]``.
        """
        return self._apply(self._model().scores, X)

    def predict(self, X: ArrayLike) -> NDArray:
        """Predict the most probable class of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from `classes_`.
        """
        return self._apply(partial(_labels, self._model(), self.classes_), X)

    def predict_proba(self, X: ArrayLike) -> NDArray:
        """Compute the tempered softmax of the activations, at `t2_`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities, in the order of `classes_`.
        """
        return self._apply(self._model().probabilities, X)

    def predict_log_proba(self, X: ArrayLike) -> NDArray:
        """Compute the logarithm of :meth:`predict_proba`, without underflow.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns of the fit.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Finite log-probabilities, in the order of `classes_`.
        """
        return self._apply(self._model().log_probabilities, X)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Compute the accuracy.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns of the fit.
        y : array-like of shape (n_samples,) or (n_samples, n_classes)
            Their labels, or rows of class probabilities.
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights.

        Returns
        -------
        float
            The weighted share of rows whose label is predicted. A row of probabilities
            counts for the probability that it gives the predicted class.
        """
        class_indices = self._model().class_indices
        if is_dask(X):
            from ._dask import accuracy

            right, total = accuracy(self, class_indices, X, y, sample_weight)
        else:
            predicted = self._apply(class_indices, X)
            labels = encode_labels(y, len(predicted), self.classes_)
            weight = check_sample_weight(sample_weight, len(predicted))
            right, total = count_hits(predicted, self.classes_, labels, weight)
        if total == 0:
            raise ValueError("sample_weight is zero for every row.")
        return right / total

    def __getstate__(self) -> State:
        """Return the attributes, with their format and scikit-learn's version."""
        return with_sklearn_version(stamped(super().__getstate__()))

    def __setstate__(self, state: State) -> None:
        """Take the attributes that this or an earlier release stored."""
        state = check_sklearn_version(state, type(self).__name__)
        super().__setstate__(upgraded(state, self._migrate))

    @staticmethod
    def _migrate(state: State, stored_format: int) -> State:
        if stored_format < 2 and "coef_" in state:
            state.setdefault("C_", state.get("C"))
            state["l1_ratio_"] = state["l1_ratio"]
        if stored_format < 4 and "coef_" in state:
            state |= {
                "score_scale_": 1.0,
                "column_scale_": None,
                "_intercept_shift": 0.0,
            }
        return state

    def __sklearn_tags__(self) -> Tags:
        """Declare that sparse X is welcome."""
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _apply(self, predict: Callable[[Any], NDArray], X: ArrayLike) -> NDArray:
        if is_dask(X):
            from ._dask import predict_lazily

            return predict_lazily(self, predict, X)
        return predict(check_features(self, X, reset=False))

    def _model(self) -> LinearModel:
        check_is_fitted(self, "coef_")
        return LinearModel(self.coef_, self.intercept_, self.t2_)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put the earlier model back if the fit inside fails or is interrupted."""
        earlier = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = earlier
            raise

    def _record(
        self, trainer: Trainer, final: Calibrated, parameters: NDArray | None = None
    ) -> None:
        """Make this the fit to predict with; `parameters` are its stretched ones."""
        solution, score_scale = final
        loss, C, l1_ratio, tol, max_iter, column_scale = solution.settings
        if score_scale is None:
            parameters, score_scale = solution.parameters, 1.0
        elif parameters is None:
            parameters = stretched_at_its_rates(
                trainer.problem, solution.parameters, loss, score_scale
            )
        install(self, trainer.model(parameters[:, 0], loss.t2), trainer.classes)
        self.t1_, self.C_, self.l1_ratio_ = loss.t1, C, l1_ratio
        self.score_scale_ = float(score_scale)
        # With this, a warm start can undo the stretch.
        plain = trainer.intercept(solution.parameters[:, 0], loss.t2)
        self._intercept_shift = plain - self.intercept_ / score_scale
        self.column_scale_ = trainer.of_all_columns(column_scale)
        self.n_iter_ = np.array([solution.n_iter])
        self.objective_ = solution.objective
        if not solution.excess <= 1:
            advice = "Raise max_iter" if solution.n_iter >= max_iter else "Raise tol"
            warnings.warn(
                f"{type(self).__name__} did not converge: after {solution.n_iter} "
                f"iterations the gradient is {solution.excess:.2g} times what "
                f"tol={tol:g} allows. {advice}, or lower C.",
                ConvergenceWarning,
                stacklevel=3,
            )


def install(estimator: Any, model: LinearModel, classes: NDArray) -> None:
    """Set the attributes that an estimator predicts from."""
    estimator.coef_, estimator.intercept_, estimator.t2_ = model
    estimator.classes_, estimator.n_features_in_ = classes, model.coef.shape[1]


def _labels(model: LinearModel, classes: NDArray, X: Any) -> NDArray:
    return classes.take(model.class_indices(X))
