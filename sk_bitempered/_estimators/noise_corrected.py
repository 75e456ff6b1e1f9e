"""The classifier that estimates the noise in its labels, and corrects for it."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._audit.audit import Audit, audit_labels, check_auditable
from .._audit.issues import LabelIssues, pandas_index
from .._inputs.folds import check_partition
from .._inputs.weights import check_trusted
from .._solver.problem import Settings
from .._training.trainer import weigh
from .search import Prepared, TemperatureSearch


class NoiseCorrectedClassifier(TemperatureSearch):
    """A bi-tempered classifier, corrected for the noise that it finds in its labels.

    It searches as :class:`BiTemperedClassifierCV` does, and estimates from the best
    candidate's out-of-fold probabilities which classes get which labels. Then it fits
    one linear model, with each row weighted by the chance that its label is right.
    Unlike the loss alone, this helps when particular classes are confused.

    Parameters
    ----------
    temperatures, Cs, scoring, l1_ratio, fit_intercept, class_weight, label_smoothing
        As for :class:`BiTemperedClassifierCV`.
    cv : int, splitter or iterable of splits, default=5
        The folds, which must hold out each row exactly once.
    tol, max_iter, n_jobs, verbose
        As for :class:`BiTemperedClassifierCV`.

    Attributes
    ----------
    noise_matrix_ : ndarray of shape (n_classes, n_classes)
        The estimated share of each true class (row) that got each label (column).
    noise_rate_ : float
        The estimated share of the training labels that are wrong.
    label_issues_ : LabelIssues
        The audit of the training rows.
    t1_, t2_, C_ : float
        The settings of the final fit. Its C is above that of the search, since
        corrected labels need less penalty.
    best_params_, best_score_, best_index_, cv_results_
        Those of the search; see :class:`BiTemperedClassifierCV`.
    classes_, coef_, intercept_, n_iter_, objective_, n_features_in_, feature_names_in_
        Those of the final fit; see :class:`BiTemperedClassifier`.

    See Also
    --------
    find_label_issues : The audit alone, also for pipelines and other models.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sk_bitempered import NoiseCorrectedClassifier
    >>> X, y = make_blobs(400, centers=[[0, 0], [4, 4]], shuffle=False, random_state=0)
    >>> y[:200:4] = 1  # a quarter of class 0 is taken for class 1
    >>> model = NoiseCorrectedClassifier().fit(X, y)
    >>> model.noise_matrix_.round(2)
    array([[0.75, 0.25],
           [0.  , 1.  ]])
    """

    __module__ = "sk_bitempered"  # what pickles name

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Search, audit, and fit. If that fails, an earlier fit stays as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Finite numbers, in any units.
        y : array-like of shape (n_samples,)
            Labels, of which some may be wrong.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights, for fitting, scoring and estimating the noise.
        trusted : array-like of bool of shape (n_samples,), default=None
            True where the label is known to be right. Such a row is never an issue,
            and keeps its weight.
        **params
            Metadata for the splitter, such as `groups`.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._all_or_nothing():
            prepared = self._prepare(X, y, sample_weight, params)
            best, (issues, weight, relaxation) = search_and_audit(
                self, prepared, trusted
            )
            self._audit = vars(replace(issues, _index=pandas_index(X, y)))
            self.noise_matrix_, self.noise_rate_ = (
                issues.noise_matrix,
                issues.noise_rate,
            )
            self.C_ = best.C * float(relaxation)

            data = prepared.data
            if data.weight is not None:
                weight = weight * data.weight
            data = data._replace(weight=weight)
            self._train(data, weigh(data, self.class_weight), best._replace(C=self.C_))
        return self

    @property
    def label_issues_(self) -> LabelIssues:
        """The audit of the training rows."""
        check_is_fitted(self, "coef_")
        return LabelIssues(**self._audit)


def search_and_audit(
    search: TemperatureSearch, prepared: Prepared, trusted: Any
) -> tuple[Settings, Audit]:
    """Return the best candidate, and the audit by its out-of-fold probabilities."""
    _, data, weighing, folds = prepared
    mask = check_trusted(trusted, len(data.y))
    check_auditable(len(data.classes))
    check_partition(folds, len(data.y))
    best = search._search(prepared)
    probabilities = search._out_of_fold(prepared, best)
    weight = np.ones(len(data.y)) if data.weight is None else data.weight
    weight = weight * weighing.has_weight.take(data.y)
    return best, audit_labels(probabilities, data.y, data.classes, weight, mask)
