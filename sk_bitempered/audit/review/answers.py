"""Put the answers of a review on their rows, or say why that cannot be done."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._validation import is_missing
from ..rows import AuditedRows
from .keys import digest_of, parse_key
from .sheet_writer import ANSWER, GIVEN, KEY, SAME, UNSURE
from .spelling import as_written, caseless, match

USE_THE_SHEET = "A sheet from write_review, read by read_review, has no such trouble."
# Class names that pandas.read_csv turns into NaN by default, in lower case.
_READ_AS_MISSING = {"none", "null", "nan", "na", "n/a", "#n/a", "#na", "<na>"}


class Reviews(NamedTuple):
    """What came back from the reviewers, for each audited row."""

    answers: NDArray  # the class among the active ones, and else -1
    is_unsure: NDArray  # reviewed, and found impossible to tell
    is_blank: NDArray  # sent to a reviewer, and left empty
    is_keyed: bool  # by the keys of a sheet, which leave no doubt about the rows


def check_reviews(reviewed: Any, rows: AuditedRows) -> Reviews:
    """Read the argument `reviewed`."""
    n_rows, classes = len(rows.given), rows.labels.classes[rows.active].tolist()
    is_keyed = hasattr(reviewed, "iloc") and KEY in getattr(reviewed, "columns", ())
    if is_keyed and {GIVEN, ANSWER} <= set(reviewed.columns):
        names, positions, cells = _by_sheet_keys(reviewed, rows)
    else:
        names, positions, cells = _by_index({} if reviewed is None else reviewed, rows)
    _check_lost_classes(cells, classes)

    is_unsure, is_blank = np.zeros((2, n_rows), bool)
    reviews = Reviews(np.full(n_rows, -1), is_unsure, is_blank, is_keyed)
    found = zip(names, positions, cells, match(cells, classes), strict=True)
    for name, row, cell, index in found:
        if is_missing(cell):
            reviews.is_blank[row] |= row >= 0
            continue
        if row < 0:
            raise ValueError(
                f"reviewed names the row {name!r}, which X does not have. Rows go by "
                "the pandas index of X or y, and else by number; dates must be written "
                f"as 2030-12-31. {USE_THE_SHEET} It also works under cross-validation."
            )
        if index < 0 and caseless(cell) == UNSURE:
            reviews.is_unsure[row] = True
            continue
        if index < 0 and caseless(cell) == SAME:
            index = rows.given[row]
        if index < 0:
            raise ValueError(
                f"reviewed gives the row {name!r} the label {cell!r}, which is not "
                f"clearly one of the classes {classes}, nor {SAME!r} or {UNSURE!r}."
            )
        if reviews.answers[row] not in (-1, index):
            raise ValueError(
                f"reviewed answers the row {name!r} in two ways: "
                f"{classes[reviews.answers[row]]!r} and {cell!r}."
            )
        reviews.answers[row] = index
    if (
        len(names) == n_rows and not is_keyed
    ):  # a column for all rows, not a list sent out
        reviews.is_blank[:] = False
    return reviews


def check_unique(index: Any) -> None:
    """Refuse a pandas index under which an answer could not find its row."""
    if not index.is_unique:
        raise ValueError(
            f"The index of the audited rows has repeats, such as "
            f"{index[index.duplicated()].tolist()[0]!r}, so reviews cannot be matched "
            f"to them. Call reset_index() first. {USE_THE_SHEET}"
        )


def _by_sheet_keys(frame: Any, rows: AuditedRows) -> tuple[list[Any], ...]:
    """Return the keys, the positions and the answers of the sheets' rows."""
    y, classes = rows.labels[:2]
    places = np.flatnonzero(frame[KEY].notna())
    names, given, cells = (frame[c].iloc[places].tolist() for c in (KEY, GIVEN, ANSWER))
    keys = [key for key in map(parse_key, names) if key is not None]
    if len(keys) < len(names):
        raise ValueError("reviewed has a key that has been changed. Use read_review.")
    labels = len(y), digest_of(y)
    if all(key[1:] == labels for key in keys):
        return names, [key.row for key in keys], cells

    # Cross-validation splits the frame along with X and y, so that its rows are theirs.
    is_split = len(frame) == len(y) and frame.index.tolist() != list(
        range(keys[0].n_rows)
    )
    if is_split and match(given, classes.tolist()) == y[places].tolist():
        return names, places.tolist(), cells
    raise ValueError(
        f"This review belongs to other rows or labels: it was written for "
        f"{keys[0].n_rows:,} rows, and these {len(y):,} differ in number, order or "
        "labels. Pass X and y as they were audited, with no corrections made in y. For "
        "some of the rows, select them from read_review's frame too, by .iloc."
    )


def _by_index(reviewed: Any, rows: AuditedRows) -> tuple[list[Any], ...]:
    """Return the keys, the positions and the answers of a Series or a mapping."""
    is_series = hasattr(reviewed, "iloc") and reviewed.ndim == 1
    if not (is_series or isinstance(reviewed, Mapping)):
        raise TypeError(
            "reviewed must be the result of read_review, or a pandas Series or a "
            f"mapping from row to label; got {type(reviewed).__name__}."
        )
    names, cells = list(reviewed.keys()), [cell for _, cell in reviewed.items()]
    n_rows = len(rows.given)
    is_renumbered = 2 < len(names) < n_rows and names == list(range(len(names)))
    if is_series and reviewed.name == ANSWER and is_renumbered:
        raise ValueError(
            "reviewed is numbered 0, 1, 2, ..., so it has lost the rows that it is "
            f"about. Read the file with index_col=0. {USE_THE_SHEET}"
        )
    if not names:
        return [], [], []
    if rows.index is not None:
        return names, _in_index(names, rows.index), cells
    if any(isinstance(name, bool | np.bool_) for name in names):
        raise TypeError("reviewed must be keyed by row numbers, and not by a mask.")
    numbers = [as_written(name) for name in names]
    positions = [
        int(n) if isinstance(n, Decimal) and 0 <= n < n_rows and n % 1 == 0 else -1
        for n in numbers
    ]
    if is_series and len(names) == n_rows and -1 in positions:
        positions = list(range(n_rows))  # it was split along with X, which has no index
    return names, positions, cells


def _in_index(names: list[Any], index: Any) -> list[int]:
    check_unique(index)
    positions = np.full(len(names), -1)
    # pandas would read text as dates, and guess whether day or month comes first.
    if not any(isinstance(part, str) for name in names for part in _parts(name)):
        with suppress(TypeError, ValueError, AssertionError):  # keys of another shape
            positions = index.get_indexer(names)
    if (positions < 0).any():  # a file keeps no types
        positions = np.where(positions < 0, match(names, index.tolist()), positions)
    return positions.tolist()


def _parts(name: Any) -> tuple[Any, ...]:
    return name if isinstance(name, tuple) else (name,)


def _check_lost_classes(cells: list[Any], classes: list[Any]) -> None:
    """Refuse NaN where it may be a class such as "None", as pandas reads that."""
    if not any(isinstance(cell, float) and cell != cell for cell in cells):
        return
    for label in classes:
        if caseless(label) in _READ_AS_MISSING and label not in cells:
            raise ValueError(
                f"reviewed has NaN, and no answer {label!r}: pandas reads that class "
                f"as missing. Read the file with keep_default_na=False. {USE_THE_SHEET}"
            )
