"""Fit candidates on the folds, several folds in each pass over X."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import borrowed_cores, class_totals
from .._solver import Problem, Progress, Settings, Trainer, refine
from .._validation import LocalSet, Weighing, balancing_factors, row_factors
from .folds import Fold

# More folds at once gain nothing, since the products are then no longer short of memory
# bandwidth. The cap on their parameters bounds L-BFGS-B's workspace.
_FOLDS_AT_ONCE, _PARAMETERS_AT_ONCE = 5, 2_000_000


class FoldFitter:
    """The folds of one training set, as a few problems of several models each."""

    def __init__(
        self,
        data: LocalSet,
        weighing: Weighing,
        trainer: Trainer,
        folds: list[Fold],
        is_balanced: bool,
    ) -> None:
        self.trainer, self.folds = trainer, folds
        size = _PARAMETERS_AT_ONCE // trainer.problem.frequencies().size
        size = min(max(size, 1), _FOLDS_AT_ONCE)
        self._data, self._weighing, self._is_balanced = data, weighing, is_balanced
        self._batches = [folds[i : i + size] for i in range(0, len(folds), size)]
        # With one batch, its converted blocks and samples serve every candidate.
        self._only = self._problem(folds) if len(self._batches) == 1 else None

    def fit(self, settings: Settings, start: "FoldFits | None") -> "FoldFits":
        """Fit all the folds, going on from their fits of another candidate."""
        starts: Sequence[Progress | None] = (
            [None] * len(self._batches) if start is None else start.batches
        )
        with borrowed_cores():
            return FoldFits(
                [
                    refine(self._only or self._problem(batch), settings, progress)
                    for batch, progress in zip(self._batches, starts, strict=True)
                ]
            )

    def _problem(self, folds: list[Fold]) -> Problem:
        factors = np.empty((len(folds), len(self._data.y)))
        for of_fold, (train, _) in zip(factors, folds, strict=True):
            of_fold[:] = np.bincount(train, minlength=len(of_fold))
            if self._is_balanced:
                of_fold *= row_factors(self._data.y, self._rebalancing(of_fold))
        return self.trainer.problem.for_models(factors)

    def _rebalancing(self, counts: NDArray) -> NDArray:
        """Return the factors that turn the whole's class weights into a fold's."""
        _, y, weight, classes, _ = self._data
        totals = class_totals(
            y, counts if weight is None else counts * weight, len(classes)
        )
        of_fold, of_whole = balancing_factors(totals), self._weighing.factors
        return np.divide(of_fold, of_whole, np.zeros(len(totals)), where=of_whole > 0)


class FoldFits(NamedTuple):
    """One candidate's fits."""

    batches: list[Progress]

    def parameters(self) -> list[NDArray]:
        """Return each fold's parameters."""
        return [p for batch in self.batches for p in batch.parameters.swapaxes(0, 1)]
