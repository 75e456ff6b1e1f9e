"""Missing categories and other traps of pandas, polars and Arrow tables."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from support import SEARCHES, assert_same_model, make_data

from sk_bitempered import BiTemperedClassifier
from sk_bitempered._validation import features

X, y = make_data(2, 60)
WHOLE = (9 * X[:, 0]).astype(int)
COMPLETE = pd.Categorical.from_codes(y, [1, 2])
WITH_GAPS = pd.Categorical.from_codes(np.where(np.arange(60) < 55, y, -1), [1, 2])


def to_polars(table):
    """Only text can be categorical in polars."""
    columns = {name: pa.array(column) for name, column in table.items()}
    for name in table.select_dtypes("category"):
        if table[name].cat.categories.dtype.kind == "i":
            columns[name] = columns[name].dictionary_decode()
    return pl.from_arrow(pa.table(columns))


TABLES = {
    "pandas": lambda table: table,
    "pandas on Arrow": lambda table: pa.table(table).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars": to_polars,
    "Arrow": pa.table,
    "record batch": pa.record_batch,
}
every_table = pytest.mark.parametrize("convert", TABLES.values(), ids=TABLES)


def read(table):
    return features.check_features(BiTemperedClassifier(), table, reset=True)


@pytest.fixture(params=["whole", "in blocks"])
def _any_size(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(features, "ENTRIES_PER_BLOCK", 1)


@every_table
@pytest.mark.usefixtures("_any_size")
@pytest.mark.parametrize("other", [WHOLE, X[:, 0], y > 0], ids=["int", "float", "bool"])
def test_a_missing_category_in_X_is_refused(convert, other):
    complete = convert(pd.DataFrame({"a": other, "k": COMPLETE}))
    with_gaps = convert(pd.DataFrame({"a": other, "k": WITH_GAPS}))
    assert_array_equal(read(complete)[:], np.column_stack([other, y + 1]))
    with pytest.raises(ValueError, match=r"\['k'\] of X hold NaN"):
        BiTemperedClassifier().fit(with_gaps, y)


@every_table
@pytest.mark.parametrize("names", [[1, 2], ["cat", "dog"]])
def test_a_missing_category_in_y_is_refused(convert, names):
    table = convert(pd.DataFrame({"y": WITH_GAPS.rename_categories(names)}))
    model = BiTemperedClassifier().fit(X, np.take(names, y))
    for method in model.fit, model.score:
        with pytest.raises(ValueError, match="missing"):
            method(X, table["y"])
        with pytest.raises(ValueError, match="missing"), pytest.warns(match="column"):
            method(X, table)


@every_table
def test_a_missing_category_in_the_weights_is_refused(convert):
    table = convert(pd.DataFrame({"complete": COMPLETE, "gaps": WITH_GAPS}))
    model = BiTemperedClassifier().fit(X, y, table["complete"])
    assert_same_model(model, BiTemperedClassifier().fit(X, y, y + 1), X)
    with pytest.raises(ValueError, match=r"sample_weight .*(NaN|numbers)"):
        model.fit(X, y, table["gaps"])


def test_a_missing_group_does_not_join_the_last_one():
    groups = pd.Categorical.from_codes(np.arange(60) % 7 - 1, range(6))
    with pytest.raises(ValueError, match="groups has missing"):
        SEARCHES[0]().fit(X, y, groups=pa.table({"g": groups})["g"])


@every_table
def test_the_columns_of_any_table_have_names(convert):
    votes = convert(pd.DataFrame({"yes": 0.1 + 0.8 * y, "no": 0.9 - 0.8 * y}))
    table = convert(pd.DataFrame(X, columns=list("abcdef")))
    model = BiTemperedClassifier().fit(table, votes)
    assert model.classes_.tolist() == ["no", "yes"]
    assert np.mean((model.predict(table) == "yes") == y) > 0.7
    with pytest.raises(ValueError, match="feature names"):
        model.predict(convert(pd.DataFrame(X, columns=list("bacdef"))))


@every_table
@pytest.mark.usefixtures("_any_size")
@pytest.mark.parametrize("other", ["bool", "int16", "int32", "float32", "float64"])
def test_a_table_is_read_in_numpy_s_common_type(convert, other):
    table = pd.DataFrame({"a": X[:, 0].astype("float32"), "b": WHOLE.astype(other)})
    rows = read(convert(table))
    assert rows[:].dtype == rows.dtype == np.result_type("float32", other)
    assert_array_equal(rows[:], table.astype(float))


@every_table
def test_reading_a_block_never_touches_the_warning_filters(convert, monkeypatch):
    """Two threads that swap the filters at once leave the wrong ones behind."""
    table, swaps = convert(pd.DataFrame({"a": WHOLE, "b": y > 0, "k": COMPLETE})), []
    monkeypatch.setattr(features, "ENTRIES_PER_BLOCK", 1)
    rows = read(table)
    with monkeypatch.context() as patch:
        patch.setattr(warnings, "simplefilter", lambda *a, **_: swaps.append(a))
        assert len(rows[:30]) == len(rows[np.arange(30)]) == 30
    assert swaps == []


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"a": X[:, 0], "z": 1j * X[:, 1]}), r"Complex.*\['z'\]"),
        (pd.DataFrame(X)[:0], r"shape \(0, 6\)"),
        (pd.DataFrame(index=range(60)), r"shape \(60, 0\)"),
    ],
)
def test_tables_without_real_numbers_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        BiTemperedClassifier().fit(table, y)
