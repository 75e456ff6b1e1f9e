import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit
from support import SEARCHES, SMALL_GRID, make_data, name_of

from sk_bitempered import BiTemperedClassifier, BiTemperedClassifierCV

both_searches = pytest.mark.parametrize("make", SEARCHES, ids=name_of)


def cold_search(search, **options):
    grid = [
        {name: [value] for name, value in params.items()}
        for params in search.cv_results_["params"]
    ]
    classifier = BiTemperedClassifier(tol=search.tol, class_weight=search.class_weight)
    return GridSearchCV(classifier, grid, cv=search.cv, **options)


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", "f1_macro", "roc_auc_ovr"])
@pytest.mark.parametrize("cv", [3, ShuffleSplit(2, test_size=0.4, random_state=0)])
def test_results_are_those_of_grid_search(scoring, cv):
    X, y = make_data()
    y = np.array(["b", "c", "a"])[y]
    options = SMALL_GRID | {"cv": cv, "class_weight": {"a": 2}, "tol": 1e-8}
    search = BiTemperedClassifierCV(scoring=scoring, **options).fit(X, y)
    cold = cold_search(search, scoring=scoring).fit(X, y)
    ours, theirs = pd.DataFrame(search.cv_results_), pd.DataFrame(cold.cv_results_)
    assert list(ours) == list(theirs)
    assert_allclose(ours.filter(like="test_"), theirs.filter(like="test_"), atol=1e-5)
    assert_allclose(search.best_score_, cold.best_score_, atol=1e-5)
    assert_allclose(search.score(X, y), cold.score(X, y), atol=1e-5)


def test_warm_starts_choose_as_well_as_cold_ones():
    gains = []
    for seed in range(3):
        X, y = make_data(3, 3300, seed=seed)
        given = np.where(np.arange(300) % 4 == 0, (y[:300] + 1) % 3, y[:300])
        warm = BiTemperedClassifierCV(cv=3).fit(X[:300], given)
        cold = cold_search(warm).fit(X[:300], given)
        gains.append(warm.score(X[300:], y[300:]) - cold.score(X[300:], y[300:]))
    assert np.mean(gains) > -0.005


def test_the_final_model_is_the_plain_fit_of_the_best_candidate():
    X, y = make_data()
    search = BiTemperedClassifierCV().fit(X, y)
    assert search.best_params_ == {"t1": search.t1_, "t2": search.t2_, "C": search.C_}
    assert {"t1": 1, "t2": 1, "C": search.C_} in search.cv_results_["params"]
    assert_array_equal(
        search.coef_, BiTemperedClassifier(**search.best_params_).fit(X, y).coef_
    )


def test_ties_go_to_the_smallest_C_and_then_to_logistic_regression():
    search = BiTemperedClassifierCV(
        temperatures=[(0.2, 2), (0.9, 1.1), (0.2, 1)],
        Cs=[10, 0.1, 1],
        scoring=lambda model, X, y: 0.5,
    )
    assert search.fit(*make_data()).best_params_ == {"C": 0.1, "t1": 0.9, "t2": 1.1}


def test_a_count_of_Cs_spans_the_usual_range():
    search = BiTemperedClassifierCV(temperatures=[(1, 1)], Cs=3).fit(*make_data())
    assert_allclose(search.cv_results_["param_C"], [1e-4, 1, 1e4])


@both_searches
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
def test_weights_and_groups_reach_the_folds(make, routing, scoring):
    X, y = make_data()
    weight, groups = np.random.default_rng(0).exponential(size=200), np.arange(200) % 7
    with config_context(enable_metadata_routing=routing):
        search = make(cv=GroupKFold(3), scoring=scoring, tol=1e-8)
        search.fit(X, y, sample_weight=weight, groups=groups)
    train, test = next(GroupKFold(3).split(X, y, groups))
    model = BiTemperedClassifier(tol=1e-8, **search.cv_results_["params"][0])
    model.fit(X[train], y[train], weight[train])
    expected = model.score(X[test], y[test], weight[test])
    if scoring:
        found = model.predict_proba(X[test])
        expected = -log_loss(y[test], found, sample_weight=weight[test])
    assert_allclose(search.cv_results_["split0_test_score"][0], expected, atol=1e-5)


@both_searches
@pytest.mark.parametrize("routing", [False, True])
def test_groups_are_not_dropped_in_silence(make, routing):
    X, y = make_data()
    with (
        config_context(enable_metadata_routing=routing),
        pytest.raises((ValueError, TypeError), match="groups"),
    ):
        make().fit(X, y, groups=y)


@both_searches
@pytest.mark.parametrize("n_common", [1, 2, 3])
@pytest.mark.parametrize("n_rare_rows", [1, 2, 3])
@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
def test_a_class_may_be_missing_from_a_fold(make, n_common, n_rare_rows, scoring):
    X, y = make_data()
    y %= n_common
    y[:n_rare_rows] = n_common
    search = make(cv=5, scoring=scoring).fit(X, y)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert np.isfinite(search.predict_log_proba(X)).all()
    assert search.predict_proba(X).shape == (200, n_common + 1)


@both_searches
def test_a_fold_without_weight_is_left_out_of_the_mean(make):
    X, y = make_data()
    groups = np.arange(200) % 3
    search = make(cv=GroupKFold(3)).fit(X, y, sample_weight=groups > 0, groups=groups)
    splits = [search.cv_results_[f"split{i}_test_score"] for i in range(3)]
    assert np.isnan(splits).all(axis=1).sum() == 1
    assert_allclose(search.cv_results_["mean_test_score"], np.nanmean(splits, axis=0))


@both_searches
def test_jobs_and_the_progress_bar_change_nothing(make, capsys):
    X, y = make_data()
    quiet = make().fit(X, y)
    assert capsys.readouterr().err == ""
    assert_array_equal(make(n_jobs=2, verbose=1).fit(X, y).coef_, quiet.coef_)
    assert "3/3" in capsys.readouterr().err
