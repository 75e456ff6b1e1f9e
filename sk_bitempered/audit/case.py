"""One audit: its labels, judges and beliefs, and the verdict that reviews then give."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from .._data import borrowed_cores, row_blocks
from .beliefs import Panel, form_beliefs
from .evidence import Labelled
from .noise import label_table
from .reviews import Features, Lesson, make_features

_Z = 1.96  # for a 95% interval
# A class with this much weight has half of its correction applied.
_FEW_ROWS = 10

# Scores all rows by class means. It takes classes, weights, and whether the rows with
# weight are typical of X.
MeansJudge = Callable[[NDArray, NDArray, bool], NDArray]


class Verdict(NamedTuple):
    """What is believed of each row, and of all."""

    quality: NDArray
    other: NDArray  # the likeliest class but the given one
    other_probability: NDArray
    counts: NDArray  # the weight in each cell [true, given]
    interval: tuple[float, float]  # of the share of all wrong labels
    corrections: NDArray  # factors on the weights of the given labels

    @property
    def rate(self) -> float:
        """The share of the counts that is off the diagonal."""
        return _rate(self.counts)


class Case:
    """Labels with their judges' evidence, and all that reviews do not change."""

    def __init__(
        self, labelled: Labelled, panel: Panel, means_judge: MeansJudge | None = None
    ) -> None:
        self.labelled, self.panel, self._means_judge = labelled, panel, means_judge
        with borrowed_cores():
            self._beliefs = form_beliefs(panel, labelled)

    def verdict(self, answers: NDArray) -> Verdict:
        """Judge every row. `answers` holds the reviewed classes, and -1 for none."""
        y, weight, trusted, frequencies = self.labelled
        truth = np.where(answers >= 0, answers, np.where(trusted, y, -1))
        quality, other_probability = np.empty((2, len(y)))
        other, slopes = np.empty(len(y), np.intp), np.zeros(1)
        counts = np.zeros((len(frequencies),) * 2)
        with borrowed_cores():
            more = self._further_judges(answers, truth)
            lesson = self._lesson(answers, more)
            for part, rows, posterior in self._posteriors(lesson, more, truth):
                own = y[part], np.arange(len(y[part]))
                counts += posterior @ label_table(self.labelled.take(part))
                quality[part] = posterior[own]
                # How the weight of wrong labels moves with the lesson's variables.
                by_logit = (posterior - rows.is_given) * (quality[part] * weight[part])
                slopes = slopes + lesson.gradient(rows, by_logit)
                posterior[own] = -1
                other[part] = posterior.argmax(axis=0)
                other_probability[part] = posterior.max(axis=0)
            variance = lesson.variance(slopes) + weight @ (quality * (1 - quality))
            seen = counts if (answers >= 0).any() else self._revealed_counts()

        low, high = _interval(_rate(counts), variance**0.5 / weight.sum())
        interval = min(low, _rate(seen)), max(high, _rate(seen))
        corrections = _corrections(quality, y, counts)
        corrections[truth >= 0] = (truth == y)[truth >= 0]
        return Verdict(quality, other, other_probability, seen, interval, corrections)

    def _further_judges(self, answers: NDArray, truth: NDArray) -> list[NDArray]:
        """Return the scores of two judges by class means, which reviews make possible.

        One has only the reviewed rows: few, but free of noise. The other has all the
        rows, each in the class that it then seems to be of.
        """
        if self._means_judge is None or (answers < 0).all():
            return []
        more = [self._means_judge(np.maximum(answers, 0), 1.0 * (answers >= 0), False)]
        classes, weight = np.empty(len(truth), np.intp), self.labelled.weight.copy()
        lesson = self._lesson(answers, more)
        for part, _, posterior in self._posteriors(lesson, more, truth):
            classes[part] = posterior.argmax(axis=0)
            weight[part] *= posterior.max(axis=0)
        return [*more, self._means_judge(classes, weight, True)]

    def _lesson(self, answers: NDArray, more: list[NDArray]) -> Lesson:
        reviewed = np.flatnonzero(answers >= 0)
        return Lesson(self._features(reviewed, more), answers[reviewed])

    def _posteriors(
        self, lesson: Lesson, more: list[NDArray], truth: NDArray
    ) -> Iterator[tuple[slice, Features, NDArray]]:
        """Yield blocks of rows, with P(true class) of each."""
        k = len(self.labelled.frequencies)
        for part in row_blocks(len(truth), k, shortest=k):
            rows, is_known = self._features(part, more), truth[part] >= 0
            posterior = lesson.posterior(rows)
            posterior[:, is_known] = np.arange(k)[:, None] == truth[part][is_known]
            yield part, rows, posterior

    def _features(self, rows: NDArray | slice, more: list[NDArray]) -> Features:
        scores, labelled = self.panel.scores(rows), self.labelled.take(rows)
        belief = self._beliefs.suspected.posterior(scores, labelled)
        scores += [of_judge[:, rows] for of_judge in more]
        return make_features(belief, labelled.y, scores)

    def _revealed_counts(self) -> NDArray:
        k, model = len(self.labelled.frequencies), self._beliefs.revealed
        counts = np.zeros((k, k))
        for part in row_blocks(len(self.labelled.y), k, shortest=k):
            labelled = self.labelled.take(part)
            belief = model.posterior(self.panel.scores(part), labelled)
            counts += belief @ label_table(labelled)
        return counts


def _rate(counts: NDArray) -> float:
    return max(float(1 - np.trace(counts) / counts.sum()), 0.0)


def _interval(rate: float, deviation: float) -> tuple[float, float]:
    """Return an interval that is even in log-odds, and so stays between 0 and 1.

    It could then never hold 0, so it begins there if the plain interval would.
    """
    if not 0 < rate < 1:
        return (float(rate > 0.5),) * 2
    reach = _Z * deviation / (rate * (1 - rate))
    low, high = expit(logit(rate) + np.array([-reach, reach]))
    return float(low * (rate > _Z * deviation)), float(high)


def _corrections(quality: NDArray, y: NDArray, counts: NDArray) -> NDArray:
    """Weigh rows by the chance that their label is right, and classes to their size."""
    labelled, true, right = counts.sum(axis=0), counts.sum(axis=1), np.diag(counts)
    full = quality * ((true + 1) / (right + 1)).take(y)
    # The folds' models hardly know a small class, and must not write it off.
    doubt = (_FEW_ROWS**2 / (_FEW_ROWS**2 + labelled**2)).take(y)
    return (1 - doubt) * full + doubt
