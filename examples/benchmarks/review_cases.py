"""What reviews gain, what they can cost, and whether their intervals hold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from robustness_cases import Case, Figure, model_figures
from sklearn.model_selection import cross_val_predict

from sk_bitempered import BiTemperedClassifier, LabelIssues, NoiseCorrectedClassifier
from sk_bitempered.audit.review import estimate_share, rows_to_review

N_DRAWS, N_REVIEWS = 200, 200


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
    """Cover the noise rate and a model's accuracy, over many orders of the rows.

    The intervals use the audit from before any review, so no draw needs a further fit.
    """
    predicted = cross_val_predict(BiTemperedClassifier(), case.X, case.given, cv=3)
    random, found = np.random.default_rng(0), {"rate": [], "accuracy": []}
    is_wrong, n_rows = case.given != case.truth, len(case.given)
    for _ in range(N_DRAWS):
        order, is_known = random.permutation(n_rows), np.zeros(n_rows, bool)
        quality = issues.label_quality[order]
        is_known[rows_to_review(quality, ~is_known, N_REVIEWS)] = True
        doubt, weight = 1 - quality[None], np.ones(n_rows)
        found["rate"].append(estimate_share(is_wrong[order], is_known, doubt, weight))
        moved = {k: v[order] for k, v in issues._review.items() if v is not None}
        reviewed = replace(
            issues,
            is_reviewed=is_known,
            label_quality=quality,
            given_label=case.given[order],
            suggested_label=case.truth[order],  # only that of the known rows is read
            _review=issues._review | moved,
        )
        found["accuracy"].append(reviewed.estimate_accuracy(predicted[order]))
    truths = {"rate": is_wrong.mean(), "accuracy": np.mean(predicted == case.truth)}
    for name, truth in truths.items():
        _, low, high = np.transpose(found[name])
        yield "covered", name, np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9))
        yield "width", name, np.mean(high - low)
