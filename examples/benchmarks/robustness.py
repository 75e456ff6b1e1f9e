"""Measure what wrong labels cost each method, and write the docs' tables and figures.

python examples/benchmarks/robustness.py [--data FOLDER] [--quick] [--seeds N]
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from data_sets import DataSet, load_all
from reporting import Cache, option_parser
from robustness_cases import (
    N_ROUNDS,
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
SMALL_SET = 2_500  # rows


def our_figures(case: Case) -> Iterator[Figure]:
    """Train on the labels as given, and score on clean ones."""
    for make in BiTemperedClassifier, BiTemperedClassifierCV, NoiseCorrectedClassifier:
        model = make().fit(case.X, case.given)
        yield from model_figures(case, make.__name__, model)
    issues = model.label_issues_  # they are those of find_label_issues
    yield from ranking_figures(case, "ours", issues.label_quality)
    yield from flag_figures(case, "ours", issues.is_issue)
    yield from rate_figures(case, "ours", issues)
    if case.noise == "real":
        yield from with_reviews(case, model)
        yield from with_vote_shares(case)
    if case.noise == "real" and len(case.given) < SMALL_SET:
        yield from with_suspects_corrected(case)


def rate_figures(case: Case, method: str, issues: Any) -> Iterator[Figure]:
    rate, (low, high) = np.mean(case.given != case.truth), issues.noise_rate_interval
    yield "rate error", method, abs(issues.noise_rate - rate)
    yield "covered", method, float(low <= rate <= high)
    yield "interval width", method, high - low


def with_reviews(case: Case, model: NoiseCorrectedClassifier) -> Iterator[Figure]:
    """Answer from the true labels, for twice the rounds that the peer gets."""
    answers: dict[int, int] = {}
    for done, size in enumerate(2 * case.rounds, 1):
        answers |= {
            row: case.truth[row] for row in model.label_issues_.to_review(size).index
        }
        model.fit(case.X, case.given, reviewed=answers)
        yield from model_figures(case, f"round {done}", model)
        yield from rate_figures(case, f"round {done}", model.label_issues_)


def with_suspects_corrected(case: Case) -> Iterator[Figure]:
    y, trusted = case.given.copy(), np.zeros(len(case.given), bool)
    model = NoiseCorrectedClassifier().fit(case.X, y)
    for size in case.rounds[:N_ROUNDS]:
        rows = np.argsort(model.label_issues_.label_quality, kind="stable")[:size]
        y[rows], trusted[rows] = case.truth[rows], True
        model.fit(case.X, y, trusted=trusted)
    yield from model_figures(case, "suspects corrected", model)


def with_vote_shares(case: Case) -> Iterator[Figure]:
    if case.answers is None or (case.answers >= 0).sum(axis=1).max() < 2:
        return
    classes = range(case.truth.max() + 1)
    votes = np.column_stack([(case.answers == c).sum(axis=1) for c in classes])
    lots = np.random.default_rng(0).random(votes.shape)  # to break ties
    labels = {
        "majority vote": (votes + lots).argmax(axis=1),
        "vote shares": votes / votes.sum(axis=1, keepdims=True),
    }
    for make in BiTemperedClassifier, BiTemperedClassifierCV:
        for name, y in labels.items():
            yield from model_figures(
                case, f"{make.__name__}, {name}", make().fit(case.X, y)
            )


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
    data: DataSet, noise: str, seed: int, cache: Cache
) -> list[tuple[Any, ...]]:
    case = make_case(data, noise, seed)
    with warnings.catch_warnings(action="ignore"):
        figures = [*cache(peer_figures, case)[0], *our_figures(case)]
    return [(data.kind, data.name, noise, seed, *figure) for figure in figures]


def main(arguments: list[str] | None = None) -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args(arguments)
    sets, n_seeds, cache = load_all(options.data), options.seeds, Cache(options.cache)
    if options.quick:
        tables = [data for data in sets if data.kind == "table"]
        sets, n_seeds = sorted(tables, key=lambda data: data.X.size)[:2], 1
    tasks = [delayed(run_case)(*case, cache) for case in list_cases(sets, n_seeds)]
    tasks += [delayed(rare_events)(seed) for seed in range(n_seeds)]
    done = Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks)
    rows = [row for rows in tqdm(done, total=len(tasks), unit="case") for row in rows]
    results = pd.DataFrame(rows, columns=COLUMNS)
    options.out.mkdir(parents=True, exist_ok=True)
    results.to_csv(options.out / "robustness.csv", index=False)
    report(results, options.out)


if __name__ == "__main__":
    main()
