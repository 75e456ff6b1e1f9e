"""The corrected fit: weigh the rows by the audit, fit, and calibrate out of fold."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._selection import CrossFit, Folds, HeldOut
from .._solver import (
    LinearModel,
    Settings,
    Solution,
    Trainer,
    check_trainable,
    frequency_scores,
    solve,
)
from .._validation import LocalSet, encode, select, weigh
from ..search import SearchSettings
from ._findings import Findings
from ._labels import AuditLabels
from ._weights import training_weights

_ROUGH_TOL, _ROUGH_ITERATIONS = 0.01, 30  # for fits that only serve to calibrate
_NEXT_TO_NOTHING = 1e-6  # of a hidden row's weight: its class may have no other row


class Corrected(NamedTuple):
    """A fit, with the factor and the intercepts that calibrate its scores."""

    trainer: Trainer
    solution: Solution
    score_scale: float
    intercepts: NDArray

    def parameters(self) -> NDArray:
        """Return the calibrated parameters."""
        parameters = self.score_scale * self.solution.parameters
        parameters[..., -1] += self.intercepts
        return parameters

    def model(self, parameters: NDArray) -> LinearModel:
        """Return parameters as a model that predicts."""
        return self.trainer.model(parameters[:, 0], self.solution.settings.loss.t2)


class Correction(NamedTuple):
    """The rows of an audit, ready to be fitted by any findings about them."""

    settings: SearchSettings
    data: LocalSet
    labels: AuditLabels

    def fit(
        self, findings: Findings, best: Settings, given: Folds, n_rows: float
    ) -> Corrected:
        """Fit at the settings that were `best` on the labels as given.

        C is not chosen again. The training weights depend on the held-out labels,
        through the predictors, and that leak would favour a high C.
        """
        trainer, shared = self._trainer(findings), self.settings.grid.pairs[0]
        problem, loss = trainer.problem, best.loss
        splits = given.among(trainer.rows, len(self.data.y)).first_few()
        folds = CrossFit(problem, splits, n_rows, keeps_shares=False)
        held_out, unweighted, kept = self._held_out(findings, trainer, folds)
        rough = best._replace(tol=_ROUGH_TOL, max_iter=_ROUGH_ITERATIONS)
        parameters = folds.fit(rough, None).parameters
        scores = folds.scores(parameters, best)[:, kept]
        del folds

        sizes = np.zeros(len(self.data.classes))
        sizes[self.labels.active] = findings.posterior @ findings.labels.weight + 1
        sizes = sizes[trainer.has_weight] * problem.weighing.factors
        origin = frequency_scores(sizes[:, None] / sizes.sum(), loss)
        origin *= problem.fit_intercept
        scale = held_out.criterion(loss, scores, np.tile(origin, len(splits.splits)))[1]
        intercepts = (1 - scale) * origin
        if problem.fit_intercept:
            counts = problem.priors * n_rows
            intercepts += unweighted.toward_rates(
                loss, scale * scores + intercepts, counts
            )

        settings = best._replace(tol=shared.tol, max_iter=shared.max_iter)
        solution = solve(problem, settings, parameters.mean(axis=1, keepdims=True))
        return Corrected(trainer, solution, scale, intercepts)

    def refit(self, fit: Corrected, findings: Findings, hidden: NDArray) -> LinearModel:
        """Go on from a fit to that of other findings, without the `hidden` rows."""
        trainer = self._trainer(findings, hidden)
        if (trainer.has_weight != fit.trainer.has_weight).any():
            fit = fit._replace(intercepts=np.zeros((1, 1)))
        start = trainer.parameters(fit.model(fit.solution.parameters))
        solution = solve(trainer.problem, fit.solution.settings, start[:, None])
        fit = fit._replace(trainer=trainer, solution=solution)
        return fit.model(fit.parameters())

    def _trainer(self, findings: Findings, hidden: NDArray | None = None) -> Trainer:
        settings, table = self.settings, training_weights(findings)
        if hidden is not None:
            table[:, hidden] *= _NEXT_TO_NOTHING
        data = self._labelled(table, slice(None))
        weighing = weigh(data, settings.class_weight)
        check_trainable(data, weighing, settings.grid.pairs[0].loss.label_smoothing)
        return Trainer(data, weighing, settings.fit_intercept)

    def _held_out(
        self, findings: Findings, trainer: Trainer, folds: CrossFit
    ) -> tuple[HeldOut, HeldOut, NDArray]:
        """Return the rows held out: weighted by their labels' probability, and not.

        The third result tells which of the folds' rows they are.
        """
        held, problem = trainer.rows[folds.rows], trainer.problem
        table = training_weights(findings, offset=0)[:, held]
        data = self._labelled(table, held)
        factors = np.zeros(len(data.classes))
        factors[trainer.has_weight] = problem.weighing.factors
        y, weight, kept = select(data.y, data.weight, factors)
        kept = np.arange(len(held)) if kept is None else kept
        # Outlying rows count for less, and a row of counts by its share in the fold.
        weight = weight * (folds.held_out.weight / folds.row_weight)[kept]
        held_out = folds.held_out._replace(
            y=y, weight=weight, fold=folds.fold[kept], may_shrink=True
        )
        unweighted = held_out._replace(weight=weight / table.sum(axis=0)[kept])
        return held_out, unweighted, kept

    def _labelled(self, weights: NDArray, some: NDArray | slice) -> LocalSet:
        """Return the labels and weights of some rows, from weights (classes, rows)."""
        labels, classes = self.labels, self.data.classes
        table = np.zeros((weights.shape[1], len(classes)), weights.dtype)
        table[:, labels.active] = weights.T
        weight = table.sum(axis=1, dtype=float)
        table[weight == 0, 0] = 1
        table /= table.sum(axis=1, keepdims=True)
        if labels.sample_weight is not None:
            weight *= labels.sample_weight[some]
        return self.data._replace(y=encode(table, classes), weight=weight)
