"""C="auto"."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from support import assert_same_model, at_its_choice, gaussians, make_data, risks, spoil

from sk_bitempered import BiTemperedClassifier


def assert_near_the_best_C(draws):
    """Compare the default fit with logistic regression at the best C for the test rows.

    Whatever chooses by n training rows sees accuracies with a standard error of
    √(a (1 - a) / n), so it may fall short by that much.
    """
    peers = [LogisticRegression(alpha=10.0**i, max_iter=1000) for i in range(-1, 4)]
    ours, *others = (
        np.mean([model.fit(*train).score(*test) for train, test in draws])
        for model in [BiTemperedClassifier(), *peers]
    )
    best, n = max(others), len(draws[0][0][1])
    assert ours > best - np.sqrt(best * (1 - best) / n)


@pytest.mark.parametrize(
    ("variance", "n_rows"), [(0.03, 6000), (0.3, 6000), (0.1, 90_000)]
)
def test_the_probabilities_are_those_that_the_labels_were_drawn_with(variance, n_rows):
    random = np.random.default_rng(0)
    X, coef = random.normal(size=(n_rows, 60)), random.normal(0, variance**0.5, 60)
    y = random.logistic(size=n_rows) < X @ coef
    scores = BiTemperedClassifier(1, 1).fit(X, y).decision_function(X)
    # A calibrated score is the expected value of the true one.
    assert np.polyfit(scores, X @ coef, 1)[0] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("temperatures", [(1, 1), (0.6, 1.1), (0.2, 1.2), (0.2, 2)])
def test_it_beats_ten_times_more_and_less_on_wide_noisy_data(temperatures):
    (X, y), test = (gaussians(n, [1] * 8, 4, 200, seed=n) for n in (600, 4000))
    given, model = spoil(y, 0.3), BiTemperedClassifier(*temperatures)
    found, C = model.fit(X, given).score(*test), model.C_
    for factor in 0.1, 10:
        other = model.set_params(C=factor * C, tol=1e-2).fit(X, given)
        # That is six standard errors of an accuracy on 4,000 rows.
        assert found > other.score(*test) + 0.05


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("unit", [1e-6, 0.37, 1e8])
@pytest.mark.parametrize("n_features", [20, 150])
def test_the_unit_of_X_changes_no_prediction(l1_ratio, unit, n_features):
    X, y = make_data(n_features=n_features)
    model = BiTemperedClassifier(l1_ratio=l1_ratio, tol=1e-7)
    expected = model.fit(X, y).predict_proba(X)
    assert_allclose(model.fit(unit * X, y).predict_proba(unit * X), expected, atol=1e-4)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_the_fitted_penalty_gives_the_same_model(l1_ratio):
    X, y = make_data()
    X *= np.logspace(2, 0, 6)
    auto = BiTemperedClassifier(l1_ratio=l1_ratio).fit(X, y)
    assert (auto.l1_ratio_ == l1_ratio) == (l1_ratio != 0.5)
    assert auto.score_scale_ > 1
    assert_same_model(auto, at_its_choice(auto).fit(X, y), X)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_a_column_scale_is_a_change_of_units(l1_ratio, container):
    (X, y), scale = make_data(), np.logspace(-1, 1, 6)
    X[:, 2] = 0
    model = BiTemperedClassifier(C=0.1, l1_ratio=l1_ratio, tol=1e-8)
    expected = model.fit(X / scale, y).coef_ / scale
    model.set_params(column_scale=scale).fit(container(X), y)
    assert_allclose(model.coef_, expected, atol=1e-5)


@pytest.mark.parametrize("sizes", [[50, 1], [50, 5, 1]])
def test_a_score_scale_stretches_the_scores_and_keeps_the_rates(sizes):
    X, y = gaussians(3000, sizes, 2)
    one, two = (
        BiTemperedClassifier(1, 1, C=0.005, score_scale=m).fit(X, y) for m in (1, 2)
    )
    assert_allclose(two.coef_, 2 * one.coef_)
    assert_allclose(two.predict_proba(X).mean(axis=0), np.bincount(y) / 3000, rtol=0.05)


@pytest.mark.parametrize(
    "options",
    [
        {"column_scale": [1, 2]},
        {"column_scale": [0] * 6},
        {"column_scale": "auto"},
        {"score_scale": 0},
    ],
)
def test_a_bad_scale_is_named(options):
    with pytest.raises(ValueError, match=min(options)):
        BiTemperedClassifier(**options).fit(*make_data())


@pytest.mark.parametrize("shape", [(300, 128), (2500, 40), (45_000, 6)])
def test_the_choice_depends_on_the_data_alone(shape):
    X, y = gaussians(shape[0], [3, 2, 1], 3, shape[1])
    y, order = spoil(y, 0.2), np.random.default_rng(0).permutation(len(y))
    first = BiTemperedClassifier().fit(X, y)
    for other in (
        BiTemperedClassifier().fit(X[order], y[order]),
        BiTemperedClassifier().fit(np.insert(X, 3, 0, axis=1), y),
        BiTemperedClassifier(tol=1e-6, max_iter=500).fit(X, y),
    ):
        assert pytest.approx(first.C_, rel=1e-6) == other.C_
        assert pytest.approx(first.score_scale_, rel=2e-3) == other.score_scale_


def test_one_row_a_class_gives_each_row_its_class():
    X = np.random.default_rng(0).normal(size=(10, 50))
    assert BiTemperedClassifier().fit(X, np.arange(10)).score(X, np.arange(10)) == 1


def test_a_very_rare_class_in_long_data_is_kept():
    X, y = gaussians(80_000, [4000, 4000, 1], 9)
    # The class lies far from the others; a sample without it would score 0.
    assert BiTemperedClassifier().fit(X, y).score(X[y == 2], y[y == 2]) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_a_small_peak_on_a_wide_baseline_is_found(seed):
    random, t = np.random.default_rng(seed), np.linspace(0, 1, 300)
    y = random.integers(2, size=600)
    X = random.normal(size=(600, 2)) @ [t**0, t] + random.normal(0, 0.01, (600, 300))
    X += 0.03 * y[:, None] * np.exp(-((t - 0.6) ** 2) / 0.001)
    # The peak is over ten times the noise, and a fit that misses it scores 50%.
    assert BiTemperedClassifier().fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.95


def test_a_narrow_signal_is_found_behind_a_weak_wide_one():
    X, y = risks(2000, 4)
    X += 1e3 * (np.random.default_rng(1).normal(size=2000) + 0.7 * y)[:, None]
    best = LogisticRegression(solver="newton-cholesky").fit(X, y).score(X, y)
    # That is about the standard error of an accuracy on 2,000 rows.
    assert BiTemperedClassifier().fit(X, y).score(X, y) > best - 0.01


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_weights_that_sum_to_one_do_not_flatten_the_model(l1_ratio):
    X, y = make_data()
    tiny = BiTemperedClassifier(l1_ratio=l1_ratio).fit(X, y, np.full(200, 1 / 200))
    assert_same_model(tiny, BiTemperedClassifier(l1_ratio=l1_ratio).fit(X, y), X)


def test_wide_sparse_data_choose_as_dense_ones_do():
    X, y = make_data(n_features=300)
    X *= np.abs(X) > 1
    found = BiTemperedClassifier().fit(sparse.csr_array(X), y).C_
    assert found == pytest.approx(BiTemperedClassifier().fit(X, y).C_)


def test_a_warm_start_on_other_data_chooses_again():
    X, y = make_data()
    model = BiTemperedClassifier(warm_start=True).fit(X, y)
    cold = BiTemperedClassifier().fit(X, spoil(y, 0.4))
    assert cold.C_ < model.C_ / 3
    assert pytest.approx(cold.C_, rel=0.3) == model.fit(X, spoil(y, 0.4)).C_


@pytest.mark.parametrize("scale", [1e3, 1e9])
def test_narrow_columns_are_heard_beside_many_wide_ones(scale):
    X, y = risks(1000, 4)
    X[:, 1:] *= scale
    # The true model scores 87%, and one without that column 50%.
    assert BiTemperedClassifier().fit(X, y).score(X, y) > 0.85


def test_faint_directions_are_heard_beside_one_strong_one():
    X, y = risks(1000, 4)
    X += 1e4 * np.random.default_rng(1).normal(size=(1000, 1))
    best = LogisticRegression(solver="newton-cholesky").fit(X, y).score(X, y)
    # That is the standard error of an accuracy on 1,000 rows.
    assert BiTemperedClassifier().fit(X, y).score(X, y) > best - 0.01


@pytest.mark.parametrize(
    ("shape", "width", "is_rotated", "l1_ratio"),
    [
        ((100, 10), 6, False, 0),
        ((500, 20), 1e4, False, 0),
        ((500, 20), 1e4, False, 1),
        ((100, 10), 8, True, 0),
        ((2000, 200), 6, False, 0),
        ((2000, 200), 1e3, False, 1),
        ((2000, 200), 8, True, 0),
    ],
)
def test_wide_noise_does_not_hide_a_narrow_signal(shape, width, is_rotated, l1_ratio):
    (n, d), random = shape, np.random.default_rng(0)
    X = random.normal(size=(n + 2000, d))
    y = 2 * X[:, :3].sum(axis=1) > random.logistic(size=len(X))
    X[:, 3:] *= width
    if is_rotated:
        X = X @ np.linalg.qr(random.normal(size=(d, d)))[0]
    ours, peer = (
        model.fit(X[:n], y[:n]).score(X[n:], y[n:])
        for model in (
            BiTemperedClassifier(l1_ratio=l1_ratio),
            LogisticRegression(solver="newton-cholesky"),
        )
    )
    # That is three standard errors; the true model scores 85%, and chance is 50%.
    assert ours > peer - 0.03 > 0.75


def test_a_dead_column_does_not_lift_the_penalty():
    X, y = gaussians(400, [1, 1], 3, n_features=150)
    expected = BiTemperedClassifier().fit(X, y).C_
    dead = np.column_stack([X, 1e-8 * X[:, 0]])
    # The steps of the path are factors of 4.
    assert pytest.approx(expected, rel=0.2) == BiTemperedClassifier().fit(dead, y).C_


def topics(n_rows, share, sizes, seed):
    """Return texts of 20 words, of which a share come from the topic's own 200."""
    random = np.random.default_rng(seed)
    y = random.choice(len(sizes), n_rows, p=np.divide(sizes, sum(sizes)))
    words = random.integers(3000, size=(n_rows, 20))
    is_topical = random.random(words.shape) < share
    words = np.where(is_topical, words % 200 + 200 * y[:, None], words)
    positions = np.arange(words.size) // 20, words.ravel()
    return sparse.csr_array((np.full(words.size, 0.2), positions), (n_rows, 3000)), y


