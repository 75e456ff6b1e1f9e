"""Score the folds' models: by accuracy and Brier score, and by the user's `scoring`."""

from time import perf_counter

import numpy as np

from .._rows import borrowed_cores
from .._selection import CrossFit, Folds, PathStep
from .._solver import Trainer
from .._validation import LocalSet, hits
from ._choice import Candidate, Scores
from ._scorers import UserScorer, score_fold


class FoldScorer:
    """Scores on the rows held out. `given` are the same folds, in the rows of X."""

    def __init__(
        self,
        data: LocalSet,
        trainer: Trainer,
        folds: CrossFit,
        given: Folds,
        user: UserScorer | None,
    ) -> None:
        self._data, self._trainer, self._user = data, trainer, user
        self._folds, self._given = folds, given
        # These add up to the effective sample size, which standard errors need.
        self.weight = folds.weight * (folds.n_rows / trainer.problem.rows.shape.n_rows)

    def __call__(self, step: PathStep, fit_time: float) -> Candidate:
        """Score one candidate, with its scores stretched."""
        began, n_folds = perf_counter(), len(self._given.splits)
        scores = self._scores(step)
        score_time = perf_counter() - began
        return Candidate(step, scores, fit_time / n_folds, score_time / n_folds)

    def _scores(self, step: PathStep) -> Scores:
        y, _, fold, *_ = self._folds.held_out
        with borrowed_cores():
            fits = self._folds.calibrated(step.fits, step.score_scale)
            probabilities = self._folds.probabilities(fits)
        is_hit = hits(probabilities.argmax(axis=1), y)
        right, total = (
            np.bincount(fold, weight, len(self._given.splits))
            for weight in (self.weight * is_hit, self.weight)
        )
        by_fold = np.divide(right, total, np.full(len(total), np.nan), where=total > 0)
        if self._user is not None:
            (splits, held_out), t2 = self._given, fits.settings.loss.t2
            for i in np.flatnonzero(total > 0):
                model = self._trainer.model(fits.parameters[:, i], t2)
                user = self._user if held_out is None else self._user.times(held_out[i])
                by_fold[i] = score_fold(user, model, self._data, splits[i][1])
        own = hits(y, probabilities) if y.ndim == 1 else np.vecdot(y, probabilities)
        brier = self.weight @ (np.vecdot(probabilities, probabilities) - 2 * own + 1)
        return Scores(by_fold, is_hit, brier / (total.sum() or 1))
