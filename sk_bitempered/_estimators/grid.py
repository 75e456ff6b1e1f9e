"""The candidates of a search, and the table of their scores."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from .._checks import check_count
from .._inputs.parameters import check_settings
from .._solver.problem import Settings

TEMPERATURES = ((1.0, 1.0), (0.2, 1.2), (0.2, 2.0))
CS = (0.003, 0.03, 0.3, 3.0, 30.0)
_TIE_DIGITS = 12  # mean scores that differ by less do so by rounding alone


def check_grid(estimator: Any) -> list[Settings]:
    """Return every pair of `temperatures` at every one of `Cs`."""
    pairs = np.array(estimator.temperatures, dtype=object)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.size == 0:
        raise ValueError(
            "temperatures must be a list of (t1, t2) pairs, got "
            f"{estimator.temperatures!r}."
        )
    Cs = estimator.Cs
    if isinstance(Cs, Integral):
        Cs = np.logspace(-4, 4, check_count(Cs, "Cs", 1))
    if np.ndim(Cs) != 1 or len(Cs) == 0:
        raise ValueError(f"Cs must be a count or a list of numbers, got {Cs!r}.")
    names = "t1 in temperatures", "t2 in temperatures", "Each C in Cs"
    return [check_settings(estimator, t1, t2, C, names) for C in Cs for t1, t2 in pairs]


def tabulate(grid: list[Settings], results: NDArray) -> dict[str, Any]:
    """Lay out results (fold, score or time, candidate) as `GridSearchCV` does."""
    scores, fit_times, score_times = results.transpose(1, 0, 2)
    table: dict[str, Any] = {}
    for name, times in (("fit_time", fit_times), ("score_time", score_times)):
        table[f"mean_{name}"], table[f"std_{name}"] = times.mean(0), times.std(0)
    params = [{"C": s.C, "t1": s.loss.t1, "t2": s.loss.t2} for s in grid]
    for name in params[0]:
        table[f"param_{name}"] = np.ma.array([p[name] for p in params], mask=False)
    table["params"] = params
    table |= {f"split{i}_test_score": line for i, line in enumerate(scores)}

    # A fold can have no score at all: its rows may lack weight, or a class.
    defined = scores[~np.isnan(scores).all(axis=1)]
    if not defined.size or np.isnan(defined).any(axis=0).all():
        raise ValueError("No candidate has a score: check scoring, cv and the weights.")
    means = defined.mean(axis=0)
    table["mean_test_score"], table["std_test_score"] = means, defined.std(axis=0)
    levels = np.where(np.isnan(means), -np.inf, means.round(_TIE_DIGITS))
    table["rank_test_score"] = rankdata(-levels, method="min").astype(np.int32)
    return table


def best_index(grid: list[Settings], ranks: NDArray) -> int:
    """Return the best candidate; of equals the smallest C, then the most logistic."""
    return min(range(len(grid)), key=lambda i: (ranks[i], grid[i].boldness))
