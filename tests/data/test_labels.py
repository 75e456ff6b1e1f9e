"""Labels as people hold them, and labels given as probabilities."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import ESTIMATORS, SEARCHES, assert_same_model, make_data, name_of

from sk_bitempered import BiTemperedClassifier
from sk_bitempered._validation import in_class_order

X, y = make_data()
both = pytest.mark.parametrize("make", ESTIMATORS[:2], ids=name_of)


@pytest.mark.parametrize(
    "labels",
    [
        y.astype(object),
        pd.Series(y, dtype="Int64"),
        pd.Categorical(np.array(["a", "b", "c"])[y]),
        [[2**63 + 1, 2**63 + 2, 1][i] for i in y],
    ],
    ids=["objects", "nullable", "categorical", "huge"],
)
def test_score_takes_the_labels_that_fit_took(labels):
    model = BiTemperedClassifier().fit(X, labels)
    assert len(model.classes_) == 3
    assert model.score(X, labels) == BiTemperedClassifier().fit(X, y).score(X, y)


def test_score_counts_unknown_labels_as_missed_and_refuses_another_type():
    model = BiTemperedClassifier().fit(X, y)
    assert model.score(X, y + 1) == np.mean(model.predict(X) == y + 1)
    with pytest.raises(ValueError, match="classes of the fit"):
        model.score(X, y.astype(str))


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
@pytest.mark.parametrize("twin", ["Adélie ", "Ade\u0301lie", "adélie"])
def test_labels_that_look_alike_are_kept_with_one_warning(make, twin):
    labels = np.array(["Adélie", "Gentoo", "Chinstrap"], object)[y]
    labels[np.flatnonzero(y == 0)[:6]] = twin
    with pytest.warns(UserWarning, match="differ only in") as caught:
        assert len(make().fit(X, labels).classes_) == 4
    assert len(caught) == 1
    assert ascii(twin) in str(caught[0].message)


@pytest.mark.parametrize("blank", ["", " ", "\t", "\u00a0"])
@pytest.mark.parametrize(
    "container",
    [list, np.array, pd.Series, pd.Categorical, pl.Series, lambda a: np.array(a, "T")],
)
def test_a_blank_label_is_missing(blank, container):
    names = np.array(["cat", "dog", "owl"])[y].tolist()
    model = BiTemperedClassifier().fit(X, container(names))
    for method in model.fit, model.score:
        with pytest.raises(ValueError, match=r"blank label.*missing"):
            method(X, container([*names[:-1], blank]))


@pytest.mark.parametrize(
    "names",
    [
        *(["Cat", "Dog", str(gap)] for gap in (np.nan, pd.NA, pd.NaT)),
        ["cat", "dog", "nan"],
        ["cat", "dog", "None"],
        ["1", "2", "None"],
        ["True", "False", "None"],
        ["Cat", "Dog", "NULL"],
    ],
    ids=str,
)
def test_missing_values_turned_into_text_get_a_warning(names):
    with pytest.warns(UserWarning, match=rf"\['{names[2]}'\] look like missing"):
        model = BiTemperedClassifier().fit(X, np.take(names, y))
    assert model.classes_.tolist() == sorted(names)


@pytest.mark.parametrize(
    "names",
    [
        ["None", "Mild", "Very severe"],
        ["none", "some", "all"],
        ["NA", "EU", "APAC"],
        ["Nan", "Ann", "Bob"],
    ],
    ids=str,
)
def test_a_class_may_be_called_none(names):
    model = BiTemperedClassifier().fit(X, np.take(names, y))  # a warning would fail
    assert model.classes_.tolist() == sorted(names)


def test_two_common_letter_cases_are_taken_as_meant():
    assert (
        len(BiTemperedClassifier().fit(X, np.array(["a", "A", "b"])[y]).classes_) == 3
    )


@both
def test_certain_rows_give_the_model_of_plain_labels(make):
    soft, plain = make().fit(X, np.eye(3)[y]), make().fit(X, y)
    assert_array_equal(soft.coef_, plain.coef_)
    assert soft.score(X, np.eye(3)[y]) == plain.score(X, y)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"class_weight": "balanced"},
        {"class_weight": {0: 3}, "label_smoothing": 0.1},
    ],
)
def test_shares_count_as_a_weighted_row_of_each_class(n_classes, container, options):
    random = np.random.default_rng(0)
    shares = 0.6 * np.eye(n_classes)[y % n_classes] + 0.4 * random.dirichlet(
        [1] * n_classes, 200
    )
    weight, model = random.random(200), BiTemperedClassifier(C=1, tol=1e-9, **options)
    found = model.fit(container(X), shares, weight).predict_proba(X)
    rows = (
        X.repeat(n_classes, 0),
        np.tile(range(n_classes), 200),
        (shares * weight[:, None]).ravel(),
    )
    assert_allclose(model.score(X, shares, weight), model.score(*rows))
    assert_allclose(found, model.fit(*rows).predict_proba(X), atol=1e-6)


@both
@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_a_frame_s_columns_name_the_classes(make, library):
    shares = 0.7 * np.eye(3)[y] + 0.1
    frame = library({"dog": shares[:, 2], "ant": shares[:, 0], "cat": shares[:, 1]})
    model, unnamed = make().fit(X, frame), make().fit(X, shares)
    assert model.classes_.tolist() == ["ant", "cat", "dog"]
    assert_same_model(model, unnamed, X)
    assert model.score(X, frame) == model.score(X, shares) == unnamed.score(X, shares)


@pytest.mark.parametrize("names", [["b", "c", "d", "a"], [9, 10, 11, -1]])
def test_named_columns_are_put_in_the_order_of_the_classes(names):
    table = np.array([[2, 3, 4, 1], [20, 30, 40, 10]])  # a cycle: not its own inverse
    ordered, classes = in_class_order(table, np.array(names, object))
    assert classes.tolist() == sorted(names)
    assert ordered.tolist() == [[1, 2, 3, 4], [10, 20, 30, 40]]
    assert in_class_order(ordered, classes)[0] is ordered


@pytest.mark.parametrize("names", [["a", "b", "a"], ["a", "b"]])
def test_each_column_needs_a_name_of_its_own(names):
    with pytest.raises(ValueError, match="class of its own"):
        in_class_order(np.eye(3), np.array(names))


@both
def test_rounded_shares_and_a_class_without_any(make):
    shares = np.round(np.eye(4)[y] / 3 + np.eye(4)[y % 2] * 2 / 3, 3).astype(np.float16)
    model = make().fit(X, shares)
    assert model.classes_.tolist() == [0, 1, 2, 3]
    assert model.predict_proba(X)[:, 3].max() < 1e-12


def test_long_soft_labels_go_through_samples():
    X, y = make_data(n_rows=30_000)
    shares = 0.7 * np.eye(3)[y] + 0.1
    exact = BiTemperedClassifier(tol=1e-8).fit(X, shares)
    assert_same_model(BiTemperedClassifier().fit(X, shares), exact, X, atol=2e-3)


def test_an_audit_refuses_soft_labels():
    with pytest.raises(ValueError, match="one label a row"):
        SEARCHES[1]().fit(X, 0.7 * np.eye(3)[y] + 0.1)
