"""Which candidates a search fits, and from which others each one starts."""

from collections.abc import Callable
from time import perf_counter

from numpy.typing import NDArray

from .._rows import borrowed_cores
from .._selection import HIGHEST_RUNG, CrossFit, Path, Rung, best_path, evaluate
from .._solver import Settings
from ._choice import Candidate, boldness
from ._settings import Grid

# Scores fits that took so many seconds.
Score = Callable[[Rung, float], Candidate]


def fit_in_turn(folds: CrossFit, score: Score, grid: list[Settings]) -> list[Candidate]:
    """Fit candidates from the least bold on, since the objective is not convex."""
    found: list[Candidate] = []
    for settings in sorted(grid, key=boldness):
        began = perf_counter()
        start = found[-1].rung.fits if found else None
        with borrowed_cores():
            rung = evaluate(folds, folds.fit(settings, start))
        found.append(score(rung, perf_counter() - began))
    return found


def explore(
    grid: Grid,
    folds: CrossFit,
    n_rows: float,
    standard_scale: NDArray | None,
    score: Score,
    choose: Callable[[list[Candidate]], int],
) -> list[Candidate]:
    """Follow the path over C for each pair, and on past an end whose score wins.

    The first pair chooses the penalty's units. Bolder pairs cost most, so unless all
    are asked for, a third is reached only if the second wins.
    """
    pairs = [pair.loss for pair in sorted(set(grid.pairs), key=boldness)]
    found: dict[tuple[Path, int], Candidate] = {}
    began = perf_counter()

    def leader(path: Path) -> tuple[Path, int]:
        nonlocal began
        new = [rung for rung in path.rungs if (path, rung) not in found]
        seconds = (perf_counter() - began) / len(new)
        found.update({(path, i): score(path.rungs[i], seconds) for i in new})
        began = perf_counter()
        return list(found)[choose(list(found.values()))]

    with borrowed_cores():
        path = best_path(
            folds, grid.pairs[0]._replace(loss=pairs[0]), n_rows, standard_scale
        )
    winner, rung = leader(path)
    for i, loss in enumerate(pairs[1:]):
        if i > 0 and winner is not path and not grid.tries_every_pair:
            break
        first = max(path.best - 1, 0)
        start, path = path, Path(folds, path.settings._replace(loss=loss), n_rows)
        with borrowed_cores():
            path.visit(first, start.rungs.get(first, start.rungs[start.best]).fits)
            path.climb()
        winner, rung = leader(path)
    while abs(rung) < HIGHEST_RUNG and not {rung - 1, rung + 1} <= set(winner.rungs):
        with borrowed_cores():
            if rung + 1 not in winner.rungs:
                winner.rise()
            else:
                winner.visit(rung - 1, winner.rungs[rung].fits)
        winner, rung = leader(winner)
    return sorted(found.values(), key=lambda c: (c.settings.C, boldness(c.settings)))
