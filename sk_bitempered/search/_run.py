"""Carry out a search on checked data, and tabulate it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.utils.parallel import Parallel, delayed

from .._rows import LocalRows, borrowed_cores
from .._selection import (
    Calibrated,
    Copies,
    CrossFit,
    Folds,
    find_copies,
    join_near_copies,
    standard_scale,
)
from .._solver import Settings, Trainer, check_trainable, solve
from .._validation import LocalSet, weigh
from ._choice import Candidate, choose, defined_scores, rounded_means
from ._grid import Score, explore, fit_in_turn
from ._scorers import UserScorer
from ._scoring import FoldScorer
from ._settings import Grid, SearchSettings

# Factors on tol: the folds need less precision than the final model, and least of all
# for accuracy, which small changes in the probabilities do not move.
_LOOSE, _LOOSEST = 2, 20


class SearchData(NamedTuple):
    """A training set and its folds, ready to be fitted at any settings."""

    trainer: Trainer  # of all the rows
    given: Folds  # in the rows of X
    folds: CrossFit
    standard_scale: NDArray | None


class SearchResult(NamedTuple):
    """A finished search."""

    candidates: list[Candidate]
    best_index: int
    search_data: SearchData

    @property
    def best(self) -> Candidate:
        """The candidate that won."""
        return self.candidates[self.best_index]

    def out_of_fold(self) -> NDArray:
        """Return each row's probabilities by the winner; one fold must hold it out."""
        (trainer, given, folds, *_), step = self.search_data, self.best.step
        tests = [test for _, test in given.splits]
        with borrowed_cores():
            found = folds.probabilities(
                folds.calibrated(step.fits, step.score_scale), tests
            )
        probabilities = np.zeros((len(found), len(trainer.classes)), found.dtype)
        probabilities[np.ix_(np.concatenate(tests), trainer.has_weight)] = found
        return probabilities

    def refit(self, shared: Settings) -> Calibrated:
        """Fit all rows. Starting at the folds' mean keeps to their local minimum."""
        fits, _, score_scale, _ = self.best.step
        settings = fits.settings._replace(tol=shared.tol, max_iter=shared.max_iter)
        start = fits.parameters.mean(axis=1, keepdims=True)
        with borrowed_cores():
            solution = solve(self.search_data.trainer.problem, settings, start)
        return Calibrated(solution, score_scale)


def prepare(
    settings: SearchSettings,
    data: LocalSet,
    split: Callable[[Copies], Folds],
    is_dealt: bool,
    units: NDArray | None,
) -> SearchData:
    """Check the data, and have them `split`; `is_dealt` if the folds are our own.

    `units` number the sets of rows that must share a fold. None finds the copies.
    """
    weighing = weigh(data, settings.class_weight)
    check_trainable(data, weighing, settings.grid.pairs[0].loss.label_smoothing)
    with borrowed_cores():
        trainer = Trainer(data, weighing, settings.fit_intercept)
        problem, rows, used = trainer.problem, trainer.problem.rows, trainer.rows
        assert isinstance(rows, LocalRows)
        copies, scale = find_copies(problem, rows), standard_scale(problem)
        if is_dealt:
            copies = join_near_copies(problem, copies, scale)
        n_rows = copies.effective_rows(rows.subset.y, problem.priors)

        rank, weight = np.full(len(data.y), -1), np.zeros(len(data.y))
        rank[used], weight[used] = copies.rank, copies.weight
        if units is None:
            given = split(Copies(rank, weight, copies.are_counts))
        else:
            given = split(Copies(units, weight, are_counts=False))
        keeps_shares = is_dealt or isinstance(settings.class_weight, str)
        folds = CrossFit(problem, given.among(used, len(data.y)), n_rows, keeps_shares)
    return SearchData(trainer, given, folds, scale)


def run_search(
    settings: SearchSettings,
    data: LocalSet,
    search_data: SearchData,
    user: UserScorer | None,
) -> SearchResult:
    """Search by the `user`'s scorer, or else by accuracy."""
    (trainer, given, folds, scale), grid = search_data, settings.grid
    score = FoldScorer(data, trainer, folds, given, user)
    best_of = partial(choose, weight=None if user else score.weight)
    total = len(set(grid.Cs)) * len(set(grid.pairs)) if grid.Cs else None
    with _progress(settings.shows_progress, total) as advance:
        if grid.Cs is None:

            def counted(*arguments: Any) -> Candidate:
                advance(1)
                return score(*arguments)

            candidates = explore(grid, folds, scale, counted, best_of)
        else:
            work = partial(_fit_at, grid, _LOOSE if user else _LOOSEST, folds, score)
            found = _fit_all(work, settings.n_jobs, advance, sorted(set(grid.Cs)))
            fitted = {(c.settings.C, c.settings.loss): c for c in found}
            candidates = [fitted[C, pair.loss] for C in grid.Cs for pair in grid.pairs]
    return SearchResult(candidates, best_of(candidates), search_data)


@contextmanager
def _progress(is_shown: bool, total: int | None) -> Iterator[Callable[[int], Any]]:
    """Yield a function to call with the number of candidates that have been fitted."""
    if not is_shown:  # even a disabled bar leaves a thread running
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(None, "Searching", total, unit="candidate") as bar:
        yield bar.update


def _fit_all(
    work: Callable[[float], list[Candidate]],
    n_jobs: int | None,
    advance: Callable[[int], Any],
    Cs: list[float],
) -> list[Candidate]:
    found: list[Candidate] = []
    for some in batched(Cs, effective_n_jobs(n_jobs), strict=False):
        for candidates in Parallel(len(some))(map(delayed(work), some)):
            found += candidates
            advance(len(candidates))
    return found


def _fit_at(
    grid: Grid, looseness: float, folds: CrossFit, score: Score, C: float
) -> list[Candidate]:
    pairs = [pair._replace(C=C, tol=looseness * pair.tol) for pair in set(grid.pairs)]
    return fit_in_turn(folds, score, pairs)


def tabulate(candidates: list[Candidate], trainer: Trainer) -> dict[str, Any]:
    """Lay out the results as `GridSearchCV` does."""
    table: dict[str, Any] = {}
    for name in "fit_time", "score_time":
        table[f"mean_{name}"] = np.array([getattr(c, name) for c in candidates])
        table[f"std_{name}"] = np.zeros(len(candidates))  # folds are fitted together
    params: list[dict[str, Any]] = [
        {"C": s.C, "score_scale": c.step.score_scale, "t1": s.loss.t1, "t2": s.loss.t2}
        for c in candidates
        for s in [c.settings]
    ]
    for name in params[0]:
        table[f"param_{name}"] = np.ma.array([p[name] for p in params], mask=False)
    shared = candidates[0].settings
    if shared.column_scale is not None:
        scale = trainer.of_all_columns(shared.column_scale)
        params = [candidate | {"column_scale": scale} for candidate in params]
    table["params"] = params
    scores = np.array([candidate.scores.by_fold for candidate in candidates]).T
    table |= {f"split{i}_test_score": row for i, row in enumerate(scores)}
    defined = defined_scores(candidates)
    table["mean_test_score"], table["std_test_score"] = defined.mean(0), defined.std(0)
    ranks = rankdata(-rounded_means(candidates), "min")
    table["rank_test_score"] = ranks.astype(np.int32)
    return table
