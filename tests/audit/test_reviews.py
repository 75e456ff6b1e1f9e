"""The review loop, and the result that people read."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from support import SEARCHES, gaussians, spoil

from sk_bitempered import NoiseCorrectedClassifier, find_label_issues

NAMES = np.array(["Ant", "Bee", "<b>$Cat$"])
X, TRUE = gaussians(300, [1, 1, 1], 5)
y = spoil(TRUE, 0.2)
P = LogisticRegression().fit(X, y).predict_proba(X)


def audit(labels=y, **options):
    return find_label_issues(None, labels, pred_probs=P, **options)


def test_reviews_uncover_noise_that_follows_the_features():
    X, true = gaussians(3000, [1, 1], 5)
    given = 1 * (X[:, 1] - X[:, 0] + 3 * X[:, 2] > 2)  # a rule, which a line can learn
    model, answers, widths = NoiseCorrectedClassifier().fit(X, given), {}, []
    before, rate = model.score(X, true), np.mean(given != true)
    assert model.noise_rate_ < rate / 3
    for _ in range(3):
        rows = model.label_issues_.to_review(50).index
        assert not set(rows) & set(answers)
        answers |= {row: true[row] for row in rows}
        low, high = model.fit(
            X, given, reviewed=answers
        ).label_issues_.noise_rate_interval
        widths.append(high - low)
        assert low < rate < high
    assert widths == sorted(widths, reverse=True)
    assert model.noise_rate_ == pytest.approx(rate, abs=0.04)
    # X allows 99.4%, and the rule itself is right on about 80%.
    assert model.score(X, true) > 0.97 > 0.85 > before


def test_reviews_that_confirm_the_labels_lower_the_suspicion():
    X, true = gaussians(1000, [1, 1], 3)
    first = find_label_issues(X, true)
    second = find_label_issues(
        X, true, reviewed={i: true[i] for i in first.to_review(60).index}
    )
    assert np.mean(1 - second.label_quality) < np.mean(1 - first.label_quality) / 3


def test_a_reviewed_row_takes_its_answer():
    issues = audit(
        reviewed={0: (y[0] + 1) % 3, int((y != TRUE).argmax()) + 0.0: y[y != TRUE][0]}
    )
    wrong = (y != TRUE).argmax()
    assert issues.label_quality[[0, wrong]].tolist() == [0, 1]
    assert issues.training_weight[[0, wrong]].tolist() == [0, 1]
    assert issues.suggested_label[0] == (y[0] + 1) % 3
    assert_array_equal(issues.given_label, y)


def test_the_rows_to_review_are_a_repeatable_mix():
    issues = audit(trusted=np.arange(300) < 100)
    rows = issues.to_review(40)
    pd.testing.assert_frame_equal(rows, issues.to_review(40))
    assert rows.index[0] == issues.label_quality.argmin()
    assert rows["label_quality"].max() > 0.9
    assert rows["reviewed_label"].isna().all()
    assert sorted(issues.to_review(999).index) == list(range(100, 300))


@pytest.mark.parametrize(
    "index",
    [
        None,
        pd.Index(np.arange(300)[::-1] * 7),
        pd.Index([f"{i:04}" for i in range(300)]),
        pd.date_range("2020", periods=300),
        pd.date_range("2020", periods=300, freq="h", tz="UTC"),
        pd.MultiIndex.from_product([["x", "y", "z"], range(100)]),
    ],
    ids=["none", "numbers", "padded", "days", "hours", "two levels"],
)
@pytest.mark.parametrize(
    ("names", "typed"),
    [
        (np.arange(3), [0.0, 1.0, 2.0]),
        (np.array(["1", "2", "3"]), [1, 2, 3]),
        (np.array(["Ant", "Bee", "Cat"]), [" ant", "BEE ", "Cat"]),
    ],
    ids=["floats", "digits", "spelling"],
)
def test_answers_come_back_from_a_spreadsheet(index, names, typed):
    labels = names[y] if index is None else pd.Series(names[y], index)
    sheet = audit(labels).to_review(30)
    rows = sheet.index if index is None else index.get_indexer(sheet.index)
    sheet["reviewed_label"] = [typed[i] for i in TRUE[rows][:25]] + [None] * 5
    columns = list(range(sheet.index.nlevels))
    answers = pd.read_csv(
        io.StringIO(sheet[:2:-1].to_csv()), index_col=columns
    ).reviewed_label
    expected = audit(
        labels,
        reviewed=dict(zip(sheet.index[3:25], names[TRUE[rows[3:25]]], strict=True)),
    )
    assert_allclose(
        audit(labels, reviewed=answers).label_quality, expected.label_quality
    )


@pytest.mark.parametrize(
    ("reviewed", "message"),
    [
        ({3: "Dog"}, "row 3 the label 'Dog'"),
        ({3: "ANT"}, "not clearly one"),
        ({300: "Bee"}, "row 300"),
        ({-1: "Bee"}, "row -1"),
        ({"three": "Bee"}, "row 'three'"),
        (pd.Series(["Bee", "bee", "Ant"], [3, 3, 3]), "row 3 in two ways"),
        (["Bee"] * 300, "Series or a mapping"),
    ],
)
def test_a_bad_answer_is_named_and_the_model_stays(reviewed, message):
    labels = np.array(["Ant", "Bee", "ant"])[y]
    model = SEARCHES[1]().fit(X, labels)
    before = pickle.dumps(model)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(X, labels, reviewed=reviewed)
    assert pickle.dumps(model) == before


def test_an_index_with_repeats_is_refused():
    labels = pd.Series(y, np.arange(300) // 2)
    with pytest.raises(ValueError, match="repeats, such as 0"):
        audit(labels, reviewed={5: 1})
    with pytest.raises(ValueError, match="repeats, such as 0"):
        audit(labels).to_review(5)


def test_every_row_has_an_alternative():
    issues = audit()
    assert (issues.alternative_label != y).all()
    doubt = 1 - issues.label_quality
    assert (doubt / 2 <= issues.alternative_probability + 1e-12).all()
    assert (issues.alternative_probability <= doubt + 1e-12).all()


def test_the_summaries_count_the_issues():
    given = np.where((TRUE == 0) & (np.arange(300) % 3 == 0), 1, TRUE)
    issues = find_label_issues(X, pd.Series(NAMES[given]).rename_axis("given_label"))
    worst, pair = issues.by_class().iloc[0], issues.confused_pairs().iloc[0]
    assert (worst.name, worst["rows"], worst["most_confused_with"]) == (
        "Bee",
        (given == 1).sum(),
        "Ant",
    )
    assert pair.tolist()[:2] == ["Bee", "Ant"]
    assert issues.by_class()["issues"].sum() == issues.confused_pairs()["issues"].sum()
    assert issues.by_class()["issues"].sum() == issues.is_issue.sum()


def test_the_summaries_of_an_audit_without_issues():
    issues = find_label_issues(None, y, pred_probs=np.eye(3)[y])
    assert issues.confused_pairs().empty
    assert issues.by_class()["most_confused_with"].isna().all()


def test_it_prints_briefly_and_labels_stay_text():
    issues = find_label_issues(X, pd.Series(NAMES[y], [f"<i>{i}" for i in range(300)]))
    assert repr(issues).startswith(
        f"<LabelIssues: {issues.is_issue.sum()} issues in 300 rows"
    )
    page = issues._repr_html_()
    assert "&lt;b&gt;$Cat$" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_the_interval_can_hold_no_noise():
    X, true = gaussians(1000, [1, 1], 5)
    rows = find_label_issues(X, true).to_review(125).index  # 100 of them at random
    issues = find_label_issues(X, true, reviewed={row: true[row] for row in rows})
    low, high = issues.noise_rate_interval
    # No error in 100 rows gives about 3 / 100, by the rule of three.
    assert low == 0 < high < 0.03


def test_few_reviews_of_many_classes_teach_through_the_other_rows():
    X, true = gaussians(2000, [1] * 10, 5, n_features=100)
    given = np.where(X[:, 10] + X[:, 11] > 0, 0, true)  # a rule's default label
    answers = {
        row: true[row] for row in find_label_issues(X, given).to_review(100).index
    }
    issues = find_label_issues(X, given, reviewed=answers)
    # The labels are 55% right, and X allows about 96%.
    assert np.mean(issues.suggested_label == true) > 0.89
