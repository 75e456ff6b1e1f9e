"""The audit finds the noise that is there, and invents none."""

import warnings

import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import average_precision_score, f1_score
from support import gaussians, risks, spoil

from sk_bitempered import (
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
    find_label_issues,
)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_features", [10, 250])
def test_a_clean_rare_class_is_kept(seed, n_features):
    X, y = gaussians(4000, [98, 2], 2.2, n_features, seed)
    model = NoiseCorrectedClassifier().fit(X, y)
    # Most rows of the class are predicted as the other, so flagging by the prediction
    # would take over half.
    assert model.label_issues_.is_issue[y == 1].mean() < 0.25
    assert model.noise_matrix_[1, 0] < 0.2
    new = gaussians(8000, [98, 2], 2.2, n_features, 9)[0]
    # About 80 rows give the rate a standard error of 11%.
    assert model.predict_proba(new)[:, 1].mean() < 1.3 * y.mean()


def test_weak_clean_data_are_left_alone():
    test, gaps, rates = gaussians(20_000, [7, 3], 0.6, seed=99), [], []
    for seed in range(6):
        train = gaussians(2000, [7, 3], 0.6, seed=seed)
        plain, corrected = BiTemperedClassifierCV(), NoiseCorrectedClassifier()
        gaps.append(plain.fit(*train).score(*test) - corrected.fit(*train).score(*test))
        rates.append(corrected.noise_rate_)
    # The best model leads the common class by under two points; 5% is the prior.
    assert np.mean(gaps) < 0.005
    assert np.mean(rates) < 0.05


@pytest.mark.parametrize("share", [0, 0.1])
def test_classes_that_no_line_separates(share):
    X, y = make_circles(1500, noise=0.08, factor=0.5, random_state=0)
    given = spoil(y, share)
    issues = find_label_issues(X, given)
    # The circles lie six deviations apart, so under 1% of the rows are in doubt.
    assert np.mean(issues.is_issue != (given != y)) < 0.01
    assert (
        issues.judge_scores["neighbours"] > 0.85 > 0.65 > issues.judge_scores["search"]
    )


@pytest.mark.parametrize("n_features", [5, 300])
def test_a_judge_without_skill_gives_a_warning_and_no_flags(n_features):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, n_features)), np.arange(300) % 3
    with pytest.warns(UserWarning, match="No judge"):
        issues = find_label_issues(X, y)
    # With 300 columns, a judge that had seen its rows would get them all right.
    assert max(issues.judge_scores.values()) < 0.42
    assert not issues.is_issue.any()


@pytest.mark.parametrize("estimator", [None, ExtraTreesClassifier(30, random_state=0)])
def test_identical_rows_do_not_vouch_for_each_other(estimator):
    X, y = gaussians(200, [1, 1, 1], 7, n_features=40)
    given, rows = spoil(y, 0.15), np.tile(np.arange(200), 3)
    issues = find_label_issues(X[rows], given[rows], estimator=estimator)
    # Copies in other folds would confirm the wrong labels, and none would be flagged.
    assert issues.is_issue[(given != y)[rows]].mean() > 0.8


def test_few_distinct_rows_are_still_learnt():
    level = np.arange(600) % 4
    given = spoil(level % 2, 0.1)
    issues = find_label_issues(np.eye(4)[level], given)
    # X fixes the class, so every wrong label can be found.
    assert f1_score(given != level % 2, issues.is_issue) > 0.95


def test_the_order_of_the_rows_does_not_move_the_rate():
    X, y = gaussians(2000, [1, 1], 1.5, n_features=2)
    orders = np.arange(2000), *np.argsort(X, axis=0).T
    # Folds of sorted rows would each hold out a region, and see noise there.
    # The calibration holds on average over data sets, and is cautious on this one.
    assert np.ptp([find_label_issues(X[o], y[o]).noise_rate for o in orders]) < 0.03


def test_the_rate_and_the_quality_are_right_on_long_data():
    X, y = gaussians(30_000, [1, 1, 1], 4)
    given = spoil(y, 0.15)
    issues = find_label_issues(X, given)
    assert issues.noise_rate == pytest.approx(np.mean(given != y), abs=0.01)
    bins = np.digitize(issues.label_quality, [0.1, 0.5, 0.9])
    gaps = np.bincount(bins, issues.label_quality - (given == y)) / np.bincount(bins)
    assert np.abs(gaps).max() < 0.15


def test_wrong_labels_on_hard_rows_are_suspected():
    X, y = gaussians(2000, [1, 1, 1], 6, n_features=250)
    runner_up = np.argsort(X[:, :3], axis=1)[:, 1]
    gap = X[np.arange(2000), y] - X[np.arange(2000), runner_up]
    slips = np.random.default_rng(1).logistic(size=2000) > gap - 2
    given = np.where(slips, runner_up, y)
    quality = find_label_issues(X, given).label_quality
    # With the true class means, nearly every slip lies on the wrong side.
    by_true_means = X[:, :3].max(axis=1) - X[np.arange(2000), given]
    best = average_precision_score(given != y, by_true_means)
    assert average_precision_score(given != y, -quality) > 0.95 * best


def test_trusted_positives_show_that_most_are_unlabelled():
    X, true = gaussians(3000, [2, 1], 4)
    y = true * (np.random.default_rng(5).random(3000) > 0.85)
    model = NoiseCorrectedClassifier().fit(X, y, trusted=y == 1)
    assert model.noise_matrix_[1, 0] == pytest.approx(0.85, abs=0.06)
    # X allows 98%, and the labels as given about 72%.
    # About 200 labels are wrong.
    assert model.score(X, true) > 0.93


def test_the_unit_of_the_weights_does_not_switch_the_audit_off():
    X, y = risks(1000, 6)
    given = spoil(y, 0.2)
    whole, tiny = (
        find_label_issues(X, given, sample_weight=np.full(1000, w)) for w in (1, 1e-3)
    )
    assert whole.is_issue.sum() > 100
    np.testing.assert_allclose(tiny.label_quality, whole.label_quality, atol=1e-6)


def test_weights_count_as_rows_in_the_test_of_skill():
    P, y = np.full((10, 2), 0.5), np.arange(10) % 2
    find_label_issues(None, y, pred_probs=P)  # too few rows to tell
    with pytest.warns(UserWarning, match="No judge"):
        find_label_issues(None, y, pred_probs=P, sample_weight=np.full(10, 3))


def test_heavy_noise_in_two_classes_is_mostly_found():
    # Two clumps with 38% noise are also a clean logistic model, so some draws pass.
    scores = []
    for seed in range(6):
        X, y = gaussians(800, [1, 1], 6, n_features=4, seed=seed)
        given = spoil(y, 0.38, seed + 10)
        scores.append(f1_score(given != y, find_label_issues(X, given).is_issue))
    assert np.median(scores) > 0.9


def test_faint_features_do_not_make_most_labels_wrong():
    flagged = []
    for seed in range(8):
        X, y = gaussians(1000, [1] * 4, 0.4, 5, seed)
        with warnings.catch_warnings(action="ignore"):  # of too weak predictors
            flagged.append(find_label_issues(X, y).is_issue.mean())
    # The labels are clean, and the best predictor disagrees with two thirds of them.
    assert max(flagged) < 0.2


def test_plain_noise_is_found_even_on_most_labels():
    X, true = gaussians(1500, [1] * 6, 8)
    y = spoil(true, 0.6)
    # X allows over 99%, and the labels are 40% right.
    assert np.mean(find_label_issues(X, y).suggested_label == true) > 0.9
