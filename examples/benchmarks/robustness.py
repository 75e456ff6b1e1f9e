"""Measure what wrong labels cost each method, and write the docs' tables and figures.

python examples/benchmarks/robustness.py [--data FOLDER] [--left-out FILE] [--quick]
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from data_sets import DataSet, load_all
from left_out import add_left_out_option, leave_out
from reporting import Cache, option_parser
from review_cases import interval_figures, with_own_accuracy, with_picks, with_rounds
from robustness_cases import (
    Case,
    Figure,
    flag_figures,
    list_cases,
    make_case,
    model_figures,
    peer_figures,
    ranking_figures,
)
from robustness_report import report
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from sk_bitempered import (
    BiTemperedClassifier,
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
)

COLUMNS = ["kind", "data", "noise", "seed", "measure", "method", "value"]


def our_figures(case: Case) -> Iterator[Figure]:
    """Train on the labels as given, and score on clean ones."""
    if case.noise != "quarter":  # that level judges the audit alone
        for make in BiTemperedClassifier, BiTemperedClassifierCV:
            yield from model_figures(
                case, make.__name__, make().fit(case.X, case.given)
            )
    model = NoiseCorrectedClassifier().fit(case.X, case.given)
    yield from model_figures(case, type(model).__name__, model)
    issues = model.label_issues_  # they are those of find_label_issues
    yield from ranking_figures(case, "ours", issues.label_quality)
    yield from ranking_figures(case, "all right", np.ones(len(case.given)))
    yield from flag_figures(case, "ours", issues.is_issue)
    if case.noise == "real":
        yield from with_rounds(case, issues)
        yield from interval_figures(case, issues)
        yield from with_own_accuracy(case)
    if case.kind == "real" and case.noise != "quarter":
        yield from with_picks(case, issues)


def rare_events(seed: int) -> list[tuple[Any, ...]]:
    """Compare the mean probability with the true rate, on clean logistic data."""
    random, rows = np.random.default_rng(seed), []
    for slope, intercept in (1, -5), (2.5, -6.5), (4, -10):
        X = random.normal(size=(108_000, 10))
        risk = 1 / (1 + np.exp(-slope * X[:, 0] - intercept))
        y = random.random(8000) < risk[:8000]
        for make in (
            BiTemperedClassifier,
            BiTemperedClassifierCV,
            NoiseCorrectedClassifier,
        ):
            found = make().fit(X[:8000], y).predict_proba(X[8000:])[:, 1].mean()
            figure = "mean over true rate", make.__name__, found / risk[8000:].mean()
            rows.append(("events", f"slope {slope}", "clean", seed, *figure))
    return rows


def run_case(
    data: DataSet, noise: str, seed: int, cache: Cache, left_out: Path | None = None
) -> list[tuple[Any, ...]]:
    case = make_case(data, noise, seed)
    leave_out(left_out, data.source)
    with warnings.catch_warnings(action="ignore"):
        figures = [*cache(peer_figures, case)[0], *our_figures(case)]
    return [(data.kind, data.name, noise, seed, *figure) for figure in figures]


def main(arguments: list[str] | None = None) -> None:
    parser = add_left_out_option(option_parser(__doc__))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args(arguments)
    sets, n_seeds, cache = load_all(options.data), options.seeds, Cache(options.cache)
    if options.quick:
        tables = [data for data in sets if data.kind == "table"]
        sets, n_seeds = sorted(tables, key=lambda data: data.X.size)[:2], 1
    tasks = [
        delayed(run_case)(*case, cache, options.left_out)
        for case in list_cases(sets, n_seeds)
    ]
    tasks += [delayed(rare_events)(seed) for seed in range(n_seeds)]
    done = Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks)
    rows = [row for rows in tqdm(done, total=len(tasks), unit="case") for row in rows]
    results = pd.DataFrame(rows, columns=COLUMNS)
    options.out.mkdir(parents=True, exist_ok=True)
    results.to_csv(options.out / "robustness.csv", index=False)
    report(results, options.out)


if __name__ == "__main__":
    main()
