"""Score the folds' models: by accuracy and likelihood, and by the user's `scoring`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._solver import Trainer
from .._validation import LocalSet, Weighing, hits, row_factors
from .folds import Fold
from .scorers import UserScorer, score_fold

# The shares of labels drawn at random, under the best of which a likelihood is taken.
_NOISE_SHARES = 0.03, 0.15, 0.4


class Scores(NamedTuple):
    """How one candidate did on the rows held out."""

    by_fold: NDArray  # NaN where a fold has no weight
    hits: NDArray  # a row, fold after fold
    brier: float  # the mean squared error, against a label drawn from each row of y
    likelihood: float
    noisy_likelihood: float  # as if some of the labels were drawn at random


class HeldOut:
    """The rows that the folds hold out, with their weights."""

    def __init__(
        self,
        data: LocalSet,
        weighing: Weighing,
        trainer: Trainer,
        folds: list[Fold],
        user: UserScorer | None,
        n_effective: float,
    ) -> None:
        self._data, self._trainer, self._user = data, trainer, user
        self.tests = [test for _, test in folds]
        self._X = None
        if sparse.issparse(data.X):  # cutting it costs more than a product does
            X = data.X if trainer.columns is None else data.X[:, trainer.columns]
            self._X = [X[test] for test in self.tests]
        rows = np.concatenate(self.tests)
        self._y = data.y[rows]
        self._edges = np.cumsum([0, *map(len, self.tests)])
        self.weight = row_factors(self._y, weighing.factors)
        if data.weight is not None:
            self.weight *= data.weight[rows]
        # In this unit, the weights say how much of a score is sampling error.
        self.weight *= n_effective / weighing.totals.sum()
        self._by_chance = row_factors(self._y, weighing.totals / weighing.totals.sum())

    def probabilities(self, parameters: list[NDArray], t2: float) -> list[NDArray]:
        """Return each fold's probabilities for the rows that it holds out."""
        return [
            self._trainer.compact_model(of_fold, t2).probabilities(
                self._data.X[test] if self._X is None else self._X[i]
            )
            for i, (of_fold, test) in enumerate(
                zip(parameters, self.tests, strict=True)
            )
        ]

    def score(self, parameters: list[NDArray], t2: float) -> Scores:
        """Score one candidate, from the parameters of each fold."""
        probabilities, y = np.concatenate(self.probabilities(parameters, t2)), self._y
        is_hit = hits(probabilities.argmax(axis=1), y)
        sums = np.cumsum(
            [np.append(0, self.weight * is_hit), np.append(0, self.weight)], 1
        )
        right, total = np.diff(sums[:, self._edges])
        by_fold = np.divide(right, total, np.full(len(total), np.nan), where=total > 0)
        if self._user is not None:
            for i in np.flatnonzero(total > 0):
                model = self._trainer.model(parameters[i], t2)
                by_fold[i] = score_fold(self._user, model, self._data, self.tests[i])
        own = hits(y, probabilities) if y.ndim == 1 else np.vecdot(y, probabilities)
        brier = self.weight @ (np.vecdot(probabilities, probabilities) - 2 * own + 1)
        plain, *noisy = (
            float(self.weight @ np.log(own + share * (self._by_chance - own) + 1e-300))
            for share in (1e-6, *_NOISE_SHARES)
        )
        return Scores(by_fold, is_hit, brier / (total.sum() or 1), plain, max(noisy))
