"""Data as people hold it give the result of clean arrays, and are never changed."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import ESTIMATORS, make_data, name_of

pytestmark = pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
COLUMNS = list("abcdef")


def whole_numbers():
    X, y = make_data()
    return np.round(3 * X), y


def frame(dtype):
    return lambda X: pd.DataFrame(X.astype(int), columns=COLUMNS).astype(dtype)


def unsorted_csr(X):
    flipped = sparse.csr_array(X[:, ::-1].astype(np.float32))
    indices = X.shape[1] - 1 - flipped.indices.astype(np.int64)
    matrix = sparse.csr_array((flipped.data, indices, flipped.indptr.astype(np.int64)))
    for part in matrix.data, matrix.indices, matrix.indptr:
        part.flags.writeable = False
    return matrix


def split_entries(X):
    matrix = sparse.csr_array(X)
    parts = (matrix.data / 2).repeat(2), matrix.indices.repeat(2), 2 * matrix.indptr
    return sparse.csr_array(parts, X.shape)


FEATURES = {
    "lists": np.ndarray.tolist,
    "int8": lambda X: X.astype(np.int8),
    "float16": lambda X: X.astype(np.float16),
    "float32": lambda X: X.astype(np.float32),
    "objects": lambda X: X.astype(object),
    "Fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "nullable": frame({"a": "Int64", "b": "Float64"}),
    "Arrow": frame({"a": "int64[pyarrow]", "b": "double[pyarrow]"}),
    "categorical": frame({"a": "category"}),
    "polars": lambda X: pl.DataFrame(X, COLUMNS, orient="row"),
    "Arrow table": lambda X: pa.table(frame(float)(X)),
    "sparse frame": frame(pd.SparseDtype(float, 0)),
    "COO": sparse.coo_matrix,
    "CSC": sparse.csc_array,
    "integer CSR": lambda X: sparse.csr_matrix(X.astype(int)),
    "read-only unsorted CSR": unsorted_csr,
    "repeated entries": split_entries,
}


@pytest.mark.parametrize("kind", FEATURES)
def test_features(make, kind):
    X, y = whole_numbers()
    held = FEATURES[kind](X)
    expected = make().fit(X, y).predict_proba(X)
    assert_allclose(make().fit(held, y).predict_proba(held), expected, atol=1e-5)


def test_booleans(make):
    X, y = make_data()
    expected = make().fit(1.0 * (X > 0), y).predict_proba(1.0 * (X > 0))
    assert_allclose(make().fit(X > 0, y).predict_proba(X > 0), expected, atol=1e-9)


def test_memory_maps(make, tmp_path):
    X, y = make_data()
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_allclose(make().fit(mapped, y).coef_, make().fit(X, y).coef_)


def test_float32_stays_float32(make):
    X, y = make_data()
    X = X.astype(np.float32)
    model = make().fit(X, y)
    assert model.coef_.dtype == model.predict_proba(X).dtype == np.float32


def test_empty_sparse_columns_get_zeros(make):
    X, y = make_data()
    wide = sparse.hstack(
        [sparse.csr_array((len(y), 2**20)), sparse.csr_array(X)], "csr"
    )
    coef = make().fit(wide, y).coef_
    assert not coef[:, :-6].any()
    assert_allclose(coef[:, -6:], make().fit(X, y).coef_, atol=1e-7)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.filterwarnings("ignore:No judge")
def test_features_of_zeros_predict_the_common_class(make, container):
    X, y = container(np.zeros((40, 3))), np.arange(40) % 4 > 0
    assert make().fit(X, y).predict(X).all()


@pytest.mark.parametrize(
    ("names", "container"),
    [
        ([-1, 2], np.array),
        ([-1.0, 2.0], list),
        ([-1, 2], lambda labels: np.array(labels, object)),
        ([False, True], np.array),
        ([False, True], lambda labels: pd.Series(labels, dtype="boolean")),
        ([3, 2**60 + 1], lambda labels: pd.Series(labels, dtype="Int64")),
        (["no", "yes"], list),
        (["10", "9"], lambda labels: pd.Series(labels, dtype="string[pyarrow]")),
        (["no", "yes"], lambda labels: pd.Categorical(labels, ["yes", "maybe", "no"])),
        (["no", "yes"], pl.Series),
    ],
)
def test_labels_come_back_as_given(make, names, container):
    X, y = make_data(2)
    model = make(class_weight={names[1]: 2}).fit(X, container([names[i] for i in y]))
    expected = make(class_weight={1: 2}).fit(X, y).predict(X)
    assert model.classes_.tolist() == names
    assert type(model.classes_.tolist()[0]) is type(names[0])
    assert model.predict(X).tolist() == [names[i] for i in expected]


def test_inputs_are_not_written(make):
    X, y = make_data()
    weight, class_weight = np.linspace(0, 2, len(y)), {0: 3}
    for array in X, y, weight:
        array.flags.writeable = False
    make(class_weight=class_weight).fit(X, y, weight)
    assert class_weight == {0: 3}


def test_column_names_last_until_the_next_fit(make):
    X, y = make_data()
    model = make().fit(pd.DataFrame(X, columns=COLUMNS), y)
    assert_array_equal(model.feature_names_in_, COLUMNS)
    assert not hasattr(model.fit(X, y), "feature_names_in_")
