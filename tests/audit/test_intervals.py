"""The intervals hold, and claim nothing that the reviews cannot support."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import beta
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from support import gaussians, spoil

from sk_bitempered import find_label_issues
from sk_bitempered.audit._review import (
    drawing_order,
    estimate_share,
    jeffreys_interval,
    rows_to_review,
)

X, TRUE = gaussians(800, [1, 1, 1], 4)
RULE = (X[:, :3] + X[:, 3:6]).argmax(axis=1)  # its errors follow the features
P = softmax(5 * (X[:, :3] + X[:, 3:6]), axis=1)


def audit(rows=(), **options):
    return find_label_issues(
        None, RULE, pred_probs=P, reviewed={r: TRUE[r] for r in rows}, **options
    )


@pytest.mark.parametrize(
    ("rate", "seen", "is_weighted"),
    [(0.25, 0, False), (0.25, 0.9, False), (0.02, 0.5, False), (0.25, 0.5, True)],
)
def test_they_cover_and_would_not_at_half_the_width(rate, seen, is_weighted):
    random, covered = np.random.default_rng(0), []
    order = drawing_order(2000)
    for _ in range(300):
        is_wrong, is_known = random.random(2000) < rate, np.zeros(2000, bool)
        doubt = 0.1 * random.random(2000) + 0.8 * is_wrong * (
            random.random(2000) < seen
        )
        weight = random.exponential(size=2000) if is_weighted else np.ones(2000)
        is_known[rows_to_review(1 - doubt, ~is_known, 200, order)] = True
        found = np.array(
            estimate_share(1.0 * is_wrong, is_known, doubt[None], weight, order)
        )
        truth = np.average(is_wrong, weights=weight)
        halved = (found + found[0]) / 2
        covered.append([low <= truth <= high for _, low, high in (found, halved)])
    whole, half = np.mean(covered, axis=0)
    # The bound is 95% less the sampling error of the draws.
    assert whole >= 0.92 > half


def test_jeffreys_interval_is_that_of_the_beta_posterior():
    low, high = jeffreys_interval(np.array([0.3, 0]), np.array(50))
    assert (low[0], high[0]) == pytest.approx(beta(15.5, 35.5).interval(0.95))
    assert (low[1], high[1]) == pytest.approx((0, beta(0.5, 50.5).ppf(0.975)))


def test_without_a_random_draw_only_the_known_rows_count():
    first = audit()
    assert first.noise_rate_interval == (0, 1)
    assert first.estimate_accuracy(RULE)[1:] == (0, 1)
    rows = first.to_frame().index[:80]
    n_wrong, picked = np.sum(RULE[rows] != TRUE[rows]), audit(rows)
    assert picked.noise_rate_interval == pytest.approx(
        (n_wrong / 800, 0.9 + n_wrong / 800)
    )
    for issues in first, picked:
        assert "unknown" in repr(issues)
        assert "write_review" in repr(issues)
        assert "%" not in repr(issues)


def test_a_model_that_repeats_the_labels_errors_gets_no_credit():
    issues = audit(audit().to_review(200).index)
    for predictions in RULE, TRUE, spoil(TRUE, 0.4):
        estimate, low, high = issues.estimate_accuracy(predictions)
        accuracy = np.mean(predictions == TRUE)
        # 160 random rows of 800 give a width of at most 0.14.
        assert low <= accuracy <= high + 1e-12 < low + 0.15
        assert estimate == pytest.approx(accuracy, abs=0.05)
    assert "% of the labels are wrong" in repr(issues)


def test_rows_that_were_skipped_widen_the_interval():
    rows = audit().to_review(200).index
    whole = audit(rows).noise_rate_interval
    low, high = audit(rows.delete([2, 3, 11, 22, 33])).noise_rate_interval
    # Five of 160 rows count against each end, which is at most 3 points.
    assert low <= whole[0] + 0.005
    assert whole[1] + 0.01 < high < whole[1] + 0.05


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (RULE[1:], "one class for each"),
        (P, "one class for each"),
        (RULE.astype(str), "none of the classes"),
        (pd.Series(RULE)[::-1], "another order"),
    ],
)
def test_bad_predictions_are_named(predictions, message):
    with pytest.raises(ValueError, match=message):
        find_label_issues(None, pd.Series(RULE), pred_probs=P).estimate_accuracy(
            predictions
        )


def test_the_noise_matrix_counts_what_a_random_sample_reveals():
    issues = audit(audit().to_review(40).index)
    sizes = np.linalg.solve(issues.noise_matrix.T, np.bincount(RULE) / len(RULE))
    found = 1 - sizes @ np.diag(issues.noise_matrix)
    assert found == pytest.approx(np.mean(1 - issues.label_quality))


def test_picked_reviews_raise_the_noise_rate_beyond_their_own_rows():
    rows = np.flatnonzero(X[:, 9] > 1)
    n_wrong = np.sum(RULE[rows] != TRUE[rows])
    assert audit(rows).noise_rate > audit().noise_rate + 2 * n_wrong / len(RULE)


def test_the_interval_of_a_regression_is_that_of_its_left_out_errors():
    random, n = np.random.default_rng(0), 30
    guesses, sample = random.random((4, 5000)), drawing_order(5000)[:n]
    outcomes = 1.0 * (random.random(5000) < 4 * guesses[0] - 1.5)
    is_known = np.isin(np.arange(5000), sample)
    share, low, high = estimate_share(
        outcomes, is_known, guesses, np.ones(5000), drawing_order(5000)
    )

    ridge, rows = Ridge(0.25), guesses.T[sample]
    errors = outcomes[sample] - cross_val_predict(ridge, rows, outcomes[sample], cv=n)
    influence = ridge.fit(rows, np.eye(n)).predict([guesses.mean(axis=1)])[0]
    variance = influence**2 @ (errors**2 + 2 / n)
    smoothed = (share * n + 0.5) / (n + 1)
    size = smoothed * (1 - smoothed) / variance / (1 - n / 5000)
    assert share == pytest.approx(influence @ outcomes[sample])
    expected = beta(share * size + 0.5, (1 - share) * size + 0.5).interval(0.95)
    assert (low, high) == pytest.approx(expected)
