"""Judge the folds' models by the user's `scoring`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import check_scoring

from .._training.cross_validation import Judge
from .._training.model import LinearModel
from .classifier import BiTemperedClassifier


def is_accuracy(scoring: Any) -> bool:
    """Tell whether a `scoring` parameter stands for plain accuracy."""
    return scoring in (None, "accuracy")


def make_judge(scoring: Any, classes: NDArray) -> Judge:
    """Return the judge that a `scoring` parameter stands for."""
    if not (isinstance(scoring, str | None) or callable(scoring)):
        raise TypeError(f"scoring must name one score, got {scoring!r}.")
    if is_accuracy(scoring):
        return _accuracy
    return partial(_judge, check_scoring(scoring=scoring), classes)


def _accuracy(model: LinearModel, X: Any, y: NDArray, weight: NDArray | None) -> float:
    """Judge by accuracy, without the checks that a scorer repeats at each call."""
    return float(np.average(model.class_indices(X) == y, weights=weight))


def _judge(
    scorer: Callable[..., float],
    classes: NDArray,
    model: LinearModel,
    X: Any,
    y: NDArray,
    weight: NDArray | None,
) -> float:
    """Show a fold's model to a scorer, as a classifier with the user's labels."""
    classifier = BiTemperedClassifier(t2=model.t2)
    classifier._adopt(model, classes)
    try:
        return call_scorer(scorer, classifier, X, classes.take(y), weight)
    except ValueError:
        missing = np.setdiff1d(np.arange(len(classes)), y)
        if not missing.size:
            raise
    # Some scores, such as log loss, must see every class: add rows without weight.
    rows = np.append(np.arange(len(y)), np.zeros_like(missing))
    weight = np.append(np.ones(len(y)) if weight is None else weight, 0 * missing)
    labels = classes.take(np.append(y, missing))
    return call_scorer(scorer, classifier, X[rows], labels, weight)


def call_scorer(
    scorer: Callable[..., float], classifier: Any, X: Any, y: Any, weight: Any
) -> float:
    """Call a scorer, with weights only if there are any."""
    weights = {} if weight is None else {"sample_weight": weight}
    return float(scorer(classifier, X, y, **weights))
