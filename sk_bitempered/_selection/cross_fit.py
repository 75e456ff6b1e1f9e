"""Fit the folds of a problem, several in each pass over X, and score their rows."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, Conversion, LocalRows, Subset, Sums, class_totals, likeliest
from .._solver import (
    Problem,
    Progress,
    Settings,
    frequency_scores,
    gradient_norm,
    refine,
    stretched,
    stretched_at_its_rates,
    times_columns,
    times_rows,
)
from .._validation import row_factors
from ..loss import tempered_softmax
from ..loss._core import Loss
from ..loss._formulas import activation_unit
from .criterion import HeldOut
from .folds import Folds

# More folds at once gain nothing, since the products are then no longer short of memory
# bandwidth. The cap on their parameters bounds L-BFGS-B's workspace.
_FOLDS_AT_ONCE, _PARAMETERS_AT_ONCE = 5, 2_000_000


class FoldFits(NamedTuple):
    """The folds' fits at some settings."""

    settings: Settings
    batches: list[Progress]

    @property
    def parameters(self) -> NDArray:
        """The parameters, with a model for each fold."""
        return np.concatenate([batch.parameters for batch in self.batches], axis=1)

    @property
    def training_loss(self) -> float:
        """The objective without its penalty, summed over the folds."""
        return sum(batch.loss for batch in self.batches)

    def toward(self, other: FoldFits, share: float, settings: Settings) -> FoldFits:
        """Return the fits that lie this share of the way to others."""
        batches = [
            a._replace(parameters=a.parameters + share * (b.parameters - a.parameters))
            for a, b in zip(self.batches, other.batches, strict=True)
        ]
        return FoldFits(settings, batches)


