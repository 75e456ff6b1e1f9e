"""True answers do no harm however they were picked; misplaced ones are refused."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from support import (
    SEARCHES,
    assert_same_coefficients,
    assert_same_model,
    at_its_choice,
    gaussians,
    spoil,
)

from sk_bitempered import (
    BiTemperedClassifier,
    NoiseCorrectedClassifier,
    find_label_issues,
)
from sk_bitempered._solver import Trainer

X, TRUE = gaussians(600, [1, 1, 1], 4)
y = spoil(TRUE, 0.2)
P = LogisticRegression().fit(X, y).predict_proba(X)
FIRST = find_label_issues(None, y, pred_probs=P)


def audit(reviewed, labels=y):
    return find_label_issues(None, labels, pred_probs=P, reviewed=reviewed)


@pytest.mark.parametrize("share", [0, 0.2])
@pytest.mark.parametrize("n_features", [10, 200])
def test_no_way_of_picking_rows_does_harm(share, n_features):
    (X, true), test = (gaussians(1500, [1, 1], 2, n_features, s) for s in (0, 1))
    given = spoil(true, share)
    model = NoiseCorrectedClassifier().fit(X, given)
    before, suspects = model.score(*test), model.label_issues_.to_frame().index
    one_label, one_class = (
        np.flatnonzero(labels == 0)[:100] for labels in (given, true)
    )
    for rows in suspects[:3], suspects[:10], suspects[:100], one_label, one_class:
        model.fit(X, given, reviewed={row: true[row] for row in rows})
        # The benchmark counts a loss of two points as harm.
        assert model.score(*test) > before - 0.02


def test_with_every_row_reviewed_the_model_is_that_of_the_true_labels():
    model = NoiseCorrectedClassifier().fit(X, y, reviewed=dict(enumerate(TRUE)))
    assert_same_coefficients(model, at_its_choice(model).fit(X, TRUE))
    assert (
        model.score(X, TRUE)
        > BiTemperedClassifier().fit(X, TRUE).score(X, TRUE) - 0.005
    )
    assert model.label_issues_.noise_rate_interval == pytest.approx(
        [np.mean(y != TRUE)] * 2
    )


def test_reviews_reach_the_fit_beside_a_class_without_weight():
    model = SEARCHES[1](class_weight={0: 0})
    answers = {row: TRUE[row] for row in np.flatnonzero(TRUE > 0)}
    model.fit(X[TRUE > 0], y[TRUE > 0], reviewed=dict(enumerate(answers.values())))
    expected = at_its_choice(model)
    expected.fit(X[TRUE > 0], TRUE[TRUE > 0])
    assert_allclose(np.diff(model.coef_[1:], axis=0), expected.coef_, atol=2e-3)
    assert model.predict_proba(X)[:, 0].max() < 1e-6


def test_a_fit_does_not_depend_on_the_one_before():
    answers, first = dict(enumerate(TRUE[:50])), X.copy()
    model = SEARCHES[1]().fit(first, y)
    first[:] = 0
    fresh = SEARCHES[1]().fit(X, y, reviewed=answers)
    assert_same_model(model.fit(X, y, reviewed=answers), fresh, X, atol=0)


def test_a_fair_review_in_which_every_label_was_wrong_passes():
    rows = [row for row in FIRST.to_frame().index[:40] if y[row] != TRUE[row]]
    unfinished = pd.Series(TRUE[rows], rows).reindex(FIRST.to_frame().index[:80])
    assert audit(unfinished).is_reviewed.sum() == len(rows) > 30


def test_answers_on_the_wrong_rows_are_refused():
    with pytest.raises(ValueError, match="no better than chance"):
        audit(dict(enumerate(TRUE[100:200])))


@pytest.mark.parametrize("n", [5, 100])
def test_a_forgotten_index_col_is_named(n):
    sheet = FIRST.to_review(n)
    text = sheet.assign(reviewed_label=TRUE[sheet.index]).to_csv()
    with pytest.raises(ValueError, match="index_col=0"):
        audit(pd.read_csv(io.StringIO(text)).reviewed_label)


@pytest.mark.parametrize("keeps_blanks", [True, False])
def test_corrections_alone_are_refused(keeps_blanks):
    true = np.where(
        np.arange(600) % 7 == 0, (TRUE + 1) % 3, TRUE
    )  # unlike the features
    answers = pd.Series(np.where(true != y, true, np.nan))[FIRST.to_review(150).index]
    with pytest.raises(ValueError, match="are corrections"):
        audit(answers if keeps_blanks else answers.dropna())


def test_a_class_that_pandas_reads_as_missing_is_named():
    names = np.array(["Mild", "None", "Severe"])
    sheet = FIRST.to_review(60)
    text = sheet.assign(reviewed_label=names[TRUE[sheet.index]]).to_csv()
    with pytest.raises(ValueError, match="keep_default_na=False"):
        audit(pd.read_csv(io.StringIO(text), index_col=0).reviewed_label, names[y])
    whole = pd.read_csv(io.StringIO(text), index_col=0, keep_default_na=False)
    assert audit(whole.reviewed_label, names[y]).is_reviewed.sum() == 60


def test_dates_that_could_be_read_in_two_ways_are_refused():
    labels = pd.Series(y, pd.date_range("2021", periods=600))
    with pytest.raises(ValueError, match="dates must be written as"):
        audit({"01/02/2021": 1}, labels)


def test_a_column_of_answers_can_be_split_along_with_arrays():
    column = pd.Series(TRUE).where(np.arange(600) % 10 == 0)[200:]
    issues = find_label_issues(None, y[200:], pred_probs=P[200:], reviewed=column)
    assert np.flatnonzero(issues.is_reviewed).tolist() == list(range(0, 400, 10))


def test_the_user_s_weights_reach_a_reviewed_fit():
    weight = 1 + 4 * (TRUE == 0)
    model = SEARCHES[1]().fit(X, y, weight, reviewed=dict(enumerate(TRUE)))
    assert_same_coefficients(model, at_its_choice(model).fit(X, TRUE, weight))


def test_a_reviewed_fit_keeps_the_size_of_a_doubtful_class(monkeypatch):
    rows, true = gaussians(2000, [5, 1], 2.5)
    sizes = []

    def record(data, weighing, fit_intercept):
        sizes.append(weighing.totals)
        return Trainer(data, weighing, fit_intercept)

    monkeypatch.setattr("sk_bitempered.audit._correction.Trainer", record)
    NoiseCorrectedClassifier().fit(rows, true, reviewed=dict(enumerate(true[:3])))
    assert_allclose(sizes, [np.bincount(true)], rtol=0.05)
