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
    interval: tuple[float, float]  # of the noise rate
    corrections: NDArray  # factors on the weights of the given labels

    @property
    def rate(self) -> float:
        """The share of the labels that is wrong."""
        return max(float(1 - np.trace(self.counts) / self.counts.sum()), 0.0)


class Case:
    """Labels with their judges' evidence. All that reviews do not change is done here."""

    def __init__(
        self, labelled: Labelled, panel: Panel, review_judge: ReviewJudge | None = None
    ) -> None:
        self.labelled, self.panel, self._review_judge = labelled, panel, review_judge
        with borrowed_cores():
            self._beliefs = form_beliefs(panel, labelled)

    def verdict(self, answers: NDArray) -> Verdict:
        """Judge every row. `answers` are the reviewed rows' classes, and -1 for others."""
        y, weight, trusted, frequencies = self.labelled
        reviewed, k = np.flatnonzero(answers >= 0), len(frequencies)
        truth = np.where(answers >= 0, answers, np.where(trusted, y, -1))
        extra = []
        if len(reviewed) and self._review_judge is not None:
            extra = [self._review_judge(answers).scores]

        def features(rows: NDArray | slice) -> Features:
            scores = self.panel.scores(rows) + [judge[:, rows] for judge in extra]
            return make_features(
                self._belief(self._beliefs.suspected, rows), y[rows], scores
            )

        quality, other_probability = np.empty((2, len(y)))
        other, counts, expected = (
            np.empty(len(y), np.intp),
            np.zeros((k, k)),
            np.zeros((k, k)),
        )
        slope, scatter = 0.0, 0.0
        with borrowed_cores():
            lesson = Lesson(features(reviewed), answers[reviewed])
            for part in row_blocks(len(y), k, shortest=k):
                rows, own = features(part), (y[part], np.arange(len(y[part])))
                if len(reviewed):
                    posterior = np.exp(lesson.log_posterior(rows))
                else:
                    posterior = self._belief(self._beliefs.suspected, part)
                is_known = truth[part] >= 0
                posterior[:, is_known] = np.arange(k)[:, None] == truth[part][is_known]
                table = label_table(self.labelled.take(part))
                expected += posterior @ table
                if not len(reviewed):
                    counts += self._belief(self._beliefs.revealed, part) @ table
                quality[part] = right = posterior[own]
                by_logit = (posterior - rows.values[1]) * (right * weight[part])
                slope += lesson.gradient(rows, by_logit)
                scatter += weight[part] @ (right * (1 - right))
                posterior[own] = -1
                other[part], other_probability[part] = (
                    posterior.argmax(0),
                    posterior.max(0),
                )
            deviation = (lesson.variance(slope) + scatter) ** 0.5 / weight.sum()

        counts = expected if len(reviewed) else counts
        rate, seen = (1 - np.trace(c) / c.sum() for c in (expected, counts))
        low, high = _interval(rate, deviation)
        interval = min(low, max(seen, 0.0)), max(high, seen)
        corrections = _corrections(quality, y, expected)
        corrections[truth >= 0] = (truth == y)[truth >= 0]
        return Verdict(quality, other, other_probability, counts, interval, corrections)

    def _belief(self, model: NoiseModel, rows: NDArray | slice) -> NDArray:
        joint = model.joint(
            model.true_class(self.panel.scores(rows)), self.labelled.take(rows)
        )
        return joint / joint.sum(axis=0)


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
