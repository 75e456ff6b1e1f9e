"""Carry out a search on checked data, and tabulate it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.utils.parallel import Parallel, delayed

from .._rows import borrowed_cores
from .._solver import (
    DEFAULT_LOSS,
    Settings,
    Start,
    Trainer,
    check_trainable,
    chosen_C,
    effective_rows,
)
from .._validation import LocalSet, weigh
from .choice import Candidate, choose, defined_scores, levels
from .fitting import FoldFitter
from .folds import Fold
from .grid import Chain, climb, fit_all
from .scorers import UserScorer
from .scoring import HeldOut
from .settings import SearchSettings

# Factors on tol: the folds need less precision than the final model, and least of all
# for accuracy, which small changes in the probabilities do not move.
_LOOSE, _LOOSEST = 2, 20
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
    settings: SearchSettings,
    data: LocalSet,
    folds: list[Fold],
    user: UserScorer | None = None,
) -> Outcome:
    """Search on these folds, by the `user`'s scorer or else by accuracy."""
    grid, shared = settings.grid, settings.grid.pairs[0]
    smoothing = shared.loss.label_smoothing
    weighing = weigh(data, settings.class_weight)
    check_trainable(data, weighing, smoothing)
    with borrowed_cores():
        trainer = Trainer(data, weighing, settings.fit_intercept)
        is_balanced = isinstance(settings.class_weight, str)
        fitter = FoldFitter(data, weighing, trainer, folds, is_balanced)
        n_effective = effective_rows(trainer.problem)
    held_out = HeldOut(data, weighing, trainer, folds, user, n_effective)
    work = partial(
        _fit_chain, fitter, held_out, _LOOSE if user else _LOOSEST, grid.Cs is None
    )
    best_of = partial(choose, weight=None if user else held_out.weight)
    total = len(set(grid.Cs)) * len(set(grid.pairs)) if grid.Cs else None

    with _progress(settings.shows_progress, total) as advance:
        fit = partial(_fit_chains, work, effective_n_jobs(settings.n_jobs), advance)
        if grid.Cs is None:
            usual = DEFAULT_LOSS._replace(label_smoothing=smoothing)
            with borrowed_cores():
                centre = chosen_C(trainer.problem, shared._replace(loss=usual))
            best_of = partial(best_of, usual_C=centre)
            candidates = climb(grid, centre, len(trainer.problem.priors), fit, best_of)
        else:
            candidates = fit_all(grid.pairs, grid.Cs, fit)
    return Outcome(candidates, best_of(candidates), trainer, held_out)


@contextmanager
def _progress(is_shown: bool, total: int | None) -> Iterator[Callable[[int], Any]]:
    """Yield a function to call with the number of candidates that have been fitted."""
    if not is_shown:  # even a disabled bar leaves a thread running
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(None, "Searching", total, unit="candidate") as bar:
        yield bar.update


def _fit_chains(
    work: Callable[[Chain], list[Candidate]],
    n_jobs: int,
    advance: Callable[[int], Any],
    chains: list[Chain],
) -> list[Candidate]:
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
            advance(len(chain))
    return found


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
