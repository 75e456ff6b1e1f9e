"""Fit many candidates on one fold, sharing what they have in common."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.folds import Fold
from .._solver.problem import Settings
from .._threads import borrowed_cores
from .data import LocalData
from .model import LinearModel, add_absent_classes
from .trainer import Trainer, weigh

# Takes a model, and the features, class indices and weights of the rows held out.
Judge = Callable[[LinearModel, Any, NDArray, NDArray | None], float]


class FoldFitter(NamedTuple):
    """What the fits on all the folds have in common."""

    data: LocalData
    class_weight: Any
    fit_intercept: bool

    def scores(self, fold: Fold, grid: Sequence[Settings], judge: Judge) -> NDArray:
        """Return lines of scores, fit times and score times; a column a candidate."""
        results = np.zeros((3, len(grid)))
        X, held_out = self.data.X[fold[1]], self.data.pick(fold[1])
        if not held_out.tally().totals.any():
            results[0] = np.nan
            return results
        with borrowed_cores():
            began = perf_counter()
            for i, model in self._models(fold[0], grid):
                fitted = perf_counter()
                score = judge(model, X, held_out.y, held_out.weight)
                results[:, i] = score, fitted - began, perf_counter() - fitted
                began = perf_counter()
        return results

    def probabilities(self, fold: Fold, settings: Settings) -> NDArray:
        """Return one candidate's probabilities for the rows held out."""
        with borrowed_cores():
            ((_, model),) = self._models(fold[0], [settings])
            return model.probabilities(self.data.X[fold[1]])

    def _models(
        self, rows: NDArray, grid: Sequence[Settings]
    ) -> Iterator[tuple[int, LinearModel]]:
        """Yield each candidate's position in the grid, and its model.

        The objective is not convex. So only the logistic fits, which are, follow a
        path along C. From each of them a path leads on through the temperatures.
        """
        data = self.data.pick(rows)
        weighing = weigh(data, self.class_weight)
        if weighing.has_weight.sum() < 2:
            for i, settings in enumerate(grid):
                yield i, _constant_model(data, weighing.has_weight, settings.loss.t2)
            return
        trainer = Trainer(data, weighing, self.fit_intercept)
        solve = partial(trainer.problem.solve, confirm=False)
        logistic = None
        in_order = sorted(range(len(grid)), key=lambda i: grid[i].boldness)
        for _, positions in groupby(in_order, key=lambda i: grid[i].C):
            alike = list(positions)
            logistic = solve(grid[alike[0]].as_logistic(), logistic).parameters
            parameters = logistic
            for i in alike:
                if grid[i] != grid[i].as_logistic():
                    parameters = solve(grid[i], parameters).parameters
                yield i, trainer.model(parameters, grid[i].loss.t2)


def _constant_model(data: LocalData, has_weight: NDArray, t2: float) -> LinearModel:
    """Return the model of a fold with one class. With none, it picks the first."""
    is_certain = np.arange(len(has_weight)) == has_weight.argmax()
    lines = add_absent_classes(np.zeros((1, data.n_features + 1)), is_certain, t2)
    return LinearModel(lines[:, :-1], lines[:, -1], t2)
