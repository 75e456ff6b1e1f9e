"""The regularisation path: raise C for as long as the criterion falls."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_interp_spline

from .._solver import Settings
from .cross_fit import CrossFit, FoldFits
from .units import mix_in_units_of_X

# The first C, times the total variance, is so low that a fit is little more than the
# class means. Accuracy seldom differs within a step.
_FIRST_C, _STEP = 0.25, 4.0
LAST_STEP = 20
_GAIN = 0.005  # of the criterion: a smaller gain ends the path
_SLIGHT = 0.01  # of a loss
_MEMORISED = 0.1  # training loss over criterion; below, a higher C only adds confidence
_SIGNIFICANT = 3  # standard errors
# A fit ends with its coefficients good to about `_PRECISION`. One that needs more
# iterations is memorising wrong labels, and is scored as it is.
_FIRST_TOL, _PRECISION, _MOST_ITERATIONS = 0.03, 0.05, 30


class PathStep(NamedTuple):
    """The folds' fits at one C, and what the rows held out say of them."""

    fits: FoldFits
    criterion: float
    score_scale: float
    losses: NDArray  # of each row held out


def evaluate(folds: CrossFit, fits: FoldFits) -> PathStep:
    """Measure the criterion of the folds' fits."""
    scores, loss = folds.scores(fits.parameters, fits.settings), fits.settings.loss
    return PathStep(fits, *folds.held_out.criterion(loss, scores, folds.origin(loss)))


class Path:
    """The steps that have been fitted, at one loss and in one unit."""

    def __init__(self, folds: CrossFit, settings: Settings) -> None:
        self.folds, self.settings, self.n_rows = folds, settings, folds.n_rows
        self.steps: dict[int, PathStep] = {}

    @property
    def best(self) -> int:
        """The step with the lowest criterion."""
        return min(self.steps, key=lambda step: self.steps[step].criterion)

    def choice(self) -> PathStep:
        """Return the fits at the best C.

        Fits are interpolated between steps, so that they cannot jump when a criterion
        changes in its last digits.
        """
        fitted = sorted(self.steps)
        if len(fitted) == 1:
            return self.steps[fitted[0]]
        criteria = [self.steps[step].criterion for step in fitted]
        positions = np.arange(64 * fitted[0], 64 * fitted[-1] + 1) / 64
        curve = make_interp_spline(fitted, criteria, min(len(fitted) - 1, 2))
        position = positions[curve(positions).argmin()]
        below, share = divmod(position, 1)
        if not share:
            return self.steps[int(below)]
        low, high = (self.steps[int(below) + i].fits for i in (0, 1))
        fits = low.toward(high, share, low.settings._replace(C=self.C(position)))
        return evaluate(self.folds, fits)

    def C(self, step: float) -> float:
        """Return the C of a step, for the problem's weights."""
        problem, (_, _, r, *_, scale) = self.folds.problem, self.settings
        variances = problem.statistics.variances / (1 if scale is None else scale**2)
        if not variances.sum() > 1e-250:
            return 1.0
        ridge_C = _FIRST_C * _STEP**step / variances.sum()
        # The lasso's first threshold is about four standard errors of the gradient.
        lasso_C = (_STEP**step / (4 * self.n_rows * variances.max())) ** 0.5
        C = (1 - r) * ridge_C + r * lasso_C
        return float(C * self.n_rows / problem.user_weight)

    def visit(self, step: int, start: FoldFits | None) -> PathStep:
        """Fit one step, roughly, and whatever the user's `tol` and `max_iter`."""
        settings = self.settings._replace(
            C=self.C(step), tol=_FIRST_TOL, max_iter=_MOST_ITERATIONS
        )
        if start is not None:
            # Twice the penalty is the coefficients' squared length, in the gradient's
            # units. No more is asked than the rows can tell.
            penalty = self.folds.problem.penalty(settings).value(start.parameters)
            square = max(2 * penalty / len(self.folds.folds.splits), 1 / self.n_rows)
            settings = settings._replace(tol=_PRECISION * square**0.5)
        self.steps[step] = evaluate(self.folds, self.folds.fit(settings, start))
        return self.steps[step]

    def extend(self) -> None:
        """Fit the next step, starting from the last one stretched by √m."""
        fits, _, scale, _ = self.steps[high := max(self.steps)]
        self.visit(high + 1, self.folds.stretched(fits, scale**0.5))

    def follow(self) -> None:
        """Fit further steps for as long as the criterion may fall."""
        while max(self.steps) < LAST_STEP and self._may_gain():
            self.extend()

    def _may_gain(self) -> bool:
        high, folds = max(self.steps), self.folds
        if high - 1 not in self.steps:
            return bool(folds.held_out.weight.any())
        top, below = self.steps[high], self.steps[high - 1]
        least = self.steps[self.best]
        best = least.criterion
        loss, before = self._training_loss(top), self._training_loss(below)
        if loss < _MEMORISED * best:
            return False
        # A gain of half a unit of summed log-likelihood is within chance.
        enough = max(_GAIN * best, 0.5 / self.n_rows)
        if least is top and below.criterion - best > enough:
            return True
        baseline = folds.held_out.mean(self._uninformed)
        slight = _SLIGHT * baseline
        if before - loss > slight:
            # Only the training loss fell, which is overfitting. But if no step has any
            # skill yet, a direction of low variance may need a higher C.
            return not self._has_skill(least) and loss > baseline / 2
        # Neither loss fell. Either the penalty no longer matters, or some directions
        # have so little variance that they are still held at zero.
        gain = folds.newton_gain(top.fits, self.C(LAST_STEP))
        return min(gain / folds.training_weight, loss) > slight

    @cached_property
    def _uninformed(self) -> NDArray:
        loss = self.settings.loss
        return self.folds.held_out.baseline(loss, self.folds.origin(loss))

    def _has_skill(self, step: PathStep) -> bool:
        """Tell whether a step beats the class frequencies by more than chance."""
        mean, gains = self.folds.held_out.mean, self._uninformed - step.losses
        variance = mean((gains - mean(gains)) ** 2)
        standard_error = (variance / self.folds.held_out.n_rows) ** 0.5
        return mean(gains) > _SIGNIFICANT * standard_error

    def _training_loss(self, step: PathStep) -> float:
        held_out = self.folds.held_out
        entropy = held_out.mean(held_out.entropy(self.settings.loss))
        return step.fits.training_loss / self.folds.training_weight + entropy


def best_path(folds: CrossFit, settings: Settings, scale: NDArray | None) -> Path:
    """Follow the path in the units of X, and in `scale` if that begins better.

    `scale` wins if it also ends better. It is not tried if `settings` have a scale.
    """
    mix = mix_in_units_of_X(settings.l1_ratio, folds.problem.statistics.variances)
    path = Path(folds, settings._replace(l1_ratio=mix))
    first = path.visit(0, None)
    path.follow()
    if settings.column_scale is not None or scale is None:
        return path
    other = Path(folds, path.settings._replace(column_scale=scale))
    if _is_better(other.visit(0, first.fits), first):
        other.follow()
    return other if _is_better(other.steps[other.best], path.steps[path.best]) else path


def _is_better(one: PathStep, rival: PathStep) -> bool:
    return one.criterion < (1 - _SLIGHT) * rival.criterion
