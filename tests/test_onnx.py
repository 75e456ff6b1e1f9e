import doctest

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import ESTIMATORS, gaussians, make_data, name_of

from sk_bitempered import BiTemperedClassifier

onnx = pytest.importorskip("sk_bitempered.onnx", exc_type=ImportError)
onnxruntime = pytest.importorskip("onnxruntime")


def run(graph, **inputs):
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, inputs)


def assert_agrees(model, X, **inputs):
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


def test_a_mixed_table():
    X, y = gaussians(200, [1, 1, 1], 3)
    frame = pd.DataFrame(
        {"size": X[:, 0], "kind": np.where(X[:, 1] > 1, "big", "small").astype(object)}
    )
    columns = make_column_transformer(
        (StandardScaler(), ["size"]), (OneHotEncoder(), ["kind"])
    )
    model = make_pipeline(columns, BiTemperedClassifier()).fit(frame, y)
    assert_agrees(model, frame, **{name: frame[[name]].to_numpy() for name in frame})


def test_probabilities_as_dicts_and_a_model_that_is_not_fitted():
    X, y = make_data()
    X, model = X.astype(np.float32), BiTemperedClassifier()
    with pytest.raises(NotFittedError):
        onnx.to_onnx(model, X)
    rows = run(onnx.to_onnx(model.fit(X, y), X, options={"zipmap": True}), X=X)[1]
    assert_allclose(pd.DataFrame(rows), model.predict_proba(X), atol=1e-5)


def test_the_docstring_s_example():
    failed, attempted = doctest.testmod(onnx)
    assert attempted > failed == 0
