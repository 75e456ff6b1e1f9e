"""The estimators among scikit-learn's checks and meta-estimators, and cleanlab's."""

import numpy as np
import pytest
from cleanlab.classification import CleanLearning
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import ESTIMATORS, make_data, name_of

from sk_bitempered import (
    BiTemperedClassifier,
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
)


@parametrize_with_checks(
    [
        BiTemperedClassifier(),
        BiTemperedClassifier(l1_ratio=0.5),
        BiTemperedClassifierCV(),
        NoiseCorrectedClassifier(),
    ]
)
@pytest.mark.filterwarnings("ignore:No judge")  # many checks have random labels
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_grid_search_does_not_depend_on_n_jobs():
    X, y = make_data()
    pipeline = make_pipeline(StandardScaler(), BiTemperedClassifier())
    grid = {"bitemperedclassifier__t1": [0.2, 1], "bitemperedclassifier__t2": [1, 2]}
    one, two = (
        GridSearchCV(pipeline, grid, scoring="neg_log_loss", n_jobs=n_jobs)
        .fit(X, y)
        .cv_results_["mean_test_score"]
        for n_jobs in (1, 2)
    )
    assert_array_equal(one, two)
    assert len(set(one)) == 4


@pytest.mark.parametrize(
    "wrap",
    [
        CalibratedClassifierCV,
        OneVsRestClassifier,
        lambda model: CleanLearning(model, find_label_issues_kwargs={"n_jobs": 1}),
    ],
)
def test_meta_estimators(wrap):
    X, y = make_data(class_sep=2)
    assert wrap(BiTemperedClassifier()).fit(X, y).score(X, y) > 0.9


def test_select_from_model():
    X = np.random.default_rng(0).normal(size=(200, 8))
    selector = SelectFromModel(BiTemperedClassifier()).fit(X, X[:, 2] > X[:, 5])
    assert selector.get_support(indices=True).tolist() == [2, 5]


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
def test_weights_are_routed_through_a_pipeline(make):
    X, y = make_data()
    weight = np.linspace(0, 3, len(y))
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(make().set_fit_request(sample_weight=True))
        pipeline.fit(X, y, sample_weight=weight)
    assert_allclose(pipeline[-1].coef_, make().fit(X, y, weight).coef_)


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
def test_select_from_model_keeps_all_that_a_lasso_keeps(make):
    selector = SelectFromModel(make(l1_ratio=1)).fit(*make_data(2, n_features=30))
    is_used = selector.estimator_.coef_[0] != 0
    assert_array_equal(selector.get_support(), is_used)
    assert 3 < is_used.sum() < 30


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
def test_weights_are_requested_as_by_logistic_regression(make):
    X, y = make_data()
    weight = np.linspace(0, 3, len(y))
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(make()).fit(X, y, sample_weight=weight)
    assert_allclose(pipeline[-1].coef_, make().fit(X, y, weight).coef_)
