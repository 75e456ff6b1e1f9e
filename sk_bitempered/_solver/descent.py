"""Chain runs of L-BFGS-B, measuring the curvature afresh between them."""

from collections.abc import Callable
from math import inf

from numpy.typing import NDArray

from .costs import CHEAP, matrix_cost
from .curvature import precondition
from .lbfgs import Run, run_lbfgs
from .moments import Moments
from .objective import Objective, Point
from .preconditioner import Preconditioner

# Iterations for which a preconditioner is kept: longer, the more often it was rebuilt.
_MATRIX_LIFE, _DIAGONAL_LIFE = 6, 10
_GROWTH, _MOST_GROWTH = 1.5, 4

Report = Callable[[str], None]


class Descent:
    """One fit's way down, through several objectives, on one count of iterations.

    `diagonal` are the columns' moments, and `matrix` makes those of their pairs.
    A `stiff` problem gets matrices whatever they cost.
    """

    def __init__(
        self,
        diagonal: Moments,
        matrix: Callable[[], Moments],
        stiff: bool,
        report: Report | None,
    ) -> None:
        self._diagonal, self._matrix, self._stiff = diagonal, matrix, stiff
        self._report = report
        self.preconditioner: Preconditioner | None = None
        self.n_iter = 0

    def descend(
        self,
        objective: Objective,
        start: NDArray,
        tol: float,
        max_iter: int,
        life: int = _MATRIX_LIFE,
    ) -> Run:
        """Descend until `tol`, or until `n_iter` reaches `max_iter`.

        The preconditioner in hand, if there is one, is good for `life` iterations.
        """
        point, growth = objective.evaluate(start), 1.0
        while True:
            is_fresh = self.preconditioner is None
            if self.preconditioner is None:
                self.preconditioner, life = self._measure(objective, point)
            length = min(int(life * growth), max_iter - self.n_iter)
            run = run_lbfgs(objective, self.preconditioner, point, tol, length)
            self.n_iter += run.n_iter
            if self._report:
                self._report(self._describe(objective, run))
            is_stuck = is_fresh and run.n_iter == 0
            if run.gradient_norm <= tol or self.n_iter >= max_iter or is_stuck:
                return run
            point, self.preconditioner = run.point, None
            growth = min(growth * _GROWTH, _MOST_GROWTH) if is_fresh else 1

    def _measure(self, objective: Objective, at: Point) -> tuple[Preconditioner, int]:
        """Return a new preconditioner, and for how many iterations to keep it."""
        shape = objective.rows.shape
        cost = inf if objective.lasso else matrix_cost(shape, len(at.parameters))
        # Pay for matrices once the iterations spent without them have cost as much.
        if cost < (inf if self._stiff else CHEAP + self.n_iter):
            typical, life = self._matrix(), int(_MATRIX_LIFE + cost)
        else:
            typical, life = self._diagonal, _DIAGONAL_LIFE
        return precondition(objective, at.parameters, typical), life

    def _describe(self, objective: Objective, run: Run) -> str:
        t1, t2, _ = objective.loss
        return (
            f"iteration {self.n_iter}: t1={t1:g}, t2={t2:g}, "
            f"{objective.rows.shape.n_rows:,.0f} rows, "
            f"scaled objective {objective.full_value(run.point):.8g}, "
            f"gradient {run.gradient_norm:.2g}"
        )
