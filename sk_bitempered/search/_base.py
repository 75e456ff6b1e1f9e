"""The cross-validated search that two of the estimators begin with."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.validation import check_is_fitted

from .._base import TemperedLinearClassifier
from .._rows import likeliest
from .._selection import Copies, Folds
from .._solver import DEFAULT_TOL, check_loss, check_settings
from .._validation import (
    LocalSet,
    check_container,
    check_count,
    check_flag,
    encode_labels,
)
from ._folds import is_count, make_folds
from ._routing import route, router_of, scorer_weights
from ._run import SearchResult, prepare, run_search, tabulate
from ._scorers import UserScorer, call_scorer, is_accuracy, make_scorer
from ._settings import TEMPERATURES, SearchSettings, check_grid


class TemperatureSearch(TemperedLinearClassifier):
    """A classifier that chooses its temperatures and C by cross-validation."""

    _automatic_temperatures: tuple[tuple[float, float], ...] = TEMPERATURES

    def __init__(
        self,
        *,
        temperatures: Sequence[tuple[float, float]] | Literal["auto"] = "auto",
        Cs: int | Sequence[float] | Literal["auto"] = "auto",
        cv: Any = 5,
        scoring: str | Callable[..., float] | None = None,
        l1_ratio: float = 0.0,
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        label_smoothing: float = 0.0,
        tol: float = DEFAULT_TOL,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.temperatures = temperatures
        self.Cs = Cs
        self.cv = cv
        self.scoring = scoring
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.label_smoothing = label_smoothing
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Score the model by `scoring`, which is accuracy by default.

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
            The score; higher is better.
        """
        if is_accuracy(self.scoring):
            return super().score(X, y, sample_weight)
        for name, value in {"X": X, "y": y, "sample_weight": sample_weight}.items():
            check_container(value, name)
        check_is_fitted(self, "coef_")
        scorer = make_scorer(self.scoring, self.classes_)
        encoded, classes = encode_labels(y, np.shape(y)[0], self.classes_)
        labels = classes.take(likeliest(encoded))
        weights = scorer_weights(scorer, sample_weight)
        return call_scorer(scorer, self, X, labels, weights)

    def get_metadata_routing(self) -> MetadataRouter:
        """Route metadata of `fit`, such as groups, to the splitter and the scorer.

        Returns
        -------
        MetadataRouter
            This estimator's own requests, and those of `cv` and `scoring`.
        """
        return router_of(self, self.cv, self.scoring)

    def _record_search(self, result: SearchResult) -> None:
        self.cv_results_ = tabulate(result.candidates, result.search_data.trainer)
        self.best_index_ = result.best_index
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        self.best_params_ = dict(self.cv_results_["params"][self.best_index_])


def check_search(search: TemperatureSearch) -> SearchSettings:
    """Check an estimator's parameters, other than `cv` and `scoring`."""
    loss = check_loss(1, 1, search.label_smoothing)
    shared = check_settings(loss, np.nan, search.l1_ratio, search.tol, search.max_iter)
    if search.n_jobs is not None:
        check_count(search.n_jobs, "n_jobs", -np.inf)
    return SearchSettings(
        check_grid(
            search.temperatures, search.Cs, shared, search._automatic_temperatures
        ),
        check_flag(search.fit_intercept, "fit_intercept"),
        search.class_weight,
        search.n_jobs,
        check_count(search.verbose, "verbose", 0) > 0,
    )


def search_by(
    search: TemperatureSearch,
    X: Any,
    data: LocalSet,
    params: dict[str, Any],
    units: NDArray | None = None,
) -> SearchResult:
    """Search by an estimator's parameters. `X` is `data.X` as the user gave it.

    `units` number the sets of rows that must share a fold. None finds the copies.
    """
    settings, user = check_search(search), None
    for_splitter, for_scorer = route(search, params)
    if not is_accuracy(search.scoring):
        scorer = make_scorer(search.scoring, data.classes)
        user = UserScorer(scorer, X, scorer_weights(scorer, data.weight) | for_scorer)

    def split(copies: Copies) -> Folds:
        return make_folds(search.cv, X, likeliest(data.y), for_splitter, copies)

    is_dealt = is_count(search.cv) and for_splitter.get("groups") is None
    return run_search(
        settings, data, prepare(settings, data, split, is_dealt, units), user
    )
