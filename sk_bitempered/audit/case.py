"""One audit: its labels, judges and beliefs, and the verdict that reviews then give."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from .._data import borrowed_cores, row_blocks
from .beliefs import Panel, form_beliefs
from .evidence import Evidence, Labelled
from .noise import NoiseModel, label_table
from .reviews import Features, Lesson, make_features

_Z = 1.96  # for a 95% interval
# A class with this much weight has half of its correction applied.
_FEW_ROWS = 10

# Takes the answers, with -1 for none, and judges by the reviewed rows alone.
ReviewJudge = Callable[[NDArray], Evidence]


class Verdict(NamedTuple):
    """What is believed of each row, and of all."""

    quality: NDArray
    other: NDArray  # the likeliest class but the given one
    other_probability: NDArray
    counts: NDArray  # the weight in each cell [true, given]
    rate: float  # the share of it that is off the diagonal
    interval: tuple[float, float]  # of the share of all wrong labels
    corrections: NDArray  # factors on the weights of the given labels


class Case:
    """Labels with their judges' evidence, and all that reviews do not change."""

    def __init__(
        self, labelled: Labelled, panel: Panel, review_judge: ReviewJudge | None = None
    ) -> None:
        self.labelled, self.panel, self._review_judge = labelled, panel, review_judge
        with borrowed_cores():
            self._beliefs = form_beliefs(panel, labelled)

    def verdict(self, answers: NDArray) -> Verdict:
        """Judge every row. `answers` holds the reviewed classes, and -1 for none."""
        y, weight, trusted, frequencies = self.labelled
        reviewed, k = np.flatnonzero(answers >= 0), len(frequencies)
        truth = np.where(answers >= 0, answers, np.where(trusted, y, -1))
        quality, other_probability = np.empty((2, len(y)))
        other, counts, slopes = np.empty(len(y), np.intp), np.zeros((k, k)), np.zeros(1)
        with borrowed_cores():
            more = []
            if len(reviewed) and self._review_judge is not None:
                more = [self._review_judge(answers).scores]
            lesson = Lesson(self._features(reviewed, more), answers[reviewed])
            for part in row_blocks(len(y), k, shortest=k):
                rows, own = (
                    self._features(part, more),
                    (y[part], np.arange(len(y[part]))),
                )
                posterior = lesson.posterior(rows)
                is_known = truth[part] >= 0
                posterior[:, is_known] = np.arange(k)[:, None] == truth[part][is_known]
                counts += posterior @ label_table(self.labelled.take(part))
                quality[part] = posterior[own]
                # How the weight of wrong labels moves with the lesson's variables.
                by_logit = (posterior - rows.is_given) * (quality[part] * weight[part])
                slopes = slopes + lesson.gradient(rows, by_logit)
                posterior[own] = -1
                other[part] = posterior.argmax(axis=0)
                other_probability[part] = posterior.max(axis=0)
            variance = lesson.variance(slopes) + weight @ (quality * (1 - quality))
            seen = counts if len(reviewed) else self._revealed_counts()

        low, high = _interval(_rate(counts), variance**0.5 / weight.sum())
        interval = min(low, _rate(seen)), max(high, _rate(seen))
        corrections = _corrections(quality, y, counts)
        corrections[truth >= 0] = (truth == y)[truth >= 0]
        return Verdict(
            quality, other, other_probability, seen, _rate(seen), interval, corrections
        )

    def _features(self, rows: NDArray | slice, more: list[NDArray]) -> Features:
        scores = self.panel.scores(rows) + [judge[:, rows] for judge in more]
        belief = self._belief(self._beliefs.suspected, rows)
        return make_features(belief, self.labelled.y[rows], scores)

    def _revealed_counts(self) -> NDArray:
        k = len(self.labelled.frequencies)
        counts = np.zeros((k, k))
        for part in row_blocks(len(self.labelled.y), k, shortest=k):
            belief = self._belief(self._beliefs.revealed, part)
            counts += belief @ label_table(self.labelled.take(part))
        return counts

    def _belief(self, model: NoiseModel, rows: NDArray | slice) -> NDArray:
        return model.posterior(self.panel.scores(rows), self.labelled.take(rows))


def _rate(counts: NDArray) -> float:
    return max(float(1 - np.trace(counts) / counts.sum()), 0.0)


def _interval(rate: float, deviation: float) -> tuple[float, float]:
    """Return an interval that is even in log-odds, and so stays between 0 and 1."""
    if not 0 < rate < 1:
        return (float(rate > 0.5),) * 2
    reach = _Z * deviation / (rate * (1 - rate))
    return float(expit(logit(rate) - reach)), float(expit(logit(rate) + reach))


def _corrections(quality: NDArray, y: NDArray, counts: NDArray) -> NDArray:
    """Weigh rows by the chance that their label is right, and classes to their size."""
    labelled, true, right = counts.sum(axis=0), counts.sum(axis=1), np.diag(counts)
    full = quality * ((true + 1) / (right + 1)).take(y)
    # The folds' models hardly know a small class, and must not write it off.
    doubt = (_FEW_ROWS**2 / (_FEW_ROWS**2 + labelled**2)).take(y)
    return (1 - doubt) * full + doubt
