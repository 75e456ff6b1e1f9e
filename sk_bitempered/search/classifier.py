"""The classifier that chooses its own temperatures."""

from typing import Any, Self

from numpy.typing import ArrayLike

from .._rows import borrowed_cores
from .._validation import check_training_set
from ._base import TemperatureSearch, check_search, search_by


class BiTemperedClassifierCV(TemperatureSearch):
    """A :class:`BiTemperedClassifier` that chooses its temperatures and C.

    It scores candidates by cross-validation on the labels as given, and fits the best
    on all rows. Of those that tie, it takes the one with the best probabilities, by the
    Brier score. For accuracy, a difference within sampling error is a tie.

    Parameters
    ----------
    temperatures : sequence of (t1, t2) or "auto", default="auto"
        The pairs to try. ``"auto"`` is logistic regression, ``(1, 1)``, then
        ``(0.2, 1.2)`` and ``(0.2, 2)``; with ``Cs="auto"`` the last only if the second
        wins.
    Cs : sequence of float, int or "auto", default="auto"
        The values of C, each tried with every pair. An integer asks for that many, from
        1e-4 to 1e4. ``"auto"`` follows the path of :class:`BiTemperedClassifier`, by
        factors of 4, and goes on past an end that wins. It also chooses the penalty's
        units, which all candidates share.
    cv : int, splitter or iterable of splits, default=5
        An integer makes stratified folds, shuffled in the same way each time; a class
        may have fewer rows than there are folds. Copies of a row stay in one fold, or
        else each of the `groups` does.
    scoring : str or callable, default=None
        A scikit-learn scorer. None is accuracy, weighted by `class_weight` if there is
        one. Of two classes, the second is the positive one. Avoid log loss, which
        rewards modelling the wrong labels.
    l1_ratio, fit_intercept, class_weight, label_smoothing
        As for :class:`BiTemperedClassifier`, and alike for all candidates.
    tol : float, default=4e-4
        The tolerance of the final fit. With `Cs` of your own, the folds' fits stop at
        twice this, and at 20 times if they are scored by accuracy.
    max_iter : int, default=1000
        The most iterations of the final fit, and of those at `Cs` of your own. Only the
        final fit warns.
    n_jobs : int, default=None
        How many of your own `Cs` joblib works on at once. The result does not depend on
        it.
    verbose : int, default=0
        Above 0, show a progress bar.

    Attributes
    ----------
    t1_, t2_, C_, column_scale_, score_scale_
        What was chosen; see :class:`BiTemperedClassifier`. Each candidate is scored
        with the score scale that suits its held-out rows.
    best_params_ : dict
        The same, as arguments for :class:`BiTemperedClassifier`. With a lasso in the
        penalty, pass it `l1_ratio_` too.
    best_score_ : float
        Their mean score over the folds.
    best_index_ : int
        Their position in `cv_results_`.
    cv_results_ : dict
        A column for each figure and a row for each candidate that was fitted, as in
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
        y : array-like of shape (n_samples,) or (n_samples, n_classes)
            Labels, of which some may be wrong; or rows of class probabilities. A
            `scoring` other than accuracy sees each row's likeliest class.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights, for fitting and for scoring.
        **params
            `groups`, or other metadata for the splitter. With metadata routing enabled,
            also for the scorer.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._all_or_nothing():
            data = check_training_set(self, X, y, sample_weight)
            result = search_by(self, X, data, params)
            final = result.refit(check_search(self).grid.pairs[0])
            self._record_search(result)
            with borrowed_cores():
                self._record(result.search_data.trainer, final)
        return self
