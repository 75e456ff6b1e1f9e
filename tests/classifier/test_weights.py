"""Sample weights, class weights and warm starts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from support import ESTIMATORS, assert_same_model, gaussians, make_data, name_of

from sk_bitempered import BiTemperedClassifier


@pytest.mark.parametrize("class_weight", ["balanced", {"b": 3.0, "c": 0.5}])
def test_class_weights_are_those_of_scikit_learn(class_weight):
    X, y = make_data()
    X, y = X[:150], np.array(["a", "b", "c"])[np.sort(y)[:150]]
    options = {"class_weight": class_weight, "tol": 1e-9}
    ours = BiTemperedClassifier(1, 1, C=1, **options).fit(X, y)
    assert_same_model(ours, LogisticRegression(**options).fit(X, y), X, atol=1e-5)


def test_balanced_weights_equal_repeated_rows():
    X, y = make_data()
    repeats = np.random.default_rng(0).integers(0, 3, len(y)) * (1 + y)
    weighted = BiTemperedClassifier(class_weight="balanced").fit(X, y, repeats)
    repeated = BiTemperedClassifier(class_weight="balanced")
    assert_same_model(
        weighted, repeated.fit(X.repeat(repeats, 0), y.repeat(repeats)), X
    )


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
@pytest.mark.parametrize("n_classes", [3, 4])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_class_without_weight_is_as_if_absent(make, n_classes, class_weight):
    X, y = make_data(n_classes)
    model = make(class_weight=class_weight).fit(X, y, sample_weight=y != 1)
    absent = make(class_weight=class_weight).fit(X[y != 1], y[y != 1])
    everywhere = np.vstack([X, 1e6 * X])
    probabilities = model.predict_proba(X)
    assert model.classes_.tolist() == list(range(n_classes))
    assert_allclose(np.delete(probabilities, 1, 1), absent.predict_proba(X), atol=1e-6)
    assert probabilities[:, 1].max() < 1e-12
    assert np.isfinite(model.predict_log_proba(everywhere)).all()
    assert 1 not in model.predict(everywhere)


@pytest.mark.parametrize("t2", [1, 4, 10])
def test_a_class_weight_of_zero_in_float32(t2):
    X, y = make_data()
    X = X.astype(np.float32)
    model = BiTemperedClassifier(t2=t2, class_weight={0: 0}).fit(X, y)
    assert np.isfinite(model.predict_log_proba(X)).all()
    assert set(model.predict(X)) == {1, 2}


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_unit_of_the_weights_trades_against_C(unit):
    X, y = make_data(n_rows=3000)
    model = BiTemperedClassifier(C=1 / unit).fit(X, y, np.full(len(y), unit))
    assert_same_model(model, BiTemperedClassifier(C=1).fit(X, y), X, atol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("weighs_all", [True, False])
def test_a_warm_start_goes_on_from_the_last_fit(n_classes, weighs_all):
    X, y = make_data(n_classes + (not weighs_all))
    weight = y < n_classes
    model = BiTemperedClassifier(warm_start=True).fit(X + 100, y, weight)
    C = model.C_
    assert model.fit(X + 100, y, weight).n_iter_[0] <= 1
    assert model.C_ == C
    # The default tol leaves the coefficients open by more than is asked below.
    first = model.set_params(tol=1e-4).fit(X + 100, y, weight).coef_
    assert model.fit(X + 100, y, weight).n_iter_[0] <= 1
    assert_allclose(model.coef_, first, atol=1e-3)


@pytest.mark.parametrize(
    ("before", "after"), [([0, 1, 2], [0, 1]), ([0, 1], [0, 1, 2]), ([0, 2], [0, 1])]
)
def test_a_warm_start_on_other_classes_is_a_fresh_fit(before, after):
    X, y = make_data()
    first, second = np.isin(y, before), np.isin(y, after)
    model = BiTemperedClassifier(warm_start=True).fit(X[first], y[first])
    fresh = BiTemperedClassifier().fit(X[second], y[second])
    assert_array_equal(model.fit(X[second], y[second]).coef_, fresh.coef_)


def test_a_warm_start_does_not_stay_on_the_flat_side_of_the_loss():
    X, y = make_data(2, class_sep=3)
    model = BiTemperedClassifier(C=1e4, warm_start=True).fit(X, y)
    # A fit that stayed at its start would score near 0.
    assert model.fit(X, 1 - y).score(X, 1 - y) > 0.9


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("heavy", [1e6, 1e9, 1e12])
def test_one_very_heavy_class_reaches_its_optimum(n_classes, heavy):
    X, y = gaussians(600, [1] * n_classes, 2)
    model = BiTemperedClassifier(1, 1, C=1, class_weight={0: heavy}).fit(X, y)
    scores = model.decision_function(X)
    scores = np.column_stack([0 * scores, scores]) if n_classes == 2 else scores
    # At an optimum over the intercepts, each class gets back as much as it gives.
    p, weight = softmax(scores, axis=1), np.where(y == 0, heavy, 1)
    assert_allclose((weight @ p)[1:], np.bincount(y)[1:], rtol=1e-2)
    reached = model.objective_
    assert reached < 1.0001 * model.set_params(tol=1e-5).fit(X, y).objective_


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_class_weight_may_name_a_class_that_a_fold_lacks():
    X, y = make_data()
    y[0] = 3
    model = BiTemperedClassifier(class_weight={0: 1, 1: 1, 2: 1, 3: 10})
    # Chance is a third.
    assert cross_val_score(model, X, y, error_score="raise").min() > 0.5
