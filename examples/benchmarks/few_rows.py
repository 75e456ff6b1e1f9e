"""Measure the default fit on a few clean rows a class, and write the guide's table.

python examples/benchmarks/few_rows.py [--data FOLDER] [--cache FOLDER] [--out docs]

It uses the embeddings among the data sets; without any, the tables.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from data_sets import DataSet, load_all, split
from peers import plain_logistic, tuned_logistic
from reporting import Cache, option_parser, write_table
from robustness_cases import loss_and_confidence

from sk_bitempered import BiTemperedClassifier

ROWS_A_CLASS, N_SEEDS = (8, 30, 100), 5
MANY_CLASSES = 50  # such a set varies little between draws, and is slow to tune
COLUMNS = ["data", "rows", "method", "accuracy", "log loss", "confidence"]


def draw(y: np.ndarray, n_rows: int, seed: int) -> np.ndarray:
    """Return so many rows of each class, or all that it has."""
    order = np.random.default_rng(seed).permutation(len(y))
    return np.concatenate([order[y[order] == c][:n_rows] for c in np.unique(y)])


def scores(model: Any, *test: Any) -> tuple[float, ...]:
    return model.score(*test), *loss_and_confidence(model, *test)


def peer_scores(X: Any, y: np.ndarray, *test: Any) -> list[tuple[float, ...]]:
    with warnings.catch_warnings(action="ignore"):
        return [scores(fit(X, y), *test) for fit in (plain_logistic, tuned_logistic)]


def measure(data: DataSet, n_seeds: int, cache: Cache) -> Iterator[tuple]:
    part = split(data, seed=0, most_rows=np.inf)
    test = part.X_test, part.y_test
    for n_rows in ROWS_A_CLASS:
        for seed in range(1 if part.y.max() >= MANY_CLASSES else n_seeds):
            rows = draw(part.y, n_rows, seed)
            train = part.X[rows], part.y[rows]
            ours = scores(BiTemperedClassifier().fit(*train), *test)
            found = [ours, *cache(peer_scores, *train, *test)]
            for method, figures in zip(("ours", "plain", "tuned"), found, strict=True):
                yield data.name, n_rows, method, *figures


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """Return the mean accuracies, our worst gap, and how true the probabilities are."""
    by_set = results.groupby(["rows", "data", "method"]).mean().unstack("method")
    accuracy = 100 * by_set["accuracy"]
    table = accuracy.groupby("rows").mean()
    gaps = (accuracy["ours"] - accuracy["tuned"]).unstack("rows")
    table["worst gap to tuned"] = [
        f"{gaps[n].min():.1f} ({gaps[n].idxmin()})" for n in table.index
    ]
    losses = by_set["log loss"].groupby("rows").mean()
    table["log loss, % of tuned"] = 100 * losses["ours"] / losses["tuned"]
    errors = (100 * by_set["confidence"] - accuracy).abs().groupby("rows").mean()
    table["confidence error"], table["that of tuned"] = errors["ours"], errors["tuned"]
    return table.rename_axis("Rows a class")


def main(arguments: list[str] | None = None) -> None:
    options = option_parser(__doc__).parse_args(arguments)
    # The variants of a set differ in their noisy labels or their scaling alone.
    sets = [data for data in load_all(options.data) if " " not in data.name]
    sets = [data for data in sets if data.is_embedding] or sets
    rows = []
    for data in sets[: 2 if options.quick else None]:
        found = list(
            measure(data, 1 if options.quick else N_SEEDS, Cache(options.cache))
        )
        means = pd.DataFrame(found, columns=COLUMNS).groupby(COLUMNS[:3]).mean()
        print(means.round(3).to_string(header=not rows), flush=True)
        rows += found
    table = summarise(pd.DataFrame(rows, columns=COLUMNS))
    write_table(table, options.out / "few_rows.md", ".1f")


if __name__ == "__main__":
    main()
