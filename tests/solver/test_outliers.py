"""One 99999, or a few codes for "unknown", must not decide the fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import log_expit
from support import ESTIMATORS, data_term, gaussians, name_of, risks

from sk_bitempered import BiTemperedClassifier
from sk_bitempered._solver.outliers import limit_leverage

TEST = risks(5000, 4, seed=9)


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
@pytest.mark.parametrize("value", [99, -999, 2**31 - 1, 1e15])
@pytest.mark.parametrize(("count", "label"), [(1, 0), (1, 1), (10, None), (150, None)])
def test_outlying_cells_in_the_column_that_matters(make, value, count, label):
    X, y = risks(1500, 4)
    X[:count, 0] = value
    y[0] = y[0] if label is None else label
    # Here and below, the true model scores 87%, and one without that column 50%.
    assert make().fit(X, y).score(*TEST) > 0.85


@pytest.mark.parametrize("container", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("n_rows", [300, 40_000])
def test_codes_in_several_columns_far_from_zero(container, n_rows):
    (X, y), (X_test, y_test) = (gaussians(n, [1] * 4, 5, seed=n) for n in (n_rows, 999))
    X += 2000
    X[np.random.default_rng(0).random(X.shape) < 0.01] = -1
    model = BiTemperedClassifier().fit(container(X), y)
    # The best model scores 98%.
    assert model.score(X_test + 2000, y_test) > 0.95


@pytest.mark.parametrize("value", [99999, 2**31 - 1])
def test_logistic_regression_heeds_the_cell_as_it_must(value):
    X, y = risks(1500, 4)
    clean = BiTemperedClassifier(1, 1, C=1).fit(X[1:], y[1:])
    blind = BiTemperedClassifier(1, 1, C=1).fit(X[1:, 1:], y[1:])
    X[0, 0] = value
    for y[0], expected in (1, clean), (0, blind):
        model = BiTemperedClassifier(1, 1, C=1).fit(X, y)
        losses = -log_expit((2 * y - 1) * model.decision_function(X))
        assert_allclose(model.objective_, losses.sum() + (model.coef_**2).sum() / 2)
        assert_allclose(model.objective_, expected.objective_, atol=0.2)


@pytest.mark.parametrize("seed", range(8))
def test_a_swamped_column_does_not_pass_for_converged(seed):
    X, y = risks(1500, 4)
    X *= np.random.default_rng(seed).normal(1, 1e-3 * (seed > 0), X.shape)
    X[0, 0], y[0] = 2**31 - 1, 1
    X[1, 1], y[1] = 2**31 - 1, 0  # one that the start gets wrong
    X[2:, 1] += 0.5 * y[2:]
    assert BiTemperedClassifier(1, 1, C=1).fit(X, y).score(*TEST) > 0.85


def test_the_objective_is_that_of_the_user_s_own_X():
    X, y = risks(500, 4)
    X[:3, 0] = 60
    model = BiTemperedClassifier(t1=0.9, tol=1e-8, score_scale=1).fit(X, y)
    value, slopes = data_term(model, X, y)
    assert_allclose(model.objective_, value + (model.coef_**2).sum() / 2 / model.C_)
    assert_allclose(slopes.T @ X, -model.coef_ / model.C_, atol=1e-4)


def test_a_warm_start_does_not_stay_captured():
    X, y = risks(1500, 4)
    X[:10, 0] = -999
    model = BiTemperedClassifier(1, 1, C=1, warm_start=True).fit(X, y)
    assert model.score(*TEST) < 0.7
    assert model.set_params(t1=0.6, t2=1.1).fit(X, y).score(*TEST) > 0.85


def test_a_rare_class_that_lies_far_out_is_no_slip():
    X, y = gaussians(3000, [100, 100, 1], 4)
    X[y == 2, 5] += 1000
    assert BiTemperedClassifier().fit(X, y).score(X[y == 2], y[y == 2]) == 1


def test_a_class_that_lies_far_out_keeps_its_share_of_the_start(monkeypatch):
    X, y = risks(1500, 4)
    X[:30, 0], y = 1e4, np.where(np.arange(1500) < 30, 2, y)
    totals = []

    def spy(rows, *arguments):
        inlying = limit_leverage(rows, *arguments)
        assert inlying is not rows
        totals.extend(inlying.sum(lambda b: (np.bincount(b.y, b.weight, 3),), None))
        return inlying

    monkeypatch.setattr("sk_bitempered._solver.problem.limit_leverage", spy)
    BiTemperedClassifier(C=1).fit(X, y)
    assert_allclose(totals[0] / totals[0].sum(), np.bincount(y) / len(y))


def test_outlying_cells_of_several_classes_do_not_hide_the_gradient():
    X, y = gaussians(800, [1] * 4, 3, 6, seed=2)
    random, reached = np.random.default_rng(2), []
    cells = random.integers(800, size=5), random.integers(2, size=5)
    for X[cells] in 9999, 2**31 - 1:  # so far out, the optimum hardly depends on it
        reached.append(BiTemperedClassifier(1, 1, C=1).fit(X, y).objective_)
    assert_allclose(*reached, rtol=2e-3)


def test_an_outlying_row_of_slight_weight_does_not_swamp_its_column():
    X, y = risks(1500, 4)
    X[0, 0], y[0], weight = 1e15, 0, np.append(1e-6, np.ones(1499))
    assert BiTemperedClassifier(0.2, 1.2, C=1).fit(X, y, weight).score(*TEST) > 0.85
