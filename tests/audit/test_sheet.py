"""The sheet that goes to a reviewer, and comes back."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, TunedThresholdClassifierCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import SEARCHES, gaussians, spoil

from sk_bitempered import find_label_issues, read_review

NAMES = np.array(["None", "Mild", "=1-2"])
X, TRUE = gaussians(300, [1, 1, 1], 5)
y = spoil(TRUE, 0.2)
P = LogisticRegression().fit(X, y).predict_proba(X)
TEXTS = [f'=cmd("{i}"); é,\n-{i}' for i in range(300)]


def audit(labels=NAMES[y], **options):
    table = pd.DataFrame(P, columns=NAMES) if labels.dtype.kind == "U" else P
    return find_label_issues(None, labels, pred_probs=table, **options)


ISSUES = audit()


def row_of(key):
    return int(key[1:].split("-")[0])


def filled(path, issues=ISSUES, truth=NAMES[TRUE], n=40):
    """Write a sheet, and return its lines with the true labels in them."""
    issues.write_review(path, n, context=TEXTS)
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    return [header, *([*line[:-1], str(truth[row_of(line[0])])] for line in lines)]


def save(path, lines, encoding="utf-8", **options):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **options).writerows(lines)
    return path


def assert_reviewed(issues, n=40):
    rows = ISSUES.to_review(n).index
    assert_array_equal(np.flatnonzero(issues.is_reviewed), sorted(rows))
    assert_array_equal(issues.suggested_label[rows], NAMES[TRUE][rows])


CHANGES = {
    "none": (lambda t: t, {}),
    "semicolons": (lambda t: t, {"delimiter": ";", "encoding": "utf-8-sig"}),
    "tabs": (lambda t: t, {"delimiter": "\t", "encoding": "cp1252"}),
    "title": (lambda t: [["Round 1, by Friday"], [], *t, [], ["", ""]], {}),
    "sorted": (lambda t: [t[0], *sorted(t[1:])], {}),
    "capitals": (lambda t: [[f" {cell.upper()}" for cell in line] for line in t], {}),
    "moved": (lambda t: [["note", *line[::-1]] for line in t], {}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_answers_land_on_their_rows(change, tmp_path):
    edit, options = CHANGES[change]
    path = save(tmp_path / "back.csv", edit(filled(tmp_path / "out.csv")), **options)
    assert_reviewed(audit(reviewed=read_review(path)))


def test_a_workbook_guides_the_reviewer_and_keeps_text_as_text(tmp_path):
    path = tmp_path / "round.xlsx"
    ISSUES.write_review(path, 40, pd.DataFrame({"text": TEXTS, "Key": -X[:, 0]}))
    book = openpyxl.load_workbook(path)
    sheet, (drop_down,) = book.active, book.active.data_validations.dataValidation
    header, *lines = sheet.rows
    assert [cell.value for cell in header] == [
        *["key", "text", "Key (context)"],
        *["given_label", "suggested_label", "reviewed_label"],
    ]
    assert (sheet.freeze_panes, str(drop_down.sqref).split()[-1]) == ("A2", "F2:F41")
    assert {cell.value for cell in book["choices"]["A"]} == {"same", "?", *NAMES}
    assert "f" not in {cell.data_type for s in book for line in s.rows for cell in line}
    for key, text, number, *_, answer in lines:
        row = row_of(key.value)
        assert (text.value, number.value) == (TEXTS[row], pytest.approx(-X[row, 0]))
        answer.value = "Same" if y[row] == TRUE[row] else NAMES[TRUE[row]]
        answer.data_type = "s"
    book.save(path)
    assert_reviewed(audit(reviewed=read_review(path)))


@pytest.mark.parametrize(
    "context",
    [TEXTS, np.array(TEXTS), pd.Series(TEXTS, name="@x"), pl.DataFrame({"+a": TEXTS})],
    ids=["list", "array", "series", "polars"],
)
def test_no_cell_of_a_csv_is_a_formula(context, tmp_path):
    ISSUES.write_review(tmp_path / "a.csv", 20, context)
    table = pd.read_csv(tmp_path / "a.csv", header=None, keep_default_na=False)
    assert table[1][1] == "'" + TEXTS[row_of(table[0][1])]
    assert not any(cell.startswith(tuple("=+-@")) for cell in table.to_numpy().flat)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_file_is_never_overwritten(ending, tmp_path):
    (path := tmp_path / f"a.{ending}").write_text("answers")
    with pytest.raises(FileExistsError, match="may hold answers"):
        ISSUES.write_review(path, 5)
    assert path.read_text() == "answers"


@pytest.mark.parametrize(
    ("name", "context", "message"),
    [
        ("a.txt", None, r"\.csv or"),
        ("a.csv", TEXTS[1:], "299 rows"),
        ("a.csv", "text", "frame"),
    ],
)
def test_a_bad_request_leaves_no_file(name, context, message, tmp_path):
    with pytest.raises((ValueError, TypeError), match=message):
        ISSUES.write_review(tmp_path / name, 5, context)
    assert not list(tmp_path.iterdir())


def test_context_in_another_order_is_refused(tmp_path):
    issues = find_label_issues(None, pd.Series(y), pred_probs=P)
    with pytest.raises(ValueError, match="another order"):
        issues.write_review(tmp_path / "a.csv", 5, pd.Series(TEXTS)[::-1])


def test_rounds_add_up_and_only_blank_rows_come_again(tmp_path):
    first = filled(tmp_path / "1.csv")
    first[3][-1], first[4][-1] = "?", ""
    issues = audit(reviewed=read_review(save(tmp_path / "1.csv", first)))
    second = filled(tmp_path / "2.csv", issues, n=20)
    assert {line[0] for line in first[1:]} & {line[0] for line in second} == {
        first[4][0]
    }
    both = read_review(tmp_path / "1.csv", save(tmp_path / "2.csv", second))
    assert audit(reviewed=both).is_reviewed.sum() == 58


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: [*t, [*t[1][:-1], "other"]], "in two ways"),
        (
            lambda t: [t[0], ["r1" + t[1][0][1:], *t[1][1:]]],
            "line 2 .* has been changed",
        ),
        (lambda t: [line[1:] for line in t], "no header"),
        (lambda t: [t[0], [*t[1], "more"]], "more cells"),
        (lambda t: [t[0], [*t[1][:-1], "Milder"]], "'Milder', which is not"),
    ],
)
def test_a_damaged_sheet_is_named(edit, message, tmp_path):
    path = save(tmp_path / "back.csv", edit(filled(tmp_path / "out.csv")))
    with pytest.raises(ValueError, match=message):
        audit(reviewed=read_review(path))


@pytest.mark.parametrize("rows", [np.arange(299), np.arange(300)[::-1], None])
def test_a_sheet_of_other_rows_or_labels_is_refused(rows, tmp_path):
    reviewed = read_review(save(tmp_path / "b.csv", filled(tmp_path / "a.csv")))
    features, labels = (X, NAMES[TRUE]) if rows is None else (X[rows], NAMES[y][rows])
    with pytest.raises(ValueError, match="other rows or labels"):
        find_label_issues(features, labels, reviewed=reviewed)


def test_sheets_of_two_audits_are_not_mixed(tmp_path):
    audit(y).write_review(tmp_path / "a.csv", 5)
    audit(TRUE).write_review(tmp_path / "b.csv", 5)
    with pytest.raises(ValueError, match="b.csv, line 2 was written for other"):
        read_review(tmp_path / "a.csv", tmp_path / "b.csv")


def test_blanks_that_stand_for_right_are_refused(tmp_path):
    header, *lines = filled(tmp_path / "a.csv", truth=NAMES[spoil(TRUE, 0.1, 2)], n=100)
    lines = [
        [*line[:-1], line[-1] * (line[-1] != line[2].lstrip("'"))] for line in lines
    ]
    with pytest.raises(ValueError, match="are corrections"):
        audit(reviewed=read_review(save(tmp_path / "b.csv", [header, *lines])))


def test_reviews_follow_their_rows_through_pipelines_and_folds(tmp_path):
    true, given = 1 * (TRUE == 0), 1 * (y == 0)
    lines = filled(tmp_path / "a.csv", find_label_issues(X, given), true, 60)
    reviewed = read_review(save(tmp_path / "b.csv", lines))
    is_reviewed, cv = (
        reviewed["key"].notna().to_numpy(),
        KFold(3, shuffle=True, random_state=0),
    )
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(
            StandardScaler(), SEARCHES[1]().set_fit_request(reviewed=True)
        )
        options = {"params": {"reviewed": reviewed}, "return_estimator": True}
        fits = cross_validate(model, X, given, cv=cv, error_score="raise", **options)
        tuned = TunedThresholdClassifierCV(model, cv=2).fit(X, given, reviewed=reviewed)
    found = [*zip(fits["estimator"], [train for train, _ in cv.split(X)], strict=True)]
    for fit, rows in [*found, (tuned.estimator_, np.arange(300))]:
        issues = fit[-1].label_issues_
        assert_array_equal(issues.is_reviewed, is_reviewed[rows])
        assert (issues.suggested_label == true[rows])[issues.is_reviewed].all()
