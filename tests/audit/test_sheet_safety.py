"""No answer is misplaced, changed or lost: not by a reviewer, nor by new data."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.special import softmax
from support import gaussians, spoil

from sk_bitempered import find_label_issues, read_review

X, TRUE = gaussians(500, [1, 1, 1], 5)
y, P = spoil(TRUE, 0.15), softmax(2 * X[:, :3], axis=1)
NAMES, FIRST = np.array(["cat", "dog", "owl"]), np.arange(400)
INDEXES = {
    "numbers": pd.RangeIndex(500),
    "text": pd.Index([f"id {i}" for i in range(500)]),
    "days": pd.date_range("2020", periods=500),
    "pairs": pd.MultiIndex.from_product([list("abcde"), range(100)]),
}


def audit(rows=FIRST, index=INDEXES["text"], names=NAMES, **options):
    labels = names[y[rows]] if index is None else pd.Series(names[y[rows]], index[rows])
    return find_label_issues(
        None, labels, pred_probs=P[rows][:, names.argsort()], **options
    )


def filled(path, rows=FIRST, n=100, blind=False, names=NAMES, **options):
    """Write a sheet, and return it with the true labels in it."""
    audit(rows, names=names, **options).write_review(path, n, context=rows, blind=blind)
    sheet = pd.read_csv(path, dtype=str)
    return sheet.assign(reviewed_label=names[TRUE[sheet["context"].astype(int)]])


def read(sheet, path, **options):
    sheet.to_csv(path, index=False, errors="replace", **options)
    return read_review(path)


def assert_on_their_rows(issues, sheet, rows=FIRST):
    assert_array_equal(issues.is_reviewed, np.isin(rows, sheet["context"].astype(int)))
    assert (issues.suggested_label == NAMES[TRUE[rows]])[issues.is_reviewed].all()


def width(issues):
    return np.ptp(issues.noise_rate_interval)


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
@pytest.mark.parametrize("blind", [False, True])
def test_a_sheet_outlives_sorting_dropping_and_adding(index, blind, tmp_path):
    sheet = filled(tmp_path / "a.csv", index=index, blind=blind)
    assert ("given_label" in sheet) == ("suggested_label" in sheet) == (not blind)
    reviewed = read(sheet, tmp_path / "a.csv")
    before = width(audit(index=index, reviewed=reviewed))
    for rows, most in (
        (y[:400].argsort(), before + 0.005),
        (np.flatnonzero(X[:400, 5] > -1), 1.5 * before),
        (np.arange(440), before + 0.2),  # a tenth of the rows, give or take, is unknown
    ):
        issues = audit(rows, index, reviewed=reviewed)
        assert_on_their_rows(issues, sheet, rows)
        low, high = issues.noise_rate_interval
        assert low < np.mean((y != TRUE)[rows]) < high < low + most


def test_a_second_round_fills_the_gaps_that_new_rows_leave(tmp_path):
    paths, rows = (tmp_path / "1.csv", tmp_path / "2.csv"), np.arange(500)[::-1]
    first = read(filled(paths[0]), paths[0])
    read(filled(paths[1], rows, 40, reviewed=first), paths[1])
    issues = audit(rows, reviewed=read_review(*paths))
    assert issues.is_reviewed.sum() == 140
    # The new rows widen the interval by their share, until some are drawn.
    assert width(issues) < 0.15 < 0.25 < width(audit(rows, reviewed=first))


def test_a_sheet_keeps_its_sample_where_the_index_is_lost_or_reset(tmp_path):
    sheet = filled(tmp_path / "a.csv")
    reviewed = read(sheet, tmp_path / "a.csv")
    for index in None, INDEXES["numbers"]:
        issues = audit(index=index, reviewed=reviewed)
        assert_on_their_rows(issues, sheet)
        assert width(issues) == pytest.approx(width(audit(reviewed=reviewed)))


@pytest.mark.parametrize("rows", [FIRST, y[:400].argsort()], ids=["mixed", "sorted"])
def test_an_index_that_was_reset_after_a_drop_is_refused(rows, tmp_path):
    renumbered = [
        pd.Index(np.bincount(r, range(len(r))).astype(int)) for r in (rows, rows[3:])
    ]
    sheet = filled(tmp_path / "a.csv", rows, index=renumbered[0])
    with pytest.raises(ValueError, match="other rows or labels"):
        audit(rows[3:], renumbered[1], reviewed=read(sheet, tmp_path / "a.csv"))


def test_dropping_the_rows_that_were_found_wrong_is_refused(tmp_path):
    sheet = filled(tmp_path / "a.csv")
    wrong = sheet.query("given_label != reviewed_label")["context"].astype(int)
    with pytest.raises(ValueError, match="found wrong have been dropped"):
        audit(np.setdiff1d(FIRST, wrong), reviewed=read(sheet, tmp_path / "a.csv"))


@pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_sheet_of_each_release_is_read(release, ending):
    reviewed = read_review(Path(__file__).parents[1] / f"sheets/{release}.{ending}")
    issues = audit(reviewed=reviewed)
    assert issues.is_reviewed.sum() == 100
    assert (issues.suggested_label == NAMES[TRUE[:400]])[issues.is_reviewed].all()
    # 80 random reviews of 400 rows give a plain interval about 0.14 wide.
    assert width(issues) < 0.15


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda s: s.assign(key=s["key"].sort_values().to_numpy()),
            "its key is for a row",
        ),
        (
            lambda s: s.assign(given_label=s["reviewed_label"], reviewed_label="same"),
            "a.csv, line 2 has the given_label",
        ),
        (lambda s: s.assign(reviewed_label=s["reviewed_label"].shift()), "a line off"),
        (
            lambda s: s.assign(reviewed_label=s["reviewed_label"].to_numpy()[::-1]),
            "chance",
        ),
        (
            lambda s: s.replace({"reviewed_label": {"cat": "cta", "owl": "olw"}}),
            r"(?s)a.csv, line \d+ the label 'cta'.*line \d+ the label 'olw'",
        ),
    ],
    ids=["keys apart", "overwritten", "pasted", "reversed", "typed"],
)
def test_a_spoilt_sheet_is_refused(edit, message, tmp_path):
    sheet = edit(filled(tmp_path / "a.csv"))
    with pytest.raises(ValueError, match=message):
        audit(reviewed=read(sheet, tmp_path / "a.csv"))


@pytest.mark.parametrize("blind", [False, True])
def test_classes_that_an_encoding_has_lost_are_noticed(blind, tmp_path):
    names = np.array(["猫", "犬", "other"])
    sheet = filled(tmp_path / "a.csv", names=names, blind=blind)
    with pytest.raises(ValueError, match="not UTF-8"):
        audit(names=names, reviewed=read(sheet, tmp_path / "a.csv", encoding="cp1252"))


def test_codes_that_a_spreadsheet_merges_are_noticed(tmp_path):
    names = np.array(["1.1", "1.10", "1.2"])
    sheet = filled(tmp_path / "a.csv", names=names).replace("1.10", "1.1")
    with pytest.raises(ValueError, match="row labelled '1.10'"):
        audit(names=names, reviewed=read(sheet, tmp_path / "a.csv"))
    with pytest.raises(ValueError, match="blind CSV"):
        filled(tmp_path / "b.csv", names=names, blind=True)


@pytest.mark.parametrize("name", ["Same", "same"])
def test_a_class_named_same_is_not_taken_for_the_word(name, tmp_path):
    names = np.array([name, "better", "worse"])
    sheet = filled(tmp_path / "a.csv", names=names)
    assert (
        audit(names=names, reviewed=read(sheet, tmp_path / "a.csv")).is_reviewed.sum()
        == 100
    )
    sheet.loc[sheet.eval("given_label == reviewed_label"), "reviewed_label"] = "same"
    with pytest.raises(ValueError, match="not clearly one|is a class, but"):
        audit(names=names, reviewed=read(sheet, tmp_path / "a.csv"))


def test_harmless_changes_are_read(tmp_path):
    sheet, path = filled(tmp_path / "a.csv"), tmp_path / "a.csv"
    moved = sheet[["reviewed_label", "key", "given_label"]].replace(
        {"given_label": {"cat": "1-Jan"}}
    )
    assert_on_their_rows(audit(reviewed=read(moved, path, sep=";")), sheet)
    path.write_text(
        "".join(sorted(path.read_text().splitlines(keepends=True), reverse=True)[::-1])
    )
    assert_on_their_rows(audit(reviewed=read_review(path)), sheet)


def test_a_workbook_with_odd_context_notes_and_faults(tmp_path):
    path = tmp_path / "a.xlsx"
    audit().write_review(
        path, 8, ["cut \ud83d", "a\uffff", ["Paris", [0, 5]], None] * 100
    )
    book = openpyxl.load_workbook(path)
    book.create_sheet("notes")["H3"] = "finished on Friday"
    book.save(path)
    assert read_review(path)["key"].count() == 8
    for line in 3, 6:
        book["review"].cell(line, 1, "lost")
        book["review"].cell(line, 5, "cat")
    book.save(path)
    with pytest.raises(ValueError, match=r"(?s)tab 'review', line 3 .* line 6 "):
        read_review(path)


def test_a_fold_may_hold_none_of_the_lines(tmp_path):
    reviewed = read(filled(tmp_path / "a.csv"), tmp_path / "a.csv")
    rows = np.flatnonzero(reviewed["key"].isna())
    assert not audit(rows, reviewed=reviewed.iloc[rows]).is_reviewed.any()
