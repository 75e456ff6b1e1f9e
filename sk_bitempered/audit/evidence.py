"""The audited labels, and what the judges say of each row, in one form."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data import as_repeats, class_totals, map_row_blocks

MOST_CLASSES = 2_000  # the optimiser keeps some 25 copies of the noise matrix
_SMALLEST_PROBABILITY = 1e-6
_MOST_DOUBLE_ENTRIES = 4_000_000  # a judge's; more are kept in float32


class Labelled(NamedTuple):
    """Class indices, with weights that count as repeats, and a mask of trusted rows."""

    y: NDArray
    weight: NDArray
    trusted: NDArray
    frequencies: NDArray  # of the classes; none is zero

    @property
    def commonest_share(self) -> float:
        """The accuracy of always naming the commonest class."""
        return float(np.bincount(self.y, self.weight).max() / self.weight.sum())

    def take(self, rows: NDArray | slice) -> "Labelled":
        """Return some of the rows."""
        return self._replace(
            y=self.y[rows], weight=self.weight[rows], trusted=self.trusted[rows]
        )


class Evidence(NamedTuple):
    """One judge's log-probabilities over the class frequencies, as (classes, rows)."""

    scores: NDArray  # with a spread of 1
    spread: float  # that they had
    accuracy: float  # on the labels as given


def label(
    y: NDArray, weight: NDArray | None, trusted: NDArray, n_classes: int
) -> Labelled:
    """Gather the labels."""
    if n_classes < 2:
        raise ValueError("y has only one class; at least 2 classes are needed.")
    if n_classes > MOST_CLASSES:
        raise ValueError(
            f"y has {n_classes:,} classes; an audit takes at most {MOST_CLASSES:,}."
        )
    weight = np.ones(len(y)) if weight is None else as_repeats(weight)
    totals = class_totals(y, weight, n_classes) + 1
    return Labelled(y.astype(np.intp), weight, trusted, totals / totals.sum())


def weigh_up(probabilities: NDArray, labelled: Labelled) -> Evidence:
    """Turn a judge's probabilities (classes, rows) into evidence."""
    k, n_rows = probabilities.shape
    is_large = probabilities.size > _MOST_DOUBLE_ENTRIES
    scores = np.empty((k, n_rows), np.float32 if is_large else np.float64)
    y, weight, _, frequencies = labelled

    def fill(part: slice) -> NDArray:
        logs = np.log(
            np.add(probabilities[:, part], _SMALLEST_PROBABILITY, dtype=float)
        )
        is_hit = logs.argmax(axis=0) == y[part]
        logs -= np.log(frequencies)[:, None]
        scores[:, part] = logs = logs - logs.mean(axis=0)
        return np.array([(logs**2).mean(axis=0), is_hit]) @ weight[part]

    variance, accuracy = sum(map_row_blocks(fill, n_rows, k)) / weight.sum()
    spread = float(variance) ** 0.5 + 1e-9
    scores /= spread
    return Evidence(scores, spread, float(accuracy))
