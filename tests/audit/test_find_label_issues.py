import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, confusion_matrix, f1_score
from sklearn.model_selection import GroupKFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from support import SEARCHES

from sk_bitempered import BiTemperedClassifier, find_label_issues

NAMES = np.array(["cat", "ant", "bee"])
NOISE = np.array([[0.7, 0.3, 0], [0, 1, 0], [0.1, 0, 0.9]])
any_estimator = pytest.mark.parametrize(
    "estimator", [SEARCHES[0](), LogisticRegression()]
)


def confused_blobs(n_rows=900):
    X, true = make_blobs(n_rows, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
    draws = np.random.default_rng(0).random((n_rows, 1))
    return X, true, (draws > NOISE.cumsum(axis=1)[true]).sum(axis=1)


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_it_finds_wrong_labels_and_the_noise(estimator):
    X, true, given = confused_blobs()
    issues = find_label_issues(X, NAMES[given], estimator=estimator)
    is_wrong, order = given != true, np.argsort(NAMES)
    # The blobs overlap by about 1%, so nearly all wrong labels can be found.
    assert average_precision_score(is_wrong, -issues.label_quality) > 0.97
    # One predictor alone is trusted less than the three, and so flags fewer rows.
    least_f1, least_right = (0.93, 0.98) if estimator is None else (0.9, 0.97)
    assert f1_score(is_wrong, issues.is_issue) > least_f1
    assert np.mean(issues.suggested_label == NAMES[true]) > least_right
    assert_array_equal(issues.suggested_label != NAMES[given], issues.is_issue)
    assert_array_equal(issues.classes, NAMES[order])
    injected = confusion_matrix(NAMES[true], NAMES[given], normalize="true")
    assert_allclose(issues.noise_matrix, injected, atol=0.03)
    assert_allclose(issues.noise_matrix.sum(axis=1), 1)
    assert_allclose(issues.noise_rate, is_wrong.mean(), atol=0.015)
    assert 0 <= issues.label_quality.min() < issues.label_quality.max() <= 1


@pytest.mark.parametrize("n_classes", [2, 6])
@pytest.mark.parametrize("rows_a_class", [10, 100])
def test_clean_separated_data_get_no_flags(n_classes, rows_a_class):
    X, y = make_blobs(n_classes * rows_a_class, 8, centers=n_classes, random_state=0)
    issues = find_label_issues(X, y)
    assert not issues.is_issue.any()
    # The prior is 5%, and even 20 clean rows must more than halve it.
    assert issues.noise_rate < 0.02


def test_a_pipeline_audits_raw_text():
    words = {
        "pet": ["cat", "dog", "fish", "bird"],
        "car": ["gear", "tyre", "oil", "road"],
    }
    random, labels = np.random.default_rng(0), ["pet", "car"] * 30
    texts = [" ".join(random.choice(words[label], 5)) for label in labels]
    labels[10] = "car"
    model = make_pipeline(
        TfidfVectorizer(), BiTemperedClassifier(class_weight={"car": 2})
    )
    issues = find_label_issues(texts, labels, estimator=model)
    assert np.flatnonzero(issues.is_issue).tolist() == [10]
    assert not hasattr(model[-1], "coef_")


@any_estimator
@pytest.mark.parametrize(
    "index",
    [
        pd.Index([f"row {i % 50}" for i in range(90)], name="given_label"),
        pd.date_range("2020", periods=90, tz="UTC", name="day"),
        pd.MultiIndex.from_product([list("xyz"), range(30)], names=["site", None]),
    ],
)
def test_the_frame_lists_the_worst_first_under_their_index(estimator, index):
    X, _, given = confused_blobs(90)
    issues = find_label_issues(pd.DataFrame(X, index), given, estimator=estimator)
    frame, order = issues.to_frame(), np.argsort(issues.label_quality, kind="stable")
    pd.testing.assert_index_equal(frame.index, index[order])
    assert_array_equal(frame["given_label"], given[order])
    assert frame["label_quality"].is_monotonic_increasing


@any_estimator
def test_trusted_rows_are_never_issues(estimator):
    X, true, given = confused_blobs(300)
    trusted = np.arange(300) < 100
    issues = find_label_issues(X, given, estimator=estimator, trusted=trusted)
    assert (given != true)[trusted].any()
    assert (issues.label_quality[trusted] == 1).all()
    assert issues.is_issue[~trusted].any()


@any_estimator
@pytest.mark.parametrize("n_common", [1, 3])
@pytest.mark.parametrize("n_rare_rows", [1, 3])
@pytest.mark.filterwarnings("ignore:No judge")
def test_a_class_may_be_missing_from_a_fold(estimator, n_common, n_rare_rows):
    X, y, _ = confused_blobs(90)
    y %= n_common
    y[:n_rare_rows] = 7
    issues = find_label_issues(X, y, estimator=estimator)
    assert np.isfinite(issues.label_quality).all()
    assert_allclose(issues.noise_matrix.sum(axis=1), np.ones(n_common + 1))
    # The other labels are clean, so the flags must stay below the prior of 5%.
    assert issues.is_issue[n_rare_rows:].mean() < 0.05


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_groups_reach_the_splitter(estimator):
    X, _, y = confused_blobs(90)
    cv, groups = GroupKFold(3), np.arange(90) % 6
    by_groups = find_label_issues(X, y, estimator=estimator, cv=cv, groups=groups)
    listed = find_label_issues(X, y, estimator=estimator, cv=cv.split(X, y, groups))
    assert_array_equal(by_groups.label_quality, listed.label_quality)


@any_estimator
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": ShuffleSplit(2, random_state=0)}, "exactly once"),
        ({"trusted": np.arange(90) % 2}, "trusted must be a mask"),
        ({"trusted": [True]}, "trusted has shape"),
        ({"estimator": LinearSVC()}, "predict_proba"),
        ({"y": np.ones(90)}, "one class"),
        ({"y": [None] + [1] * 89}, "missing"),
        ({"y": [0, 1]}, "inconsistent numbers"),
    ],
)
def test_bad_input_is_named(estimator, options, message):
    X, _, y = confused_blobs(90)
    with pytest.raises((ValueError, TypeError), match=message):
        find_label_issues(**{"X": X, "y": y, "estimator": estimator} | options)
