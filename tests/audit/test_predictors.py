"""The predictors, their folds, and what must not fool them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from support import gaussians, spoil

from sk_bitempered import (
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
    find_label_issues,
)
from sk_bitempered._selection import near_copies, random_directions
from sk_bitempered.audit._predictors import Standardised


def with_near_copies(n_rows, n_copies, jitter, n_features=100):
    X, true = gaussians(n_rows, [1, 1, 1], 5, n_features)
    rows = np.repeat(np.arange(n_rows), n_copies)
    noise = np.random.default_rng(5).normal(size=(len(rows), n_features))
    return X[rows] + jitter * noise, true[rows], spoil(true, 0.15)[rows], rows


@pytest.mark.parametrize("estimator", [None, KNeighborsClassifier(15)])
@pytest.mark.parametrize(("n_copies", "jitter"), [(5, 0.05), (3, 0.25), (20, 0.1)])
def test_near_copies_do_not_vouch_for_each_other(estimator, n_copies, jitter):
    X, true, y, _ = with_near_copies(250, n_copies, jitter, 30)
    if estimator is not None:
        estimator = KNeighborsClassifier(10 * n_copies, weights="distance")
    issues = find_label_issues(X, y, estimator=estimator)
    # Near copies in other folds would confirm the wrong labels, and few would be
    # flagged.
    assert issues.is_issue[y != true].mean() > 0.6


def test_near_copies_are_found_in_long_data_and_nothing_else_is():
    X, _, y, rows = with_near_copies(4000, 3, 0.1)
    units = near_copies(X @ random_directions(100).T, y)
    assert pd.Series(rows).groupby(units).nunique().max() == 1
    # The search ends once a tree finds under 2% more.
    assert np.mean(pd.Series(units).groupby(rows).nunique() == 1) > 0.97


@pytest.mark.parametrize("n_features", [1, 2])
def test_crowded_rows_form_no_large_sets_of_copies(n_features):
    X = np.random.default_rng(0).normal(size=(5000, n_features))
    units = near_copies(X, 1 * (X[:, 0] > 0))
    # A chain of near copies could join all 5,000 rows; a leaf has 128.
    assert np.unique(units, return_counts=True)[1].max() < 100


def test_a_text_with_one_word_more_is_a_copy():
    random, true = np.random.default_rng(0), np.arange(150) % 2
    words = np.hstack(
        [
            random.integers(8, size=(150, 5)) + 8 * true[:, None],
            random.integers(20, 3000, size=(150, 20)),
        ]
    )
    texts = [
        " ".join(f"w{w}" for w in row) + end
        for row in words
        for end in ("", " aa", " bb")
    ]
    y, true = spoil(true, 0.1).repeat(3), true.repeat(3)
    model = make_pipeline(
        TfidfVectorizer(), KNeighborsClassifier(25, weights="distance")
    )
    # Copies in other folds would confirm the wrong labels, and few would be flagged.
    assert find_label_issues(texts, y, estimator=model).is_issue[y != true].mean() > 0.7


def test_units_sparsity_and_an_outlying_cell_do_not_change_distances():
    X = np.random.default_rng(0).normal(size=(500, 4)) * (np.arange(500) % 5 == 0)[
        :, None
    ] ** np.arange(4).clip(max=1)

    def standardised(X):
        return Standardised(X, np.ones(500)).rows(slice(None))

    expected = standardised(X)
    assert_allclose(
        standardised(X * [1e6, 1, 1e-4, 3] + [1e9, 0, 0, 0]), expected, atol=1e-6
    )
    assert_allclose(standardised(sparse.csr_array(X)).toarray(), expected)
    X[0, 0] = 1e9
    assert_allclose(standardised(X)[1:], expected[1:], atol=0.1)


def test_the_order_of_rows_and_the_names_of_classes_change_little():
    X, y = gaussians(1500, [6, 1, 1], 2)
    order, names = np.random.default_rng(1).permutation(1500), np.array(list("cab"))
    first, second = (
        find_label_issues(X, y),
        find_label_issues(X[order], names[y][order]),
    )
    assert_allclose(second.label_quality, first.label_quality[order], atol=0.01)
    assert second.noise_rate == pytest.approx(first.noise_rate, abs=0.002)


def test_a_search_in_a_pipeline_audits_as_it_does_alone():
    X, y = gaussians(300, [1, 1, 1], 3)
    search = BiTemperedClassifierCV(cv=2, temperatures=[(1, 1)], Cs=[0.01, 1])
    alone, piped = (
        find_label_issues(X, spoil(y, 0.2), estimator=e)
        for e in (search, make_pipeline(search))
    )
    assert_array_equal(alone.label_quality, piped.label_quality)
    assert search.cv == 2


@pytest.mark.parametrize(
    "estimator", [DecisionTreeClassifier(random_state=0), KNeighborsClassifier(1)]
)
@pytest.mark.parametrize("n_classes", [2, 5])
def test_a_hard_predictor_s_errors_are_not_called_noise(estimator, n_classes):
    X, y = gaussians(1500, [1] * n_classes, 3.5)
    issues = find_label_issues(X, y, estimator=estimator)
    # The predictor errs on over 6%, and not a third of that may be called noise.
    assert issues.judge_scores["estimator"] < 0.94
    assert max(issues.is_issue.mean(), issues.noise_rate) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_a_small_clean_cluster_is_not_called_noise(seed):
    X, y = gaussians(1500, [1, 1, 1], 5, seed=seed)
    X[:60] = np.random.default_rng(seed).normal(size=(60, 10)) + 10 * np.eye(10)[0]
    y[:60] = 1
    # The linear model and the class means get this cluster wrong.
    assert find_label_issues(X, y).is_issue[:60].mean() < 0.2


@pytest.mark.filterwarnings("ignore:No judge")
@pytest.mark.parametrize("rows_a_class", [1, 2, 3, 5])
def test_classes_of_a_handful_of_rows_are_not_called_noise(rows_a_class):
    random, y = np.random.default_rng(2), np.arange(10).repeat(rows_a_class)
    X = 0.35 * random.normal(size=(10, 100))[y] + random.normal(size=(len(y), 100))
    issues = find_label_issues(X, y)
    # With so few rows, the predictors disagree with most of the labels.
    assert max(issues.is_issue.mean(), issues.noise_rate) < 0.1


def test_clean_wide_data_get_few_flags():
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 250))
    y = random.random(1500) < expit(X @ random.normal(size=250) * 3 / 16)
    # Even the true model disagrees with 17% of these labels.
    assert find_label_issues(X, y).is_issue.mean() < 0.05


@pytest.mark.parametrize(("n_classes", "share"), [(2, 0), (2, 0.15), (5, 0), (5, 0.3)])
def test_the_corrected_model_is_as_sure_as_it_is_right(n_classes, share):
    (X, y), test = (gaussians(2000, [1] * n_classes, 4, seed=s) for s in (0, 1))
    model = NoiseCorrectedClassifier().fit(X, spoil(y, share))
    confidence = model.predict_proba(test[0]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(*test), abs=0.05)
