import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.datasets import load_iris
from sklearn.metrics import accuracy_score, log_loss, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    ShuffleSplit,
)
from support import (
    SEARCHES,
    SMALL_GRID,
    assert_same_model,
    gaussians,
    make_data,
    name_of,
    risks,
    spoil,
)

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
@pytest.mark.parametrize(
    "cv", [KFold(7), ShuffleSplit(2, test_size=0.4, random_state=0)]
)
def test_results_are_those_of_grid_search(scoring, cv):
    X, y = make_data()
    y = np.array(["b", "c", "a"])[y]
    options = SMALL_GRID | {"cv": cv, "class_weight": {"a": 2}, "tol": 1e-8}
    search = BiTemperedClassifierCV(scoring=scoring, **options).fit(X, y)
    weighted = make_scorer(lambda y, p: np.average(y == p, weights=1 + (y == "a")))
    cold = cold_search(search, scoring=scoring or weighted).fit(X, y)
    ours, theirs = pd.DataFrame(search.cv_results_), pd.DataFrame(cold.cv_results_)
    assert list(ours) == list(theirs)
    assert_allclose(ours.filter(like="test_"), theirs.filter(like="test_"), atol=1e-5)
    if scoring in ("neg_log_loss", "roc_auc_ovr"):  # the others have ties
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
    # That is the standard error of an accuracy on these 9,000 test rows.
    assert np.mean(gains) > -0.005


def test_the_final_model_is_the_plain_fit_of_the_best_candidate():
    X, y = make_data()
    search = BiTemperedClassifierCV().fit(X, y)
    assert search.best_params_ == {
        name: getattr(search, f"{name}_") for name in ("C", "score_scale", "t1", "t2")
    }
    plain = BiTemperedClassifier(**search.best_params_).fit(X, y)
    assert_same_model(search, plain, X, atol=2e-3)


def test_ties_go_to_the_best_probabilities():
    search = BiTemperedClassifierCV(
        temperatures=[(1, 1)], Cs=[1e-4, 1, 1e-2], scoring=lambda model, X, y: 0.5
    )
    assert search.fit(*make_data()).C_ == 1


def test_the_best_parameters_hold_the_units_that_were_chosen():
    X, y = gaussians(300, [1, 1], 4, n_features=100)
    X[:, 2:] *= 1e3
    search = BiTemperedClassifierCV().fit(X, y)
    # The columns differ a thousandfold.
    assert search.column_scale_[0] < search.column_scale_[2] / 500
    plain = BiTemperedClassifier(**search.best_params_).fit(X, y)
    assert_same_model(search, plain, X, atol=2e-3)


def test_the_grid_brackets_the_default_fit_s_C():
    X, y = make_data()
    Cs = BiTemperedClassifierCV().fit(X, y).cv_results_["param_C"]
    assert Cs.min() < BiTemperedClassifier().fit(X, y).C_ < Cs.max()


@pytest.mark.parametrize("length", [1e-4, 1e-2, 100])
def test_the_grid_goes_on_past_an_edge_that_wins(length):
    X, y = gaussians(200, [1, 1], 0.1, n_features=150)

    def nearness(model, X, y):
        return -abs(np.log(np.linalg.norm(model.coef_) / length))

    search = BiTemperedClassifierCV(temperatures=[(1, 1)], scoring=nearness).fit(X, y)
    Cs = search.cv_results_["param_C"]
    assert Cs.min() < search.C_ < Cs.max()
    assert length > 1 or search.best_score_ > -np.log(4)


def test_every_pair_that_is_asked_for_is_tried():
    pairs = [(1, 1), (0.9, 1.1), (0.2, 4), (0, 5)]
    results = BiTemperedClassifierCV(temperatures=pairs).fit(*make_data()).cv_results_
    assert set(zip(results["param_t1"], results["param_t2"], strict=True)) == set(pairs)


def test_hopeless_temperatures_are_dropped():
    search = BiTemperedClassifierCV().fit(*risks(3000, 1))
    assert search.t2_ == 1
    assert 2 not in search.cv_results_["param_t2"]


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_the_units_of_X_do_not_matter(unit):
    X, y = load_iris(return_X_y=True)
    expected = BiTemperedClassifierCV().fit(X, y).predict_proba(X)
    found = BiTemperedClassifierCV().fit(unit * X, y).predict_proba(unit * X)
    assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("Cs", ["auto", [1e-4, 1e-2, 1]])
@pytest.mark.parametrize("seed", range(4))
def test_rare_events_are_neither_flattened_nor_inflated(Cs, seed):
    X, y = risks(6000, 2.5, -6.5, seed)
    found = BiTemperedClassifierCV(Cs=Cs).fit(X, y).predict_proba(X)[:, 1]
    is_top = X[:, 0] > 2
    assert found.mean() == pytest.approx(y.mean(), rel=0.2)
    assert found[is_top].mean() == pytest.approx(y[is_top].mean(), rel=0.3)


