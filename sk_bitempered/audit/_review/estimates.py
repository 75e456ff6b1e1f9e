"""What reviews say of the true classes: their shares, precision and recall."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .intervals import Estimate, estimate_new_share, estimate_share, jeffreys_interval
from .sample import random_sample


class TopClasses(NamedTuple):
    """A posterior in brief: the given label's part of it, and its strongest rival's."""

    given: NDArray
    quality: NDArray
    other: NDArray
    other_probability: NDArray
    n_classes: int

    def of(self, classes: NDArray | int) -> NDArray:
        """Return the probability that each row is truly of this class; -2 is none."""
        quality, other = np.nan_to_num([self.quality, self.other_probability])
        rest = (1 - quality - other) / max(self.n_classes - 2, 1)
        cases = classes == self.given, classes == self.other, np.greater(classes, -1)
        return np.select(cases, [quality, other, rest])


class TrueClasses(NamedTuple):
    """All that an audit knows of the rows' true classes, as indices."""

    known: NDArray  # -1 for a row that is neither reviewed nor trusted
    now: TopClasses
    unreviewed: TopClasses
    weight: NDArray
    order: NDArray  # of the random draw

    def accuracy(self, predicted: NDArray | int, where: NDArray | bool) -> Estimate:
        """Estimate the share of some rows whose true class is the predicted one."""
        weight, guesses = self.weight * where, self._guesses(predicted)
        outcomes = self._outcomes(predicted)
        return estimate_share(outcomes, self.known >= 0, guesses, weight, self.order)

    def accuracy_on_new_rows(
        self, sample: NDArray, predicted: NDArray, proxy: NDArray
    ) -> Estimate:
        """Estimate a model's accuracy from what it `predicted` for a random sample.

        `proxy` is a similar model's class for all rows, in which no review had a part.
        """
        outcomes = self._outcomes(proxy)[sample]
        is_known = self.known[sample] >= 0
        outcomes[is_known] = (predicted == self.known[sample])[is_known]
        guesses = self._guesses(proxy)
        return estimate_new_share(outcomes, is_known, sample, guesses, self.weight)

    def report(self, predicted: NDArray) -> NDArray:
        """Return the share, precision and recall of each class, each with its ends."""
        sample = random_sample(self.known >= 0, self.weight > 0, self.order)
        table = np.full((self.now.n_classes, 3, 3), np.nan)
        for c, (share, precision, recall) in enumerate(table):
            is_predicted, sizes = predicted == c, self.weight * self._outcomes(c)
            in_class = int((self.known[sample] == c).sum())
            expected = sizes.sum() / self.weight.sum()
            share[:] = _shrunk(self.accuracy(c, True), in_class, expected)
            hits = sizes @ is_predicted
            if (total := self.weight @ is_predicted) > 0:
                n = int(is_predicted[sample].sum())
                precision[:] = _shrunk(self.accuracy(c, is_predicted), n, hits / total)
            if sizes.any():
                found = self._recall(c, is_predicted, sample)
                recall[:] = _shrunk(found, in_class, hits / sizes.sum())
        return table

    def _recall(self, c: int, is_predicted: NDArray, sample: NDArray) -> Estimate:
        """Count within the class. An unknown row counts against each end in turn."""
        is_in, is_open = self.known == c, self.known < 0

        def share(rows: NDArray | slice, counts: NDArray) -> tuple[NDArray, NDArray]:
            weight = (self.weight * counts)[rows]
            total = weight.sum() + 1e-100
            size = total**2 / (weight @ weight + 1e-100)  # Kish's
            return weight @ is_predicted[rows] / total, size

        low, high = (is_in | is_open & side for side in (~is_predicted, is_predicted))
        least, most = share(slice(None), low)[0], share(slice(None), high)[0]
        most = np.where(self.weight @ high, most, 1)
        ends = (
            max(jeffreys_interval(*share(sample, low))[0], least),
            min(jeffreys_interval(*share(sample, high))[1], most),
        )
        return Estimate(*map(float, (share(sample, is_in)[0], *np.sort(ends))))

    def _outcomes(self, predicted: NDArray | int) -> NDArray:
        return np.where(self.known < 0, self.now.of(predicted), predicted == self.known)

    def _guesses(self, predicted: NDArray | int) -> NDArray:
        return np.array([self.unreviewed.of(predicted), predicted == self.now.given])


def _shrunk(found: Estimate, n_sampled: int, expected: float) -> Estimate:
    """Let the audit's expectation count as one more row, for a class that has few."""
    estimate = (found.estimate * n_sampled + expected) / (n_sampled + 1)
    return found._replace(estimate=min(max(estimate, found.low), found.high))
