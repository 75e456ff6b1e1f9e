"""Read the user's y, and table of rows by annotators."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._rows import row_blocks
from ..._validation import (
    Labels,
    as_frame,
    check_classes,
    check_container,
    check_labels,
    check_row_count,
    encode,
    find_classes,
    is_missing,
    read_labels,
)
from .annotations import Annotations
from .mistakes import (
    ONE_COLUMN_EACH,
    check_abstentions,
    check_annotators,
    check_not_counts,
)

_ANSWERS_IN_Y = "If y holds the answers of annotators, pass it as annotations= instead."


def check_given_labels(
    y: Any, annotations: Any, n_rows: int | None
) -> tuple[Labels, Annotations | None]:
    """Check y and the annotations of so many rows; None takes their own number.

    Where y has no label it takes the vote, and -1 if there is no answer either.
    """
    is_table = math.prod(getattr(y, "shape", ())[1:]) > 1
    try:
        if annotations is not None and not is_table:
            return _check_annotations(annotations, y, n_rows)
        codes, classes = check_labels(y, n_rows or len(read_labels(y)[0]))
    except ValueError as error:
        if not is_table:
            raise
        raise ValueError(f"{error} {_ANSWERS_IN_Y}") from error
    if codes.ndim == 2 or annotations is not None:
        raise ValueError(
            "An audit needs one label a row, and y holds probabilities. Pass each "
            "row's likeliest class; probabilities from a model go in as pred_probs. "
            f"{_ANSWERS_IN_Y}"
        )
    return Labels(codes.astype(np.intp), classes), None


def _check_annotations(
    table: Any, y: Any, n_rows: int | None
) -> tuple[Labels, Annotations]:
    names, shape, found = _read(table)
    n_rows = shape[0] if n_rows is None else n_rows
    if shape[0] > n_rows:
        raise ValueError(
            f"annotations has shape {shape}, for {n_rows:,} rows. {ONE_COLUMN_EACH}"
        )
    check_row_count(shape[:1], "annotations", n_rows)
    if not (parts := [part for part in found if len(part[0])]):
        raise ValueError("annotations holds no answer: all its entries are missing.")
    rows, annotators = (np.concatenate([part[i] for part in parts]) for i in (0, 1))
    values = _joined([part[2] for part in parts])
    try:
        answered = find_classes(values)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"annotations must hold labels, as y does. {error} {ONE_COLUMN_EACH}"
        ) from error
    if answered.dtype.kind == "f":  # missing values make floats of whole numbers
        answered = answered.astype(np.int64)

    given, has_label = _labels_in_use(y, n_rows)
    in_use = find_classes(given) if len(given) else answered[:0]
    classes = _all_classes(answered, in_use)
    labels = encode(values, answered).astype(np.intp)
    labels = encode(answered.astype(classes.dtype), classes).astype(np.intp)[labels]
    annotations = Annotations.from_answers(rows, annotators, labels, n_rows, names)
    check_annotators(annotations, classes)
    check_not_counts(annotations, classes)
    if "-1" not in map(str, in_use.tolist()) and -1 not in in_use.tolist():
        check_abstentions(annotations, classes, len(in_use) > 0)
    check_classes(classes, np.bincount(labels, minlength=len(classes)))
    codes = annotations.majority()
    codes[has_label] = encode(given, classes)
    return Labels(codes, classes), annotations


def _read(table: Any) -> tuple[NDArray, tuple[int, int], Iterator[tuple[NDArray, ...]]]:
    """Return the annotators' names, the shape, and parts of (row, annotator, label)."""
    if isinstance(table, np.ma.MaskedArray):
        table = np.where(np.ma.getmaskarray(table), np.array(None), table.data)
    check_container(table, "annotations")
    if sparse.issparse(table):
        raise TypeError(
            "annotations is sparse, so that a 0 could be a class or no answer. Pass a "
            "frame or an array with missing values."
        )
    names = list(getattr(table, "column_names", getattr(table, "columns", [])))
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"annotations names the annotators {twice} more than once.")
    if (frame := as_frame(table)) is not None:
        parts = (
            _column_answers(i, column) for i, column in enumerate(frame.iter_columns())
        )
        return np.fromiter(frame.columns, object), frame.shape, parts
    array = table if isinstance(table, np.ndarray) else np.array(table, object)
    if array.ndim != 2:
        raise ValueError(
            "annotations must be a table with a row for each row of X and a column for "
            f"each annotator; got shape {array.shape}."
        )
    blocks = row_blocks(len(array), 1, array.shape[1])
    parts = (_block_answers(part.start, array[part]) for part in blocks)
    return np.arange(array.shape[1]), (array.shape[0], array.shape[1]), parts


def _column_answers(annotator: int, column: Any) -> tuple[NDArray, ...]:
    rows = np.flatnonzero(~column.is_null().to_numpy().astype(bool))
    values = np.asarray(column[rows].to_numpy())
    is_kept = _is_present(values)
    return rows[is_kept], np.full(is_kept.sum(), annotator), values[is_kept]


def _block_answers(start: int, block: NDArray) -> tuple[NDArray, ...]:
    rows, annotators = np.nonzero(_is_present(block))
    return rows + start, annotators, block[rows, annotators]


def _is_present(values: NDArray) -> NDArray:
    if values.dtype.kind in "biuf":
        return values == values
    return ~np.frompyfunc(is_missing, 1, 1)(values).astype(bool)


def _joined(parts: list[NDArray]) -> NDArray:
    """Concatenate labels, without letting NumPy make text of numbers."""
    is_numeric = {part.dtype.kind in "biuf" for part in parts}
    return np.concatenate(parts, dtype=object if len(is_numeric) > 1 else None)


def _labels_in_use(y: Any, n_rows: int) -> tuple[NDArray, NDArray]:
    """Return the labels that are not missing, and a mask of their rows."""
    if y is None:
        return np.empty(0), np.zeros(n_rows, bool)
    values = read_labels(y)[0]
    check_row_count(values.shape, "y", n_rows)
    has_label = _is_present(values)
    return values[has_label], has_label


def _all_classes(answered: NDArray, in_use: NDArray) -> NDArray:
    """Return the classes of both, in the type of the labels in use."""
    known = set(in_use.tolist())
    others = [label for label in answered.tolist() if label not in known]
    if not known or not others:
        return in_use if known else answered
    if len(others) == len(answered):
        raise ValueError(
            f"annotations has labels such as {others[0]!r}, and y such as "
            f"{in_use.tolist()[0]!r}: none is in both. Write the classes in one way."
        )
    return find_classes(_joined([in_use, answered]))
