"""Compare predictions with labels, plain or soft."""

import numpy as np
from numpy.typing import NDArray

from .labels import Labels


def hits(predicted: NDArray, y: NDArray) -> NDArray:
    """Return each row's probability, by its encoded label, of the predicted index."""
    return predicted == y if y.ndim == 1 else y[np.arange(len(y)), predicted]


def count_hits(
    predicted: NDArray, known: NDArray, labels: Labels, weight: NDArray | None
) -> tuple[float, float]:
    """Return the weight of right predictions, indices into `known`, and of all."""
    y, classes = labels
    given, model = classes.tolist(), known.tolist()
    if isinstance(given[0], str) != isinstance(model[0], str):
        raise ValueError(
            f"y has labels such as {given[0]!r}, but the classes of the fit are such "
            f"as {model[0]!r}."
        )
    index = {label: i for i, label in enumerate(given)}
    predicted = np.array([index.get(label, -1) for label in model]).take(predicted)
    right = hits(predicted, y) * (predicted >= 0)
    if weight is None:
        return float(right.sum()), float(len(y))
    return float(weight @ right), float(weight.sum())
