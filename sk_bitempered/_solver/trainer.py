"""Between users' classes, columns and units, and the solver's."""

from math import isclose

import numpy as np
from numpy.typing import NDArray

from .._rows import LocalRows
from .._validation import ClassWeights, TrainingSet, check_classes_in_use
from ..loss._formulas import activation_unit
from .model import LinearModel, add_absent_classes, remove_absent_classes
from .problem import Problem

# L-BFGS-B indexes its workspace, 15 numbers a parameter, with 32 bits.
MOST_PARAMETERS = 2**27


def check_trainable(
    data: TrainingSet, weighing: ClassWeights, smoothing: float
) -> None:
    """Refuse data that leave nothing to learn, or that pass the limits."""
    check_classes_in_use(data.classes, weighing.has_weight)
    n_classes = int(weighing.has_weight.sum())
    limit = 1 - 1 / n_classes
    if smoothing > limit or isclose(smoothing, limit, rel_tol=1e-6):
        raise ValueError(
            f"label_smoothing must be below {limit:g} for {n_classes} "
            f"classes, or a label would count against its class; got {smoothing}."
        )
    n_scores = len(data.classes) if len(data.classes) > 2 else 1
    if n_scores * data.n_features > MOST_PARAMETERS:
        raise ValueError(
            f"{len(data.classes):,} classes in y × {data.n_features:,} features in X "
            f"is past the limit of {MOST_PARAMETERS:,} coefficients."
        )


class Trainer:
    """A training set as the solver's problem, and its parameters as models.

    The problem leaves out the classes without weight, and a sparse X's empty columns.
    """

    def __init__(
        self, data: TrainingSet, weighing: ClassWeights, fit_intercept: bool
    ) -> None:
        self.classes, self.has_weight = data.classes, weighing.has_weight
        self._n_features = data.n_features
        in_use = weighing.of_classes_in_use()
        # Weights of mean 1 are safe in float32, whatever the user's unit.
        factors = weighing.factors * (in_use.counts.sum() / in_use.totals.sum())
        rows, self.columns = data.rows(factors, in_use.counts)
        self.problem = Problem(rows, in_use, fit_intercept, data.dtype == np.float32)

    @property
    def rows(self) -> NDArray:
        """The rows of X that have weight, and so are the problem's."""
        assert isinstance(self.problem.rows, LocalRows)
        return self.problem.rows.subset.rows

    def _compact_model(self, parameters: NDArray, t2: float) -> LinearModel:
        """Return one model's parameters as a model of all classes, on `columns`."""
        table = add_absent_classes(parameters * self._unit(t2), self.has_weight, t2)
        if self.problem.precision.may_store_float32(parameters, table):
            table = table.astype(np.float32)
        # In Fortran order, products with sparse rows need no copy of the coefficients.
        return LinearModel(np.asfortranarray(table[:, :-1]), table[:, -1].copy(), t2)

    def model(self, parameters: NDArray, t2: float) -> LinearModel:
        """Return one model's parameters as a model of all classes and columns."""
        model = self._compact_model(parameters, t2)
        if self.columns is None:
            return model
        coef = np.zeros((len(model.coef), self._n_features), model.coef.dtype, "F")
        coef[:, self.columns] = model.coef
        return model._replace(coef=coef)

    def intercept(self, parameters: NDArray, t2: float) -> NDArray:
        """Return the intercepts of `model` alone."""
        unit = self._unit(t2)
        return add_absent_classes(parameters[:, -1:] * unit, self.has_weight, t2)[:, 0]

    def parameters(self, model: LinearModel) -> NDArray:
        """Undo `model`."""
        coef = model.coef if self.columns is None else model.coef[:, self.columns]
        table = np.column_stack([coef, model.intercept]).astype(float, order="C")
        return remove_absent_classes(table, self.has_weight) / self._unit(model.t2)

    def of_all_columns(self, values: NDArray | None) -> NDArray | None:
        """Extend a number for each of `columns` to all columns, with ones."""
        if values is None or self.columns is None:
            return values
        extended = np.ones(self._n_features)
        extended[self.columns] = values
        return extended

    def _unit(self, t2: float) -> float:
        return activation_unit(int(self.has_weight.sum()), t2)
