import doctest

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.manifold import Isomap
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import ESTIMATORS, gaussians, make_data, name_of

from sk_bitempered import BiTemperedClassifier

onnx = pytest.importorskip("sk_bitempered.onnx", exc_type=ImportError)
onnxruntime = pytest.importorskip("onnxruntime")
MODEL = BiTemperedClassifier(C=1)


def run(graph, **inputs):
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, inputs)


def assert_agrees(model, X, /, **inputs):
    labels, probabilities = run(
        onnx.to_onnx(model, X), **inputs or {"X": np.asarray(X)}
    )
    assert_array_equal(labels, model.predict(X))
    assert_allclose(probabilities, model.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
@pytest.mark.parametrize(
    "names", [[-3, 8], [False, True], ["é", "b", "c"], [1.0, 2.0, 5.0]]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_estimator_alone_and_in_a_pipeline(make, names, dtype):
    X, y = make_data(len(names))
    X, y = pd.DataFrame(X.astype(dtype), columns=list("abcdef")), np.array(names)[y]
    assert_agrees(make().fit(X, y), X)
    assert_agrees(make_pipeline(StandardScaler(), make()).fit(X, y), X)


@pytest.mark.parametrize("n_classes", [2, 7, 300])
@pytest.mark.parametrize("t2", [1, 1 + 1e-12, 1 + 1e-6, 1.1, 1.37, 2, 4, 10])
def test_any_temperature_on_scores_of_any_size(n_classes, t2):
    random, model = np.random.default_rng(0), BiTemperedClassifier().fit(*make_data())
    model.coef_ = random.normal(size=(n_classes if n_classes > 2 else 1, 6))
    model.intercept_, model.classes_ = 0 * model.coef_[:, 0], np.arange(n_classes)
    model.t2_ = t2
    assert_agrees(
        model, random.normal(size=(600, 6)) * np.logspace(-3, 26, 600)[:, None]
    )


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_a_mixed_table(make_frame):
    X, y = gaussians(200, [1, 1, 1], 3)
    frame = make_frame(
        {"size": X[:, 0], "kind": np.where(X[:, 1] > 1, "big", "small").tolist()}
    )
    columns = make_column_transformer(
        (StandardScaler(), ["size"]), (OneHotEncoder(), ["kind"])
    )
    model = make_pipeline(columns, BiTemperedClassifier()).fit(frame, y)
    assert_agrees(
        model, frame, **{name: frame[[name]].to_numpy() for name in frame.columns}
    )


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "wrapper",
    [
        CalibratedClassifierCV(MODEL, cv=2),
        CalibratedClassifierCV(make_pipeline(StandardScaler(), MODEL), cv=2),
        OneVsRestClassifier(MODEL),
        BaggingClassifier(MODEL, 2, random_state=0),
        StackingClassifier([("one", MODEL)], MODEL, cv=2),
        GridSearchCV(MODEL, {"C": [0.1]}, cv=2),
    ],
    ids=lambda wrapper: type(wrapper).__name__,
)
def test_wrappers(wrapper, n_classes):
    X, y = make_data(n_classes)
    X = X.astype(np.float32)
    assert_agrees(clone(wrapper).fit(X, y), X)


@pytest.mark.parametrize(
    ("convert", "dtype"),
    [
        (lambda X: pd.DataFrame(X).astype({0: bool}), float),
        (
            lambda X: pd.DataFrame(X).astype({0: "Float64", 1: "Int8", 2: "category"}),
            float,
        ),
        (lambda X: X.astype(np.int32), float),
        (lambda X: X.astype(np.int64), np.int64),
        (lambda X: X.astype(bool), bool),
        (lambda X: X.astype(object), float),
        (sparse.coo_array, float),
        (np.ndarray.tolist, float),
    ],
)
def test_what_can_be_fitted_can_be_exported(convert, dtype):
    X, y = make_data()
    X = 1.0 * (X > 0)
    assert_agrees(clone(MODEL).fit(convert(X), y), convert(X), X=X.astype(dtype))


@pytest.mark.parametrize(
    ("model", "classes", "options", "message"),
    [
        (make_pipeline(SimpleImputer(), MODEL), [0, 1], {}, "give X as float32"),
        (CalibratedClassifierCV(MODEL, method="isotonic"), [0, 1], {}, "isotonic"),
        (CalibratedClassifierCV(MODEL), [2**40, 2**41], {}, "labels differ"),
        (make_pipeline(Isomap(), MODEL), [0, 1], {}, "cannot be converted"),
        (MODEL, np.uint64([1, 2**63 + 5]), {}, "64-bit"),
        (MODEL, [0, 1], {"target_opset": 10}, "opset must be at least 11"),
    ],
)
def test_what_cannot_be_exported_is_refused(model, classes, options, message):
    X, y = make_data(2)
    model = clone(model).fit(X, np.array(classes)[y])
    with pytest.raises(ValueError, match=message):
        onnx.to_onnx(model, X, **options)


def test_a_graph_that_predicts_otherwise_is_refused():
    X, y = make_data()
    model = make_pipeline(StandardScaler(), clone(MODEL)).fit(X, y)
    model[0].transform = lambda X: X  # the converter knows nothing of this
    with pytest.raises(ValueError, match="probabilities differ"):
        onnx.to_onnx(model, X)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_options(dtype):
    X, y = make_data()
    X, model = X.astype(dtype), make_pipeline(StandardScaler(), clone(MODEL))
    with pytest.raises(NotFittedError):
        onnx.to_onnx(model, X)
    p = model.fit(X, y).predict_proba(X)
    for options, kind, expected in [
        ({"zipmap": True}, list, p),
        ({BiTemperedClassifier: {"zipmap": True}}, list, p),
        ({id(model): {"zipmap": True}}, list, p),
        ({StandardScaler: {"div": "div_cast"}}, np.ndarray, p),
        ({"standardscaler__div": "div_cast"}, np.ndarray, p),
        ({"raw_scores": True}, np.ndarray, model.decision_function(X)),
    ]:
        found = run(onnx.to_onnx(model, X, options=options, target_opset=11), X=X)[1]
        assert isinstance(found, kind)
        assert_allclose(pd.DataFrame(found), expected, atol=1e-5)


def test_the_scores_of_two_classes_follow_skl2onnx():
    X, y = make_data(2)
    model = clone(MODEL).fit(X, y)
    found = run(onnx.to_onnx(model, X, options={"raw_scores": True}), X=X)[1]
    assert_allclose(found, np.outer(model.decision_function(X), [-1, 1]))


def test_the_docstring_s_example():
    failed, attempted = doctest.testmod(onnx._export)
    assert attempted > failed == 0
