"""Bring any list of predictors into the one form that the audit's models take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._rows import map_row_blocks
from ..rows import Observed
from .standardised import Standardised

_SMALLEST_PROBABILITY = 1e-6
_MOST_DOUBLE_ENTRIES = 20_000  # of a predictor; more are kept in float32


class Predictions(NamedTuple):
    """What the predictors say of each row, out of fold.

    Each predictor's scores are centred over the classes, and all have one spread: that
    of the first or of the last, which are log-probabilities, whichever is wider.
    """

    scores: NDArray  # (predictors, classes, rows)
    accuracies: dict[str, float]  # on the labels that they were trained on
    are_of_these_rows: bool = True  # and not by a model that was fitted to others
    certain_share: float = 0.0  # of the rows, on which a user's predictor has no doubt
    X: Standardised | None = None  # the features, for the review model

    @property
    def skill(self) -> float:
        """The share of the commonest class's errors that the best predictor avoids."""
        *of_predictors, by_chance = self.accuracies.values()
        return max(max(of_predictors) - by_chance, 0) / (1 - by_chance + 1e-12)


def empty_scores(n_predictors: int, observed: Observed) -> NDArray:
    """Make room for the scores of so many predictors."""
    shape = observed.n_classes, len(observed.vote)
    is_small = shape[0] * np.count_nonzero(observed.weight) <= _MOST_DOUBLE_ENTRIES
    return np.empty((n_predictors, *shape), np.float64 if is_small else np.float32)


def fill_scores(out: NDArray, probabilities: NDArray, observed: Observed) -> None:
    """Write the logarithms of probabilities (classes, rows) over the frequencies."""
    log_frequencies = np.log(observed.frequencies)[:, None]

    def fill(part: slice) -> None:
        logs = np.log(
            np.add(probabilities[:, part], _SMALLEST_PROBABILITY, dtype=float)
        )
        out[:, part] = logs - log_frequencies

    map_row_blocks(fill, out.shape[1], len(out))


def spread(scores: NDArray, weight: NDArray) -> float:
    """Return the root mean square of scores (classes, rows)."""
    squares = np.einsum("kn,kn->n", scores, scores)
    return float(squares @ weight / (weight.sum() * len(scores))) ** 0.5


def gather(names: list[str], scores: NDArray, observed: Observed) -> Predictions:
    """Centre and scale the scores in place, and measure each predictor's accuracy."""
    vote, weight = observed.vote, observed.weight
    scores -= scores.mean(axis=1, keepdims=True)
    spreads = np.array([spread(of_one, weight) for of_one in scores]) + 1e-9
    scores *= (spreads[[0, -1]].max() / spreads)[:, None, None]
    log_frequencies = np.log(observed.frequencies)[:, None]

    def hits(part: slice) -> NDArray:
        predicted = (scores[:, :, part] + log_frequencies).argmax(axis=1)
        return (predicted == vote[part]) @ weight[part]

    n_right = sum(map_row_blocks(hits, len(vote), scores[:, :, 0].size))
    found = np.append(n_right, np.bincount(vote, weight).max()) / weight.sum()
    accuracies = dict(zip([*names, "class frequencies"], found.tolist(), strict=True))
    return Predictions(scores, accuracies)
