"""Check y, and turn it into class indices or rows of probabilities."""

import unicodedata
import warnings
from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import column_or_1d

from .._rows import class_totals
from .containers import as_frame, check_container, check_row_count
from .probabilities import check_probabilities

_MOST_CLASSES_OF_FEW_ROWS = 1_000
# "a" and "A" can be two classes. If one is this many times rarer, it looks like a slip.
_FAR_RARER = 5
# What Python, pandas, polars, SQL, R and spreadsheets write for a missing value. The
# second kind can be meant, as in None, Mild and Severe, or in NA, EU and APAC.
_MISSING_AS_TEXT = {"nan", "NaN", "<NA>", "NaT", "#N/A"}
_MISSING_OR_MEANT = {"None", "null", "NULL", "NA", "N/A"}


class Labels(NamedTuple):
    """For each row its index in `classes`, or else its probability of each."""

    y: NDArray
    classes: NDArray


def check_labels(y: Any, n_rows: int) -> Labels:
    """Check the labels of so many rows, to be trained on."""
    labels = encode_labels(y, n_rows)
    check_classes(labels.classes, class_totals(labels.y, None, len(labels.classes)))
    return labels


def encode_labels(y: Any, n_rows: int, known: NDArray | None = None) -> Labels:
    """Encode labels. Unnamed columns are the `known` classes, or else 0, 1, ..."""
    values, names = read_labels(y)
    check_row_count(values.shape[:1], "y", n_rows)
    if values.ndim == 2 and names is None:
        names = unnamed_classes(values.shape[1], known)
    classes = find_classes(values) if names is None else names
    return Labels(encode(values, classes), classes)


def unnamed_classes(n_columns: int, known: NDArray | None) -> NDArray:
    """Return the classes of a table of probabilities whose columns have no names."""
    if known is not None and len(known) != n_columns:
        raise ValueError(f"y has {n_columns} columns, for {len(known)} classes.")
    return np.arange(n_columns) if known is None else known


def read_labels(y: Any) -> tuple[NDArray, NDArray | None]:
    """Return labels, or probabilities with their columns' sorted names, if any."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    check_container(y, "y")
    if sparse.issparse(y):
        raise TypeError("y is sparse; give one label a row, or a dense table.")
    labels = _as_array(y)
    if labels.ndim == 1:
        return labels, None
    if labels.ndim != 2 or labels.shape[1] == 0:
        raise ValueError(
            "y should be a 1d array with one label a row, or a table of class "
            f"probabilities; got shape {labels.shape}."
        )
    if labels.shape[1] == 1:
        return column_or_1d(labels, warn=True), None
    table, names = check_probabilities(labels, "y"), column_names(y)
    return (table, None) if names is None else in_class_order(table, names)


def in_class_order(table: NDArray, names: NDArray) -> tuple[NDArray, NDArray]:
    """Return a table with its named columns in the order of the classes, and those.

    A table that is already in order is not copied.
    """
    classes = find_classes(names)
    if not len(classes) == len(names) == table.shape[1]:
        raise ValueError(
            f"Each of the {table.shape[1]} columns must name a class of its own, but "
            f"the names are {names.tolist()}."
        )
    order = np.argsort(encode(names, classes))
    return (table if (np.diff(order) > 0).all() else table[:, order]), classes


def column_names(table: Any) -> NDArray | None:
    """Return the names of a frame's columns, as labels; None for an array."""
    frame = as_frame(table)
    return None if frame is None else np.fromiter(frame.columns, object)


def _as_array(y: Any) -> NDArray:
    """Convert labels, except where NumPy would change some to fit in with others."""
    frame = as_frame(y)
    labels = np.asarray(y if frame is None else frame.to_native())
    if isinstance(y, list | tuple) and labels.dtype.kind in "Uf":
        as_given = np.asarray(y, dtype=object)
        if labels.dtype.kind == "U":  # NumPy makes text of a number, or of NaN
            is_changed = not all(isinstance(label, str) for label in as_given.flat)
        else:  # and floats of huge integers
            is_changed = np.abs(labels).max(initial=0) >= 2**53
        return as_given if is_changed else labels
    return labels


def find_classes(labels: NDArray) -> NDArray:
    """Return the distinct labels in order, if all of them can name a class."""
    if labels.dtype == object:
        return _find_object_classes(labels)
    classes = np.unique(labels)
    if (classes != classes).any():
        raise _missing_label("NaN")
    if classes.dtype.kind in "SUT":
        _refuse_missing(classes.tolist())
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
    _refuse_missing(distinct)
    if all(isinstance(label, Real | np.bool_) for label in distinct):
        # scikit-learn's metrics take numbers only in a numeric array.
        numbers = _as_array(sorted(distinct))
        return numbers if numbers.dtype == object else find_classes(numbers)
    try:
        return np.fromiter(sorted(distinct), object)
    except TypeError as error:
        kinds = sorted({type(label).__name__ for label in distinct})
        raise TypeError(
            f"Labels in y must be of one sortable type: {kinds}."
        ) from error


