"""The classifier that estimates the noise in its labels, and corrects for it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import joblib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from .._data import LocalSet, borrowed_cores, check_training_set, row_hashes, weigh
from .._solver import Settings, Start, Trainer, solve
from .._storage import State
from ..search import TemperatureSearch
from .answers import check_answers
from .case import Case, Verdict
from .issues import LabelIssues, issues_from_format_1, report
from .panel import rows_of, search_and_judge
from .rows import AuditedRows, shared_index

# Corrected labels need less penalty: C grows by this factor times the noise rate.
_RELAXATION = 3
_FEW_REVIEWS = 10  # with so many, half of the relabelling is applied
_REVIEW_BONUS = 2  # a reviewed row counts for so many more


class Round(NamedTuple):
    """What a fit found before any reviews, kept for the next round on the same data."""

    fingerprint: str
    best: Settings
    start: Start
    case: Case


class NoiseCorrectedClassifier(TemperatureSearch):
    """A bi-tempered classifier, corrected for the noise that it finds in its labels.

    It searches as :class:`BiTemperedClassifierCV` does, and audits the labels as
    :func:`find_label_issues` does. Then it fits one linear model, with each row
    weighted by the chance that its label is right. So its probabilities are estimates
    for the true class, and not for the label that a row would be given.

    Parameters
    ----------
    temperatures, Cs, scoring, l1_ratio, fit_intercept, class_weight, label_smoothing
        As for :class:`BiTemperedClassifierCV`.
    cv : int, splitter or iterable of splits, default=5
        The folds, which must hold out each row exactly once. With an integer, identical
        rows share a fold.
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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
        reviewed: Mapping[Any, Any] | None = None,
        **params: Any,
    ) -> Self:
        """Search, audit, and fit. If that fails, an earlier fit stays as it was.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Finite numbers, in any units.
        y : array-like of shape (n_samples,)
            Labels, of which some may be wrong. Rows are matched by position, so a
            pandas index that is X's in another order is refused.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights, for fitting, scoring and estimating the noise.
        trusted : array-like of bool of shape (n_samples,), default=None
            True where the label is known to be right. Such a row is never an issue,
            and keeps its weight.
        reviewed : Series or mapping, default=None
            The true labels of all the rows reviewed so far, by X's index or by row
            number; y stays as first given. See :meth:`LabelIssues.to_review`. If
            nothing else has changed since the last fit, its search and its judges are
            reused.
        **params
            As for :class:`BiTemperedClassifierCV`, such as `groups`.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._all_or_nothing():
            groups = params.get("groups")
            index = shared_index(
                X=X, y=y, sample_weight=sample_weight, trusted=trusted, groups=groups
            )
            data = check_training_set(self, X, y, sample_weight)
            rows = rows_of(data, self.class_weight, trusted, index)
            answers = check_answers(reviewed, rows)
            copies = row_hashes(data.X)
            fingerprint = self._fingerprint(data, copies, rows, params)
            last = None if reviewed is None else getattr(self, "_round", None)
            if last is None or last.fingerprint != fingerprint:
                outcome, case = search_and_judge(self, X, data, copies, rows, params)
                self._record_search(outcome)
                last = Round(fingerprint, outcome.best, outcome.start, case)
            self._round = last

            verdict = last.case.verdict(answers)
            issues = report(rows, last.case, verdict, answers, data.weight)
            self._audit = vars(issues)
            self.noise_matrix_ = issues.noise_matrix
            self.noise_rate_ = issues.noise_rate
            assert last.best.C is not None
            settings = last.best._replace(
                C=last.best.C * (1 + _RELAXATION * verdict.rate)
            )
            data = _corrected(data, rows, verdict, answers)
            with borrowed_cores():
                trainer = Trainer(
                    data, weigh(data, self.class_weight), self.fit_intercept
                )
                is_alike = (
                    last.start.parameters.shape == trainer.problem.frequencies().shape
                )
                solution = solve(
                    trainer.problem, settings, last.start if is_alike else None
                )
            self._record(trainer, solution)
        return self

    @property
    def label_issues_(self) -> LabelIssues:
        """The audit of the training rows."""
        check_is_fitted(self, "coef_")
        return LabelIssues(**self._audit)

    def __getstate__(self) -> State:
        """Return the attributes, without the rows that a next round would use."""
        return {k: v for k, v in super().__getstate__().items() if k != "_round"}

    @staticmethod
    def _from_format_1(state: State) -> State:
        if "_audit" in state:
            state["_audit"] = issues_from_format_1(state["_audit"])
        return TemperatureSearch._from_format_1(state)

    def _fingerprint(
        self, data: LocalSet, copies: NDArray, rows: AuditedRows, params: dict[str, Any]
    ) -> str:
        """Return a digest of all that a search and its judges depend on."""
        chosen = {
            k: v if isinstance(v, np.ndarray | list) else repr(v)
            for k, v in self.get_params(deep=False).items()
        }
        others = {name: np.asarray(value) for name, value in params.items()}
        of_data = copies, data.classes, data.weight, rows.labelled
        return joblib.hash((*of_data, chosen, others))


def _corrected(
    data: LocalSet, rows: AuditedRows, verdict: Verdict, answers: NDArray
) -> LocalSet:
    """Return the training set with its rows reweighted; after reviews, also relabelled.

    Unchecked, the judges' own classes would only teach the model to imitate them.
    """
    y, weight, reviewed = data.y, verdict.corrections, np.flatnonzero(answers >= 0)
    if len(reviewed):
        trust, each = len(reviewed) / (len(reviewed) + _FEW_REVIEWS), np.arange(len(y))
        table = np.zeros((len(y), len(data.classes)))
        table[each, rows.active.take(verdict.other)] = (
            trust * verdict.other_probability**2
        )
        table[each, y] = trust * verdict.quality + (1 - trust) * weight + 1e-12
        table[reviewed] = 0
        table[reviewed, rows.active.take(answers[reviewed])] = 1 + trust * _REVIEW_BONUS
        weight = table.sum(axis=1)
        y = table / weight[:, None]
    return data._replace(
        y=y, weight=weight if data.weight is None else weight * data.weight
    )
