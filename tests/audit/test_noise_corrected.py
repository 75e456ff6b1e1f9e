import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.model_selection import PredefinedSplit
from support import (
    SEARCHES,
    assert_same_coefficients,
    assert_same_model,
    at_its_choice,
    make_data,
    spoil,
)

from sk_bitempered import (
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
    find_label_issues,
)

search, corrected = SEARCHES


def test_it_undoes_most_of_one_sided_noise():
    X, y = make_blobs(12_000, centers=[[0, 0], [1.5, 1.5]], random_state=0)
    given = np.where(np.arange(2000) % 5 < 2, 1, y[:2000])
    model = NoiseCorrectedClassifier().fit(X[:2000], given)
    plain = BiTemperedClassifierCV().fit(X[:2000], given)
    best_possible = np.mean((X.sum(axis=1) > 1.5) == y)
    # Such noise is nearly a rate that levels off, so it is not undone in full.
    assert best_possible - model.score(X, y) < (best_possible - plain.score(X, y)) / 3
    assert_allclose(model.noise_matrix_, [[0.6, 0.4], [0, 1]], atol=0.06)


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
    assert_same_coefficients(model, at_its_choice(model).fit(X, y))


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
    # That is little more than one of the 48 training rows.
    assert min(gains) > -0.03


def test_classes_are_weighed_back_to_their_true_size():
    X, y = make_blobs(2000, centers=[[0, 0], [5, 5]], random_state=0)
    given = np.where(np.arange(2000) % 5 < 2, 1, y)
    weight = find_label_issues(X, given).training_weight
    assert_allclose(np.bincount(given, weight), [1000, 1000], rtol=0.05)


def test_the_model_is_the_weighted_fit():
    X, y = make_data(class_sep=2)
    given = spoil(y, 0.25)
    model = NoiseCorrectedClassifier().fit(X, given)
    assert model.best_params_["C"] == model.C_
    plain = at_its_choice(model).fit(X, given, model.label_issues_.training_weight)
    assert_same_coefficients(model, plain)


def test_the_final_fit_keeps_a_signal_that_lies_in_narrow_directions():
    random = np.random.default_rng(2)
    X = random.normal(size=(4000, 200))
    y = 2 * X[:, :3].sum(axis=1) > random.logistic(size=len(X))
    X[:, 100:] *= 30
    X = X @ np.linalg.qr(random.normal(size=(200, 200)))[0]
    model = NoiseCorrectedClassifier().fit(X[:2000], y[:2000])
    # The true model scores 85%, and one that misses the signal 50%.
    assert model.score(X[2000:], y[2000:]) > 0.78
