"""Chain runs of L-BFGS-B, measuring the curvature afresh between them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .curvature import NARROW, Detail, at_frequencies, measure
from .lbfgs import Run, run_lbfgs
from .moments import Moments
from .objective import Objective, Point
from .precision import resolution
from .preconditioner import Curvature, precondition
from .problem import Problem

_WIDEST_JOINT, _LARGEST_JOINT = 32, 256  # columns; and parameters of all classes
_MOST_CLASS_ENTRIES = 200_000  # in the matrices of all classes
WIDE, _WIDEST = 1_024, 2_048  # a matrix above WIDE must not outweigh X in memory

# Iterations for which a curvature is kept: longer, the more often it was measured.
_REFRESH_AFTER = {
    Detail.DIAGONAL: 30,
    Detail.SHARED: 40,
    Detail.BY_CLASS: 10,
    Detail.JOINT: 8,
}
_FIRST_REFRESH, _GROWTH, _MOST_GROWTH = 10, 1.5, 4
_SMALLEST_VALUE = 1e-7  # a lower objective is resolved only as far as rounding lets
EARLY_TOL = 0.3  # early stages end at this share of what they have to resolve

Report = Callable[[str], None]


class Descent:
    """Minimises one objective after another, with one count of iterations."""

    def __init__(self, problem: Problem, report: Report | None = None) -> None:
        self.problem, self._report = problem, report
        self.n_iter = 0
        self.curvature: Curvature | None = None
        self._steps_left = 0

    def logistic_start(self, objective: Objective, max_iter: int) -> NDArray:
        """Return a rough optimum at t1 = t2 = 1, where the objective is convex."""
        problem = self.problem
        objective = objective._replace(loss=objective.loss.as_logistic())
        is_narrow = self._detail(objective) in (Detail.BY_CLASS, Detail.JOINT)
        typical = self._typical(objective, is_narrow)
        self.curvature = at_frequencies(objective, typical, problem.priors)
        self._steps_left = _FIRST_REFRESH
        share = objective.rarest * len(problem.priors) / 2
        tol = EARLY_TOL * share**0.5 / resolution(objective.rarest)
        run = self.descend(objective, problem.frequencies(), tol, max_iter)
        self.forget()
        return run.point.parameters

    def _measure(self, objective: Objective, parameters: NDArray) -> None:
        """Measure the curvature, in as much detail as pays, and go on with it."""
        detail, self.curvature = self._detail(objective), None  # frees its memory
        typical = self._typical(objective, detail in (Detail.BY_CLASS, Detail.JOINT))
        self.curvature = measure(objective, parameters, detail, typical)
        self._steps_left = _REFRESH_AFTER[detail]

    def inherit(self, curvature: Curvature | None) -> None:
        """Begin with the curvature of a fit nearby."""
        self.curvature, self._steps_left = curvature, _FIRST_REFRESH

    def forget(self) -> None:
        """Drop the curvature in hand, as when the loss changes."""
        self._steps_left = 0

    def descend(
        self, objective: Objective, start: NDArray, tol: float, max_iter: int
    ) -> Run:
        """Descend until `tol`, or until `n_iter` reaches `max_iter`."""
        point, growth = objective.evaluate(start), 1.0
        excess = partial(self._excess, objective, tol)
        while True:
            is_fresh = self._steps_left <= 0
            if is_fresh:
                self._measure(objective, point.parameters)
                self._steps_left = int(self._steps_left * growth)
                growth = min(growth * _GROWTH, _MOST_GROWTH)
            assert self.curvature is not None
            length = min(max(self._steps_left, 2), max_iter - self.n_iter)
            whitening = precondition(objective, self.curvature, point)
            run = run_lbfgs(objective, whitening, point, excess, length)
            del whitening  # its factors may be large
            self.n_iter += run.n_iter
            has_stalled = run.n_iter == 0 or run.is_lost_in_rounding
            self._steps_left = (
                0 if has_stalled or run.is_stale else self._steps_left - run.n_iter
            )
            if self._report:
                self._report(self._describe(objective, run, tol))
            if run.excess <= 1 or self.n_iter >= max_iter or (is_fresh and has_stalled):
                return run
            point = run.point

    def gradient_norm(self, objective: Objective, point: Point) -> float:
        """Return the gradient's norm, whitened by the curvature at this point."""
        self._measure(objective, point.parameters)
        assert self.curvature is not None
        whitening = precondition(objective, self.curvature, point)
        return float(np.linalg.norm(whitening.whiten(point.steepest)))

    def _excess(
        self, objective: Objective, tol: float, point: Point, norm: float
    ) -> float:
        """Return the gradient's norm, as a multiple of what counts as converged."""
        problem, n_models = self.problem, point.parameters.shape[1]
        norm /= n_models**0.5
        if problem.has_outliers and objective.rows is problem.rows:
            # An outlier can swamp its column's curvature, and so hide the gradient.
            # By the other rows' variance it still shows.
            slopes = point.steepest[..., :-1]
            curvature = (
                problem.statistics.moments.second[0] + objective.penalty.ridge + 1e-300
            )
            norm = max(norm, float(np.abs(slopes / np.sqrt(curvature)).max()))
        smallest = min(objective.rarest, max(point.value / n_models, _SMALLEST_VALUE))
        return norm / max(tol * resolution(smallest), 1e-300)

    def _detail(self, objective: Objective) -> Detail:
        shape = objective.rows.shape
        k, d = shape.n_scores, shape.n_features
        if k > 1 and d <= _WIDEST_JOINT and k * (d + 1) <= _LARGEST_JOINT:
            return Detail.JOINT
        if d <= NARROW and k * d * d <= _MOST_CLASS_ENTRIES:
            return Detail.BY_CLASS
        fits = d <= WIDE or d <= min(_WIDEST, shape.n_rows / 4)
        # A wide matrix is formed once the iterations so far have cost as much as it.
        break_even = (
            d * d / max(shape.entries_per_row, 1) / (32 + 8 * k * shape.n_models)
        )
        pays = self.n_iter >= break_even or self.problem.precision.is_stiff(
            objective.penalty
        )
        is_shareable = k == 1 or objective.penalty.curves_evenly
        return Detail.SHARED if fits and pays and is_shareable else Detail.DIAGONAL

    def _typical(self, objective: Objective, is_matrix: bool) -> Moments:
        if is_matrix:
            return self.problem.matrix(objective.conversion)
        return self.problem.statistics.moments

    def _describe(self, objective: Objective, run: Run, tol: float) -> str:
        t1, t2, _ = objective.loss
        return (
            f"iteration {self.n_iter}: t1={t1:g}, t2={t2:g}, "
            f"{objective.rows.shape.n_rows:,.0f} rows, "
            f"scaled objective {run.point.value:.8g}, gradient {run.excess * tol:.2g}"
        )