def test_clean_text_gets_sharp_probabilities():
    train, (X, y) = topics(1000, 0.3, [1, 1, 1], 0), topics(3000, 0.3, [1, 1, 1], 1)
    auto, *fixed = (
        log_loss(y, BiTemperedClassifier(C=C).fit(*train).predict_proba(X))
        for C in ("auto", 3, 30, 300)
    )
    # The best of these is chosen on the test rows.
    assert auto < 1.05 * min(fixed)


def test_a_few_weak_rows_are_not_left_to_the_intercept():
    test, leads = topics(2000, 0.1, [1, 1], 99), []
    for seed in range(8):
        train = topics(200, 0.1, [45, 55], seed)
        ours, plain = BiTemperedClassifier(), LogisticRegression()
        leads.append(ours.fit(*train).score(*test) - plain.fit(*train).score(*test))
    # That is over two standard errors on these test rows.
    assert np.mean(leads) > 0.01


def test_raw_units_on_few_noisy_rows():
    (X, y), scores = load_wine(return_X_y=True), []
    for seed in range(6):
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), 2)
        model = BiTemperedClassifier().fit(X[train], spoil(y[train], 0.2, seed))
        scores.append(model.score(X[test], y[test]))
    # The labels are 80% right, and a fit in raw units sees little but proline.
    assert np.mean(scores) > 0.89


