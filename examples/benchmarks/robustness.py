"""Measure what wrong labels cost each method, and write the docs' tables and figure.

python examples/benchmarks/robustness.py [--data FOLDER] [--quick] [--seeds N]
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from data_sets import DataSet, load_all, split
from label_noise import KINDS, spoil
from peers import MAX_ITER, chosen_C, cleanlab_audit, cleanlab_fit, tuned_logistic
from reporting import option_parser
from robustness_report import report
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, balanced_accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from sk_bitempered import BiTemperedClassifier, NoiseCorrectedClassifier

Figure = tuple[str, str, float]  # measure, method, value
COLD_SEARCH_SIZE = 400_000  # entries × classes; larger sets skip GridSearchCV


def under_noise(data: DataSet, noise: str, seed: int) -> Iterator[Figure]:
    """Train on spoilt labels, and score on clean ones."""
    part = split(data, seed)
    X, y = part.X, part.y_noisy
    if noise != "real":
        X, y = spoil(part.X, part.y, noise, seed)
    tuned, corrected = tuned_logistic(X, y), NoiseCorrectedClassifier().fit(X, y)
    C = chosen_C(tuned)
    models = {
        "LogisticRegression": LogisticRegression(max_iter=MAX_ITER).fit(X, y),
        "tuned": tuned,
        "cleanlab": cleanlab_fit(X, y, C),
        "BiTemperedClassifier": BiTemperedClassifier().fit(X, y),
        # The corrected classifier has run this search, and find_label_issues' audit.
        "BiTemperedClassifierCV": BiTemperedClassifier(**corrected.best_params_).fit(
            X, y
        ),
        "NoiseCorrectedClassifier": corrected,
    }
    if data.kind == "dense" and X.size * (y.max() + 1) <= COLD_SEARCH_SIZE:
        models["cold search"] = cold_search(corrected).fit(X, y)
    for method, model in models.items():
        yield "accuracy", method, model.score(part.X_test, part.y_test)

    is_wrong, issues = y != part.y, corrected.label_issues_
    qualities, flags = cleanlab_audit(X, y, C)
    for method, is_issue in {"cleanlab": flags, "ours": issues.is_issue}.items():
        yield "flagged", method, is_issue.mean()
        if is_wrong.any():
            yield "F1", method, f1_score(is_wrong, is_issue)
    for method, quality in (qualities | {"ours": issues.label_quality}).items():
        if is_wrong.any():
            yield "precision", method, average_precision_score(is_wrong, -quality)


def cold_search(warm: NoiseCorrectedClassifier) -> GridSearchCV:
    candidates = warm.cv_results_["params"]
    grid = [{name: [value] for name, value in c.items()} for c in candidates]
    return GridSearchCV(BiTemperedClassifier(), grid)


def with_rare_classes(data: DataSet, _: str, seed: int) -> Iterator[Figure]:
    """Thin every other class 20-fold, unless some are rare already."""
    part = split(data, seed, most_rows=np.inf)
    counts, is_kept = np.bincount(part.y), np.ones(len(part.y), bool)
    if counts.max() < 8 * counts.min():
        for label in range(1, len(counts), 2):
            is_kept[np.flatnonzero(part.y == label)[max(counts[label] // 20, 2) :]] = (
                False
            )
    for model in LogisticRegression(max_iter=MAX_ITER), BiTemperedClassifier():
        predicted = model.fit(part.X[is_kept], part.y[is_kept]).predict(part.X_test)
        score = balanced_accuracy_score(part.y_test, predicted)
        yield "balanced accuracy", type(model).__name__, score


def run_case(data: DataSet, noise: str, seed: int) -> list[tuple[Any, ...]]:
    measure = with_rare_classes if noise == "rare" else under_noise
    with warnings.catch_warnings(action="ignore"):
        figures = list(measure(data, noise, seed))
    return [(data.kind, data.name, noise, seed, *figure) for figure in figures]


def main(arguments: list[str] | None = None) -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args(arguments)
    sets, n_seeds = load_all(options.data), options.seeds
    if options.quick:
        dense = [data for data in sets if data.kind == "dense"]
        sets, n_seeds = sorted(dense, key=lambda data: data.X.size)[:2], 1
    noises = {
        "dense": ("clean", *KINDS, "rare"),
        "text": ("clean", *KINDS),
        "real": ("real",),
    }
    tasks = [
        delayed(run_case)(data, noise, seed)
        for seed in range(n_seeds)
        for data in sets
        for noise in noises[data.kind]
    ]
    done = Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks)
    results = pd.DataFrame(
        [row for rows in tqdm(done, total=len(tasks), unit="case") for row in rows],
        columns=["kind", "data", "noise", "seed", "measure", "method", "value"],
    )
    options.out.mkdir(parents=True, exist_ok=True)
    results.to_csv(options.out / "robustness.csv", index=False)
    report(results, options.out)


if __name__ == "__main__":
    main()
