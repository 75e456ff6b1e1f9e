"""Bad input gets an error that names the cause, and leaves an earlier fit whole."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from support import ESTIMATORS, SEARCHES, make_data, name_of

from sk_bitempered import BiTemperedClassifier
from sk_bitempered._solver import Trainer

X, y = make_data(n_rows=60)
FRAME = pd.DataFrame(X, columns=list("abcdef"))
every_estimator = pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)


def with_first(values, first):
    return [first, *values.tolist()[1:]]


def spoilt(value):
    return np.where(X.max() == X, value, X)


BAD_DATA = {
    "X contains NaN": {"X": spoilt(np.nan)},
    "X contains infinity": {"X": sparse.csr_array(spoilt(np.inf))},
    "X contains values too large": {"X": spoilt(1e200)},
    "X has masked": {"X": np.ma.masked_greater(X, 2)},
    "NaN": {"X": FRAME.assign(a=pd.array(with_first(y, None), "Int64"))},
    r"\['kind'\] of X hold text": {"X": FRAME.assign(kind=pd.Categorical(["x"] * 60))},
    r"\['name'\] of X hold text": {
        "X": pl.DataFrame({"a": X[:, 0], "name": ["x"] * 60})
    },
    r"\['day'\] of X hold dates": {"X": FRAME.assign(day=pd.Timestamp("2020-01-01"))},
    "y contains NaN": {"y": with_first(y, np.nan)},
    "y contains nan": {"y": with_first(y.astype(str), np.nan)},
    "y contains None": {"y": with_first(y.astype(str), None)},
    "y contains <NA>": {"y": pd.array(with_first(y > 0, None), "boolean")},
    "labels are missing": {"y": pd.Categorical(with_first(y, None))},
    "one sortable type": {"y": with_first(y, "a")},
    "only one class": {"y": np.zeros(60)},
    "y is continuous": {"y": X[:, 0]},
    "Multi-label": {"y": np.eye(3)[y] + np.eye(3)[::-1][y] * (y != 1)[:, None]},
    "divide each row": {"y": 3 * np.eye(3)[y]},
    "negative entry": {"y": 2 * np.eye(3)[y] - 1 / 3},
    "all zeros": {"y": np.eye(3)[y] * (y > 0)[:, None]},
    r"\['b'\] of X hold NaN.*\['e'\] of X hold infinity": {
        "X": FRAME.assign(b=np.nan, e=np.inf)
    },
    r"\['c'\] of X hold NaN": {
        "X": pl.DataFrame({"a": X[:, 0], "c": with_first(y, None)})
    },
    r"\['when'\] of X hold dates": {
        "X": pl.DataFrame(X).with_columns(when=pl.date(2020, 1, 1))
    },
    "lazy frame": {"X": pl.LazyFrame(X)},
    "X holds text.*Pipeline": {"X": ["some words"] * 60},
    "but y has shape": {"y": y[1:]},
    "sample_weight contains negative": {"sample_weight": y - 1},
    "sample_weight contains NaN": {"sample_weight": with_first(y, np.nan)},
    "sample_weight .* zero": {"sample_weight": 0 * y},
    "sample_weight .* one class": {"sample_weight": y == 1},
    "sample_weight has shape": {"sample_weight": [1, 2]},
    "sample_weight .* too large": {"sample_weight": np.full(60, 1e308)},
}


@every_estimator
@pytest.mark.parametrize("message", BAD_DATA)
def test_bad_data(make, message):
    model = make().fit(FRAME[["b", "c"]], X[:, 1] > 0)
    before = pickle.dumps(model)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(**{"X": X, "y": y} | BAD_DATA[message])
    assert pickle.dumps(model) == before


def each_value(values):
    pairs = [(name, value) for name in values for value in values[name]]
    return pytest.mark.parametrize(("name", "value"), pairs, ids=str)


@every_estimator
@each_value(
    {
        "l1_ratio": [-0.1, 1.1, np.nan, None],
        "label_smoothing": [-0.1, 0.7, np.nan],
        "tol": [-1, np.nan, np.inf],
        "max_iter": [0, 1.5],
        "fit_intercept": ["no"],
        "verbose": [-1],
        "class_weight": ["even", [1, 2, 3], {7: 1}, {"0": 1}, {0: -1}, {0: np.nan}],
    }
)
def test_bad_shared_parameters(make, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        make(**{name: value}).fit(X, y)


@each_value(
    {
        "t1": [-0.1, 1.1, np.nan, "0.5"],
        "t2": [0.9, 10.5, np.inf, np.nan],
        "C": [0, -1, np.nan, None, "best"],
        "warm_start": [None],
    }
)
def test_bad_classifier_parameters(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        BiTemperedClassifier(**{name: value}).fit(X, y)


@pytest.mark.parametrize("make", SEARCHES, ids=name_of)
@each_value(
    {
        "temperatures": [[], (0.2, 1.2), [(1.2, 0.2)], [(0.2, np.nan)], [(1, 1), (1,)]],
        "Cs": ["all", [], 0, 1.5, [1, -1], [np.nan]],
        "cv": [1, "five", 2.5, [], [([0], [999])]],
        "scoring": ["acuracy", ["accuracy", "f1"]],
        "n_jobs": [0, "all"],
    }
)
def test_bad_search_parameters(make, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        make(**{name: value}).fit(X, y)


@every_estimator
@pytest.mark.parametrize("columns", ["fedcba", "abcde"])
def test_columns_that_differ_from_the_fit(make, columns):
    with pytest.raises(ValueError, match="feature names"):
        make().fit(FRAME, y).predict_proba(FRAME[list(columns)])


@every_estimator
def test_an_interrupt_leaves_the_earlier_fit(make, monkeypatch):
    model = make().fit(FRAME, y)
    before = pickle.dumps(model)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "model", interrupt)  # the last step of a fit
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:, :5], y > 0)
    assert pickle.dumps(model) == before


PAST_THE_LIMITS = """
import resource
import numpy as np, scipy.sparse, sk_bitempered as sk

in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**29,) * 2)
rows = np.arange(200_000)
wide = scipy.sparse.eye(len(rows), 2**20, format="csr")
for fit, X, y in [
    (sk.BiTemperedClassifier().fit, rows[:, None], rows),
    (sk.BiTemperedClassifierCV().fit, wide, rows % 500),
    (sk.find_label_issues, rows[:, None], rows % 5000),
]:
    try:
        fit(X, y)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory through /proc")
def test_the_limits_are_refused_under_a_cap_on_memory():
    command = [sys.executable, "-c", PAST_THE_LIMITS]
    ids, wide, audit = subprocess.check_output(command, text=True).splitlines()
    assert "like a column of IDs" in ids
    assert "past the limit of 134,217,728 coefficients" in wide
    assert "an audit takes at most 2,000" in audit
