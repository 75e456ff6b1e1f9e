"""Cold fits stay within budgets of passes, each about a third above what they take."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.exceptions import ConvergenceWarning
from support import gaussians, make_data, spoil

from sk_bitempered import BiTemperedClassifier
from sk_bitempered._solver.objective import Objective
from sk_bitempered._solver.products import times_columns, times_rows


def correlated(n_rows, n_classes, n_features):
    X, y = gaussians(n_rows, [1] * n_classes, 5, n_features)
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(n_features,) * 2))[0]
    return X * np.logspace(0, -2, n_features) ** 0.5 @ mixing, spoil(y, 0.2)


def text():
    random, y = np.random.default_rng(0), np.arange(1500) % 4
    words = (
        random.zipf(1.3, (1500, 30))
        + (random.random((1500, 30)) < 0.2) * 50 * y[:, None]
    )
    positions = np.arange(words.size) // 30, words.ravel() % 3000
    return sparse.csr_array((np.full(words.size, 0.1), positions)), y


CASES = {
    "two classes": (lambda: make_data(2, 1000), {}, 21),
    "raw columns": (lambda: load_breast_cancer(return_X_y=True), {}, 70),
    "joint matrix": (lambda: load_wine(return_X_y=True), {}, 31),
    "class matrices": (lambda: load_digits(return_X_y=True), {}, 45),
    "shared matrix": (lambda: correlated(2000, 30, 200), {}, 39),
    "diagonal": (text, {}, 49),
    "lasso": (lambda: correlated(1000, 3, 20), {"l1_ratio": 1}, 45),
    "samples": (lambda: make_data(3, 150_000), {}, 9),
}


@pytest.fixture
def rows_read(monkeypatch):
    found, evaluate = [], Objective.evaluate

    def count(objective, parameters):
        found.append(objective.rows.shape.n_rows)
        return evaluate(objective, parameters)

    monkeypatch.setattr(Objective, "evaluate", count)
    return found


@pytest.mark.parametrize("case", CASES)
def test_a_cold_fit_keeps_to_its_budget(case, rows_read):
    load, options, budget = CASES[case]
    X, y = load()
    C = BiTemperedClassifier(**options).fit(X, y).C_
    rows_read.clear()
    BiTemperedClassifier(C=C, **options).fit(X, y)
    assert sum(rows_read) / len(y) <= budget


def test_a_tolerance_out_of_reach_ends_soon():
    for seed in range(3):
        model = BiTemperedClassifier(C=10.0 ** (2 * seed - 4), tol=1e-18)
        with pytest.warns(ConvergenceWarning, match="Raise tol"):
            # That is a tenth of max_iter.
            assert model.fit(*make_data(2 + seed, seed=seed)).n_iter_[0] < 100


def test_the_logistic_start_keeps_a_rare_class():
    X, y = gaussians(4000, [400, 400, 3], 7)
    # The class lies far from the others; a fit that gives it up scores 0.
    assert BiTemperedClassifier(0, 1.5, C=1).fit(X, y).score(X[y == 2], y[y == 2]) > 0.8


@pytest.mark.parametrize(
    "shape", [(1, 900, 7), (4, 1001, 384), (40, 777, 100), (3, 20, 5)]
)
@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_products_in_strips_are_the_plain_ones(shape, container):
    k, n, d = shape
    coef, slopes, X = map(np.random.default_rng(0).random, [(k, d), (k, n), (n, d)])
    assert_allclose(times_columns(coef, container(X)), coef @ X.T)
    assert_allclose(times_rows(slopes, container(X)), slopes @ X)
