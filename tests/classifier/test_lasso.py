import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from support import ESTIMATORS, data_term, make_data, name_of

from sk_bitempered import BiTemperedClassifier


def saga(**options):
    # Before scikit-learn 1.8, l1_ratio needs the penalty to be named.
    if LogisticRegression().get_params().get("penalty") == "l2":
        options["penalty"] = "elasticnet"
    return LogisticRegression(
        solver="saga", max_iter=100_000, random_state=0, **options
    )


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("l1_ratio", [0.3, 1.0])
def test_temperatures_of_one_agree_with_saga(n_classes, l1_ratio):
    X, y = make_data(n_classes, n_features=20)
    options = {"l1_ratio": l1_ratio, "tol": 1e-9}
    ours = BiTemperedClassifier(1, 1, C=0.1, **options).fit(X, y)
    peer = saga(**options).fit(X, y, np.full(len(y), 0.1))
    assert_allclose(ours.coef_, peer.coef_, atol=1e-5)
    assert_array_equal(ours.coef_ == 0, peer.coef_ == 0)
    assert (ours.coef_ == 0).any()


@pytest.mark.parametrize("shape", [(2, 200, 20), (4, 100, 400), (3, 30_000, 10)])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("l1_ratio", [0.5, 1.0])
def test_the_optimality_conditions_hold(shape, container, l1_ratio):
    X, y = make_data(*shape)
    X += 10 * (np.arange(shape[2]) == 0)
    C = 40 / len(y)
    model = BiTemperedClassifier(C=C, l1_ratio=l1_ratio, tol=1e-8).fit(container(X), y)
    coef, lasso = model.coef_, l1_ratio * shape[0] ** (model.t2 - 1)
    value, slopes = data_term(model, X, y)
    penalty = lasso * np.abs(coef).sum() + (1 - l1_ratio) * (coef**2).sum() / 2
    assert_allclose(model.objective_, value + penalty / C)
    smooth = C * slopes.T @ X + (1 - l1_ratio) * coef
    assert_allclose(smooth[coef != 0], -lasso * np.sign(coef[coef != 0]), atol=1e-4)
    assert np.abs(smooth[coef == 0]).max() <= lasso + 1e-4


@pytest.mark.parametrize("temperatures", [(1, 1), (0.2, 1.2), (0.5, 3)])
def test_the_first_coefficient_appears_at_one_C_for_all_temperatures(temperatures):
    X = np.random.default_rng(0).normal(size=(200, 5))
    y = np.argsort(np.argsort(X[:, 0])) >= 100
    threshold = 1 / np.abs((y - 0.5) @ X).max()
    model = BiTemperedClassifier(*temperatures, l1_ratio=1, tol=1e-8)
    assert not model.set_params(C=0.98 * threshold).fit(X, y).coef_.any()
    assert model.set_params(C=1.02 * threshold).fit(X, y).coef_.any()


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
def test_every_estimator_gives_exact_zeros(make):
    X, y = make_data(n_features=60)
    # 55 of the 60 columns are noise, and a ridge would give no zero.
    assert (make(l1_ratio=1).fit(X, y).coef_ == 0).mean() > 0.2
