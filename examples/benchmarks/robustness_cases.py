"""The cases of the robustness benchmark, and what the peers reach on them."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import peers
from calibration_sets import flip
from data_sets import DataSet, split
from label_noise import KINDS, spoil
from sklearn.metrics import average_precision_score

Figure = tuple[str, str, float]  # measure, method, value
NOISES = {
    "table": ("clean", *KINDS, "rare", "rare, noisy", "raw"),
    "text": ("clean", *KINDS),
    "embedding": ("clean", "uniform20"),
    "real": ("real", "quarter", "clean"),
}
REVIEWED_SHARE, N_ROUNDS = 0.05, 3


class Case(NamedTuple):
    """Rows to train on, with the labels as given and as they should be."""

    kind: str
    name: str
    noise: str
    seed: int
    X: Any
    given: np.ndarray
    truth: np.ndarray
    X_test: Any
    y_test: np.ndarray
    answers: np.ndarray | None

    @property
    def rounds(self) -> list[int]:
        return [round(REVIEWED_SHARE * len(self.given) / N_ROUNDS)] * N_ROUNDS


def list_cases(sets: list[DataSet], n_seeds: int) -> list[tuple[DataSet, str, int]]:
    """List the cases. A set with test rows of its own is used whole, with one seed.

    Raw tables and noisy rare classes have one seed too, since the peers are slow there.
    """
    return [
        (data, noise, seed)
        for seed in range(n_seeds)
        for data in sets
        for noise in NOISES[data.kind]
        if seed == 0 or (data.y_test is None and noise not in ("raw", "rare, noisy"))
    ]


def make_case(data: DataSet, noise: str, seed: int) -> Case:
    part = split(
        data, seed, np.inf if noise.startswith("rare") else 2000, noise != "raw"
    )
    X, truth = part.X, part.y
    if noise.startswith("rare"):
        is_kept = _thin(truth)
        X, given, truth = X[is_kept], truth[is_kept], truth[is_kept]
        if noise == "rare, noisy":  # a rare class is often missed, and seldom invented
            counts = np.bincount(truth)
            chances = np.where(counts[truth] < counts.max() / 4, 0.3, 0.02)
            given = flip(np.random.default_rng(seed), truth, chances)
    elif noise == "raw":
        given = truth
    elif noise == "real":
        given = part.y_noisy
    elif noise == "quarter":
        given = put_right(part.y_noisy, truth, 0.75, seed)
    else:
        X, given = spoil(X, truth, noise, seed)
    test = part.X_test, part.y_test
    return Case(data.kind, data.name, noise, seed, X, given, truth, *test, part.answers)


def put_right(
    labels: np.ndarray, truth: np.ndarray, share: float, seed: int = 0
) -> np.ndarray:
    """Give each label its true value with this probability."""
    draws = np.random.default_rng([seed, 4]).random(labels.shape)
    return np.where(draws < share, truth, labels)


def with_missing(answers: np.ndarray) -> np.ndarray:
    return np.where(answers < 0, np.float32("nan"), answers)


def _thin(y: np.ndarray) -> np.ndarray:
    """Thin every other class 20-fold, unless some are rare already."""
    counts, is_kept = np.bincount(y), np.ones(len(y), bool)
    if counts.max() < 8 * counts.min():
        for label in range(1, len(counts), 2):
            is_kept[np.flatnonzero(y == label)[max(counts[label] // 20, 2) :]] = False
    return is_kept


def model_figures(case: Case, method: str, model: Any) -> Iterator[Figure]:
    """Score a fitted model on the clean test labels."""
    y, is_hit = case.y_test, model.predict(case.X_test) == case.y_test
    yield "accuracy", method, is_hit.mean()
    if case.noise == "rare":
        recalls = [is_hit[y == label].mean() for label in np.unique(y)]
        yield "balanced accuracy", method, np.mean(recalls)
    loss, confidence = loss_and_confidence(model, case.X_test, y)
    yield "log loss", method, loss
    yield "confidence", method, confidence


def loss_and_confidence(model: Any, X: Any, y: np.ndarray) -> tuple[float, float]:
    """Return the log loss, and the mean probability of the predicted class."""
    probabilities = model.predict_proba(X)
    own = (probabilities * (model.classes_ == y[:, None])).sum(axis=1)
    return -np.log(np.maximum(own, 1e-15)).mean(), probabilities.max(axis=1).mean()


def ranking_figures(case: Case, method: str, quality: np.ndarray) -> Iterator[Figure]:
    is_wrong = case.given != case.truth
    yield "Brier", method, np.mean((1 - quality - is_wrong) ** 2)
    if is_wrong.any():
        yield "precision", method, average_precision_score(is_wrong, -quality)


def flag_figures(case: Case, method: str, is_issue: np.ndarray) -> Iterator[Figure]:
    yield "flagged", method, is_issue.mean()
    if case.noise == "rare":
        counts = np.bincount(case.given)
        is_rare = (counts < counts.max() / 8)[case.given]
        yield "flagged in rare classes", method, is_issue[is_rare].mean()


def peer_figures(case: Case) -> tuple[list[Figure], float]:
    """Return the peers' figures, and the tuned C. Our code has no part in them."""
    with warnings.catch_warnings(action="ignore"):
        X, y = case.X, case.given
        tuned = peers.tuned_logistic(X, y)
        probabilities = peers.out_of_fold(X, y, peers.chosen_C(tuned))
        figures = [
            *model_figures(case, "tuned", tuned),
            *_cleanlab_audit_figures(case, probabilities),
        ]
        if case.noise != "quarter":  # that level judges the audit alone
            plain = peers.plain_logistic(X, y)
            figures += model_figures(case, "LogisticRegression", plain)
            cleaned = peers.cleanlab_refit(X, y, probabilities)
            figures += model_figures(case, "cleanlab", cleaned)
        if case.noise == "real":
            first = peers.Cleaned(tuned, probabilities, cleaned)
            model = peers.cleanlab_reviewed(X, y, case.truth, case.rounds, first)
            figures += model_figures(case, "cleanlab, reviewed", model)
    return figures, peers.chosen_C(tuned)


def _cleanlab_audit_figures(case: Case, probabilities: np.ndarray) -> Iterator[Figure]:
    predictors = {"logistic": probabilities}
    if case.kind == "table":
        predictors["trees"] = peers.out_of_bag(case.X, case.given)
    qualities, flags = peers.cleanlab_audits(case.given, predictors)
    for method, quality in qualities.items():
        yield from ranking_figures(case, method, quality)
    for method, is_issue in flags.items():
        yield from flag_figures(case, method, is_issue)
