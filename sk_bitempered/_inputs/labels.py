"""Check y, and turn it into class indices."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import column_or_1d

from .._containers import check_container

_MOST_CLASSES_OF_FEW_ROWS = 1_000


def check_labels(y: Any) -> NDArray:
    """Return the labels as a 1-D array, with their own values."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    check_container(y, "y")
    if sparse.issparse(y):
        raise TypeError("y is sparse; it must be one label a row.")
    labels = np.asarray(y)
    if isinstance(y, list | tuple) and labels.dtype.kind == "U":
        as_given = np.asarray(y, dtype=object)
        if not all(isinstance(label, str) for label in as_given.flat):
            labels = as_given  # NumPy has made text of a number, or of NaN
    if labels.ndim == 1:
        return labels
    if labels.ndim != 2 or labels.shape[1] != 1:
        raise ValueError(
            f"y should be a 1d array with one label a row, got shape {labels.shape}. "
            "Multi-output and one-hot targets are not supported."
        )
    return column_or_1d(labels, warn=True)


def find_classes(labels: NDArray) -> NDArray:
    """Return the distinct labels in order, if all of them can name a class."""
    if labels.dtype == object:
        return _find_object_classes(labels)
    classes = np.unique(labels)
    if (classes != classes).any():
        raise _missing_label("NaN")
    if classes.dtype.kind in "fc":
        if np.isinf(classes).any():
            raise ValueError("Input y contains infinity.")
        if classes.dtype.kind == "c" or (classes % 1).any():
            raise ValueError(
                "Unknown label type: y is continuous, and a classifier needs classes. "
                "Use whole numbers or strings."
            )
    return classes


def _find_object_classes(labels: NDArray) -> NDArray:
    try:
        distinct = set(labels)
    except TypeError as error:
        raise TypeError(f"y must hold one label a row ({error}).") from error
    for label in distinct:
        # NaN and NaT differ from themselves, and pandas' NA will not say.
        is_itself = label == label
        if label is None or not (is_itself is True or is_itself is np.True_):
            raise _missing_label(repr(label))
    if all(isinstance(label, Real | np.bool_) for label in distinct):
        # scikit-learn's metrics take numbers only in a numeric array.
        numbers = np.array(sorted(distinct))
        return numbers if numbers.dtype == object else find_classes(numbers)
    try:
        return np.fromiter(sorted(distinct), object)
    except TypeError as error:
        kinds = sorted({type(label).__name__ for label in distinct})
        raise TypeError(
            f"Labels in y must be of one sortable type: {kinds}."
        ) from error


def _missing_label(marker: str) -> ValueError:
    return ValueError(
        f"Input y contains {marker}: some labels are missing. Drop those rows."
    )


def check_class_count(n_classes: int, n_rows: int) -> None:
    """Refuse a target that names rows and not classes."""
    if n_classes > max(_MOST_CLASSES_OF_FEW_ROWS, n_rows / 2):
        raise ValueError(
            f"y has {n_classes:,} classes in {n_rows:,} rows, like a column of IDs. "
            f"Above {_MOST_CLASSES_OF_FEW_ROWS:,} classes, they need two rows each on "
            "average."
        )


def encode(labels: NDArray, classes: NDArray) -> NDArray:
    """Return each label's index in `classes`, in the smallest type that holds it."""
    dtype = np.min_scalar_type(len(classes))
    if labels.dtype == object:
        index = {label: i for i, label in enumerate(classes.tolist())}
        return np.fromiter(map(index.__getitem__, labels), dtype, len(labels))
    return classes.searchsorted(labels).astype(dtype)
