"""Which candidates a search fits, and from which others each one starts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._solver import DEFAULT_LOSS, Settings
from .choice import Candidate, boldness
from .settings import Grid

_STEP = 3.0  # between values of C; accuracy seldom differs within such a factor
_MOST_STEPS = 6
_CONFIDENCE = 0.55  # the chosen C goes as about k^(this · t1)


class Chain(NamedTuple):
    """Candidates to fit in turn, each going on from the one before.

    The objective is not convex, so a chain without a `start` begins at t1 = t2 = 1.
    """

    start: Candidate | None
    settings: list[Settings]


Fit = Callable[[list[Chain]], list[Candidate]]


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
