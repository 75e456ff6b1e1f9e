"""Which candidates a search fits, and from which others each one starts."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._data import check_count
from .._solver import DEFAULT_LOSS, Settings, check_C, check_settings, is_auto
from .choice import Candidate, boldness

TEMPERATURES = ((1.0, 1.0), (0.2, 1.2), (0.2, 2.0))
_STEP = 3.0  # between values of C; accuracy seldom differs within such a factor
_MOST_STEPS = 6
_CONFIDENCE = 0.55  # the chosen C goes as about k^(this · t1)


class Chain(NamedTuple):
    """Candidates to fit in turn, each going on from the one before.

    The objective is not convex, so a chain without a `start` begins at t1 = t2 = 1.
    """

    start: Candidate | None
    settings: list[Settings]


class Grid(NamedTuple):
    """The settings of each pair of temperatures, and the Cs unless automatic."""

    pairs: list[Settings]
    Cs: list[float] | None
    tries_every_pair: bool


Fit = Callable[[list[Chain]], list[Candidate]]


def check_grid(estimator: Any) -> Grid:
    """Check `temperatures` and `Cs`."""
    has_pairs = not is_auto(estimator.temperatures, "temperatures")
    given = np.array(estimator.temperatures if has_pairs else TEMPERATURES, object)
    if given.ndim != 2 or given.shape[1] != 2 or given.size == 0:
        raise ValueError(
            "temperatures must be a list of (t1, t2) pairs, got "
            f"{estimator.temperatures!r}."
        )
    pairs = [
        check_settings(estimator, t1, t2, None, " in temperatures") for t1, t2 in given
    ]
    if is_auto(Cs := estimator.Cs, "Cs"):
        return Grid(pairs, None, has_pairs)
    if isinstance(Cs, Integral):
        Cs = np.logspace(-4, 4, check_count(Cs, "Cs", 1))
    if np.ndim(Cs) != 1 or len(Cs) == 0:
        raise ValueError(f"Cs must be a count or a list of numbers, got {Cs!r}.")
    return Grid(pairs, [check_C(C, "Each C in Cs") for C in Cs], True)


def fit_all(pairs: list[Settings], Cs: list[float], fit: Fit) -> list[Candidate]:
    """Fit every pair at every C, and return them in that order."""
    in_order = sorted(set(pairs), key=boldness)
    chains = [Chain(None, [s._replace(C=C) for s in in_order]) for C in sorted(set(Cs))]
    fitted = {candidate.settings: candidate for candidate in fit(chains)}
    return [fitted[settings._replace(C=C)] for C in Cs for settings in pairs]


def climb(
    grid: Grid,
    centre: float,
    n_classes: int,
    fit: Fit,
    choose: Callable[[list[Candidate]], int],
) -> list[Candidate]:
    """Begin at one C, and fit the neighbours of the best candidate until it has all.

    Neighbours in C come first. Bolder temperatures cost most, and are reached only if
    the ones before them win.
    """
    pairs = sorted(set(grid.pairs), key=boldness)

    def at(pair: int, step: int) -> Settings:
        return pairs[pair]._replace(C=float(centre * _STEP**step))

    # The lower t1, the more a confident fit of many classes weighs its rows.
    reach = _CONFIDENCE * np.log(n_classes) / np.log(_STEP)
    first = [round(reach * (pair.loss.t1 - DEFAULT_LOSS.t1)) for pair in pairs]
    places = list(enumerate(first))[: len(pairs) if grid.tries_every_pair else 2]
    found = fit([Chain(None, [at(*place) for place in places])])
    while True:
        best = choose(found)
        pair, step = places[best]
        along_C = [(pair, s) for s in (step - 1, step + 1) if abs(s) <= _MOST_STEPS]
        along_pairs = [
            (pair + 1, step + bolder - first[pair]) for bolder in first[pair + 1 :][:1]
        ]
        new = [place for place in along_C if place not in places]
        new = new or [place for place in along_pairs if place not in places]
        if not new:
            return sorted(found, key=lambda c: (c.settings.C, boldness(c.settings)))
        found += fit([Chain(found[best], [at(*place)]) for place in new])
        places += new
