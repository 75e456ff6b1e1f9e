"""Choose among scored candidates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._selection import PathStep
from .._solver import Settings

_TIE_DIGITS = 12  # mean scores that differ by less do so by rounding alone
_MARGIN = 2  # standard errors: a two-sided test at the level 0.05


class Scores(NamedTuple):
    """How one candidate did on the rows held out."""

    by_fold: NDArray  # NaN where a fold has no weight
    hits: NDArray  # a row, fold after fold
    brier: float  # the mean squared error, against a label drawn from each row of y


class Candidate(NamedTuple):
    """Settings that have been fitted on the folds, and scored."""

    step: PathStep
    scores: Scores
    fit_time: float
    score_time: float

    @property
    def settings(self) -> Settings:
        """The settings of the folds' fits."""
        return self.step.fits.settings


def tempering(settings: Settings) -> tuple[float, float]:
    """Return a key that sorts by the distance from logistic regression."""
    t1, t2, _ = settings.loss
    return round(t2 - t1, 12), t2


def defined_scores(candidates: list[Candidate]) -> NDArray:
    """Return scores (fold, candidate), less the folds that lack weight or a class."""
    scores = np.array([candidate.scores.by_fold for candidate in candidates]).T
    defined = scores[~np.isnan(scores).all(axis=1)]
    if not defined.size or np.isnan(defined).any(axis=0).all():
        raise ValueError("No candidate has a score: check scoring, cv and the weights.")
    return defined


def rounded_means(candidates: list[Candidate]) -> NDArray:
    """Return the mean scores, in a form that can be ranked."""
    means = defined_scores(candidates).mean(axis=0)
    return np.where(np.isnan(means), -np.inf, means.round(_TIE_DIGITS))


def choose(candidates: list[Candidate], weight: NDArray | None) -> int:
    """Return the candidate with the best score; of ties, the best by Brier score.

    Given the `weight` of the rows held out, the score is accuracy, and a difference
    that a sign test finds within chance is a tie.
    """
    found = rounded_means(candidates)
    is_tied = found == found.max()
    scores = [candidate.scores for candidate in candidates]
    if weight is not None:
        best = scores[found.argmax()].hits
        for i, other in enumerate(scores):
            lead = np.subtract(best, other.hits, dtype=float)
            errors = weight @ lead / np.sqrt(weight @ lead**2 + 1)
            is_tied[i] |= round(errors, 6) <= _MARGIN  # counts can meet it exactly

    def key(i: int) -> tuple:
        settings, brier = candidates[i].settings, scores[i].brier
        return round(brier, _TIE_DIGITS), settings.C, tempering(settings)

    return min(np.flatnonzero(is_tied).tolist(), key=key)
