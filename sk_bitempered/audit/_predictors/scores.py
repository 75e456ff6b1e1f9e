"""Bring any list of predictors into the one form that the audit's models take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._rows import map_row_blocks
from .._labels import AuditLabels
from .standardised import Standardised

_SMALLEST_PROBABILITY = 1e-6
_MOST_DOUBLE_ENTRIES = 20_000  # of a predictor; more are kept in float32


class Predictions(NamedTuple):
    """What the predictors say of each row, out of fold.

    Each predictor's scores are centred over the classes, and all have one spread: that
    of the first or of the last, which are log-probabilities, whichever is wider.
    """

    scores: NDArray  # (predictors, classes, rows)
    factors: NDArray  # by which each predictor's scores were brought to that spread
    accuracies: dict[str, float]  # on the labels that they were trained on
    informedness: float  # the best balanced accuracy, from 0 for chance to 1
    are_out_of_fold: bool = True  # and not by a model that was fitted to others
    certain_share: float = 0.0  # of the rows, on which a user's predictor has no doubt
    X: Standardised | None = None  # the features, for the review model

    @property
    def is_empty(self) -> bool:
        """Whether there is no predictor, as the answers came without features."""
        return not len(self.scores)


def score_dtype(labels: AuditLabels) -> np.dtype:
    """Return the type in which tables of classes by rows are kept."""
    n_entries = labels.n_classes * np.count_nonzero(labels.weight)
    return np.dtype(np.float64 if n_entries <= _MOST_DOUBLE_ENTRIES else np.float32)


def empty_scores(n_predictors: int, labels: AuditLabels) -> NDArray:
    """Make room for the scores of so many predictors."""
    shape = n_predictors, labels.n_classes, len(labels.vote)
    return np.empty(shape, score_dtype(labels))


def fill_scores(out: NDArray, probabilities: NDArray, labels: AuditLabels) -> None:
    """Write the logarithms of probabilities (classes, rows) over the frequencies."""
    log_frequencies = np.log(labels.frequencies)[:, None]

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


def gather(names: list[str], scores: NDArray, labels: AuditLabels) -> Predictions:
    """Centre and scale the scores in place, and measure each predictor's accuracy."""
    vote, weight = labels.vote, labels.weight
    scores -= scores.mean(axis=1, keepdims=True)
    spreads = np.array([spread(predictor, weight) for predictor in scores]) + 1e-9
    factors = np.append(spreads[:1], spreads[-1:]).max(initial=0) / spreads
    scores *= factors[:, None, None]
    k, log_frequencies = labels.n_classes, np.log(labels.frequencies)[:, None]
    totals = np.bincount(vote, weight, k)
    balanced = weight / np.maximum(totals, 1e-300).take(vote) / np.count_nonzero(totals)

    def hits(part: slice) -> list[NDArray]:
        block = scores[:, :, part]
        return [
            ((block + log_frequencies).argmax(axis=1) == vote[part]) @ weight[part],
            (block.argmax(axis=1) == vote[part]) @ balanced[part],
        ]

    blocks = map_row_blocks(hits, len(vote), k * max(len(scores), 1))
    n_right, recalls = np.sum(blocks, axis=0)
    found = np.append(n_right, totals.max()) / weight.sum()
    accuracies = dict(zip([*names, "class frequencies"], found.tolist(), strict=True))
    informedness = (recalls.max(initial=1 / k) - 1 / k) / (1 - 1 / k)
    return Predictions(scores, factors, accuracies, float(informedness))
