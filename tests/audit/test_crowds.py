"""The consensus under the ways in which work is dealt, and tables that are mistakes."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import gaussians, spoil

from sk_bitempered import NoiseCorrectedClassifier, find_label_issues, read_review
from sk_bitempered.audit._labels import audit_labels, check_given_labels
from sk_bitempered.audit._noise.assignment import assignment_scores

X, TRUE = gaussians(600, [1, 1, 1], 2.5)
ANSWERS = np.column_stack([spoil(TRUE, 0.2, seed) for seed in (1, 2, 3)])
NAMES = np.array(["cat", "dog", "owl"])
with_or_without_X = pytest.mark.parametrize("features", [X, None], ids=["X", "no X"])


def error(labels, true=TRUE):
    return np.mean(labels != true)


@with_or_without_X
def test_batches_of_a_file_that_is_sorted_by_class(features):
    batch = TRUE.argsort().argsort() // 40
    table = np.hstack(
        [np.where(batch[:, None] == i, ANSWERS, np.nan) for i in range(15)]
    )
    issues = find_label_issues(features, annotations=table)
    assert error(issues.suggested_label) < error(issues.given_label) / 2


def test_the_assignment_scores_are_those_of_a_plain_count():
    random, k = np.random.default_rng(0), 3
    table = np.where(
        random.random((30, 4)) < 0.3, np.nan, random.integers(k, size=(30, 4))
    )
    labels = check_given_labels(None, table, None)
    observed = audit_labels(*labels, 1 + random.random(30))
    expected = np.zeros((k, 30))
    for row, who in np.argwhere(table == table):
        counts, total = k * observed.frequencies, k
        for other in np.flatnonzero(table[:, who] == table[:, who]):
            said = np.delete(table[other], who)
            if len(said := said[said == said].astype(int)):
                share = observed.weight[other] / len(said)
                counts = counts + (other != row) * share * np.bincount(
                    said, minlength=k
                )
                total += observed.weight[other]
        expected[:, row] += counts / total
    expected = np.log(expected / observed.frequencies[:, None] + 1e-9)
    # The two who name the class are 95% right, and are outvoted by three.
    assert_allclose(
        assignment_scores(observed, float), expected - expected.mean(axis=0)
    )


@with_or_without_X
def test_a_class_that_is_always_outvoted_is_found(features):
    lazy = [spoil(TRUE % 2, 0.1, seed) for seed in (4, 5, 6)]
    table = np.column_stack([*lazy, spoil(TRUE, 0.05, 7), spoil(TRUE, 0.05, 8)])
    issues = find_label_issues(features, annotations=table)
    assert np.mean(issues.given_label == 2) < 0.05
    assert np.mean(issues.suggested_label[TRUE == 2] == 2) > 0.85


def test_weak_features_do_not_overrule_annotators_who_agree():
    issues = find_label_issues(X[:200], annotations=np.tile(TRUE[:200, None], 3))
    assert_array_equal(issues.suggested_label, TRUE[:200])
    # X alone is right on 82% of the rows, and three who agree must count for more.
    assert issues.suggested_probability.mean() > 0.98


def test_a_vote_of_one_class_is_no_obstacle():
    table = np.column_stack([0 * TRUE, 0 * TRUE, spoil(TRUE, 0.05)])
    issues = NoiseCorrectedClassifier().fit(X, annotations=table).label_issues_
    assert not issues.given_label.any()
    # The vote errs on two thirds, X alone on 18%, and the third annotator on 5%.
    # The majority errs on 85%. X allows 4%, and the good annotator 10%.
    assert error(issues.suggested_label) < 0.15


@pytest.mark.parametrize("how", ["trusted", "reviewed", "trusted, one label"])
def test_known_rows_overturn_a_majority(how):
    rows, true = gaussians(900, [1, 1], 3.5)
    table = np.column_stack(
        [spoil(true, r, i + 1) for i, r in enumerate([0.85] * 3 + [0.1])]
    )
    is_known = np.arange(900) < 60
    y = np.where(is_known, true, table[:, 0])
    options = {
        "trusted": {"y": y, "trusted": is_known, "annotations": table},
        "reviewed": {"reviewed": dict(enumerate(true[:60])), "annotations": table},
        "trusted, one label": {"y": y, "trusted": is_known},
    }[how]
    model = NoiseCorrectedClassifier().fit(rows, **options)
    assert error(model.label_issues_.suggested_label, true) < 0.1
    assert model.score(rows, true) > 0.9


def test_the_model_learns_a_class_that_no_rule_named_for_the_row():
    (rows, true), test = (gaussians(2000, [4, 1], 2.5, seed=seed) for seed in (0, 1))
    draws = np.random.default_rng(5).random((2000, 6))
    table = 1 * (draws < np.where(true[:, None], 0.3, 0.01))
    # Always naming the common class scores 80%, and the best line about 93%.
    assert NoiseCorrectedClassifier().fit(rows, annotations=table).score(*test) > 0.9


def test_the_memory_of_many_rules():
    rows, true = gaussians(1000, [1] * 20, 4, n_features=20)
    named, draws = np.arange(2000) % 20, np.random.default_rng(5).random((1000, 2000))
    table = np.where(draws < np.where(true[:, None] == named, 0.2, 0.01), named, np.nan)
    tracemalloc.start()
    find_label_issues(rows, annotations=table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (
        peak < 2000**2 * 20 * 8 / 8
    )  # an eighth of a number a pair of rules and class


@with_or_without_X
def test_the_table_of_probabilities_is_the_posterior(features):
    issues = find_label_issues(features, annotations=NAMES[ANSWERS])
    table = issues.class_probabilities
    assert_allclose(table.sum(axis=1), 1)
    assert_array_equal(issues.classes[table.argmax(axis=1)], issues.suggested_label)
    assert_allclose(table.max(axis=1), issues.suggested_probability)
    assert_allclose(table[issues.given_label[:, None] == NAMES], issues.label_quality)
    assert_array_equal(pickle.loads(pickle.dumps(issues)).class_probabilities, table)


def test_a_stored_classifier_leaves_out_the_table_and_the_live_one_keeps_it():
    model = NoiseCorrectedClassifier().fit(X, annotations=ANSWERS)
    assert pickle.loads(pickle.dumps(model)).label_issues_.class_probabilities is None
    assert model.label_issues_.class_probabilities.shape == (600, 3)


def test_the_lists_go_by_the_consensus_unless_there_is_a_y():
    issues = find_label_issues(X, annotations=ANSWERS)
    frame = issues.to_frame()
    assert frame["suggested_probability"].is_monotonic_increasing
    assert issues.to_review(5).index[0] == frame.index[0]
    top = frame.index[:60]
    assert error(issues.suggested_label[top], TRUE[top]) > 4 * error(
        issues.suggested_label
    )
    with_y = find_label_issues(X, ANSWERS[:, 0], annotations=ANSWERS)
    assert with_y.to_frame()["label_quality"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            pd.DataFrame(ANSWERS).reset_index(),
            "'index' of annotations holds 597 labels",
        ),
        (pd.DataFrame(NAMES[ANSWERS]).reset_index(), "column of IDs"),
        ((ANSWERS[:, :, None] == np.arange(3)).sum(axis=1), "counts of votes"),
        (np.eye(3)[TRUE], "counts of votes"),
        (pd.DataFrame(ANSWERS).stack().reset_index(), "long table"),
        (
            np.c_[NAMES[ANSWERS[:, :2]], np.char.title(NAMES[TRUE])],
            "no label in common",
        ),
        (np.where(X[:, :3] < 0.8, -1, ANSWERS + 1), "Snorkel"),
        (
            np.where(X[:, :3] < -2, np.nan, np.where(X[:, :3] < 1, -1, ANSWERS)),
            "Snorkel",
        ),
    ],
    ids=[
        "IDs",
        "IDs and text",
        "counts",
        "one-hot",
        "long",
        "spelling",
        "-1",
        "-1, NaN",
    ],
)
def test_a_table_that_cannot_be_meant_is_named(table, message):
    with pytest.raises((ValueError, TypeError), match=message):
        find_label_issues(X, annotations=table)


def test_specialists_may_have_classes_of_their_own():
    rows, true = gaussians(400, [1] * 4, 4)
    answers = np.column_stack(
        [spoil(true % 2, 0.1, s) + true // 2 * 2 for s in (1, 2, 3)]
    )
    table = np.hstack(
        [np.where(true[:, None] // 2 == i, answers, np.nan) for i in (0, 1)]
    )
    assert (
        error(find_label_issues(rows, annotations=table).suggested_label, true) < 0.03
    )


def test_reviews_and_a_sheet_without_features(tmp_path):
    first = find_label_issues(None, annotations=ANSWERS)
    first.write_review(tmp_path / "a.csv", 5)
    assert len(read_review(tmp_path / "a.csv").dropna()) == 5
    answers = {row: TRUE[row] for row in first.to_review(100).index}
    second = find_label_issues(None, annotations=ANSWERS, reviewed=answers)
    low, high = second.noise_rate_interval
    # 80 random reviews give a width of about 0.14 at this rate.
    assert low < error(second.given_label) < high < low + 0.2
