"""What all the estimators share: the last step of a fit, and prediction."""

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
from sklearn.utils.validation import check_is_fitted

from .._containers import check_container, is_dask
from .._inputs.features import check_features
from .._solver.descent import Report
from .._solver.problem import Settings
from .._threads import borrowed_cores
from .._training.data import TrainingData
from .._training.model import LinearModel
from .._training.trainer import Trainer, Weighing


class TemperedLinearClassifier(ClassifierMixin, BaseEstimator):
    """A linear model whose probabilities are a tempered softmax."""

    fit_intercept: bool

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
        y : array-like of shape (n_samples,)
            Their labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Their weights.

        Returns
        -------
        float
            The weighted share of rows whose label is predicted.
        """
        if is_dask(X):
            from .._dask.prediction import accuracy

            return accuracy(self.predict(X), y, sample_weight)
        check_container(y, "y")
        check_container(sample_weight, "sample_weight")
        return super().score(X, y, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        """Declare that sparse X is welcome."""
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _apply(self, predict: Callable[[Any], NDArray], X: ArrayLike) -> NDArray:
        if is_dask(X):
            from .._dask.prediction import predict_lazily

            return predict_lazily(self, predict, X)
        return predict(check_features(self, X, reset=False))

    def _model(self) -> LinearModel:
        check_is_fitted(self, "coef_")
        return LinearModel(self.coef_, self.intercept_, self.t2_)

    def _adopt(self, model: LinearModel, classes: NDArray) -> None:
        self.coef_, self.intercept_, self.t2_ = model
        self.classes_, self.n_features_in_ = classes, model.coef.shape[1]

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put the earlier model back if the fit inside fails or is interrupted."""
        earlier = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = earlier
            raise

    def _train(
        self,
        data: TrainingData,
        weighing: Weighing,
        settings: Settings,
        earlier: LinearModel | None = None,
        report: Report | None = None,
    ) -> None:
        """Fit the model that this estimator predicts with."""
        with borrowed_cores():
            trainer = Trainer(data, weighing, self.fit_intercept)
            solution = trainer.solve(settings, earlier, report)
            model = trainer.model(solution.parameters, settings.loss.t2)
        self._adopt(model, data.classes)
        self.t1_ = settings.loss.t1
        self.n_iter_ = np.array([solution.n_iter])
        self.objective_ = solution.objective
        if not solution.gradient_norm <= settings.tol:
            is_cut_short = solution.n_iter >= settings.max_iter
            advice = "Raise max_iter" if is_cut_short else "Raise tol"
            warnings.warn(
                f"{type(self).__name__} did not converge: after {solution.n_iter} "
                f"iterations the gradient is {solution.gradient_norm:.2g}, above "
                f"tol={settings.tol:g}. {advice}, or lower C.",
                ConvergenceWarning,
                stacklevel=3,
            )


def _labels(model: LinearModel, classes: NDArray, X: Any) -> NDArray:
    return classes.take(model.class_indices(X))
