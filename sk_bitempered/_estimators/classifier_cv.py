"""The classifier that chooses its own temperatures."""

from typing import Any, Self

from numpy.typing import ArrayLike

from .search import TemperatureSearch


class BiTemperedClassifierCV(TemperatureSearch):
    """A :class:`BiTemperedClassifier` that chooses its temperatures and C.

    It scores every pair of temperatures at every C by cross-validation on the labels
    as given, and fits the best on all rows. Ties go to the smallest C, and then to the
    temperatures nearest 1.

    Parameters
    ----------
    temperatures : sequence of (t1, t2), default=((1, 1), (0.2, 1.2), (0.2, 2))
        The pairs to try. ``(1, 1)`` is logistic regression.
    Cs : sequence of float, or int, default=(0.003, 0.03, 0.3, 3, 30)
        The values of C to try. An integer asks for that many, from 1e-4 to 1e4.
    cv : int, splitter or iterable of splits, default=5
        An integer makes stratified folds, without shuffling; a class may have fewer
        rows than there are folds.
    scoring : str or callable, default=None
        A scikit-learn scorer; None is accuracy. Avoid log loss, which rewards
        modelling the wrong labels.
    l1_ratio, fit_intercept, class_weight, label_smoothing
        As for :class:`BiTemperedClassifier`, and alike for all candidates.
    tol : float, default=1e-4
        The tolerance of the final fit. The folds' fits stop at 10 times this, and at
        100 times if they are scored by accuracy.
    max_iter : int, default=1000
        The most iterations of any one fit. Only the final fit warns.
    n_jobs : int, default=None
        How many folds joblib works on at once. The result does not depend on it.
    verbose : int, default=0
        Above 0, show a progress bar.

    Attributes
    ----------
    t1_, t2_, C_ : float
        The chosen temperatures and C.
    best_params_ : dict
        The same three, as arguments for :class:`BiTemperedClassifier`.
    best_score_ : float
        Their mean score over the folds.
    best_index_ : int
        Their position in `cv_results_`.
    cv_results_ : dict
        A column for each figure and a row for each candidate, as in
        :class:`~sklearn.model_selection.GridSearchCV`.
    classes_, coef_, intercept_, n_iter_, objective_, n_features_in_, feature_names_in_
        Those of the final fit; see :class:`BiTemperedClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sk_bitempered import BiTemperedClassifierCV
    >>> X, y = load_iris(return_X_y=True)
    >>> given = y.copy()
    >>> given[:50:3] = 2  # wrong labels
    >>> model = BiTemperedClassifierCV().fit(X, given)
    >>> model.t1_ < 1
    True
    >>> model.score(X, y) > 0.95
    True
    """

    __module__ = "sk_bitempered"  # what pickles name

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Search, and fit the best candidate. If that fails, an earlier fit stays.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Finite numbers, in any units.
        y : array-like of shape (n_samples,)
            Labels, of which some may be wrong.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights, for fitting and for scoring.
        **params
            Metadata for the splitter, such as `groups`.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._all_or_nothing():
            prepared = self._prepare(X, y, sample_weight, params)
            self._train(prepared.data, prepared.weighing, self._search(prepared))
        return self
