"""Convert fitted models to ONNX. This needs the `onnx` extra."""

from typing import Any

import numpy as np
import skl2onnx
from onnx import ModelProto, TensorProto
from skl2onnx.common.data_types import guess_proto_type
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .audit import NoiseCorrectedClassifier
from .classifier import BiTemperedClassifier
from .search import BiTemperedClassifierCV

__all__ = ["to_onnx"]

# So near to 1, the power loses more to rounding than the plain softmax differs by.
_AS_GOOD_AS_ONE = 1e-8


def to_onnx(model: Any, X: Any, **options: Any) -> ModelProto:
    """Convert a fitted estimator of this package, or a pipeline that ends in one.

    Importing this module also lets :func:`skl2onnx.to_onnx` convert them.

    Parameters
    ----------
    model : estimator
        A fitted classifier or pipeline.
    X : array or DataFrame
        At least one row, in the type that the graph is to take. A frame gives the graph
        an input for each column if the pipeline starts with a `ColumnTransformer`.
    **options
        For :func:`skl2onnx.to_onnx`, such as `target_opset`. With
        ``options={"zipmap": True}`` each row's probabilities are a dict.

    Returns
    -------
    onnx.ModelProto
        A graph with two outputs: the labels, and an array of probabilities.

    Examples
    --------
    >>> from onnxruntime import InferenceSession
    >>> from sklearn.datasets import load_iris
    >>> from sk_bitempered import BiTemperedClassifier
    >>> from sk_bitempered.onnx import to_onnx
    >>> X, y = load_iris(return_X_y=True)
    >>> graph = to_onnx(BiTemperedClassifier().fit(X, y), X)
    >>> labels, probabilities = InferenceSession(graph.SerializeToString()).run(
    ...     None, {"X": X[::50]}
    ... )
    >>> labels.tolist()
    [0, 1, 2]
    """
    first = last = model
    while isinstance(last, Pipeline):
        last = last[-1]
    while isinstance(first, Pipeline):
        first = first[0]
    check_is_fitted(last)
    if not hasattr(first, "transformers"):  # only a ColumnTransformer reads by name
        X = X[:1].toarray() if hasattr(X, "toarray") else np.asarray(X[:1])
    options.setdefault("options", {id(last): {"zipmap": False}})
    return skl2onnx.to_onnx(model, X, **options)


class _Graph:
    """Adds nodes to a graph, in float64, and returns the names of their results."""

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope, self._container = scope, container

    def constant(self, value: Any, kind: int = TensorProto.DOUBLE) -> str:
        name = self._scope.get_unique_variable_name("constant")
        array = np.asarray(value)
        self._container.add_initializer(name, kind, array.shape, array.ravel().tolist())
        return name

    def node(self, kind: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        names = [i if isinstance(i, str) else self.constant(i) for i in inputs]
        output = output or self._scope.get_unique_variable_name(kind)
        self._container.add_node(
            kind,
            names,
            output,
            op_version=self._container.target_opset,
            name=self._scope.get_unique_operator_name(kind),
            **attributes,
        )
        return output


def _convert(scope: Any, operator: Any, container: Any) -> None:
    model, graph = operator.raw_operator, _Graph(scope, container)
    node, (labels, probabilities) = graph.node, operator.outputs
    coef, intercept = model.coef_.astype(float), model.intercept_.astype(float)
    if len(coef) == 1:
        coef, intercept = np.vstack([0 * coef, coef]), np.append(0, intercept)
    X = node("Cast", operator.inputs[0].full_name, to=TensorProto.DOUBLE)
    scores = node("Add", node("MatMul", X, coef.T), intercept)

    if isinstance(model.classes_.tolist()[0], str):
        encoded = [label.encode() for label in model.classes_.tolist()]
        classes = graph.constant(np.array(encoded, object), TensorProto.STRING)
    else:
        classes = graph.constant(model.classes_.astype(np.int64), TensorProto.INT64)
    best = node("ArgMax", scores, axis=1, keepdims=0)
    node("Gather", classes, best, output=labels.full_name)

    if model.t2_ - 1 < _AS_GOOD_AS_ONE:
        found = node("Softmax", scores, axis=1)
    else:
        top = node("GatherElements", scores, node("ArgMax", scores, axis=1), axis=1)
        found = _tempered_softmax(graph, node("Sub", top, scores), len(coef), model.t2_)
    kind = guess_proto_type(probabilities.type)
    node("Cast", found, output=probabilities.full_name, to=kind)


def _tempered_softmax(graph: _Graph, gaps: str, n_classes: int, t: float) -> str:
    """Unroll the Newton iteration of docs/maths.md, in b = 1 + (t - 1)(λ - a)."""
    node, ones = graph.node, graph.constant(np.ones((n_classes, 1)))
    b = node("Add", node("Mul", gaps, t - 1), 1.0)
    # The steps that reach 1e-8 on any scores grow with the range of λ, k^(t-1).
    for _ in range(4 + int(np.sqrt(4 * (t - 1) * np.log(n_classes)))):
        p = node("Pow", b, 1 / (1 - t))
        f, slope = node("MatMul", p, ones), node("MatMul", node("Div", p, b), ones)
        rise = node("Sub", node("Pow", f, t - 1), 1.0)
        b = node("Add", b, node("Div", node("Mul", rise, f), slope))
    p = node("Pow", b, 1 / (1 - t))
    return node("Div", p, node("MatMul", p, ones))


for _estimator in (
    BiTemperedClassifier,
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
):
    skl2onnx.update_registered_converter(
        _estimator,
        _estimator.__name__,
        calculate_linear_classifier_output_shapes,
        _convert,
        options={
            "zipmap": [True, False, "columns"],
            "output_class_labels": [False, True],
            "nocl": [False, True],
        },
    )
