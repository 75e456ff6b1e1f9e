"""The cross-validated search that two of the estimators begin with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.metrics import check_scoring
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from .._checks import check_count
from .._containers import check_container
from .._inputs.folds import Fold, make_folds
from .._solver.problem import Settings
from .._training.cross_validation import FoldFitter
from .._training.data import LocalData, check_data
from .._training.trainer import Weighing, check_trainable, weigh
from .base import TemperedLinearClassifier
from .grid import CS, TEMPERATURES, best_index, check_grid, tabulate
from .scoring import call_scorer, is_accuracy, make_judge

# Factors on tol: the folds need less precision than the final model, and least of all
# for accuracy, which sees neither probabilities nor rare classes.
_LOOSE, _LOOSEST = 10, 100


class Prepared(NamedTuple):
    """All that a search needs, checked."""

    grid: list[Settings]
    data: LocalData
    weighing: Weighing
    folds: list[Fold]


class TemperatureSearch(TemperedLinearClassifier):
    """A classifier that chooses its temperatures and C by cross-validation."""

    def __init__(
        self,
        *,
        temperatures: Sequence[tuple[float, float]] = TEMPERATURES,
        Cs: int | Sequence[float] = CS,
        cv: Any = 5,
        scoring: str | Callable[..., float] | None = None,
        l1_ratio: float = 0.0,
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        label_smoothing: float = 0.0,
        tol: float = 1e-4,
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
        if self.scoring is None:
            return super().score(X, y, sample_weight)
        check_container(X, "X")
        return call_scorer(check_scoring(self, self.scoring), self, X, y, sample_weight)

    def get_metadata_routing(self) -> MetadataRouter:
        """Route metadata of `fit`, such as groups, to the splitter.

        Returns
        -------
        MetadataRouter
            This estimator's own requests, and those of `cv`.
        """
        to_split = MethodMapping().add(caller="fit", callee="split")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(splitter=self.cv, method_mapping=to_split)

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any, params: dict[str, Any]
    ) -> Prepared:
        grid = check_grid(self)
        if self.n_jobs is not None:
            check_count(self.n_jobs, "n_jobs", -np.inf)
        data = check_data(self, X, y, sample_weight)
        weighing = weigh(data, self.class_weight)
        check_trainable(data, weighing, self.label_smoothing)
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "fit", **params)["splitter"]["split"]
        folds = make_folds(self.cv, data.X, data.y, data.weight, params)
        return Prepared(grid, data, weighing, folds)

    def _search(self, prepared: Prepared) -> Settings:
        """Score every candidate, record the results and return the best."""
        grid, data, _, folds = prepared
        judge = make_judge(self.scoring, data.classes)
        factor = _LOOSEST if is_accuracy(self.scoring) else _LOOSE
        rough = [settings._replace(tol=factor * settings.tol) for settings in grid]
        score = partial(self._fitter(data).scores, grid=rough, judge=judge)
        results = self._map_folds(score, folds, f"Searching {len(grid)} candidates")

        self.cv_results_ = tabulate(grid, np.array(results))
        self.best_index_ = best_index(grid, self.cv_results_["rank_test_score"])
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        self.best_params_ = dict(self.cv_results_["params"][self.best_index_])
        self.C_ = self.best_params_["C"]
        return grid[self.best_index_]

    def _out_of_fold(self, prepared: Prepared, settings: Settings) -> NDArray:
        """Return each row's probabilities under the fit that did not see it."""
        _, data, _, folds = prepared
        rough = settings._replace(tol=_LOOSE * settings.tol)
        predict = partial(self._fitter(data).probabilities, settings=rough)
        probabilities = np.empty((len(data.y), len(data.classes)))
        held_out = np.concatenate([test for _, test in folds])
        probabilities[held_out] = np.vstack(self._map_folds(predict, folds, "Auditing"))
        return probabilities

    def _fitter(self, data: LocalData) -> FoldFitter:
        return FoldFitter(data, self.class_weight, self.fit_intercept)

    def _map_folds(
        self, work: Callable[[Fold], NDArray], folds: list[Fold], title: str
    ) -> list[NDArray]:
        tasks = (delayed(work)(fold) for fold in folds)
        if not self.verbose:
            return Parallel(self.n_jobs)(tasks)
        results: Iterable[NDArray] = Parallel(self.n_jobs, return_as="generator")(tasks)
        return list(tqdm(results, title, len(folds), unit="fold"))
