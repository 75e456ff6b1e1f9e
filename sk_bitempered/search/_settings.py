"""What a search is asked for: the estimators' parameters, checked."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np

from .._solver import Settings, check_C, check_loss, is_auto
from .._validation import check_count

TEMPERATURES = ((1.0, 1.0), (0.2, 1.2), (0.2, 2.0))


class Grid(NamedTuple):
    """The settings of each pair of temperatures, and the Cs unless automatic."""

    pairs: list[Settings]
    Cs: list[float] | None
    tries_every_pair: bool


class SearchSettings(NamedTuple):
    """All that a search needs beside its data, its folds and a scorer."""

    grid: Grid
    fit_intercept: bool = True
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None
    n_jobs: int | None = None
    shows_progress: bool = False


def check_grid(temperatures: Any, Cs: Any, shared: Settings, automatic: Any) -> Grid:
    """Check `temperatures` and `Cs`. All else about a candidate is as in `shared`."""
    has_pairs = not is_auto(temperatures, "temperatures")
    given = np.array(temperatures if has_pairs else automatic, object)
    if given.ndim != 2 or given.shape[1] != 2 or given.size == 0:
        raise ValueError(
            f"temperatures must be a list of (t1, t2) pairs, got {temperatures!r}."
        )
    smoothing = shared.loss.label_smoothing
    pairs = [
        shared._replace(loss=check_loss(t1, t2, smoothing, " in temperatures"))
        for t1, t2 in given
    ]
    if is_auto(Cs, "Cs"):
        return Grid(pairs, None, has_pairs)
    if isinstance(Cs, Integral):
        Cs = np.logspace(-4, 4, check_count(Cs, "Cs", 1))
    if np.ndim(Cs) != 1 or len(Cs) == 0:
        raise ValueError(f"Cs must be a count or a list of numbers, got {Cs!r}.")
    return Grid(pairs, [check_C(C, "Each C in Cs") for C in Cs], True)
