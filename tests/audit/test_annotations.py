"""Several answers a row: from people, models and rules."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from support import SEARCHES, assert_same_model, gaussians, spoil

from sk_bitempered import find_label_issues, read_review
from sk_bitempered.plot import NoiseMatrixDisplay

NAMES = np.array(["ant", "bee", "cat"])
X, TRUE = gaussians(900, [1, 1, 1], 2)
corrected = SEARCHES[1]


def crowd(*error_rates):
    return np.column_stack(
        [spoil(TRUE, e, seed) for seed, e in enumerate(error_rates, 1)]
    )


def error(labels):
    return np.mean(labels != TRUE)


ANSWERS = np.where(
    np.random.default_rng(9).random((900, 4)) < 0.3, np.nan, crowd(0.1, 0.2, 0.3, 0.6)
)
ANSWERS[:, 1] = crowd(0.1, 0.2)[:, 1]
WORDS = np.append(NAMES, None)[np.nan_to_num(ANSWERS, nan=3).astype(int)]
FRAME = pd.DataFrame(WORDS, columns=["Ada", "Bo", "Cy", "Di"])
ISSUES = find_label_issues(X, annotations=ANSWERS)


def test_one_annotator_is_one_label_a_row():
    y = spoil(TRUE, 0.2)
    alone, single = (
        find_label_issues(X, y),
        find_label_issues(X, annotations=y[:, None]),
    )
    assert_allclose(single.label_quality, alone.label_quality)


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.astype("category"),
        FRAME.astype("string"),
        FRAME.fillna(""),
        pl.DataFrame(WORDS.tolist(), list(FRAME), orient="row"),
        WORDS.tolist(),
        pd.DataFrame(ANSWERS).astype("Int8"),
        pl.DataFrame(ANSWERS),
        np.ma.masked_invalid(ANSWERS),
    ],
    ids=[
        "objects",
        "categories",
        "strings",
        "blanks",
        "polars",
        "lists",
        "nullable",
        "NaN",
        "masked",
    ],
)
def test_tables_as_people_hold_them(table):
    issues = find_label_issues(X, annotations=table)
    assert_allclose(issues.label_quality, ISSUES.label_quality)
    assert issues.classes.tolist() in (NAMES.tolist(), [0, 1, 2])


def test_the_consensus_beats_the_vote_and_annotators_are_ranked():
    issues = find_label_issues(X, annotations=FRAME)
    # The vote ignores X and who is accurate, which must mend one error in seven.
    assert np.mean(issues.suggested_label != NAMES[TRUE]) < 0.85 * error(
        ISSUES.given_label
    )
    table = issues.by_annotator()
    assert table.index.tolist() == ["Di", "Cy", "Bo", "Ada"]
    assert_array_equal(table["answers"], FRAME.count()[table.index])
    true = FRAME.eq(NAMES[TRUE], axis=0).sum() / FRAME.count()
    assert true[table.index].between(table["low"], table["high"]).all()
    assert_allclose(table["accuracy"], true[table.index], atol=0.06)


def test_an_annotator_who_swaps_classes_is_understood():
    table = np.column_stack(
        [crowd(0.35, 0.35), np.array([1, 0, 2])[spoil(TRUE, 0.05, 7)]]
    )
    issues = find_label_issues(X, annotations=table)
    # The third annotator, unswapped, errs on 5%; the other two on 35%.
    assert error(issues.suggested_label) < 0.09
    expected = confusion_matrix(TRUE, table[:, 2], normalize="true")
    display = NoiseMatrixDisplay.from_issues(issues, annotator=2)
    assert_allclose(display.noise_matrix, expected, atol=0.12)
    with pytest.raises(ValueError, match="no annotator 'Bo'"):
        issues.annotator_matrix("Bo")


@pytest.mark.parametrize("slips", [0, 0.05])
def test_copies_of_a_poor_source_do_not_outvote_good_ones(slips):
    table = crowd(0.15, 0.15, 0.15, 0.45)
    copies = [spoil(table[:, 3], slips, 20 + i) for i in range(5)]
    issues = find_label_issues(X, annotations=np.column_stack([table, *copies]))
    # The three good sources alone would err on about 5%, and the poor one on 45%.
    assert error(issues.suggested_label) < 0.08 < 0.4 < error(issues.given_label)
    assert set(issues.by_annotator().index[-3:]) == {0, 1, 2}


def test_rules_count_by_whether_they_fire():
    labels, draws = np.arange(9) % 3, np.random.default_rng(3).random((900, 9))
    stray = np.where(np.arange(9) < 6, 0.03, 0.5)  # the last three fire on any class
    table = np.where(
        draws < np.where(TRUE[:, None] == labels, 0.5, stray), labels, np.nan
    )
    issues = find_label_issues(X, annotations=table)
    # Three rules in nine are noise, and ignoring them must show.
    assert error(issues.suggested_label) < 0.7 * error(issues.given_label)
    assert set(issues.by_annotator().index[:3]) == {6, 7, 8}


def test_a_single_slip_does_not_rank_an_annotator_last():
    few = np.full((900, 2), np.nan)
    few[:3, 0] = TRUE[:3]
    table = find_label_issues(X, annotations=np.hstack([ANSWERS, few])).by_annotator()
    assert table.index[0] == 3
    # Even three reviewed answers would give an interval of 0.46 to 1.
    assert table.loc[4, "high"] - table.loc[4, "low"] > 0.4
    assert table.loc[5, "answers"] == 0
    assert table.loc[5, ["accuracy", "low", "high"]].isna().all()


def test_y_is_audited_and_is_no_evidence():
    y = spoil(TRUE, 0.3, 11)
    issues = find_label_issues(X, y, annotations=ANSWERS)
    assert_array_equal(issues.given_label, y)
    assert_array_equal(issues.suggested_label, ISSUES.suggested_label)
    # Flagging nothing would be right on 70%.
    assert np.mean(issues.is_issue == (y != TRUE)) > 0.88


@pytest.mark.parametrize("has_y", [False, True])
def test_rows_that_nobody_answered_do_not_train_and_get_a_suggestion(has_y):
    table = np.where(np.arange(900)[:, None] < 100, np.nan, ANSWERS)
    model = corrected().fit(X, spoil(TRUE, 0.5) if has_y else None, annotations=table)
    assert_same_model(model, corrected().fit(X[100:], annotations=table[100:]), X, 1e-5)
    issues = model.label_issues_
    # X allows about 75%, which has a standard error of 4 points on 100 rows.
    assert np.mean(issues.suggested_label[:100] == TRUE[:100]) > 0.65
    assert not issues.training_weight[:100].any()
    assert issues.to_frame()["given_label"].isna().sum() == 100 * (not has_y)


def test_reviews_teach_which_annotator_to_trust():
    # Three sources share a mistake that follows the features, and one does not.
    biased = np.where(X[:, 5] > 0, 0, TRUE)
    table = np.column_stack(
        [*(spoil(biased, 0.1, s) for s in (1, 2, 3)), spoil(TRUE, 0.1, 4)]
    )
    first = find_label_issues(X, annotations=table)
    answers = {row: TRUE[row] for row in first.to_review(100).index}
    second = find_label_issues(X, annotations=table, reviewed=answers)
    assert (first.by_annotator().index[0], second.by_annotator().index[-1]) == (3, 3)
    assert error(second.suggested_label) < error(first.suggested_label) / 2


def test_intervals_allow_for_shared_errors_and_narrow_with_reviews():
    mistaken = spoil(TRUE, 0.1, 30)  # all three annotators start from these
    table = np.column_stack([spoil(mistaken, 0.1, seed) for seed in (1, 2, 3)])
    true, widths, answers = pd.Series((table == TRUE[:, None]).mean(axis=0)), [], {}
    for n_more in 200, 700, 0:
        issues = find_label_issues(X, annotations=table, reviewed=answers or None)
        found = issues.by_annotator().sort_index()
        assert true.between(found["low"], found["high"]).all()
        widths.append(found.eval("high - low").max())
        answers |= {row: TRUE[row] for row in issues.to_review(n_more or 1).index}
    assert widths[0] > 2 * widths[1] > 4 * widths[2]
    assert_allclose(found["accuracy"], true, atol=1e-4)
    exact = binomtest(round(900 * true[0]), 900).proportion_ci()
    assert_allclose(found.loc[0, ["low", "high"]], exact, atol=0.001)


def test_the_features_alone_vouch_for_little():
    table = np.where(np.arange(900)[:, None] % 3 == np.arange(3), TRUE[:, None], np.nan)
    table = np.column_stack([table[:, 0], np.fmax(table[:, 1], table[:, 2])])
    # Unchecked answers count as two trials, whose interval starts below a half.
    assert (find_label_issues(X, annotations=table).by_annotator()["low"] < 0.5).all()


def test_the_sheet_weights_groups_pipelines_and_folds(tmp_path):
    table, path = FRAME.mask(FRAME.index.to_series() < 50, axis=0), tmp_path / "a.csv"
    find_label_issues(X, annotations=table).write_review(path, 40, context=table)
    sheet = pd.read_csv(path)
    rows = sheet["key"].str.extract(r"r(\d+)")[0].astype(int)
    sheet.assign(reviewed_label=NAMES[TRUE[rows]]).to_csv(path, index=False)
    model = Pipeline([("scale", StandardScaler()), ("fit", corrected())])
    params = {
        "fit__annotations": table,
        "fit__reviewed": read_review(path),
        "fit__sample_weight": 1 + TRUE % 2,
        "fit__groups": np.arange(900) // 9,
    }
    assert model.fit(X, None, **params)[-1].label_issues_.is_reviewed.sum() == 40
    y = model[-1].label_issues_.given_label
    params["fit__reviewed"] = None
    y = np.where(pd.isna(y), "ant", y)
    scores = cross_validate(model, X, y, params=params, cv=2, error_score="raise")
    # Chance is a third, and X allows about 75% on true labels.
    assert scores["test_score"].min() > 0.55


def test_any_predictor_and_a_stored_audit():
    issues = find_label_issues(X, annotations=FRAME, estimator=LogisticRegression())
    assert np.mean(issues.suggested_label != NAMES[TRUE]) < error(ISSUES.given_label)
    pd.testing.assert_frame_equal(
        pickle.loads(pickle.dumps(issues)).by_annotator(), issues.by_annotator()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"annotations": ANSWERS[1:]}, "annotations has shape"),
        ({"annotations": ANSWERS[:, 0]}, "a column for each annotator"),
        ({"annotations": FRAME[::-1]}, "in another order"),
        ({"annotations": FRAME[1:]}, "reindex"),
        (
            {"annotations": FRAME.set_axis(list("abca"), axis=1)},
            r"\['a'\] more than once",
        ),
        ({"annotations": np.nan * ANSWERS}, "no answer"),
        ({"annotations": np.nan_to_num(ANSWERS, nan=-1)}, "Snorkel"),
        ({"annotations": ANSWERS / 3}, "must hold labels"),
        ({"annotations": FRAME, "y": TRUE}, "none is in both"),
        ({"y": crowd(0.1, 0.2)}, "pass it as annotations="),
        ({"y": FRAME}, "pass it as annotations="),
    ],
)
def test_bad_input_is_named_and_the_model_stays(options, message):
    model = corrected().fit(X[:90], TRUE[:90])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        model.fit(pd.DataFrame(X), **options)
    assert pickle.dumps(model) == before


def test_an_audit_of_one_label_has_no_annotators():
    with pytest.raises(ValueError, match="no annotators"):
        find_label_issues(X, TRUE).by_annotator()


def test_memory_grows_with_the_answers():
    random, true = np.random.default_rng(0), np.arange(2000) % 50
    table = np.full((2000, 3000), np.nan, np.float32)
    for seed, who in enumerate(random.integers(3000, size=(2, 2000))):
        table[np.arange(2000), who] = spoil(true, 0.2, seed)
    tracemalloc.start()
    find_label_issues(None, annotations=table, pred_probs=(np.eye(50)[true] + 0.1) / 6)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 3000 * 50 / 3  # a third of a byte a row, annotator and class


def test_other_rules_do_not_vouch_for_a_rule():
    labels, draws = np.arange(12) % 3, np.random.default_rng(3).random((900, 12))
    table = np.where(
        draws < np.where(TRUE[:, None] == labels, 0.7, 0.02), labels, np.nan
    )
    # A rule's answers count as two trials, whose interval starts below a half.
    assert (find_label_issues(X, annotations=table).by_annotator()["low"] < 0.5).all()


def test_reviewed_accuracies_are_weighted():
    table, weight = crowd(0.1, 0.2, 0.3), np.where(crowd(0.1)[:, 0] == TRUE, 1, 9)
    issues = find_label_issues(
        X, annotations=table, sample_weight=weight, reviewed=dict(enumerate(TRUE))
    )
    expected = np.average(table == TRUE[:, None], axis=0, weights=weight)
    assert_allclose(issues.by_annotator().sort_index()["accuracy"], expected, atol=1e-3)


def test_uneven_weights_make_reviews_count_for_less():
    answers, widths = {row: TRUE[row] for row in ISSUES.to_review(200).index}, []
    for weight in None, np.where(np.arange(900) % 10, 1, 100):
        issues = find_label_issues(
            X, annotations=ANSWERS, sample_weight=weight, reviewed=answers
        )
        widths.append(issues.by_annotator().eval("high - low").mean())
    # By Kish's formula these weights leave an eighth of the sample's size.
    assert widths[1] > 1.5 * widths[0]


def test_a_matrix_keeps_its_classes_beside_one_without_weight():
    table = np.where(TRUE[:, None] == 0, 0, np.maximum(crowd(0.1, 0.1, 0.1), 1))
    issues = find_label_issues(X, annotations=table, sample_weight=TRUE > 0)
    assert_allclose(issues.annotator_matrix(0), np.eye(3), atol=0.12)


@pytest.mark.filterwarnings("ignore:No judge")
def test_trusted_rows_test_the_annotators():
    # The two who agree have swapped the classes, and X cannot tell.
    table, is_trusted = crowd(0.05, 0.05, 0.05), np.arange(900) < 300
    table[:, :2] = np.array([1, 0, 2])[table[:, :2]]
    issues = find_label_issues(
        None,
        TRUE,
        annotations=table,
        trusted=is_trusted,
        pred_probs=np.full((900, 3), 1 / 3),
    )
    # The right annotator has 95%, and the two who agree about a third.
    assert np.mean(issues.suggested_label[300:] == TRUE[300:]) > 0.9


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("k", "rate"), [(2, 0.3), (2, 0.05), (3, 0.2)])
def test_useless_features_do_not_spoil_good_annotators(k, rate, seed):
    noise, true = gaussians(1000, [1] * k, 0, seed=seed)
    table = np.column_stack([spoil(true, rate, 10 * seed + j) for j in (5, 6, 7)])
    with pytest.warns(UserWarning, match="No judge"):
        issues = find_label_issues(noise, annotations=table)
    of_vote = np.mean(issues.given_label == true)
    # That is about three standard errors of an accuracy on 1,000 rows.
    assert np.mean(issues.suggested_label == true) > of_vote - 0.04
    assert issues.by_annotator()["accuracy"].mean() == pytest.approx(1 - rate, abs=0.04)
