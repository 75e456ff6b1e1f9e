"""Match values that have been through a spreadsheet to those that they stand for."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from .._validation import plain_spelling


def match(values: list[Any], known: Sequence[Any]) -> list[int]:
    """Return where each value is in `known`, read ever more loosely; else -1."""
    found = [-1] * len(values)
    readings: list[Callable[[Any], Any]] = [lambda value: value, as_written, caseless]
    for read in readings:
        if -1 not in found:
            break
        places: dict[Any, int] = {}
        for place, value in enumerate(map(read, known)):
            places[value] = -1 if value in places else place  # only where one fits
        found = [
            place if place >= 0 else places.get(read(value), -1)
            for place, value in zip(found, values, strict=True)
        ]
    return found


def as_written(value: Any) -> Any:
    """Return a value as a file would hold it: a number, or trimmed text."""
    if isinstance(value, tuple):
        return tuple(map(as_written, value))
    # A spreadsheet marks text with an apostrophe, and writes a day with a time.
    text = plain_spelling(str(value)).removeprefix("'").removesuffix(" 00:00:00")
    with suppress(ArithmeticError):
        if (number := Decimal(text)).is_finite():
            return number
    return text


def caseless(value: Any) -> Any:
    """Return `as_written`, without its letter case."""
    plain = as_written(value)
    return plain.casefold() if isinstance(plain, str) else plain