def test_a_clear_gain_in_accuracy_beats_better_probabilities():
    X, y = gaussians(2000, [1, 1], 3, n_features=2)
    given = np.where(X[:, 0] > 3.2, 1, y)
    search = BiTemperedClassifierCV().fit(X, spoil(given, 0.1))
    assert search.t1_ < 1


def test_sorted_rows_score_as_shuffled_ones():
    X, y = gaussians(1500, [1, 1], 1.5, n_features=2)
    orders = np.arange(1500), *np.argsort(X, axis=0).T
    scores = [BiTemperedClassifierCV().fit(X[o], y[o]).best_score_ for o in orders]
    # That is the standard error of an accuracy on 1,500 rows.
    assert np.ptp(scores) < 0.01


def test_balanced_weights_are_each_fold_s_own():
    X, y = gaussians(300, [5, 1], 2)
    split = np.flatnonzero((y == 0) | (np.arange(300) < 60))[:200], np.arange(250, 300)
    options = {"class_weight": "balanced", "tol": 1e-8}
    search = BiTemperedClassifierCV(
        temperatures=[(1, 1)], Cs=[1], cv=[split], scoring="neg_log_loss", **options
    )
    model = BiTemperedClassifier(1, 1, C=1, **options).fit(X[split[0]], y[split[0]])
    expected = -log_loss(y[250:], model.predict_proba(X[250:]))
    assert_allclose(search.fit(X, y).best_score_, expected, atol=1e-5)


@pytest.mark.parametrize("names", [["ham", "spam"], [1, 2]])
@pytest.mark.parametrize(
    "scoring", ["f1", "recall", "average_precision", "neg_brier_score"]
)
def test_of_two_classes_the_second_is_the_positive(names, scoring):
    X, y = gaussians(200, [2, 1], 2)
    labels, search = (
        np.array(names)[y],
        BiTemperedClassifierCV(scoring=scoring, **SMALL_GRID),
    )
    expected = search.fit(X, y).best_score_, search.score(X, y)
    assert (search.fit(X, labels).best_score_, search.score(X, labels)) == expected


@pytest.mark.parametrize("routing", [False, True])
def test_groups_alone_keep_their_rows_together(routing):
    X, y = make_data()
    X[:, 0], held_out = np.arange(200) % 11, []

    def record(model, X, y):
        held_out.append(set(X[:, 0]))
        return 0.0

    search = BiTemperedClassifierCV(temperatures=[(1, 1)], Cs=[1], scoring=record)
    with config_context(enable_metadata_routing=routing):
        search.fit(X, y, groups=[f"site {g}" for g in X[:, 0]])
    assert (len(held_out), sum(map(len, held_out))) == (5, 11)


def test_a_scorer_gets_the_frame_and_the_metadata_that_it_asks_for():
    X, y = make_data()
    frame, seen = pd.DataFrame(X, columns=list("abcdef")), []

    def weighted(truth, predicted, cost, sample_weight=None):
        seen.append((cost == 1 + truth).all() and sample_weight is None)
        return accuracy_score(truth, predicted)

    with config_context(enable_metadata_routing=True):
        scorer = make_scorer(weighted).set_score_request(cost=True, sample_weight=False)
        search = BiTemperedClassifierCV(scoring=scorer, **SMALL_GRID)
        search.fit(frame, y, sample_weight=np.ones(200), cost=1.0 + y)
    assert seen == [True] * 12
    search.set_params(scoring=lambda model, X, y: model.score(X, y, X["a"].abs()))
    assert search.fit(frame, y).best_score_ > 0.6


@both_searches
def test_a_mistyped_argument_is_named(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'weights'"):
        make().fit(*make_data(), weights=np.ones(200))


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_progress_on_the_multiprocessing_backend():
    with joblib.parallel_config(backend="multiprocessing"):
        search = BiTemperedClassifierCV(n_jobs=2, verbose=1).fit(*make_data())
    assert_allclose(search.coef_, BiTemperedClassifierCV().fit(*make_data()).coef_)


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
        make(cv=[(np.arange(100), np.arange(100, 200))]).fit(X, y, groups=y)


@both_searches
@pytest.mark.parametrize("n_common", [1, 2, 3])
@pytest.mark.parametrize("n_rare_rows", [1, 2, 3])
@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
@pytest.mark.filterwarnings("ignore:No judge")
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
    assert "4/4" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(12))
def test_wide_separable_data_do_not_blow_up_rounding(seed):
    random = np.random.default_rng(seed)
    X, y = np.tile(random.random((15, 30)), (3, 1)), np.arange(45) % 3
    repeats, folds = random.integers(1, 5, 45), np.arange(45) // 15
    weighted = BiTemperedClassifierCV(cv=PredefinedSplit(folds)).fit(X, y, repeats)
    repeated = BiTemperedClassifierCV(cv=PredefinedSplit(folds.repeat(repeats)))
    repeated.fit(X.repeat(repeats, 0), y.repeat(repeats))
    assert_allclose(weighted.coef_, repeated.coef_, atol=1e-8)
