"""Checks of scalar arguments. Unlike scikit-learn's `check_scalar`, they refuse NaN."""

from numbers import Integral, Real
from typing import Any

import numpy as np

_LARGEST_T2 = 10


def check_number(
    value: Any, name: str, low: float, high: float = np.inf, ends: str = "[)"
) -> float:
    """Return a real number as a float; `ends` are the brackets of its interval."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}.")
    number = float(value)
    is_above = number >= low if ends[0] == "[" else number > low
    is_below = number <= high if ends[1] == "]" else number < high
    if not (is_above and is_below):
        interval = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
        raise ValueError(f"{name} must be in the range {interval}, got {value}.")
    return number


def check_t1(t1: Any, name: str = "t1") -> float:
    """Return a temperature of the loss, in the range that training takes."""
    return check_number(t1, name, 0, 1, "[]")


def check_t2(t2: Any, name: str = "t2") -> float:
    """Return a temperature of the softmax, in the range that training takes."""
    return check_number(t2, name, 1, _LARGEST_T2, "[]")


def check_count(value: Any, name: str, low: float) -> int:
    """Return an integer that is at least `low`."""
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, got {value!r}.")
    if int(value) < low:
        raise ValueError(f"{name} must be at least {low}, got {value}.")
    return int(value)


def check_flag(value: Any, name: str) -> bool:
    """Return a Python or NumPy boolean as a bool."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, got {value!r}.")
    return bool(value)
