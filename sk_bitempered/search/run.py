"""Carry out a search on checked data, and tabulate it."""

from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from .._data import LocalSet, borrowed_cores, check_count, weigh
from .._solver import DEFAULT_LOSS, Settings, Start, Trainer, check_trainable, chosen_C
from .choice import Candidate, choose, defined_scores, levels
from .fitting import FoldFitter
from .folds import Fold
from .grid import Chain, Grid, climb, fit_all
from .scoring import HeldOut, UserScorer

# Factors on tol: the folds need less precision than the final model, and least of all
# for accuracy, which small changes in the probabilities do not move.
_LOOSE, _LOOSEST = 10, 100
# Iterations for the first candidates, and for those that go on from a neighbour's fit.
# One that needs more is busy memorising wrong labels, and is scored as it stands.
_FIRST_FIT, _SHORT_FIT = 30, 10


class Outcome(NamedTuple):
    """A finished search."""

    candidates: list[Candidate]
    best_index: int
    trainer: Trainer  # of all the rows
    held_out: HeldOut

    @property
    def best(self) -> Settings:
        """The settings that won."""
        return self.candidates[self.best_index].settings

    @property
    def start(self) -> Start:
        """The mean of the winner's fits. From it a fit ends in the basin that won."""
        parameters = self.candidates[self.best_index].fits.parameters()
        return Start(np.mean(parameters, axis=0)[:, None], np.nan)

    def out_of_fold(self) -> NDArray:
        """Return each row's probabilities by the winner; one fold must hold it out."""
        parameters = self.candidates[self.best_index].fits.parameters()
        with borrowed_cores():
            found = self.held_out.probabilities(parameters, self.best.loss.t2)
        probabilities = np.empty(
            (sum(map(len, found)), found[0].shape[1]), found[0].dtype
        )
        for rows, of_fold in zip(self.held_out.tests, found, strict=True):
            probabilities[rows] = of_fold
        return probabilities


def run_search(
    estimator: Any,
    grid: Grid,
    data: LocalSet,
    folds: list[Fold],
    user: UserScorer | None,
) -> Outcome:
    """Search by an estimator's parameters. `user` is its `scoring`, unless accuracy."""
    if estimator.n_jobs is not None:
        check_count(estimator.n_jobs, "n_jobs", -np.inf)
    n_jobs = effective_n_jobs(estimator.n_jobs)
    weighing = weigh(data, estimator.class_weight)
    check_trainable(data, weighing, estimator.label_smoothing)
    with borrowed_cores():
        trainer = Trainer(data, weighing, estimator.fit_intercept)
        is_balanced = isinstance(estimator.class_weight, str)
        fitter = FoldFitter(data, weighing, trainer, folds, is_balanced)
    held_out = HeldOut(data, weighing, trainer, folds, user)
    work = partial(
        _fit_chain, fitter, held_out, _LOOSE if user else _LOOSEST, grid.Cs is None
    )
    judge = partial(choose, weight=None if user else held_out.weight)
    total = grid.Cs and len(set(grid.Cs)) * len(set(grid.pairs))

    with tqdm(
        None, "Searching", total, unit="candidate", disable=not estimator.verbose
    ) as bar:

        def fit(chains: list[Chain]) -> list[Candidate]:
            found: list[Candidate] = []
            for first in range(0, len(chains), n_jobs):
                some = chains[first : first + n_jobs]
                done = (
                    Parallel(n_jobs)(map(delayed(work), some))
                    if n_jobs > 1
                    else map(work, some)
                )
                for chain in done:
                    found += chain
                    bar.update(len(chain))
            return found

        if grid.Cs is None:
            smoothing = grid.pairs[0].loss.label_smoothing
            usual = DEFAULT_LOSS._replace(label_smoothing=smoothing)
            with borrowed_cores():
                centre = chosen_C(trainer.problem, grid.pairs[0]._replace(loss=usual))
            judge = partial(judge, usual_C=centre)
            candidates = climb(grid, centre, len(trainer.problem.priors), fit, judge)
        else:
            candidates = fit_all(grid.pairs, grid.Cs, fit)
    return Outcome(candidates, judge(candidates), trainer, held_out)


def _fit_chain(
    fitter: FoldFitter,
    held_out: HeldOut,
    looseness: float,
    is_brief: bool,
    chain: Chain,
) -> list[Candidate]:
    candidates, fits = [], None if chain.start is None else chain.start.fits
    brief = _FIRST_FIT if chain.start is None else _SHORT_FIT
    for settings in chain.settings:
        began = perf_counter()
        max_iter = min(settings.max_iter, brief) if is_brief else settings.max_iter
        rough = settings._replace(tol=looseness * settings.tol, max_iter=max_iter)
        fits = fitter.fit(rough, fits)
        fitted = perf_counter()
        scores = held_out.score(fits.parameters(), settings.loss.t2)
        times = np.diff([began, fitted, perf_counter()]) / len(fitter.folds)
        candidates.append(Candidate(settings, fits, scores, *times))
    return candidates


def tabulate(candidates: list[Candidate]) -> dict[str, Any]:
    """Lay out the results as `GridSearchCV` does."""
    table: dict[str, Any] = {}
    for name in "fit_time", "score_time":
        table[f"mean_{name}"] = np.array([getattr(c, name) for c in candidates])
        table[f"std_{name}"] = np.zeros(len(candidates))  # folds are fitted together
    grid = [candidate.settings for candidate in candidates]
    params = [{"C": s.C, "t1": s.loss.t1, "t2": s.loss.t2} for s in grid]
    for name in params[0]:
        table[f"param_{name}"] = np.ma.array([p[name] for p in params], mask=False)
    table["params"] = params
    scores = np.array([candidate.scores.by_fold for candidate in candidates]).T
    table |= {f"split{i}_test_score": of_fold for i, of_fold in enumerate(scores)}
    defined = defined_scores(candidates)
    table["mean_test_score"], table["std_test_score"] = defined.mean(0), defined.std(0)
    table["rank_test_score"] = rankdata(-levels(candidates), "min").astype(np.int32)
    return table
