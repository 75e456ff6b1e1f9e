"""Read the answers of a review, as they come back from a spreadsheet."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import is_missing, plain_spelling
from .rows import AuditedRows


def check_answers(reviewed: Any, rows: AuditedRows) -> NDArray:
    """Return each row's reviewed class among the active ones, or -1 if it has none."""
    answers = np.full(len(rows.y), -1)
    if reviewed is None:
        return answers
    if not (
        isinstance(reviewed, Mapping)
        or (hasattr(reviewed, "iloc") and reviewed.ndim == 1)
    ):
        raise TypeError(
            "reviewed must be a pandas Series or a mapping from row to label, such as "
            f"the column reviewed_label; got {type(reviewed).__name__}."
        )
    pairs = [(row, answer) for row, answer in reviewed.items() if not _is_blank(answer)]
    keys, labels = [row for row, _ in pairs], [answer for _, answer in pairs]
    classes = rows.classes[rows.active].tolist()
    found = zip(pairs, _positions(keys, rows), _match(labels, classes), strict=True)
    for (row, answer), position, index in found:
        if position < 0:
            raise ValueError(f"reviewed names the row {row!r}, which X does not have.")
        if index < 0:
            raise ValueError(
                f"reviewed gives the row {row!r} the label {answer!r}, which is not "
                f"clearly one of the classes {classes}."
            )
        if answers[position] not in (-1, index):
            raise ValueError(
                f"reviewed answers the row {row!r} in two ways: "
                f"{classes[answers[position]]!r} and {answer!r}."
            )
        answers[position] = index
    return answers


def check_unique(index: Any) -> None:
    """Refuse a pandas index under which an answer could not find its row."""
    if not index.is_unique:
        raise ValueError(
            f"The index of the audited rows has repeats, such as "
            f"{index[index.duplicated()].tolist()[0]!r}, so reviews cannot be matched "
            "to them. Call reset_index() first."
        )


def _positions(keys: list[Any], rows: AuditedRows) -> list[int]:
    index = rows.index
    if index is None:
        if any(isinstance(key, bool | np.bool_) for key in keys):
            raise TypeError("reviewed must be keyed by row numbers, and not by a mask.")
        numbers = [_plain(key) for key in keys]
        is_row = [
            isinstance(n, Decimal) and 0 <= n < len(rows.y) and n % 1 == 0
            for n in numbers
        ]
        return [
            int(n) if is_one else -1 for n, is_one in zip(numbers, is_row, strict=True)
        ]
    check_unique(index)
    positions = np.full(len(keys), -1)
    with suppress(TypeError, ValueError, AssertionError):  # keys of another shape
        positions = index.get_indexer(keys)
    if (positions < 0).any():  # a file keeps no types
        positions = np.where(positions < 0, _match(keys, index.tolist()), positions)
    return positions.tolist()


def _match(values: list[Any], known: Sequence[Any]) -> list[int]:
    """Return where each value is in `known`, read ever more loosely; else -1."""
    found = [-1] * len(values)
    readings: list[Callable[[Any], Any]] = [lambda value: value, _plain, _caseless]
    for read in readings:
        places: dict[Any, int] = {}
        for place, value in enumerate(map(read, known)):
            places[value] = -1 if value in places else place  # only where one fits
        found = [
            place if place >= 0 else places.get(read(value), -1)
            for place, value in zip(found, values, strict=True)
        ]
    return found


def _plain(value: Any) -> Any:
    """Return a value as a file would hold it: a number, or trimmed text."""
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    text = plain_spelling(str(value)).removesuffix(" 00:00:00")
    with suppress(ArithmeticError):
        if (number := Decimal(text)).is_finite():
            return number
    return text


def _caseless(value: Any) -> Any:
    plain = _plain(value)
    return plain.casefold() if isinstance(plain, str) else plain


def _is_blank(answer: Any) -> bool:
    return is_missing(answer) or (isinstance(answer, str) and not answer.strip())
