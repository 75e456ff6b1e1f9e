"""What reviews gain, what they can cost, and whether their intervals hold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from robustness_cases import Case, Figure, model_figures
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict

from sk_bitempered import (
    BiTemperedClassifier,
    LabelIssues,
    NoiseCorrectedClassifier,
    find_label_issues,
)
from sk_bitempered.audit._review import estimate_share, rows_to_review

N_DRAWS, N_REVIEWS, N_REPORTS = 200, 200, 40
N_OWN_DRAWS, MOST_OWN_ROWS = 4, 4_500


def with_rounds(case: Case, issues: LabelIssues) -> Iterator[Figure]:
    """Answer from the true labels, in the rounds that the peer gets."""
    answers: dict[int, int] = {}
    for done, size in enumerate(case.rounds, 1):
        answers |= {row: case.truth[row] for row in issues.to_review(size).index}
        model = NoiseCorrectedClassifier().fit(case.X, case.given, reviewed=answers)
        issues = model.label_issues_
        yield from model_figures(case, f"round {done}", model)
    rate = np.mean(case.given != case.truth)
    yield "rate error", "reviewed", abs(issues.noise_rate - rate)
    rows = np.random.default_rng(case.seed).permutation(len(case.truth))[: len(answers)]
    alone = BiTemperedClassifier().fit(case.X[rows], case.truth[rows])
    yield from model_figures(case, "true labels alone", alone)


def with_own_accuracy(case: Case) -> Iterator[Figure]:
    """Review some draws of the training rows, and test on a third that is left out.

    A set's own test rows can come from another source, and so be easier or harder.
    """
    for draw in range(N_OWN_DRAWS):
        order = np.random.default_rng(draw).permutation(len(case.given))[:MOST_OWN_ROWS]
        test, rows = np.split(order, [len(order) // 3])
        X, y, truth = case.X[rows], case.given[rows], case.truth[rows]
        asked = find_label_issues(X, y).to_review(min(N_REVIEWS, len(y) // 3)).index
        answers = {row: truth[row] for row in asked}
        model = NoiseCorrectedClassifier().fit(X, y, reviewed=answers)
        estimate, low, high = model.estimate_accuracy()
        accuracy = model.score(case.X[test], case.truth[test])
        yield "error", "the model's own", estimate - accuracy
        yield "covered", "the model's own", float(low <= accuracy <= high)
        yield "width", "the model's own", high - low


def with_picks(case: Case, issues: LabelIssues) -> Iterator[Figure]:
    """Review rows that were picked in ways that could mislead."""
    suspects = np.argsort(issues.label_quality, kind="stable")
    picks = {"top 100": suspects[:100]}
    if case.noise == "real":
        picks |= {
            "top 10": suspects[:10],
            "3 rows": issues.to_review(3).index,
            "one label": np.flatnonzero(case.given == 0)[:100],
            "one class": np.flatnonzero(case.truth == 0)[:100],
        }
    for name, rows in picks.items():
        answers = {row: case.truth[row] for row in rows}
        model = NoiseCorrectedClassifier().fit(case.X, case.given, reviewed=answers)
        yield from model_figures(case, f"picked: {name}", model)


def interval_figures(case: Case, issues: LabelIssues) -> Iterator[Figure]:
    """Cover the noise rate and what is estimated of a model, over many random draws.

    The intervals use the audit from before any review, so no draw needs a further fit.
    """
    probabilities = cross_val_predict(
        BiTemperedClassifier(), case.X, case.given, cv=3, method="predict_proba"
    )
    predicted, sure = issues.classes[probabilities.argmax(1)], probabilities.max(axis=1)
    is_sure = sure >= np.quantile(sure, 0.7)
    is_wrong, is_right = case.given != case.truth, predicted == case.truth
    counts = confusion_matrix(case.truth, predicted, labels=issues.classes)
    truths = {
        "noise_rate_interval": is_wrong.mean(),
        "estimate_accuracy": is_right.mean(),
        "the same, where sure": is_right[is_sure].mean(),
        "share": counts.sum(axis=1) / len(predicted),
        "precision": counts.diagonal() / counts.sum(axis=0),
        "recall": counts.diagonal() / counts.sum(axis=1),
    }
    random, found = np.random.default_rng(0), {name: [] for name in truths}
    quality, n_rows = issues.label_quality, len(case.given)
    for draw in range(N_DRAWS):
        order, is_known = random.permutation(n_rows), np.zeros(n_rows, bool)
        is_known[rows_to_review(quality, ~is_known, N_REVIEWS, order)] = True
        reviewed = replace(
            issues,
            is_reviewed=is_known,
            suggested_label=case.truth,  # only that of the known rows is read
            _review=issues._review | {"order": order, "fitted_classes": None},
        )
        doubt, weight = 1 - quality[None], np.ones(n_rows)
        estimates = [
            estimate_share(is_wrong, is_known, doubt, weight, order),
            reviewed.estimate_accuracy(predicted),
            reviewed.estimate_accuracy(predicted, where=is_sure),
        ]
        if draw < N_REPORTS:
            table = reviewed.estimate_report(predicted).to_numpy()
            estimates += np.split(table, 3, axis=1)
        for name, estimate in zip(truths, estimates, strict=False):
            found[name].append(np.transpose(estimate))
    for name, truth in truths.items():
        estimate, low, high = np.moveaxis(found[name], 1, 0)
        is_covered = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
        yield "error", name, np.nanmean(estimate - truth)
        yield "covered", name, is_covered[np.isfinite(low + truth)].mean()
        yield "width", name, np.nanmean(high - low)