def is_missing(label: Any) -> bool:
    """Tell None, NaN, NaT, pandas' NA and blank text."""
    if isinstance(label, str | bytes):
        return not label.strip()
    is_itself = label == label  # NaN and NaT differ from themselves; NA will not say
    return label is None or not (is_itself is True or is_itself is np.True_)


def _refuse_missing(labels: Iterable[Any]) -> None:
    for label in filter(is_missing, labels):
        if isinstance(label, str | bytes):
            raise ValueError(
                f"Input y contains the blank label {label!r}: some labels are missing. "
                "Drop those rows; or, if the blank is a class, give it a name."
            )
        raise _missing_label(repr(label))


def _missing_label(marker: str) -> ValueError:
    return ValueError(
        f"Input y contains {marker}: some labels are missing. Drop those rows."
    )


def encode(labels: NDArray, classes: NDArray) -> NDArray:
    """Return each label's index in `classes`, in the smallest type that holds it.

    Rows of probabilities stay as they are, unless every one of them is certain.
    """
    dtype = np.min_scalar_type(len(classes))
    if labels.ndim == 2:
        is_certain = np.count_nonzero(labels) == len(labels)
        return labels.argmax(axis=1).astype(dtype) if is_certain else labels
    if labels.dtype == object:
        index = {label: i for i, label in enumerate(classes.tolist())}
        return np.fromiter(map(index.__getitem__, labels), dtype, len(labels))
    return classes.searchsorted(labels).astype(dtype)


def check_classes(classes: NDArray, sizes: NDArray) -> None:
    """Refuse a target that names rows and not classes, and point out likely slips."""
    n_rows = round(sizes.sum())
    if len(classes) > max(_MOST_CLASSES_OF_FEW_ROWS, n_rows / 2):
        raise ValueError(
            f"y has {len(classes):,} classes in {n_rows:,} rows, like a column of IDs. "
            f"Above {_MOST_CLASSES_OF_FEW_ROWS:,} classes, they need two rows each on "
            "average."
        )
    if markers := _missing_value_markers(classes):
        warnings.warn(
            f"The labels {markers} look like missing values that were turned into "
            "text, as by astype(str). They are kept as classes. If they are missing, "
            "drop those rows; if they are meant, another name ends this warning.",
            stacklevel=2,
        )
    spellings: dict[str, dict[str, float]] = {}
    for label, size in zip(classes.tolist(), sizes, strict=True):
        if isinstance(label, str):
            spellings.setdefault(plain_spelling(label).casefold(), {})[label] = size
    twins = [
        list(alike)
        for alike in spellings.values()
        if len(set(map(plain_spelling, alike))) < len(alike)
        or max(alike.values()) >= _FAR_RARER * min(alike.values()) > 0
    ]
    if twins:
        warnings.warn(
            f"The labels {', '.join(map(ascii, twins))} differ only in letter case, "
            "surrounding spaces or Unicode form. They are kept as classes of their "
            "own; if they are meant as one, spell them alike.",
            stacklevel=2,
        )


def _missing_value_markers(classes: NDArray) -> list[str]:
    """Return the labels that look like a missing value written out.

    A word that can be meant counts only if no other class is in its letter case.
    """

    def letter_case(text: str) -> tuple[bool, bool, bool]:
        return text.islower(), text.isupper(), text[0].isupper()

    texts = {label.strip() for label in classes.tolist() if isinstance(label, str)}
    # True and False are spelt by Python too, so they say nothing of the user's style.
    names = texts - _MISSING_AS_TEXT - _MISSING_OR_MEANT - {"True", "False"}
    cases = set(map(letter_case, names))
    odd = {text for text in texts & _MISSING_OR_MEANT if letter_case(text) not in cases}
    return sorted(odd | (texts & _MISSING_AS_TEXT))


def plain_spelling(label: str) -> str:
    """Return a label without what a reader cannot see in it."""
    return unicodedata.normalize("NFKC", label).strip()


def encode_groups(groups: Any) -> NDArray:
    """Return a number for each row's group."""
    check_container(groups, "groups")
    values = _as_array(groups)
    if values.dtype != object:
        return np.unique(values, return_inverse=True)[1].reshape(values.shape)
    numbers: dict[Any, int] = {}
    return np.array([numbers.setdefault(group, len(numbers)) for group in values])
