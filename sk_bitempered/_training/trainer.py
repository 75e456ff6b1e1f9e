"""Between users' classes, columns and units, and the solver's."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.weights import class_factors
from .._solver.descent import Report
from .._solver.problem import Problem, Settings, Solution
from .data import TrainingData
from .model import LinearModel, add_absent_classes, remove_absent_classes

# L-BFGS-B indexes its workspace, 15 numbers a parameter, with 32 bits.
MOST_PARAMETERS = 2**27
_HARMLESS_ROUNDING = 1e-4  # of an activation, in the solver's units
_LARGEST_FLOAT32_ACTIVATION = 1e30


class Weighing(NamedTuple):
    """For each class: its rows with weight, the factor on them, and their total."""

    counts: NDArray
    factors: NDArray
    totals: NDArray

    @property
    def has_weight(self) -> NDArray:
        """Which classes take part in the fit."""
        return self.totals > 0


def weigh(data: TrainingData, class_weight: Any) -> Weighing:
    """Combine the sample weights and the class weights."""
    counts, totals = data.tally()
    with np.errstate(over="ignore", invalid="ignore"):
        factors = class_factors(class_weight, data.classes, totals)
        totals = totals * factors
        if not np.isfinite(totals.sum()):
            raise ValueError("sample_weight or class_weight is too large to add up.")
    return Weighing(counts, factors, totals)


def check_trainable(data: TrainingData, weighing: Weighing, smoothing: float) -> None:
    """Refuse data that leave nothing to learn, or that pass the limits."""
    n_classes = int(weighing.has_weight.sum())
    if n_classes == 0:
        raise ValueError(
            "sample_weight and class_weight give every row a weight of zero."
        )
    if n_classes == 1:
        (label,) = data.classes[weighing.has_weight].tolist()
        cause = "y has only one class"
        if len(data.classes) > 1:
            cause = "sample_weight and class_weight leave only one class of y"
        raise ValueError(f"{cause}, {label!r}; at least 2 classes are needed.")
    if smoothing >= 1 - 1 / n_classes:
        raise ValueError(
            f"label_smoothing must be below {1 - 1 / n_classes:g} for {n_classes} "
            f"classes, or a label would count against its class; got {smoothing}."
        )
    n_lines = len(data.classes) if len(data.classes) > 2 else 1
    if n_lines * data.n_features > MOST_PARAMETERS:
        raise ValueError(
            f"{len(data.classes):,} classes in y × {data.n_features:,} features in X "
            f"is past the limit of {MOST_PARAMETERS:,} coefficients."
        )


class Trainer:
    """Fits one training set, which has two classes with weight, at any settings."""

    def __init__(
        self, data: TrainingData, weighing: Weighing, fit_intercept: bool
    ) -> None:
        self._n_features, self._dtype = data.n_features, data.dtype
        self._has_weight = weighing.has_weight
        counts = weighing.counts[self._has_weight]
        totals = weighing.totals[self._has_weight]
        # Weights of mean 1 are safe in float32, whatever the user's unit.
        factors = weighing.factors * (counts.sum() / totals.sum())
        rows, self._columns = data.rows(factors, counts)
        self.problem = Problem(rows, totals, fit_intercept)

    def solve(
        self, settings: Settings, earlier: LinearModel | None, report: Report | None
    ) -> Solution:
        """Fit, from an earlier model of the same classes if that is a useful start."""
        start = None if earlier is None else self._parameters(earlier)
        if start is not None and not self.problem.beats_guessing(settings, start):
            start = None
        return self.problem.solve(settings, start, report)

    def model(self, parameters: NDArray, t2: float) -> LinearModel:
        """Return the solver's parameters as a model of all classes and columns."""
        lines = add_absent_classes(parameters * self._scale(t2), self._has_weight, t2)
        is_single = self._dtype == np.float32 and self._fits_float32(parameters, lines)
        dtype = np.float32 if is_single else np.float64
        # In Fortran order, products with sparse rows need no copy of the coefficients.
        coef = np.zeros((len(lines), self._n_features), dtype, order="F")
        coef[:, slice(None) if self._columns is None else self._columns] = lines[:, :-1]
        return LinearModel(coef, lines[:, -1].astype(dtype), t2)

    def _parameters(self, model: LinearModel) -> NDArray:
        coef = model.coef if self._columns is None else model.coef[:, self._columns]
        lines = np.column_stack([coef, model.intercept]).astype(float, order="C")
        return remove_absent_classes(lines, self._has_weight) / self._scale(model.t2)

    def _scale(self, t2: float) -> float:
        return float(self._has_weight.sum()) ** (t2 - 1)

    def _fits_float32(self, parameters: NDArray, lines: NDArray) -> bool:
        """Tell whether float32 predicts as well; large offsets in X would cancel."""
        terms = np.abs(parameters[:, :-1]) @ np.sqrt(self.problem.mean_squares)
        rounding = terms.max() * np.finfo(np.float32).eps
        is_in_range = np.abs(lines).max() < _LARGEST_FLOAT32_ACTIVATION
        return bool(is_in_range and rounding < _HARMLESS_ROUNDING)