@pytest.mark.parametrize("n_rows", [150, 300])
def test_rows_that_can_only_just_be_memorised_are_not(n_rows):
    X, y = gaussians(3300, [1] * 4, 4, n_features=220)
    X[:, 100:] *= 1e-4
    train = X[:n_rows], spoil(y[:n_rows], 0.2)
    assert_near_the_best_C([(train, (X[300:], y[300:]))])


def test_few_rows_of_many_classes_in_few_columns():
    draws = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        y = random.integers(25, size=2125)
        X = 3 * random.normal(size=(25, 4))[y] + random.normal(size=(len(y), 4))
        draws.append(((X[:125], y[:125]), (X[125:], y[125:])))
    assert_near_the_best_C(draws)


def test_four_rows_are_enough():
    X, y = np.arange(4.0)[:, None], [0, 0, 1, 1]
    # Laplace's rule gives 3 / 4 after two rows that agree.
    assert BiTemperedClassifier().fit(X, y).predict_proba(X)[3, 1] > 0.75


def test_few_rows_of_many_columns_are_not_memorised():
    draws = []
    for seed in range(6):
        X, y = gaussians(2060, [1, 1], 3, n_features=200, seed=seed)
        draws.append(((X[:60], y[:60]), (X[60:], y[60:])))
    assert_near_the_best_C(draws)


def test_few_rows_of_correlated_columns_in_raw_units():
    draws = []
    for seed in range(6):
        X, y = gaussians(2040, [1] * 4, 4, seed=seed)
        random = np.random.default_rng(seed + 9)
        X += 3 * random.normal(size=(len(X), 3)) @ random.normal(size=(3, 10))
        draws.append(((X[:40], y[:40]), (X[40:], y[40:])))
    assert_near_the_best_C(draws)


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
@pytest.mark.parametrize(("n_rows", "n_features"), [(200, 1000), (150, 4000)])
def test_a_lasso_finds_a_few_columns_among_many(l1_ratio, n_rows, n_features):
    random = np.random.default_rng(1)
    X = random.normal(size=(n_rows, n_features))
    y = random.logistic(size=n_rows) < 4 * X[:, :3].sum(axis=1)
    (coef,) = BiTemperedClassifier(l1_ratio=l1_ratio).fit(X, y).coef_
    assert set(np.argsort(-coef)[:3]) == {0, 1, 2}
    assert np.count_nonzero(coef) < n_rows / 2


def test_a_lasso_keeps_the_columns_where_all_matter():
    random = np.random.default_rng(0)
    X = random.normal(size=(1000, 30))
    y = random.logistic(size=1000) < X.sum(axis=1) / 2
    assert BiTemperedClassifier(l1_ratio=1).fit(X, y).coef_.min() > 0


def test_a_signal_that_wide_columns_repeat_does_not_lift_the_penalty():
    X, y = gaussians(100, [1, 1], 3, n_features=300)
    X += X[:, :1]
    idle = 0.01 * np.random.default_rng(1).normal(size=(100, 1))
    expected = BiTemperedClassifier().fit(X, y).C_
    assert 2 * expected > BiTemperedClassifier().fit(np.hstack([X, idle]), y).C_
