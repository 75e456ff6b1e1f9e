"""Weights and copies are no fresh evidence, unless they are counts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight
from support import assert_same_model, gaussians, spoil

from sk_bitempered import BiTemperedClassifier, BiTemperedClassifierCV
from sk_bitempered._selection.sample import draw_sample
from sk_bitempered._solver import Trainer
from sk_bitempered._validation import LocalSet, weigh


def rows_worth(X, y, weight=None, class_weight=None):
    data = LocalSet(X, y, weight, np.arange(y.max() + 1))
    return draw_sample(
        Trainer(data, weigh(data, class_weight), True).problem
    ).folds.n_rows


@pytest.mark.parametrize(
    "container", [np.asarray, np.asfortranarray, np.float32, sparse.csr_array]
)
def test_copies_of_a_row_count_once(container):
    X, y = gaussians(101, [1, 1, 1], 3, n_features=37)
    assert_allclose(rows_worth(container(X), y), 101)
    assert_allclose(rows_worth(container(np.tile(X, (7, 1))), np.tile(y, 7)), 101)


def test_a_row_and_its_mirror_image_are_two_rows():
    X, y = gaussians(50, [1, 1], 3)
    assert_allclose(rows_worth(np.vstack([X, -X]), np.tile(y, 2)), 100)


def test_balanced_classes_are_worth_the_harmonic_mean_of_their_sizes():
    X, y = np.random.default_rng(0).normal(size=(320, 60)), 1 * (np.arange(320) < 20)
    expected = 4 / (1 / 300 + 1 / 20)
    assert_allclose(rows_worth(X, y, class_weight="balanced"), expected)
    assert_allclose(rows_worth(X, y, compute_sample_weight("balanced", y)), expected)


@pytest.mark.parametrize("make", [BiTemperedClassifier, BiTemperedClassifierCV])
@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("weight", [10, 1e6])
def test_the_same_weight_on_every_row_changes_nothing(make, l1_ratio, weight):
    X, y = gaussians(200, [2, 1], 2, n_features=60)
    weighted = make(l1_ratio=l1_ratio).fit(X, y, np.full(len(y), weight))
    assert_same_model(weighted, make(l1_ratio=l1_ratio).fit(X, y), X, atol=1e-5)


@pytest.mark.parametrize("make", [BiTemperedClassifier, BiTemperedClassifierCV])
def test_balancing_does_not_memorise_the_rare_class(make):
    train = gaussians(1000, [25, 1], 2.5, n_features=200)
    test = gaussians(4000, [1, 1], 2.5, n_features=200, seed=1)
    ours = make(class_weight="balanced").fit(*train).score(*test)
    plain = LogisticRegression(class_weight="balanced").fit(*train).score(*test)
    # That is four standard errors of an accuracy on 4,000 rows.
    assert ours > plain + 0.03


@pytest.mark.parametrize("as_shares", [False, True])
def test_a_table_of_counts_keeps_its_evidence(as_shares):
    X = np.random.default_rng(0).normal(size=(12, 8))
    p = expit(X[:, 0] - X[:, 1] / 2)
    table = np.tile(X, (2, 1)), np.repeat([0, 1], 12), np.round(5000 * np.r_[1 - p, p])
    if as_shares:
        table = X, np.column_stack([1 - p, p]), np.full(12, 5000)
    model = BiTemperedClassifier(1, 1).fit(*table)
    assert_allclose(model.predict_proba(X)[:, 1], p, atol=0.005)


@pytest.mark.parametrize("make", [BiTemperedClassifier, BiTemperedClassifierCV])
@pytest.mark.parametrize("jitter", [0, 0.05])
def test_copies_and_near_copies_do_not_vouch_for_wrong_labels(make, jitter):
    X, y = gaussians(2300, [1, 1, 1], 3.5, n_features=200)
    given, rows = spoil(y[:300], 0.15), np.arange(300).repeat(5)
    copies = X[rows] + np.random.default_rng(1).normal(0, jitter, (1500, 200))
    once = make().fit(X[:300], given).score(X[300:], y[300:])
    # That is three standard errors of an accuracy on 2,000 rows.
    assert make().fit(copies, given[rows]).score(X[300:], y[300:]) > once - 0.03


def test_several_answers_to_each_row_are_no_table_of_counts():
    X, y = gaussians(200, [1, 1], 3, n_features=100)
    assert_allclose(rows_worth(X.repeat(7, 0), spoil(y.repeat(7), 0.3)), 200, rtol=0.01)


@pytest.mark.parametrize(("n_copies", "expected"), [(3, 4), (5, 20)])
def test_a_handful_of_rows_with_very_many_copies_are_counts(n_copies, expected):
    X, y = np.random.default_rng(0).normal(size=(4, 30)), np.arange(4) % 2
    assert_allclose(rows_worth(X.repeat(n_copies, 0), y.repeat(n_copies)), expected)


def test_rows_of_a_few_categories_repeat_by_chance():
    level = np.random.default_rng(0).geometric(0.4, 600).clip(max=7) - 1
    X, y = np.eye(7)[level], 1 * (level == 5)
    assert_allclose(rows_worth(X, y), 600)
    assert BiTemperedClassifier().fit(X, y).score(X, y) == 1
