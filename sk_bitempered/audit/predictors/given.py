"""Probabilities that the user brings: as `pred_probs`, or from a model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ..._validation import (
    as_frame,
    check_probabilities,
    check_row_count,
    column_names,
    encode,
    in_class_order,
)
from ..annotations import sum_by
from ..rows import AuditedRows, GivenLabels, Observed
from .scores import Predictions, empty_scores, fill_scores, gather

_SIGNIFICANT = 3.09  # the normal quantile of a one-sided test at the level 0.001


def named_probabilities(
    table: Any, labels: GivenLabels, names: NDArray | None = None
) -> tuple[NDArray, GivenLabels]:
    """Return probabilities as (classes, rows), and the labels among those classes.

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
            return probabilities.T, labels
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
    return probabilities.T, labels.among(known, positions)


def given_predictions(
    name: str, probabilities: NDArray, rows: AuditedRows, is_frozen: bool
) -> Predictions:
    """Make a list of one predictor, from its probabilities (classes, rows)."""
    if len(rows.active) < len(probabilities):
        probabilities = probabilities[rows.active]
    scores = empty_scores(1, rows.observed)
    if name == "pred_probs":
        _check_column_order(probabilities, rows)
    is_certain = probabilities.max(axis=0) == 1
    certain = float(np.average(is_certain, weights=rows.observed.weight))
    if certain:
        probabilities = _softened(probabilities, certain, rows.observed)
    fill_scores(scores[0], probabilities, rows.observed)
    predictions = gather([name], scores, rows.observed)
    return predictions._replace(are_of_these_rows=not is_frozen, certain_share=certain)


def _softened(probabilities: NDArray, certain: float, observed: Observed) -> NDArray:
    """Mix in the predictor's record, by the share of rows on which it is certain.

    Noise shows as labels that disagree however sure the predictor is. One that is
    always sure, as a tree is, cannot show that, and its own errors would pass for
    noise. Its record is the share of each label among the rows that it gave to a class.
    """
    weight, k = observed.weight, observed.n_classes
    record = (sum_by(observed.vote, k) * weight) @ probabilities.T + np.eye(k) / 2
    mixing = certain * record / record.sum(axis=0) + (1 - certain) * np.eye(k)
    return mixing.astype(probabilities.dtype) @ probabilities


def _check_column_order(probabilities: NDArray, rows: AuditedRows) -> None:
    """Refuse columns that plainly fit the labels in another order.

    That is so if another order gets most of the affected rows right, and more than
    twice as many as this one, by more than chance. A real confusion of two classes, or
    a rare class that is never predicted, does not come near that.
    """
    vote, is_used, k = rows.observed.vote, rows.observed.weight > 0, len(probabilities)
    cells = vote * k + probabilities.argmax(axis=0)
    counts = np.bincount(cells[is_used], minlength=k * k).reshape(k, k)
    columns = linear_sum_assignment(counts + np.eye(k) / 2, maximize=True)[1]
    moved = np.flatnonzero(columns != np.arange(k))
    then, now = counts[moved, columns[moved]].sum(), counts[moved, moved].sum()
    # A predictor that says the same of all rows gains nothing over this.
    by_chance = counts.sum(axis=1)[moved] @ counts.sum(axis=0)[columns[moved]]
    to_beat = max(now, by_chance / counts.sum())
    is_plain = then > 2 * now and 2 * then > counts[moved].sum()
    spread = (to_beat * (1 - then / counts.sum()) + now + 1) ** 0.5
    if is_plain and then - to_beat > _SIGNIFICANT * spread:
        classes = rows.labels.classes[rows.active]
        raise ValueError(
            f"The columns of pred_probs are read as the classes {classes.tolist()}, "
            "but they fit the labels far better in the order "
            f"{classes[np.argsort(columns)].tolist()}. Pass a DataFrame whose columns "
            "name the classes, as a model's classes_ do."
        )
