"""Which candidates a search fits, and from which others each one starts."""

from collections.abc import Callable
from time import perf_counter

from numpy.typing import NDArray

from .._rows import borrowed_cores
from .._selection import LAST_STEP, CrossFit, Path, PathStep, best_path, evaluate
from .._solver import Settings
from ._choice import Candidate, tempering
from ._settings import Grid

# Scores fits that took so many seconds.
Score = Callable[[PathStep, float], Candidate]


def fit_in_turn(folds: CrossFit, score: Score, grid: list[Settings]) -> list[Candidate]:
    """Fit the least tempered candidate first, as the objective is not convex."""
    found: list[Candidate] = []
    for settings in sorted(grid, key=tempering):
        began = perf_counter()
        start = found[-1].step.fits if found else None
        with borrowed_cores():
            step = evaluate(folds, folds.fit(settings, start))
        found.append(score(step, perf_counter() - began))
    return found


def explore(
    grid: Grid,
    folds: CrossFit,
    standard_scale: NDArray | None,
    score: Score,
    choose: Callable[[list[Candidate]], int],
) -> list[Candidate]:
    """Follow the path over C for each pair, and on past an end whose score wins.

    The first pair chooses the penalty's units. Strongly tempered pairs cost most, so
    unless all are asked for, a third is reached only if the second wins.
    """
    pairs = [pair.loss for pair in sorted(set(grid.pairs), key=tempering)]
    found: dict[tuple[Path, int], Candidate] = {}
    began = perf_counter()

    def leader(path: Path) -> tuple[Path, int]:
        nonlocal began
        new = [step for step in path.steps if (path, step) not in found]
        seconds = (perf_counter() - began) / len(new)
        found.update({(path, i): score(path.steps[i], seconds) for i in new})
        began = perf_counter()
        return list(found)[choose(list(found.values()))]

    with borrowed_cores():
        path = best_path(folds, grid.pairs[0]._replace(loss=pairs[0]), standard_scale)
    winner, step = leader(path)
    for i, loss in enumerate(pairs[1:]):
        if i > 0 and winner is not path and not grid.tries_every_pair:
            break
        first = max(path.best - 1, 0)
        start, path = path, Path(folds, path.settings._replace(loss=loss))
        with borrowed_cores():
            path.visit(first, start.steps.get(first, start.steps[start.best]).fits)
            path.follow()
        winner, step = leader(path)
    while abs(step) < LAST_STEP and not {step - 1, step + 1} <= set(winner.steps):
        with borrowed_cores():
            if step + 1 not in winner.steps:
                winner.extend()
            else:
                winner.visit(step - 1, winner.steps[step].fits)
        winner, step = leader(winner)
    return sorted(found.values(), key=lambda c: (c.settings.C, tempering(c.settings)))
