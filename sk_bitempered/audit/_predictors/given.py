"""Probabilities that the user brings: as `pred_probs`, or from a model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._validation import (
    Labels,
    as_frame,
    check_probabilities,
    check_row_count,
    column_names,
    encode,
    in_class_order,
)
from .._labels import Annotations, AuditLabels, sum_by
from .checks import better_order
from .scores import Predictions, empty_scores, fill_scores, gather


def named_probabilities(
    table: Any,
    labels: Labels,
    annotations: Annotations | None,
    names: NDArray | None = None,
) -> tuple[NDArray, Labels, Annotations | None]:
    """Return probabilities as (classes, rows), and both others in those classes.

    Columns may be named by a frame or by `names`. They can then come in any order, and
    name classes that y lacks.
    """
    if (frame := as_frame(table)) is not None:
        table = frame.to_native()
        if names is None and frame.columns != list(range(frame.shape[1])):
            names = column_names(table)
    if np.ndim(table) != 2:
        raise ValueError(
            f"pred_probs needs a column for each class, got shape {np.shape(table)}."
        )
    probabilities, classes = check_probabilities(table, "pred_probs"), labels.classes
    check_row_count(probabilities.shape[:1], "pred_probs", len(labels.y))
    n_columns = probabilities.shape[1]
    if names is None:
        if n_columns == len(classes):
            return probabilities.T, labels, annotations
        if not (
            classes.dtype.kind in "iuf" and 0 <= classes[0] <= classes[-1] < n_columns
        ):
            raise ValueError(
                f"pred_probs has {n_columns} columns, for {len(classes)} classes in y. "
                "Pass a DataFrame whose columns name the classes."
            )
        names = np.arange(n_columns)
    probabilities, known = in_class_order(probabilities, names)
    if missing := [label for label in classes.tolist() if label not in known.tolist()]:
        raise ValueError(
            f"y has the labels {missing}, which the predictor's classes "
            f"{known.tolist()} lack."
        )
    positions = encode(classes.astype(known.dtype), known).astype(np.intp)
    y = np.where(labels.y < 0, -1, positions[labels.y])
    annotations = annotations and annotations.relabelled(positions)
    return probabilities.T, Labels(y, known), annotations


def given_predictions(
    name: str, probabilities: NDArray, labels: AuditLabels, is_frozen: bool
) -> Predictions:
    """Make a list of one predictor, from its probabilities (classes, rows)."""
    if len(labels.active) < len(probabilities):
        probabilities = probabilities[labels.active]
    scores = empty_scores(1, labels)
    if name == "pred_probs":
        _check_column_order(probabilities, labels)
    is_certain = probabilities.max(axis=0) == 1
    certain = float(np.average(is_certain, weights=labels.weight))
    if certain:
        probabilities = _softened(probabilities, certain, labels)
    fill_scores(scores[0], probabilities, labels)
    predictions = gather([name], scores, labels)
    return predictions._replace(are_out_of_fold=not is_frozen, certain_share=certain)


def no_predictions(labels: AuditLabels) -> Predictions:
    """Make a list without any predictor, for answers that come without features."""
    return gather([], empty_scores(0, labels), labels)


def _softened(probabilities: NDArray, certain: float, labels: AuditLabels) -> NDArray:
    """Mix in the predictor's confusion matrix, by the share of rows it is certain of.

    Noise shows as labels that disagree however sure the predictor is. One that is
    always sure, as a tree is, cannot show that, and its own errors would pass for
    noise. The matrix has the share of each label among the rows predicted as a class.
    """
    weight, k = labels.weight, labels.n_classes
    confusion = (sum_by(labels.vote, k) * weight) @ probabilities.T + np.eye(k) / 2
    mixing = certain * confusion / confusion.sum(axis=0) + (1 - certain) * np.eye(k)
    return mixing.astype(probabilities.dtype) @ probabilities


def _check_column_order(probabilities: NDArray, labels: AuditLabels) -> None:
    """Refuse columns that plainly fit the labels in another order."""
    is_used, k = labels.weight > 0, len(probabilities)
    vote, predicted = labels.vote, probabilities.argmax(axis=0)
    if (columns := better_order(vote[is_used], predicted[is_used], k)) is not None:
        classes = labels.classes[labels.active]
        raise ValueError(
            f"The columns of pred_probs are read as the classes {classes.tolist()}, "
            "but they fit the labels far better in the order "
            f"{classes[np.argsort(columns)].tolist()}. Pass a DataFrame whose columns "
            "name the classes, as a model's classes_ do."
        )
