"""The classifier that estimates the noise in its labels, and corrects for it."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._rows import borrowed_cores
from .._selection import Calibrated, solve_automatically
from .._solver import (
    Problem,
    Settings,
    Trainer,
    check_trainable,
    is_auto,
    solve,
)
from .._storage import State
from .._validation import LocalSet, encode, weigh
from ..search import TemperatureSearch
from .findings import Findings, find
from .inputs import check_audit
from .issues import LabelIssues, migrate_issues
from .predictors import search_and_predict
from .report import report
from .review import check_reviews
from .rows import AuditedRows


class NoiseCorrectedClassifier(TemperatureSearch):
    """A bi-tempered classifier, corrected for the noise that it finds in its labels.

    It searches as :class:`BiTemperedClassifierCV` does, and audits the labels as
    :func:`find_label_issues` does. Then it fits one linear model, in which a label
    counts for less the more doubtful it is. So its probabilities are estimates
    for the true class, and not for the label that a row would be given.

    Parameters
    ----------
    temperatures, Cs, scoring, l1_ratio, fit_intercept, class_weight, label_smoothing
        As for :class:`BiTemperedClassifierCV`.
    cv : int, splitter or iterable of splits, default=5
        The folds, which must hold out each row exactly once. With an integer, copies
        and near copies of a row share a fold.
    tol, max_iter, n_jobs, verbose
        As for :class:`BiTemperedClassifierCV`.

    Attributes
    ----------
    noise_matrix_ : ndarray of shape (n_classes, n_classes)
        The estimated share of each true class (row) that got each label (column).
    noise_rate_ : float
        The estimated share of the training labels that are wrong. Without reviews it
        counts only the noise that X reveals.
    label_issues_ : LabelIssues
        The audit of the training rows.
    t1_, t2_, C_, column_scale_, score_scale_
        The settings of the final fit. With ``Cs="auto"`` its C is chosen afresh, since
        corrected labels need less penalty, unless that gives under a tenth of the
        search's.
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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
        reviewed: Any = None,
        annotations: Any = None,
        **params: Any,
    ) -> Self:
        """Search, audit, and fit. If that fails, an earlier fit stays as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Finite numbers, in any units.
        y : array-like of shape (n_samples,)
            Labels, of which some may be wrong. Rows are matched by position, so a
            pandas index that is X's in another order is refused. With `annotations` it
            may be None, and is then their majority vote.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights, for fitting, scoring and estimating the noise.
        trusted : array-like of bool of shape (n_samples,), default=None
            True where the label is known to be right. Such a row is never an issue,
            and keeps its weight.
        reviewed : DataFrame, Series or mapping, default=None
            The true labels of all the rows reviewed so far; y stays as first given.
            This is the result of :func:`read_review`, or labels by X's index or by row
            number.
        annotations : frame or array of shape (n_samples, n_annotators), default=None
            Each annotator's label for each row, and a missing value for no answer. The
            model learns from these, and y is only the label that is audited. A row
            without any answer does not train it.
        **params
            As for :class:`BiTemperedClassifierCV`, such as `groups`.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._all_or_nothing():
            data, rows = check_audit(
                self, X, y, sample_weight, trusted, annotations, params.get("groups")
            )
            reviews = check_reviews(reviewed, rows)
            outcome, predictions = search_and_predict(self, X, data, rows, params)
            self._record_search(outcome)
            fits, _, score_scale, _ = outcome.best.rung
            best = fits.settings._replace(tol=self.tol, max_iter=self.max_iter)
            del outcome, fits  # they hold several numbers for each row and class
            findings = find(predictions, rows, reviews)
            issues = report(rows, findings, reviews, predictions.accuracies)
            data = _corrected(data, rows, findings, issues)
            del predictions, findings

            self._audit = vars(issues)
            self.noise_matrix_ = issues.noise_matrix
            self.noise_rate_ = issues.noise_rate
            with borrowed_cores():
                weighing = weigh(data, self.class_weight)
                check_trainable(data, weighing, self.label_smoothing)
                trainer = Trainer(data, weighing, self.fit_intercept)
                final = self._solve(trainer.problem, best, score_scale)
                self._record(trainer, final)
        return self

    def _solve(
        self, problem: Problem, best: Settings, score_scale: float
    ) -> Calibrated:
        """Fit at the search's `best` settings, or with a C that is chosen afresh."""
        if is_auto(self.Cs, "Cs"):
            afresh = solve_automatically(problem, best._replace(l1_ratio=self.l1_ratio))
            # Corrected labels need less penalty. Far more has missed the signal.
            if best.C < 10 * afresh.solution.settings.C:
                return afresh
        return Calibrated(solve(problem, best), score_scale)

    @property
    def label_issues_(self) -> LabelIssues:
        """The audit of the training rows."""
        check_is_fitted(self, "coef_")
        return LabelIssues(**self._audit)

    @staticmethod
    def _migrate(state: State, stored_format: int) -> State:
        if "_audit" in state:
            state["_audit"] = migrate_issues(state["_audit"], stored_format)
        return TemperatureSearch._migrate(state, stored_format)


def _corrected(
    data: LocalSet, rows: AuditedRows, findings: Findings, issues: LabelIssues
) -> LocalSet:
    """Return the training set reweighted and, with more evidence, relabelled."""
    is_open = findings.known < 0
    if rows.labels.annotations is None and is_open.all():
        return data._replace(weight=issues.training_weight)
    targets = findings.confidence.T * (findings.weight > 0)[:, None]
    factors = findings.class_factors((findings.weight * is_open) @ targets)
    table = np.zeros((len(targets), len(data.classes)))
    table[:, rows.active] = np.where(
        is_open[:, None], targets * factors, findings.confidence.T
    )
    weight = table.sum(axis=1)
    table[weight == 0, 0] = 1
    table /= table.sum(axis=1, keepdims=True)
    if rows.sample_weight is not None:
        weight *= rows.sample_weight
    return data._replace(y=encode(table, data.classes), weight=weight)
