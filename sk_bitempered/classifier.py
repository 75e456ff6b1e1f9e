"""The classifier at given temperatures."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._base import TemperedLinearClassifier
from ._rows import borrowed_cores
from ._selection import Calibrated, solve_automatically
from ._solver import (
    DEFAULT_LOSS,
    DEFAULT_TOL,
    LinearModel,
    Trainer,
    check_C,
    check_column_scale,
    check_loss,
    check_settings,
    check_trainable,
    is_auto,
    solve,
)
from ._storage import State
from ._validation import (
    TrainingSet,
    check_count,
    check_flag,
    check_number,
    check_training_set,
    is_dask,
    weigh,
)


class BiTemperedClassifier(TemperedLinearClassifier):
    """Logistic regression that wrong labels pull on less.

    A linear classifier trained with the bi-tempered logistic loss. With k classes it
    minimises ``C * k**(2*t2 - t1 - 1) * sum(weight * loss) + ||W||**2 / 2``.
    At ``t1 = t2 = 1`` and the same C it is
    :class:`~sklearn.linear_model.LogisticRegression`.

    Parameters
    ----------
    t1 : float, default=0.6
        From 0 to 1. Below 1 the loss is bounded, so that a wrong label far from the
        boundary stops pulling.
    t2 : float, default=1.1
        From 1 to 10. Above 1 the softmax has a heavy tail, which helps with wrong
        labels close to the boundary.
    C : float or "auto", default="auto"
        Inverse strength of the penalty, alike at all temperatures. ``np.inf`` is none.
        ``"auto"`` chooses it by the loss on held-out rows, together with
        `column_scale` and `score_scale`.
    l1_ratio : float, default=0.0
        From 0 (ridge) to 1 (lasso). Above 0, coefficients can be exactly zero.
    fit_intercept : bool, default=True
        Whether to fit an intercept. It is never penalised.
    class_weight : dict or "balanced", default=None
        A factor on each class's sample weights, keyed by label. ``"balanced"`` gives
        all classes the same total weight.
    label_smoothing : float, default=0.0
        The share of each label that is spread over the other classes, below 1 - 1/k.
    tol : float, default=4e-4
        The fit ends when the gradient of the mean objective is this small. It is
        measured in whitened coordinates, so the columns' units do not matter. The
        default leaves 99% of the rows' probabilities within 0.005 of the optimum's.
    max_iter : int, default=1000
        The most L-BFGS iterations. A fit that ends above `tol` gives a
        :class:`~sklearn.exceptions.ConvergenceWarning`.
    warm_start : bool, default=False
        Whether to start from the last fit, if it had the same classes and columns.
    verbose : int, default=0
        Above 0, print the solver's progress.
    column_scale : array-like of shape (n_features,), default=None
        The penalty is that for each column of X divided by this positive number. None
        keeps the units of X, unless ``C="auto"`` finds standard ones better.
    score_scale : float, default=None
        After the fit, the scores are moved this many times as far from those that give
        the class frequencies, and shifted to keep the classes' rates. None leaves the
        fit as it is, unless ``C="auto"`` measures a scale.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in order. One that had no weight is never predicted.
    coef_ : ndarray of shape (n_classes, n_features) or (1, n_features)
        The coefficients; one row for two classes. They are float32 if X is, unless
        rounding them would change the predictions.
    intercept_ : ndarray of shape (n_classes,) or (1,)
        The intercepts.
    C_, l1_ratio_ : float
        The penalty of the fit. `l1_ratio_` differs from `l1_ratio` only where
        ``C="auto"`` mixes lasso and ridge: the mix is then that for columns of unit
        variance, turned into the units of X.
    column_scale_ : ndarray of shape (n_features,) or None
        The units of the penalty; None for those of X. `coef_` is always for X as given.
    score_scale_ : float
        The stretch of the scores, which `coef_` and `intercept_` include. As arguments,
        these four attributes give the same model without a search.
    t1_, t2_ : float
        The temperatures of the fit. The probabilities use `t2_`.
    n_iter_ : ndarray of shape (1,)
        The number of iterations of the fit to all rows.
    objective_ : float
        The objective that the fit reached before any stretch, divided by `C`.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        The columns' names, if X had names that are all strings.

    See Also
    --------
    BiTemperedClassifierCV : Chooses `t1`, `t2` and `C` for you.
    NoiseCorrectedClassifier : Also corrects for classes that are confused.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sk_bitempered import BiTemperedClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> given = y.copy()
    >>> given[:15] = 2  # wrong labels
    >>> model = BiTemperedClassifier().fit(X, given)
    >>> model.predict(X[:3])
    array([0, 0, 0])
    >>> model.score(X, y) > 0.95
    True
    """

    def __init__(
        self,
        t1: float = DEFAULT_LOSS.t1,
        t2: float = DEFAULT_LOSS.t2,
        *,
        C: float | Literal["auto"] = "auto",
        l1_ratio: float = 0.0,
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        label_smoothing: float = 0.0,
        tol: float = DEFAULT_TOL,
        max_iter: int = 1000,
        warm_start: bool = False,
        verbose: int = 0,
        column_scale: ArrayLike | None = None,
        score_scale: float | None = None,
    ) -> None:
        self.t1 = t1
        self.t2 = t2
        self.C = C
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.label_smoothing = label_smoothing
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.verbose = verbose
        self.column_scale = column_scale
        self.score_scale = score_scale

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the model. If that fails, an earlier fit stays as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Finite numbers, in any units. Memory maps and Dask collections are streamed.
        y : array-like of shape (n_samples,) or (n_samples, n_classes)
            Labels, of which some may be wrong; or rows of class probabilities, such as
            vote shares. A frame's columns name the classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. A weight of 2 counts as the row twice. In choosing C,
            both are one observation, unless the data are a table of counts.

        Returns
        -------
        self
            The fitted estimator.
        """
        chooses = is_auto(self.C, "C")
        C = np.nan if chooses else check_C(self.C, "C")
        if (stretch := self.score_scale) is not None:
            stretch = check_number(stretch, "score_scale", 0, np.inf, "()")
        loss = check_loss(self.t1, self.t2, self.label_smoothing)
        settings = check_settings(loss, C, self.l1_ratio, self.tol, self.max_iter)
        fit_intercept = check_flag(self.fit_intercept, "fit_intercept")
        report = print if check_count(self.verbose, "verbose", 0) else None
        is_warm = check_flag(self.warm_start, "warm_start") and hasattr(self, "coef_")
        with self._all_or_nothing(), borrowed_cores():
            data = self._check_data(X, y, sample_weight)
            weighing = weigh(data, self.class_weight)
            check_trainable(data, weighing, loss.label_smoothing)
            trainer = Trainer(data, weighing, fit_intercept)
            scale = check_column_scale(self.column_scale, data.n_features)
            if scale is not None and trainer.columns is not None:
                scale = scale[trainer.columns]
            settings = settings._replace(column_scale=scale)
            earlier = self._last_fit(data, trainer) if is_warm else None
            arguments = trainer.problem, settings, earlier, report
            solution, measured = (
                solve_automatically(*arguments)
                if chooses
                else (solve(*arguments), None)
            )
            self._record(trainer, Calibrated(solution, stretch or measured))
            self._has_weight = weighing.has_weight
            if is_dask(X):
                from ._dask import warn_if_uninformative

                warn_if_uninformative(data, self.coef_, self.intercept_)
        return self

    def _check_data(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        if is_dask(X):
            from ._dask import DaskSet

            return DaskSet(self, X, y, sample_weight)
        return check_training_set(self, X, y, sample_weight)

    @staticmethod
    def _migrate(state: State, stored_format: int) -> State:
        state = {"column_scale": None, "score_scale": None} | state
        return TemperedLinearClassifier._migrate(state, stored_format)

    def _last_fit(self, data: TrainingSet, trainer: Trainer) -> NDArray | None:
        """Return the model in hand, if it is one of these classes and columns."""
        is_alike = (
            self.coef_.shape[1] == data.n_features
            and self.classes_.tolist() == data.classes.tolist()
            and np.array_equal(self._has_weight, trainer.has_weight)
        )
        if not is_alike:
            return None
        coef, intercept, t2 = self._model()
        intercept = intercept / self.score_scale_ + self._intercept_shift
        plain = LinearModel(coef / self.score_scale_, intercept, t2)
        return trainer.parameters(plain)[:, None]
