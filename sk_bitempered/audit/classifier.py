"""The classifier that estimates the noise in its labels, and corrects for it."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._rows import borrowed_cores
from .._selection import Calibrated
from .._solver import DEFAULT_LOSS
from .._storage import State
from .._validation import check_features
from ..search import TemperatureSearch, check_search
from ._correction import Correction
from ._findings import infer
from ._labels import audit_labels, check_given_labels, shared_index
from ._migration import migrate_issues
from ._noise import with_first_consensus
from ._own_accuracy import own_accuracy
from ._predictors import search_and_predict, training_set
from ._report import report
from ._review import Estimate, check_reviews
from .issues import LabelIssues, true_classes


class NoiseCorrectedClassifier(TemperatureSearch):
    """A bi-tempered classifier, corrected for the noise that it finds in its labels.

    It chooses C as :class:`BiTemperedClassifierCV` does, and audits the labels as
    :func:`find_label_issues` does. Then it fits one linear model, in which a label
    counts for less the more doubtful it is. So its probabilities are estimates
    for the true class, and not for the label that a row would be given.

    Parameters
    ----------
    temperatures : sequence of (t1, t2) or "auto", default="auto"
        The pairs to try. ``"auto"`` is the one pair of :class:`BiTemperedClassifier`.
    Cs, scoring, l1_ratio, fit_intercept, class_weight, label_smoothing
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
        The settings of the final fit. They are the search's, but for the score scale,
        which is measured afresh and may be below 1.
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

    _automatic_temperatures = (DEFAULT_LOSS[:2],)  # a search over more gained nothing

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
            number. For a sample that you drew yourself, pass a frame under that index,
            with the columns `reviewed_label` and `is_random`.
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
            index = shared_index(
                X=X,
                y=y,
                sample_weight=sample_weight,
                trusted=trusted,
                annotations=annotations,
                groups=params.get("groups"),
            )
            features = check_features(self, X, reset=True)
            given = check_given_labels(y, annotations, features.shape[0])
            labels = with_first_consensus(
                audit_labels(*given, sample_weight, trusted, index, self.class_weight)
            )
            reviews = check_reviews(reviewed, labels)
            result, predictions = search_and_predict(self, X, features, labels, params)
            self._record_search(result)
            best, folds = result.best.settings, result.search_data.given
            n_rows = result.search_data.folds.n_rows
            del result  # it holds several numbers for each row and class

            findings = infer(predictions, labels, reviews)
            issues = report(labels, findings, reviews, y is not None)
            self._audit, self._accuracy = vars(issues), None
            self.noise_matrix_ = issues.noise_matrix
            self.noise_rate_ = issues.noise_rate

            data = training_set(X, features, labels)
            correction = Correction(check_search(self), data, labels)
            with borrowed_cores():
                fit = correction.fit(findings, best, folds, n_rows)
                final = Calibrated(fit.solution, fit.score_scale)
                self._record(fit.trainer, final, fit.parameters())
                if (reviews.answers >= 0).any():
                    found = own_accuracy(
                        correction, fit, findings, reviews, true_classes(issues)
                    )
                    self._accuracy = found and tuple(found)
            fitted = self._model().class_indices(data.X)
            # `estimate_accuracy` refuses these, unless the folds predict the same.
            if (fitted != labels.active[findings.predicted()]).any():
                small = np.min_scalar_type(len(self.classes_))
                self._audit["_review"]["fitted_classes"] = fitted.astype(small)
        return self

    def estimate_accuracy(self) -> Estimate:
        """Estimate this model's accuracy against the true labels of new rows.

        It rests on the reviewed rows that were drawn at random. Each was predicted, in
        `fit`, by a model that knew neither the row nor its answer.

        Returns
        -------
        Estimate
            The named tuple ``(estimate, low, high)``, with a 95% interval. It is for
            new rows like those of the fit, weighted as they were.

        Raises
        ------
        ValueError
            If the fit had no such reviews.
        """
        check_is_fitted(self, "coef_")
        if self._accuracy is None:
            raise ValueError(
                "The true accuracy is unknown until some rows drawn at random are "
                "reviewed: call label_issues_.write_review(path, n), have the sheet "
                "filled in, and fit with reviewed=read_review(path). A model that was "
                "stored by release 0.3.0 or earlier has to be fitted again."
            )
        return Estimate(*self._accuracy)

    @property
    def label_issues_(self) -> LabelIssues:
        """The audit of the training rows."""
        check_is_fitted(self, "coef_")
        return LabelIssues(**self._audit)

    def __getstate__(self) -> State:
        """Return the attributes, without the table of rows by classes."""
        state = super().__getstate__()
        if "_audit" in state:
            state["_audit"] = state["_audit"] | {"class_probabilities": None}
        return state

    @staticmethod
    def _migrate(state: State, stored_format: int) -> State:
        if "_audit" in state:
            state["_audit"] = migrate_issues(state["_audit"], stored_format)
            state.setdefault("_accuracy", None)
        return TemperatureSearch._migrate(state, stored_format)
