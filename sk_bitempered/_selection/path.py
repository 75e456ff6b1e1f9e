"""Climb a ladder of C for as long as the criterion gains, in one or two units."""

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
HIGHEST_RUNG = 20
_GAIN = 0.005  # of the criterion: less is not worth a higher C
_SLIGHT = 0.01  # of a loss
_MEMORISED = 0.1  # training loss over criterion; below, a higher C only adds confidence
_SIGNIFICANT = 3  # standard errors
# A fit ends with its coefficients good to about this share. One that needs many
# iterations is busy memorising wrong labels, and is judged as it stands.
_FIRST_TOL, _PRECISION, _MOST_ITERATIONS = 0.03, 0.05, 30


class Rung(NamedTuple):
    """The folds' fits at one C, and what the rows held out say of them."""

    fits: FoldFits
    criterion: float
    score_scale: float
    losses: NDArray  # of each row held out


def evaluate(folds: CrossFit, fits: FoldFits) -> Rung:
    """Measure the criterion of the folds' fits."""
    scores, loss = folds.scores(fits.parameters, fits.settings), fits.settings.loss
    return Rung(fits, *folds.held_out.criterion(loss, scores, folds.origin(loss)))


class Path:
    """The rungs that have been fitted, at one loss and in one unit.

    The problem's rows are worth `n_rows` independent ones of equal weight.
    """

    def __init__(self, folds: CrossFit, settings: Settings, n_rows: float) -> None:
        self.folds, self.settings, self.n_rows = folds, settings, n_rows
        self.rungs: dict[int, Rung] = {}

    @property
    def best(self) -> int:
        """The rung with the lowest criterion."""
        return min(self.rungs, key=lambda rung: self.rungs[rung].criterion)

    def choice(self) -> Rung:
        """Return the fits at the best C.

        Fits are interpolated between rungs, so that they cannot jump when a criterion
        changes in its last digits.
        """
        ladder = sorted(self.rungs)
        if len(ladder) == 1:
            return self.rungs[ladder[0]]
        criteria = [self.rungs[rung].criterion for rung in ladder]
        positions = np.arange(64 * ladder[0], 64 * ladder[-1] + 1) / 64
        curve = make_interp_spline(ladder, criteria, min(len(ladder) - 1, 2))
        position = positions[curve(positions).argmin()]
        below, share = divmod(position, 1)
        if not share:
            return self.rungs[int(below)]
        low, high = (self.rungs[int(below) + i].fits for i in (0, 1))
        fits = low.toward(high, share, low.settings._replace(C=self.C(position)))
        return evaluate(self.folds, fits)

    def C(self, rung: float) -> float:
        """Return the C of a rung, for the problem's weights."""
        problem, (_, _, r, *_, scale) = self.folds.problem, self.settings
        variances = problem.statistics.variances / (1 if scale is None else scale**2)
        if not variances.sum() > 1e-250:
            return 1.0
        of_ridge = _FIRST_C * _STEP**rung / variances.sum()
        # A lasso begins where a gradient must be some four standard errors to count.
        of_lasso = (_STEP**rung / (4 * self.n_rows * variances.max())) ** 0.5
        C = (1 - r) * of_ridge + r * of_lasso
        return float(C * self.n_rows / problem.user_weight)

    def visit(self, rung: int, start: FoldFits | None) -> Rung:
        """Fit one rung, roughly, and whatever the user's `tol` and `max_iter`."""
        settings = self.settings._replace(
            C=self.C(rung), tol=_FIRST_TOL, max_iter=_MOST_ITERATIONS
        )
        if start is not None:
            # Twice the penalty is the coefficients' squared length, in the gradient's
            # units. No more is asked than the rows can tell.
            penalty = self.folds.problem.penalty(settings).value(start.parameters)
            square = max(2 * penalty / len(self.folds.folds.splits), 1 / self.n_rows)
            settings = settings._replace(tol=_PRECISION * square**0.5)
        self.rungs[rung] = evaluate(self.folds, self.folds.fit(settings, start))
        return self.rungs[rung]

    def rise(self) -> None:
        """Fit the next rung, from the highest one with some of its stretch."""
        fits, _, scale, _ = self.rungs[high := max(self.rungs)]
        self.visit(high + 1, self.folds.stretched(fits, scale**0.5))

    def climb(self) -> None:
        """Rise for as long as that may pay."""
        while max(self.rungs) < HIGHEST_RUNG and self._may_gain():
            self.rise()

    def _may_gain(self) -> bool:
        high, folds = max(self.rungs), self.folds
        if high - 1 not in self.rungs:
            return bool(folds.held_out.weight.any())
        top, below = self.rungs[high], self.rungs[high - 1]
        least = self.rungs[self.best]
        best = least.criterion
        loss, before = self._training_loss(top), self._training_loss(below)
        if loss < _MEMORISED * best:
            return False
        # Half a unit of log-likelihood in all is no finding either.
        enough = max(_GAIN * best, 0.5 / self.n_rows)
        if least is top and below.criterion - best > enough:
            return True
        of_frequencies = folds.held_out.mean(self._uninformed)
        slight = _SLIGHT * of_frequencies
        if before - loss > slight:
            # That is overfitting. But while nothing is found and much is left to fit,
            # a signal may yet show in a narrow direction.
            return not self._has_skill(least) and loss > of_frequencies / 2
        # Either the penalty no longer matters, or far narrower directions are to come.
        room = folds.room_to_fall(top.fits, self.C(HIGHEST_RUNG))
        return min(room / folds.training_weight, loss) > slight

    @cached_property
    def _uninformed(self) -> NDArray:
        loss = self.settings.loss
        return self.folds.held_out.of_frequencies(loss, self.folds.origin(loss))

    def _has_skill(self, rung: Rung) -> bool:
        """Tell whether a rung beats the class frequencies by more than chance."""
        mean, gains = self.folds.held_out.mean, self._uninformed - rung.losses
        variance = mean((gains - mean(gains)) ** 2)
        n_rows = self.n_rows * self.folds.held_out_share
        return mean(gains) > _SIGNIFICANT * (variance / n_rows) ** 0.5

    def _training_loss(self, rung: Rung) -> float:
        held_out = self.folds.held_out
        floor = held_out.mean(held_out.floor(self.settings.loss))
        return rung.fits.training_loss / self.folds.training_weight + floor


def best_path(
    folds: CrossFit, settings: Settings, n_rows: float, scale: NDArray | None
) -> Path:
    """Climb in the units of X, and in those of `scale` if they begin clearly better.

    Those must also end so. They are not tried if `settings` have a scale already.
    """
    mix = mix_in_units_of_X(settings.l1_ratio, folds.problem.statistics.variances)
    path = Path(folds, settings._replace(l1_ratio=mix), n_rows)
    first = path.visit(0, None)
    path.climb()
    if settings.column_scale is not None or scale is None:
        return path
    other = Path(folds, path.settings._replace(column_scale=scale), n_rows)
    if _is_better(other.visit(0, first.fits), first):
        other.climb()
    return other if _is_better(other.rungs[other.best], path.rungs[path.best]) else path


def _is_better(one: Rung, rival: Rung) -> bool:
    return one.criterion < (1 - _SLIGHT) * rival.criterion