class CrossFit:
    """The folds of one problem, whose splits count its rows that have weight.

    `n_rows` is their effective sample size. With `keeps_shares`, each fold is weighted
    to the class shares of all rows. Otherwise the class that a fold holds out most
    would be rarest in its training.
    """

    def __init__(
        self, problem: Problem, folds: Folds, n_rows: float, keeps_shares: bool
    ) -> None:
        rows, inlying = problem.rows, problem.inlying_rows
        assert isinstance(rows, LocalRows)
        assert isinstance(inlying, LocalRows)
        self.problem, self.folds, self._keeps_shares = problem, folds, keeps_shares
        self._y, self._weight = rows.subset.y, rows.subset.weights
        self.n_rows, n_folds = n_rows, len(folds.splits)
        self._totals = np.empty((n_folds, len(problem.priors)))  # in training
        size = _PARAMETERS_AT_ONCE // problem.frequencies().size
        size = min(max(size, 1), _FOLDS_AT_ONCE)
        self._batches = [range(n_folds)[i : i + size] for i in range(0, n_folds, size)]
        # With one batch, its converted blocks and samples serve every fit.
        self._only: Problem | None = None
        for batch in self._batches:
            last = self._problem(batch)
        self._shares = self._totals.T / np.maximum(self._totals.sum(axis=1), 1e-300)
        self._only = last if len(self._batches) == 1 else None

        tests = [test for _, test in folds.splits]
        self._tests = [self._rows_of_X(rows.subset.rows[test]) for test in tests]
        self.rows = np.concatenate(tests)
        self.fold = np.repeat(np.arange(n_folds), list(map(len, tests)))
        y, share = self._y[self.rows], np.ones(len(self.rows))
        if folds.held_out is not None:
            share = folds.held_out[self.fold, self.rows]
        self.row_weight = self._weight[self.rows]
        self.weight = share * self.row_weight
        # No setting could mend a row with outlying cells, or of a class never seen.
        is_seen = self._totals[self.fold, likeliest(y)] > 0
        weight = share * inlying.subset.weights[self.rows] * is_seen
        n_held_out = n_rows * min(float(self.weight.sum() / self._weight.sum()), 1)
        self.held_out = HeldOut(y, weight, self.fold, len(problem.priors), n_held_out)

    @property
    def training_weight(self) -> float:
        """The weight of all the folds' training rows, over that of the problem."""
        return float(self._totals.sum() / self._weight.sum())

    def fit(self, settings: Settings, start: FoldFits | None) -> FoldFits:
        """Fit all the folds, going on from their fits at other settings."""
        batches = [
            refine(self._problem(batch), settings, start and start.batches[i])
            for i, batch in enumerate(self._batches)
        ]
        return FoldFits(settings, batches)

    def newton_gain(self, fits: FoldFits, C: float) -> float:
        """Return what one Newton step at a far higher C would gain in training loss."""
        settings = fits.settings._replace(C=C, l1_ratio=0.0)
        norms = (
            gradient_norm(self._problem(batch), settings, fit.parameters)
            for batch, fit in zip(self._batches, fits.batches, strict=True)
        )
        return sum(norm**2 / 2 for norm in norms)

    def origin(self, loss: Loss) -> NDArray:
        """Return each fold's scores for its class frequencies, as (scores, folds)."""
        return frequency_scores(self._shares, loss) * self.problem.fit_intercept

    def stretched(self, fits: FoldFits, factor: float) -> FoldFits:
        """Return the fits with their scores stretched, as the criterion has them."""
        origin = self.origin(fits.settings.loss)
        batches = [
            fit._replace(parameters=stretched(fit.parameters, origin[:, batch], factor))
            for batch, fit in zip(self._batches, fits.batches, strict=True)
        ]
        return fits._replace(batches=batches)

    def calibrated(self, fits: FoldFits, factor: float) -> FoldFits:
        """Return the fits as an estimator with this score scale would have them."""
        loss, batches = fits.settings.loss, []
        for batch, fit in zip(self._batches, fits.batches, strict=True):
            problem = self._problem(batch)
            parameters = stretched_at_its_rates(
                problem, fit.parameters, loss, factor, self._shares[:, batch]
            )
            batches.append(fit._replace(parameters=parameters))
        return fits._replace(batches=batches)

    def scores(
        self,
        parameters: NDArray,
        settings: Settings,
        X_rows: list[NDArray] | None = None,
    ) -> NDArray:
        """Return the scores (scores, rows) of the rows held out, or of `X_rows`."""
        tests = self._tests if X_rows is None else list(map(self._rows_of_X, X_rows))
        conversion = self._conversion(settings)
        parameters = self.problem.translate(parameters, +1).astype(conversion.dtype)
        blocks = [
            block
            for rows, model in zip(tests, parameters.swapaxes(0, 1), strict=True)
            for block in rows.map(partial(_scores, model), conversion)
        ]
        return np.concatenate(blocks, axis=1)

    def probabilities(
        self, fits: FoldFits, X_rows: list[NDArray] | None = None
    ) -> NDArray:
        """Return the probabilities (rows, classes) that `scores` stand for."""
        t2 = fits.settings.loss.t2
        scores = self.scores(fits.parameters, fits.settings, X_rows)
        scores *= activation_unit(len(self.problem.priors), t2)
        if len(scores) == 1:
            scores = np.concatenate([np.zeros_like(scores), scores])
        return tempered_softmax(scores.T, t2)

    def regression(self, fits: FoldFits) -> tuple[NDArray, float]:
        """Prepare the regression of another model's scores on those of these fits.

        For parameters θ its slope is R · θ - r, and this returns R and r. Both scores
        are measured from the `origin`, on the rows held out.
        """
        held_out, problem = self.held_out, self.problem
        origin = self.origin(fits.settings.loss).take(held_out.fold, axis=1)
        scores = self.scores(fits.parameters, fits.settings) - origin
        weighted = scores * held_out.weight
        weighted /= np.vdot(weighted, scores) or np.inf
        conversion, products = self._conversion(fits.settings), []
        for i, rows in enumerate(self._tests):
            by_row = weighted[:, held_out.fold == i]
            products.append(rows.sum(partial(_products, by_row), conversion)[0])
        by_column: NDArray = np.array(products).sum(axis=0)
        totals = weighted.sum(axis=1)
        if problem.statistics.shift is not None:
            by_column += np.outer(totals, problem.statistics.shift)
        return np.column_stack([by_column, totals]), float(np.vdot(weighted, origin))

    def _conversion(self, settings: Settings) -> Conversion:
        return (self._only or self.problem).whole_objective(settings).conversion

    def _rows_of_X(self, rows: NDArray) -> LocalRows:
        assert isinstance(self.problem.rows, LocalRows)
        # In place of its label, each row has its position.
        return self.problem.rows.take(Subset(np.arange(len(rows)), None, rows))

    def _problem(self, batch: range) -> Problem:
        if self._only:
            return self._only
        factors: NDArray = np.empty((len(batch), len(self._y)))
        priors, held_out = self.problem.priors, self.folds.held_out
        by_class = self.problem.weighing.factors
        for by_row, i in zip(factors, batch, strict=True):
            by_row[:] = np.bincount(self.folds.splits[i][0], minlength=len(by_row))
            if held_out is not None:
                by_row *= 1 - held_out[i]
            totals = class_totals(self._y, by_row * self._weight, len(priors))
            if self._keeps_shares and totals.any():
                share = (totals / by_class).sum() / (priors / by_class).sum()
                wanted = (totals > 0) * priors * share / priors[totals > 0].sum()
                by_row *= row_factors(self._y, wanted / np.maximum(totals, 1e-300))
                totals = class_totals(self._y, by_row * self._weight, len(priors))
            self._totals[i] = totals
        return self.problem.for_models(factors)


def _products(weighted: NDArray, block: Block) -> Sums:
    factors = weighted[:, block.y].astype(block.X.dtype, order="C")
    return (times_rows(factors, block.X).astype(float),)


def _scores(model: NDArray, block: Block) -> NDArray:
    scores = times_columns(model[:, :-1], block.X)
    scores += model[:, -1:]
    return scores
