import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.datasets import make_blobs
from sklearn.model_selection import PredefinedSplit
from support import SEARCHES, assert_same_model, at_its_choice, make_data, spoil

from sk_bitempered import (
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
    find_label_issues,
)

search, corrected = SEARCHES


def test_it_sees_one_sided_noise_and_undoes_it_once_rows_are_reviewed():
    X, y = make_blobs(12_000, centers=[[0, 0], [1.5, 1.5]], random_state=0)
    given = np.where(np.arange(2000) % 5 < 2, 1, y[:2000])
    model = NoiseCorrectedClassifier().fit(X[:2000], given)
    plain = BiTemperedClassifierCV().fit(X[:2000], given)
    assert_allclose(model.noise_matrix_, [[0.6, 0.4], [0, 1]], atol=0.06)
    assert model.score(X, y) > plain.score(X, y) + 0.03
    # From X alone, this could as well be a rate that levels off.
    answers = {row: y[row] for row in model.label_issues_.to_review(100).index}
    best_possible = np.mean((X.sum(axis=1) > 1.5) == y)
    assert (
        model.fit(X[:2000], given, reviewed=answers).score(X, y) > best_possible - 0.01
    )


def test_clean_overlap_is_not_taken_for_noise():
    random = np.random.default_rng(3)
    X = np.column_stack([random.normal(size=(6000, 5)), random.random(6000) < 0.1])
    y = 1 * (random.logistic(size=6000) < -4.5 + 3 * X[:, -1] + 0.5 * X[:, 0])
    issues = find_label_issues(X, y)
    assert issues.suggested_label.mean() < 1.5 * y.mean()
    assert issues.noise_rate >= issues.is_issue.mean() / 2


def test_its_audit_is_that_of_find_label_issues():
    X, y = make_data()
    model, issues = NoiseCorrectedClassifier().fit(X, y), find_label_issues(X, y)
    assert_array_equal(model.label_issues_.label_quality, issues.label_quality)
    assert_array_equal(model.noise_matrix_, issues.noise_matrix)
    assert model.noise_rate_ == issues.noise_rate


def test_trusting_every_row_corrects_nothing():
    X, y = make_data()
    model = corrected().fit(X, y, trusted=np.ones(len(y), bool))
    assert_allclose(model.noise_matrix_, np.eye(3))
    assert_same_model(model, at_its_choice(model).fit(X, y), X)


def test_weights_equal_repeats_in_the_audit():
    X, y = make_data()
    repeats, folds = np.arange(200) % 4, np.arange(200) % 3
    weighted = corrected(cv=PredefinedSplit(folds)).fit(X, y, repeats)
    repeated = corrected(cv=PredefinedSplit(folds.repeat(repeats)))
    repeated.fit(X.repeat(repeats, 0), y.repeat(repeats))
    assert_allclose(weighted.noise_matrix_, repeated.noise_matrix_, atol=1e-6)
    assert_same_model(weighted, repeated, X, atol=1e-6)


def test_few_rows_a_class_are_not_made_worse():
    gains = []
    for seed in range(5):
        X, y = make_data(6, 2000, seed=seed, class_sep=2)
        given = np.where(np.arange(48) % 6 == 0, (y[:48] + 1) % 6, y[:48])
        after, before = (make().fit(X[:48], given) for make in (corrected, search))
        gains.append(after.score(X, y) - before.score(X, y))
    assert min(gains) > -0.03


def test_a_training_weight_follows_from_the_label_s_quality():
    X, y = make_data(class_sep=2)
    given = spoil(y, 0.25)
    issues = find_label_issues(X, given)
    own = expit(logit(issues.label_quality) - 2)
    factors = np.sqrt((np.bincount(given) + 1) / (np.bincount(given, own) + 1))
    assert_allclose(issues.training_weight, own * factors[given], rtol=1e-6)


def test_the_model_is_the_weighted_fit():
    X, y = make_data(class_sep=2)
    given = spoil(y, 0.25)
    model = NoiseCorrectedClassifier().fit(X, given)
    weight = model.label_issues_.training_weight
    assert_allclose(model.C_ * weight.mean(), model.best_params_["C"])
    assert_same_model(model, at_its_choice(model).fit(X, given, weight), X, atol=2e-3)


def test_the_final_fit_keeps_a_signal_that_lies_in_narrow_directions():
    random = np.random.default_rng(2)
    X = random.normal(size=(4000, 200))
    y = 2 * X[:, :3].sum(axis=1) > random.logistic(size=len(X))
    X[:, 100:] *= 30
    X = X @ np.linalg.qr(random.normal(size=(200, 200)))[0]
    model = NoiseCorrectedClassifier().fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > 0.78
