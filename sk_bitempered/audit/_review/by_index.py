"""Find the rows of answers that go by a pandas index, or by number."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._sheet import ANSWER, as_written, match
from .._labels import AuditLabels

IS_RANDOM = "is_random"
USE_THE_SHEET = "A sheet from write_review, read by read_review, has no such trouble."


def check_unique(index: Any) -> None:
    """Refuse a pandas index under which an answer could not find its row."""
    if not index.is_unique:
        raise ValueError(
            f"The index of the audited rows has repeats, such as "
            f"{index[index.duplicated()].tolist()[0]!r}, so reviews cannot be matched "
            f"to them. Call reset_index() first. {USE_THE_SHEET}"
        )


def read_answers(reviewed: Any) -> tuple[Any, NDArray]:
    """Return a Series or a mapping of answers, and which the user drew at random."""
    columns = set(reviewed.columns if getattr(reviewed, "ndim", 0) == 2 else ())
    if not (hasattr(reviewed, "iloc") and {ANSWER, IS_RANDOM} <= columns):
        is_series = hasattr(reviewed, "iloc") and reviewed.ndim == 1
        if not (is_series or isinstance(reviewed, Mapping)):
            raise TypeError(
                "reviewed must be the result of read_review, a pandas frame with the "
                f"columns {ANSWER} and {IS_RANDOM}, or a pandas Series or a mapping "
                f"from row to label; got {type(reviewed).__name__}."
            )
        return reviewed, np.zeros(len(reviewed), bool)
    is_random = reviewed[IS_RANDOM].astype(object).where(reviewed[IS_RANDOM].notna(), 0)
    if not is_random.isin([0, 1, False, True]).all():
        raise ValueError(f"The column {IS_RANDOM} of reviewed must be True or False.")
    return reviewed[ANSWER].rename(None), is_random.to_numpy(bool)


def find_by_index(reviewed: Any, labels: AuditLabels) -> list[int]:
    """Return the position of each answer's row, and -1 if there is no such row."""
    names, n_rows = list(reviewed.keys()), len(labels.given)
    is_series = hasattr(reviewed, "iloc")
    is_renumbered = 2 < len(names) < n_rows and names == list(range(len(names)))
    if is_series and reviewed.name == ANSWER and is_renumbered:
        raise ValueError(
            "reviewed is numbered 0, 1, 2, ..., so it has lost the rows that it is "
            f"about. Read the file with index_col=0. {USE_THE_SHEET}"
        )
    if names and labels.index is not None:
        return _in_index(names, labels.index)
    if any(isinstance(name, bool | np.bool_) for name in names):
        raise TypeError("reviewed must be keyed by row numbers, and not by a mask.")
    positions = [
        int(n) if isinstance(n, Decimal) and 0 <= n < n_rows and n % 1 == 0 else -1
        for n in map(as_written, names)
    ]
    if is_series and len(names) == n_rows and -1 in positions:
        return list(range(n_rows))  # it was split along with X, which has no index
    return positions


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
